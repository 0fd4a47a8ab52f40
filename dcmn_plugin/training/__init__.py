from dcmn_plugin.training.calibration import Calibrate
from dcmn_plugin.training.data_loader import QuestionDataLoader
from dcmn_plugin.training.evaluator import PerQuestionEvaluator
from dcmn_plugin.training.hold_out import HoldOut
from dcmn_plugin.training.learning_curve import LearningCurve
from dcmn_plugin.training.optimizer import FusedAdamW
from dcmn_plugin.training.vocabulary import ClozeWords

__all__ = [
    "Calibrate",
    "ClozeWords",
    "FusedAdamW",
    "HoldOut",
    "LearningCurve",
    "PerQuestionEvaluator",
    "QuestionDataLoader",
]
