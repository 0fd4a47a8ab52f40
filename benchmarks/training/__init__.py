"""What training gains, and what it costs."""
