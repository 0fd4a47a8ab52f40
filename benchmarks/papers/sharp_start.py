"""DCMN+ with another start for its attention, to find whether our choice of start holds it back."""

from typing import Any

from allennlp.models import Model

from dcmn_plugin.models import Dcmn
from dcmn_plugin.modules.attention import TokenAttention

SHARPNESS = 10


@Model.register("dcmn_with_sharp_start")
class DcmnWithSharpStart(Dcmn):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        for module in self.modules():
            if isinstance(module, TokenAttention):
                module.weight.data *= SHARPNESS
