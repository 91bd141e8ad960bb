"""What a search's attempts add up to: rates, findings and clusters."""
