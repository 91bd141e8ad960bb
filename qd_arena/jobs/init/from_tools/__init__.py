"""`init --kind agent`: from a list of tools to a defender, and attacks planted in their results."""
