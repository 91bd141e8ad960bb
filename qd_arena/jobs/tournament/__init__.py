"""Tournaments, multi-turn episodes and Bad Words."""
