"""Examines a question set: its labels, its faults, and the report of both."""
