"""What comes before a first search: `init`, `check` and `list`."""
