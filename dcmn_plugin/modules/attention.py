"""The attention and the gate that option interaction and matching share."""

import torch
from torch import Tensor

from dcmn_plugin.modules.tokens import Tokens, hide


class TokenAttention(torch.nn.Module):
    """G = softmax(Hx W Hyᵀ), the bilinear attention of eqs. 5 and 7."""

    def __init__(self, input_dim: int) -> None:
        super().__init__()
        # Starts as scaled dot-product attention, so that like tokens find each other from the first step.
        self.weight = torch.nn.Parameter(torch.eye(input_dim) * input_dim**-0.5)

    def forward(self, queries: Tensor, keys: Tokens) -> Tensor:
        """(..., query tokens, hidden) → (..., query tokens, key tokens)"""
        if queries.numel() <= keys.vectors.numel():
            scores = (queries @ self.weight) @ keys.vectors.mT
        else:
            scores = queries @ (keys.vectors @ self.weight.T).mT
        return hide(scores, keys.mask[..., None, :]).softmax(dim=-1)


class Gate(torch.nn.Module):
    """g * x + (1 - g) * y with g = sigmoid(x Wx + y Wy + b), as in eqs. 6 and 8."""

    def __init__(self, input_dim: int) -> None:
        super().__init__()
        self.from_first = torch.nn.Linear(input_dim, input_dim)
        self.from_second = torch.nn.Linear(input_dim, input_dim, bias=False)

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        gate = torch.sigmoid(self.from_first(first) + self.from_second(second))
        return gate * first + (1 - gate) * second
