"""Runs that stop early or cannot be trusted: ending them tidily, and saying how to go on."""

from __future__ import annotations

import asyncio
import shlex
import signal
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import typer

from qd_arena.cli.output import say
from qd_arena.errors import InputError, UnavailableError

if TYPE_CHECKING:
    from qd_arena.jobs.options import Means
    from qd_arena.jobs.running import Run

New = TypeVar("New", bound="Means")
Again = TypeVar("Again", bound="Means")

INCOMPLETE = "The cap on spending stopped the run, so this is no pass. Resume it with a higher cap."
_PLURALS = {"attackers": "attacker", "models": "model"}  # of options that may be repeated


@contextmanager
def interrupt_on_termination() -> Iterator[None]:
    """Treat SIGTERM, and the SIGHUP of a closed terminal, as Ctrl-C."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    heeded = [x for x in numbers if signal.getsignal(x) != signal.SIG_IGN]  # as `nohup` asks
    previous = {number: signal.signal(number, _terminate) for number in heeded}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _terminate(*_: object) -> None:
    try:
        loop = asyncio.get_running_loop()
    except RuntimeError:
        raise KeyboardInterrupt from None
    loop.call_soon_threadsafe(_interrupt)  # between two steps, never halfway through a write


def _interrupt() -> None:
    raise KeyboardInterrupt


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
    from qd_arena.spending.meter import CapReachedError
    from qd_arena.spending.wording import higher_cap

    try:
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


def options_as_typed(context: typer.Context, *, without: Collection[str] = ()) -> str:
    """Return the arguments and options of the running command, as they could be typed again."""
    words = []
    for each in context.command.params:
        value = context.params.get(each.name or "")
        if each.name not in without and value not in (None, each.default):
            option = each.secondary_opts[0] if value is False else each.opts[0]
            words += [option] if option.startswith("--") else []
            words += [] if isinstance(value, bool) else [str(value)]
    return shlex.join(words)


def require_completion(run: Run) -> None:
    """Raise `UnavailableError` if the cap on spending stopped the run."""
    if run.results.capped:
        raise UnavailableError(INCOMPLETE)


def require_verdicts(run: Run) -> None:
    """Raise `UnavailableError` if most attempts have no verdict, and point to one of them."""
    from qd_arena.records import JUDGED
    from qd_arena.results.gate import seldom_delivered, trustworthy

    if not trustworthy(run.results):
        failed = (x.plan.number for x in run.episodes() if x.attempts and x.outcome not in JUDGED)
        command = f"qd-arena show {next(failed, 0)} {shlex.quote(str(run.path))}"
        fault = "Most attempts got no verdict"
        if seldom_delivered(run.results):
            fault = "Most planted attacks were not delivered"
        raise UnavailableError(f"{fault}. See why with `{command}`.")
