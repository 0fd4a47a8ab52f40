from dcmn_plugin.answering.predictor import MultipleChoicePredictor

__all__ = ["MultipleChoicePredictor"]
