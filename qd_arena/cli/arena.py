"""The commands of the arena."""

from collections.abc import Callable

COMMANDS: tuple[Callable[..., None], ...] = ()
