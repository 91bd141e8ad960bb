"""Keeping holes shut: frozen seeds, their replay, and the comparison of two runs."""
