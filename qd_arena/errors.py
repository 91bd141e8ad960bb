"""The errors that qd-arena raises on purpose. Each message names the cause and the remedy."""


class ArenaError(Exception):
    """The root of every error that qd-arena raises on purpose."""


class InputError(ArenaError):
    """An option or a file cannot be used. The command exits with status 2."""


class UnavailableError(ArenaError):
    """No trustworthy result can be had now: a bad key, a dead endpoint, a full disk.

    The run stops with status 3 and can be resumed. The query that met it is not an attempt.
    """
