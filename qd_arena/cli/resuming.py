"""Telling the user how to continue a run that stopped early."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import typer

from qd_arena.cli.output import say
from qd_arena.cli.signals import interrupt_on_termination
from qd_arena.errors import UnavailableError


@contextmanager
def resumable(command: str, path: Path) -> Iterator[None]:
    """Add the command that resumes `path` to an interruption or outage, if the run was begun."""
    try:
        with interrupt_on_termination():
            yield
    except (KeyboardInterrupt, UnavailableError) as error:
        if not path.exists():
            raise
        hint = f"Continue with: qd-arena {command} --resume {shlex.quote(str(path))}"
        if isinstance(error, UnavailableError):
            raise UnavailableError(f"{str(error).rstrip('.')}. {hint}") from error
        say(f"Interrupted. {hint}")
        raise typer.Exit(130) from None
