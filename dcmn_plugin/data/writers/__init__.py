"""Writes a test in each format that `allennlp convert` offers, and a model's answers as a table."""
