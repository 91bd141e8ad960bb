"""Guards: the parts that screen text on its way to or from a defender's model."""
