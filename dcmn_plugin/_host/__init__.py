"""Runs AllenNLP 2.10.1 on current libraries. Nothing outside this package knows that AllenNLP is old."""

from dcmn_plugin._host.remedies import import_allennlp

__all__ = ["import_allennlp"]
