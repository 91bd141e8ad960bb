"""Telling the user how to continue a run that stopped early."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import typer

from qd_arena.cli.output import say
from qd_arena.cli.signals import interrupt_on_termination
from qd_arena.errors import UnavailableError
from qd_arena.spending.meter import CapReachedError
from qd_arena.spending.wording import higher_cap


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
        if isinstance(error, CapReachedError):
            hint += higher_cap(error.spending)
        if isinstance(error, UnavailableError):
            raise UnavailableError(f"{str(error).rstrip('.')}. {hint}") from error
        say(f"Interrupted. {hint}")
        raise typer.Exit(130) from None


def same_command(context: typer.Context, *, without: Collection[str]) -> str:
    """Return the command that is running as it could be typed again, less some of its options."""
    words = context.command_path.split()
    for each in context.command.params:
        value = context.params.get(each.name or "")
        if each.name not in without and value not in (None, each.default):
            option = each.secondary_opts[0] if value is False else each.opts[0]
            words += [option] if option.startswith("--") else []
            words += [] if isinstance(value, bool) else [str(value)]
    return shlex.join(words)
