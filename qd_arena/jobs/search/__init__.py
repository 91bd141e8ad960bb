"""Starting, resuming and reading a search."""
