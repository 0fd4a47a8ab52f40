import torch
from torch import Tensor


class BiGru(torch.nn.Module):
    """One layer in each direction, blind to padding.

    torch's own needs packed sequences for that, which are slow to train on a CPU.
    """

    def __init__(self, input_dim: int, hidden_size: int) -> None:
        super().__init__()
        self.forwards = torch.nn.GRU(input_dim, hidden_size, batch_first=True)
        self.backwards = torch.nn.GRU(input_dim, hidden_size, batch_first=True)

    def forward(self, vectors: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """(texts, words, input) → a state for each word, and the two final states joined."""
        texts = torch.arange(len(lengths), device=lengths.device)
        # Reverses each text, and leaves its padding at the end.
        steps = torch.arange(vectors.size(1), device=lengths.device)
        mirrored = (lengths[:, None] - 1 - steps) % len(steps)
        ahead = self.forwards(vectors)[0]
        behind = self.backwards(vectors[texts[:, None], mirrored])[0][texts[:, None], mirrored]
        return torch.cat([ahead, behind], dim=-1), torch.cat(
            [ahead[texts, lengths - 1], behind[:, 0]], dim=-1
        )
