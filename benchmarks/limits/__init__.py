"""The largest inputs, and runs that are stopped."""
