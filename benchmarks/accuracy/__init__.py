"""How good the answers, their evidence and their intervals are."""
