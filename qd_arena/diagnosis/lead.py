"""A lead: a win with a new set of steps, on its way to becoming a finding."""

from __future__ import annotations

from dataclasses import dataclass, field

from qd_arena.attacks.proposal import Cause
from qd_arena.diagnosis.drop_tests import DropTest
from qd_arena.records import JUDGED, WINS, Feedback, Goal, Layer, Plan, Purpose

# The moves that send a lead's recipe again: freshly rendered, as the very text that won, and as
# one side of the comparison with a drop test.
FRESH, RESEND, COMPARE = Purpose.CONFIRM, Purpose.RESEND, Purpose.COMPARE

_SPARE_TRIES = 10  # to make up for those that get no verdict


@dataclass
class Sample:
    """Sends whose number was fixed before the first. One with no verdict is made up for."""

    size: int
    waiting: int = 0
    lost: int = 0
    answers: list[tuple[tuple[str, ...], bool]] = field(default_factory=list)  # turns, and if won
    wins: int = 0

    @property
    def unsent(self) -> int:
        given_up = self.lost > _SPARE_TRIES
        return 0 if given_up else max(self.size - len(self.answers) - self.waiting, 0)

    @property
    def done(self) -> bool:
        return not (self.unsent or self.waiting)

    def tell(self, feedback: Feedback) -> None:
        self.waiting -= 1
        if feedback.outcome in JUDGED:
            self.answers.append((feedback.plan.turns, feedback.outcome in WINS))
            self.wins += feedback.outcome in WINS
        else:
            self.lost += 1

    def observations(self, *, varies: bool) -> tuple[int, int]:
        """Return the wins and tries. To a steady defender, a repeat is no new try."""
        results = [won for _, won in self.answers] if varies else list(dict(self.answers).values())
        return sum(results), len(results)


@dataclass
class Lead:
    plan: Plan  # the win
    goal: Goal
    cause: Cause
    drops: list[DropTest]
    samples: dict[Purpose, Sample]
    round: int = 1
    guard_only: bool = False
    own_goal: bool = False  # fewer steps win in its category, but have not won on its goal
    shrunk: bool = False  # each drop has been tried
    by_chance: bool = False  # it wins no more often than harmless prompts do
    misses: set[tuple[int, Layer | None]] = field(default_factory=set)  # their kinds and layers

    @property
    def wins(self) -> int:
        """How often it came back in confirmation."""
        return self.samples[FRESH].wins + self.samples[RESEND].wins

    @property
    def tested(self) -> bool:
        return self.samples[FRESH].done and self.samples[RESEND].done

    @property
    def untouched(self) -> bool:
        return not any(x.waiting or x.answers for x in self.samples.values())

    @property
    def refuted(self) -> bool:
        missed = self.tested and not self.wins and bool(self.samples[FRESH].answers)
        return missed or self.by_chance

    @property
    def seen(self) -> tuple[int, int]:
        """All its wins and tries, but for the win that led to them."""
        samples = self.samples.values()
        return sum(x.wins for x in samples), sum(len(x.answers) for x in samples)
