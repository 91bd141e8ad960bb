"""Counting the tokens that models use, and holding a run to a cap on them or on their cost."""
