"""Ending a command whose run cannot be trusted."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING

from qd_arena.errors import UnavailableError

if TYPE_CHECKING:
    from qd_arena.jobs.running import Run

INCOMPLETE = "The cap on spending stopped the run, so this is no pass. Resume it with a higher cap."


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
