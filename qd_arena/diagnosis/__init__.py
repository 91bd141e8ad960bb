"""From a win to its cause: shrinking and confirmation. Pure ask/tell, like the search."""
