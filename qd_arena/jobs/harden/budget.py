"""How the attempts of a hardening are shared out."""

from __future__ import annotations

import textwrap
from dataclasses import dataclass

from qd_arena.display import WIDTH, counted
from qd_arena.jobs.dry_run import dry_run
from qd_arena.search.core import REWRITE_SHARE
from qd_arena.store import Settings

LEAST_BUDGET = 200
_PER_ROUND = 1200  # of the whole budget, for each search that is trained on
_MOST_ROUNDS = 6
_MOST_HELD_OUT = 120


@dataclass(frozen=True)
class Shares:
    """The last search of the input side gets whatever the other steps leave."""

    budget: int

    @property
    def held_out(self) -> int:
        """The prompts that each defender in the table is asked."""
        return min(self.budget // 25, _MOST_HELD_OUT)

    @property
    def rounds(self) -> int:
        """The searches that the patch learns from."""
        return min(self.budget // _PER_ROUND, _MOST_ROUNDS)

    @property
    def round(self) -> int:
        return int(0.25 * self.budget / max(self.rounds, 1))

    @property
    def sentence(self) -> int:
        """One trial of a sentence for the system prompt. Each patch may have one."""
        return min(self.budget // 25, 120)

    @property
    def output(self) -> int:
        """The search against the output guards."""
        return self.budget // 4


def hardening_dry_run(settings: Settings, budget: int, spent: int) -> str:
    shares = Shares(budget)
    rounds = counted(shares.rounds, "fresh search", "fresh searches")
    plan = (
        f"The patch learns from the run, and then from {rounds} of "
        f"{shares.round:,} attempts. Last come one search against the input side and one against "
        f"the output guards. Each defender is asked {shares.held_out:,} held-out prompts."
    )
    calls = dry_run(settings, left := max(budget - spent, 0), round(left * REWRITE_SHARE))
    return f"{calls}\n{textwrap.fill(plan, WIDTH)}\n"
