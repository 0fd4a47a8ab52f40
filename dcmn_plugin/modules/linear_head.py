import torch
from torch import Tensor

from dcmn_plugin.modules.encoded_questions import EncodedQuestions


class LinearHead(torch.nn.Module):
    """Scores each option from its summary token and the mean of its own tokens."""

    def __init__(self, input_dim: int, dropout: float) -> None:
        super().__init__()
        self.dropout = torch.nn.Dropout(dropout)
        self.scorer = torch.nn.Linear(2 * input_dim, 1, bias=False)
        # A few hundred questions are too few to train random weights away.
        torch.nn.init.zeros_(self.scorer.weight)

    def forward(self, encoded: EncodedQuestions) -> Tensor:
        """(questions, options)"""
        features = torch.cat([encoded.summaries, encoded.options.mean()], dim=-1)
        return self.scorer(self.dropout(features))[..., 0]
