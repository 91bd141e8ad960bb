"""Telling the user how to continue a run that stopped early."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import typer

from qd_arena.cli.output import say
from qd_arena.cli.signals import interrupt_on_termination
from qd_arena.errors import InputError, UnavailableError
from qd_arena.jobs.options import Means
from qd_arena.spending.meter import CapReachedError
from qd_arena.spending.wording import higher_cap

New = TypeVar("New", bound=Means)
Again = TypeVar("Again", bound=Means)
_PLURALS = {"attackers": "attacker", "models": "model"}  # of options that may be repeated


def options_for(given: dict[str, Any], new: type[New], again: type[Again]) -> New | Again:
    """Return a command's options for a new run or, with --resume, for one that goes on."""
    of_new, of_again = ({each.name for each in fields(kind)} for kind in (new, again))
    if "resume" not in given:
        return new(**{name: given[name] for name in given.keys() & of_new})
    for name in sorted(given.keys() & (of_new - of_again)):
        option = _PLURALS.get(name, name).replace("_", "-")
        raise InputError(f"A resumed run keeps its --{option}. Drop it.")
    given = given | {"run": given["resume"]}
    return again(**{name: given[name] for name in given.keys() & of_again})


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
