"""Examining question sets and models: labels, flags, statistics and ablations."""
