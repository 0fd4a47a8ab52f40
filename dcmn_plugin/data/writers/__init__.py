"""Questions and answers, written as tables."""
