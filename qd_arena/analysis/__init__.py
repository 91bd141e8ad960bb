"""What a run's attempts add up to: rates, ratings, findings and clusters."""
