import torch
from torch import Tensor


class Standardiser(torch.nn.Module):
    """Centres and scales each dimension, by the statistics of the first training batch.

    A frozen encoder's dimensions differ widely in scale. The statistics stay fixed afterwards, so no
    prediction depends on its batch.
    """

    mean: Tensor
    deviation: Tensor
    fitted: Tensor

    def __init__(self, input_dim: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(input_dim))
        self.register_buffer("deviation", torch.ones(input_dim))
        self.register_buffer("fitted", torch.tensor(False))

    def forward(self, vectors: Tensor, may_fit: bool) -> Tensor:
        """(tokens, hidden), without padding"""
        vectors = vectors.to(self.mean.dtype)
        if may_fit and self.training and not self.fitted:
            self.mean.copy_(vectors.detach().mean(dim=0))
            self.deviation.copy_(vectors.detach().std(dim=0).clamp(min=1e-4))
            self.fitted.fill_(True)
        return (vectors - self.mean) / self.deviation


def by_own_statistics(vectors: Tensor) -> Tensor:
    """Centres and scales each dimension of one row's (tokens, hidden)."""
    return (vectors - vectors.mean(dim=0)) / vectors.std(dim=0).clamp(min=1e-4)
