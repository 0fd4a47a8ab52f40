"""Ablations, and the intervals of their figures."""
