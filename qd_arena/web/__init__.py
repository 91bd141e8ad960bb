"""The local site of `qd-arena view`."""
