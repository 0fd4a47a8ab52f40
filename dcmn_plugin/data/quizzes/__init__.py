"""Moodle XML and QTI, the formats in which learning platforms export quizzes."""
