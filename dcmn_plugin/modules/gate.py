import torch
from torch import Tensor


class Gate(torch.nn.Module):
    """g * x + (1 - g) * y with g = sigmoid(x Wx + y Wy + b), as in eqs. 6 and 8."""

    def __init__(self, input_dim: int) -> None:
        super().__init__()
        self.from_first = torch.nn.Linear(input_dim, input_dim)
        self.from_second = torch.nn.Linear(input_dim, input_dim, bias=False)

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        gate = torch.sigmoid(self.from_first(first) + self.from_second(second))
        return gate * first + (1 - gate) * second
