from collections.abc import Sequence
from dataclasses import dataclass

import torch

from dcmn_plugin.backbones.backbone import Backbone, Encoded
from dcmn_plugin.backbones.rows import Row


@dataclass
class LowPrecision:
    """The same layers twice: `in_int8` while `weight` is on a CPU, and elsewhere `in_floats`, as bf16."""

    in_int8: Backbone
    in_floats: Backbone
    weight: torch.Tensor

    def encode(self, rows: Sequence[Row]) -> Encoded:
        if self.weight.is_cpu:
            return self.in_int8.encode(rows)
        with torch.autocast(self.weight.device.type, torch.bfloat16):
            return self.in_floats.encode(rows)
