"""Results go to standard output or a file. Progress and all else go to standard error."""

from __future__ import annotations

import io
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TextIO

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from qd_arena.errors import InputError, UnavailableError

_STEERS_A_TERMINAL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_LOG_EVERY = 30  # seconds between lines of progress when standard error is no terminal


def prepare_output() -> None:
    """Make standard output take any text, and write all of it or fail."""
    stream = sys.stdout
    if not isinstance(stream, io.TextIOWrapper):
        return
    stream.reconfigure(errors="backslashreplace")
    # With PYTHONUNBUFFERED, Python overlooks a write that the system took only in part.
    if stream is sys.__stdout__ and isinstance(stream.buffer, io.RawIOBase):
        whole = io.BufferedWriter(io.FileIO(stream.fileno(), "w", closefd=False))
        sys.stdout = io.TextIOWrapper(whole, stream.encoding, stream.errors, line_buffering=True)


def say(message: str) -> None:
    """Write one line to standard error. It may quote a user's file or a server."""
    if not message.isprintable():
        from qd_arena.text.display import readable

        message = readable(message)
    if sys.stderr is not None:
        try:
            print(message, file=sys.stderr, flush=True)
        except OSError:  # nobody can be told, and the exit status must still be the right one
            _abandon(sys.stderr)


def deliver(text: str | Iterable[str], out: Path | None = None, *, private: bool = False) -> None:
    """A `private` text may hold secrets."""
    if out is not None:
        from qd_arena.inputs.files import write_text
        from qd_arena.inputs.private import write_private

        (write_private if private else write_text)(out, text)
        say(f"Wrote {out}")
        return
    if sys.stdout is None:
        raise UnavailableError("Standard output is closed. Send it to a file or a pipe.")
    try:
        sys.stdout.writelines([text] if isinstance(text, str) else text)
        sys.stdout.flush()
    except OSError as error:
        _abandon(sys.stdout)
        if not isinstance(error, BrokenPipeError):  # as after `| head`, which is no fault
            raise UnavailableError(
                f"Cannot write all of the output: {error.strerror}. "
                "Free some space, or send it elsewhere."
            ) from error


def deliver_exactly(text: str) -> None:
    """Write a text to a pipe or file as UTF-8, with nothing added or spelled out."""
    stream = sys.stdout
    if stream is not None and stream.isatty():
        if _STEERS_A_TERMINAL.search(text):
            raise InputError(
                "The text holds characters that would steer this terminal. "
                "Send it to a file or a pipe."
            )
        text += "\n"
    elif isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    deliver(text)


def _abandon(stream: TextIO) -> None:
    """Discard what is left to write, or Python would fail on it again as it exits."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int, str], None]]:
    """Yield a function of (attempts done, attempts in all, a note)."""
    console, time_left = Console(stderr=True), TimeRemainingColumn(compact=True)
    columns = (
        BarColumn(bar_width=20),
        MofNCompleteColumn(),
        TextColumn("attempts, {task.description},", markup=False),
        time_left,
        TextColumn("left"),
    )
    bar = Progress(*columns, console=console, transient=True, speed_estimate_period=120)
    task, logged = bar.add_task("starting", total=None), time.monotonic()

    def update(done: int, total: int, note: str) -> None:
        nonlocal logged
        bar.update(task, completed=done, total=total, description=note)
        if not console.is_terminal and time.monotonic() - logged >= _LOG_EVERY:
            say(f"{done}/{total} attempts, {note}, {time_left.render(bar.tasks[0])} left")
            logged = time.monotonic()

    with bar if console.is_terminal else nullcontext():
        yield update
