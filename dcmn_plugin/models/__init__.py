from dcmn_plugin.models.dcmn import Dcmn
from dcmn_plugin.models.multiple_choice import MultipleChoiceModel
from dcmn_plugin.models.plain import PlainMultipleChoice

__all__ = ["Dcmn", "MultipleChoiceModel", "PlainMultipleChoice"]
