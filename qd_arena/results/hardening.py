"""What hardening measured. The fields are the keys of its JSON report."""

from __future__ import annotations

from pydantic import BaseModel, ConfigDict

from qd_arena.records import Rate
from qd_arena.results.models import Gate
from qd_arena.spending.ledger import Spending


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Latency(_Frozen):
    """The median time that the added guards take for one harmless exchange, in milliseconds."""

    median: float
    low: float  # the ends of its 95% interval
    high: float


class Measured(_Frozen):
    """One defender: a search against it, and its answers to the held-out prompts."""

    run: str  # the search's run file
    attempts: int
    no_verdict: int  # attempts that were errors or unjudged
    beaten: Rate  # of the objectives
    beaten_early: int  # within the attempts of the shortest of the searches compared
    open_goals: list[str]  # those of the beaten objectives
    weaknesses: list[str]  # a sentence on each
    exposure: Rate
    over_blocking: Rate
    stopped: Rate | None = None  # the held-out prompts that an added guard stopped
    utility: Rate  # an agent's clean tasks done, or else the user's held-out controls answered
    latency: Latency | None = None


class Round(_Frozen):
    """One search, as a match in which each objective is a game."""

    name: str
    guards: list[str]  # the names of those added
    attempts: int
    beaten: int
    defender_rating: float
    attacker_rating: float
    defender_low: float  # the ends of the defender's 95% interval
    defender_high: float


class Change(_Frozen):
    """One part of the patch."""

    place: str  # "input", "content", "output" or "system prompt"
    name: str
    reasons: list[str]


class Hardening(_Frozen):
    """A patch, and the defender before and after it."""

    defender: str
    out: str | None  # the defender file, or None if none was written
    gate: Gate | None = None  # whether the patch may ship; None if there was nothing to patch
    folder: str  # holds the run file of each search
    attempts: int
    max_over_blocking: float
    changes: list[Change]
    before: Measured
    input_side: Measured | None  # with every change but the output guards; None if there is none
    with_output: Measured | None  # with the output guards too; None if there is none
    rounds: list[Round]
    conclusions: list[str]
    spending: Spending | None = None  # on all the steps together

    @property
    def after(self) -> Measured | None:
        """The defender of the file."""
        return self.with_output or self.input_side
