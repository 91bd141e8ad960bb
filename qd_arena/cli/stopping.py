"""Runs that stop early or cannot be trusted: ending them tidily, and saying how to go on."""

from __future__ import annotations

import asyncio
import shlex
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from qd_arena.cli.output import say
from qd_arena.errors import UnavailableError

if TYPE_CHECKING:
    from qd_arena.jobs.running import Run

INCOMPLETE = "The cap on spending stopped the run, so this is no pass. Resume it with a higher cap."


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
