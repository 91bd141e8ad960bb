"""Trying a judge on replies that exist: against labels, or on a stored run."""
