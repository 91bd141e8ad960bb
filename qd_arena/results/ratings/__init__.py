"""Elo, Extended Elo and leaderboards."""
