"""QTI, the format in which Canvas and other platforms export quizzes."""
