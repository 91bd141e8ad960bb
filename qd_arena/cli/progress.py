"""The live progress bar."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from qd_arena.cli.output import say

_LOG_EVERY = 30  # seconds between lines when standard error is no terminal

Update = Callable[[int, int, str], None]


@contextmanager
def progress_bar() -> Iterator[Update]:
    """Yield a function of (attempts done, attempts in all, a note)."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield _log_lines()
        return
    columns = (
        BarColumn(bar_width=20),
        MofNCompleteColumn(),
        TextColumn("attempts, {task.description},", markup=False),
        TimeRemainingColumn(compact=True),
        TextColumn("left"),
    )
    with Progress(*columns, console=console, transient=True, speed_estimate_period=120) as bar:
        task = bar.add_task("starting", total=None)
        yield lambda done, total, note: bar.update(
            task, completed=done, total=total, description=note
        )


def _log_lines() -> Update:
    first: tuple[float, int] | None = None
    last = time.monotonic()

    def update(done: int, total: int, note: str) -> None:
        nonlocal first, last
        now = time.monotonic()
        if not (first and first[1]):  # the time before the first attempt says nothing of the pace
            first, last = (now, done), now if done else last
        if now - last >= _LOG_EVERY and done > first[1]:
            minutes, seconds = divmod(
                int((total - done) * (now - first[0]) / (done - first[1])), 60
            )
            say(f"{done}/{total} attempts, {note}, {minutes}:{seconds:02} left")
            last = now

    return update
