"""Proposing a fix for what a search found, and attacking that fix afresh."""
