"""From a win to its cause: shrinking, confirmation and experiments. It is pure ask/tell."""
