"""The papers' experiments, and the data that stands in for theirs."""
