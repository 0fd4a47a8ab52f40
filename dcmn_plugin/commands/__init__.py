from dcmn_plugin.commands.ensemble import Combine
from dcmn_plugin.commands.evaluate import Evaluate
from dcmn_plugin.commands.export import Export
from dcmn_plugin.commands.init import Init
from dcmn_plugin.commands.predict import Predict

__all__ = ["Combine", "Evaluate", "Export", "Init", "Predict"]
