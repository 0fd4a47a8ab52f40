from dcmn_plugin.predictors.multiple_choice import MultipleChoicePredictor

__all__ = ["MultipleChoicePredictor"]
