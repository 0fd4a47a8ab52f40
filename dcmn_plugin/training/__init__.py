from dcmn_plugin.training.callbacks import Calibrate, LearningCurve
from dcmn_plugin.training.data_loader import QuestionDataLoader
from dcmn_plugin.training.evaluator import PerQuestionEvaluator
from dcmn_plugin.training.hold_out import HoldOut
from dcmn_plugin.training.optimizer import FusedAdamW

__all__ = [
    "Calibrate",
    "FusedAdamW",
    "HoldOut",
    "LearningCurve",
    "PerQuestionEvaluator",
    "QuestionDataLoader",
]
