from dcmn_plugin.training.callbacks import Calibrate, LearningCurve
from dcmn_plugin.training.choice_of_epoch import LastEpochIfFew
from dcmn_plugin.training.data_loader import QuestionDataLoader
from dcmn_plugin.training.evaluator import PerQuestionEvaluator
from dcmn_plugin.training.final_evaluation import EvaluatedByAllWorkers
from dcmn_plugin.training.hold_out import HoldOut
from dcmn_plugin.training.optimizer import FusedAdamW
from dcmn_plugin.training.sharding import ShardedAccelerator

__all__ = [
    "Calibrate",
    "EvaluatedByAllWorkers",
    "FusedAdamW",
    "HoldOut",
    "LastEpochIfFew",
    "LearningCurve",
    "PerQuestionEvaluator",
    "QuestionDataLoader",
    "ShardedAccelerator",
]
