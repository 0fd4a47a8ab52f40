"""Exams as people type them: passages, numbered questions, lettered options and keys."""
