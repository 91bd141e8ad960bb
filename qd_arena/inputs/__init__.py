"""Reading users' files, within limits."""
