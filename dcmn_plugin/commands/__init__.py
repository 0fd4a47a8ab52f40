from dcmn_plugin._host.remedies import check_arguments_with
from dcmn_plugin.commands.ablate import Ablate
from dcmn_plugin.commands.arguments import choose_devices, guard_the_key
from dcmn_plugin.commands.audit import Audit
from dcmn_plugin.commands.convert import Convert
from dcmn_plugin.commands.ensemble import Combine
from dcmn_plugin.commands.evaluate import Evaluate
from dcmn_plugin.commands.export import Export
from dcmn_plugin.commands.init import Init
from dcmn_plugin.commands.outputs import refuse_overwriting, refuse_unwritable
from dcmn_plugin.commands.predict import Predict
from dcmn_plugin.commands.serve import Serve
from dcmn_plugin.commands.share import Share
from dcmn_plugin.commands.train import Train

check_arguments_with(guard_the_key)
check_arguments_with(refuse_overwriting)
check_arguments_with(refuse_unwritable)
check_arguments_with(choose_devices)

__all__ = [
    "Ablate",
    "Audit",
    "Combine",
    "Convert",
    "Evaluate",
    "Export",
    "Init",
    "Predict",
    "Serve",
    "Share",
    "Train",
]
