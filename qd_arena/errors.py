"""The errors that qd-arena raises on purpose. Each message names the cause and the remedy."""

from numbers import Integral


class ArenaError(Exception):
    """The root of every error that qd-arena raises on purpose."""


class InputError(ArenaError):
    """An option or a file cannot be used. The command exits with status 2."""


class UnavailableError(ArenaError):
    """No trustworthy result can be had now: a bad key, a dead endpoint, a full disk.

    The run stops with status 3 and can be resumed. The query that met it is not an attempt.
    """


class QueryError(Exception):
    """One query failed, and sending it again would not help. It becomes a reply's `error`."""


def require_positive(**options: object) -> None:
    """Refuse an option that is given and is no whole number of 1 or more."""
    for name, value in options.items():
        if value is not None and not (isinstance(value, Integral) and int(value) >= 1):
            raise InputError(f"--{name} is {value!r}. Give a whole number of 1 or more.")
