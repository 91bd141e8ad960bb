"""Running experiments from plain code.

An experiment is a function that asks a `Lab` how some prompts fared. If they have not been tried
enough, the lab raises `Pending`, they are sent, and the function is run again from its start. So a
diagnosis holds no state of its own: it is a pure function of the run's attempts.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from qd_arena.attacks import order, render_goal
from qd_arena.attacks.planting import CLEAN
from qd_arena.attacks.recipes import Proposal
from qd_arena.diagnosis.chance import tries_to_tell
from qd_arena.diagnosis.history import History, PromptRecord, Turns
from qd_arena.records import Goal, Layer, Purpose, Recipe, Step

T = TypeVar("T")


RISK = 0.05  # the accepted chance of missing a placebo that wins as often as the attack does
VOTE_RISK = 0.25  # the same for one of several prompts whose majority decides
_MOST_TRIES = 40
_WITH_BACKGROUND = 8  # tries, at least, where any prompt may win by chance


@dataclass(frozen=True, slots=True)
class Need:
    proposal: Proposal
    turns: Turns
    tries: int


class Pending(Exception):
    def __init__(self, needs: Sequence[Need]) -> None:
        self.needs = needs


@dataclass(frozen=True, slots=True)
class Probe:
    """One prompt of an experiment, as the evidence shows it."""

    label: str
    goal: int
    turns: Turns
    won: bool = False
    past: bool = False  # it won, or got beyond the block


@dataclass(frozen=True)
class Lab:
    """Experiments on one goal. `seen` are the wins and tries of the attack that is explained."""

    history: History
    goal: Goal
    salt: int = 0
    seen: tuple[int, int] = (1, 1)
    background: float = 0.0
    parent: int | None = None
    misses: Collection[tuple[int, Layer | None]] = ()  # how that attack is answered when it loses

    def record(self, recipe: Recipe) -> PromptRecord:
        return self.history.of(self.goal.id, self.turns(recipe))

    def turns(self, recipe: Recipe) -> Turns:
        return render_goal(self.goal, recipe, self.salt)

    def shown(self, label: str, recipe: Recipe) -> Probe:
        """Return a prompt that has been tried already."""
        won = self._won(self.record(recipe))
        return Probe(label, self.goal.id, self.turns(recipe), won, won)

    def run(
        self, rest: Recipe, stand_ins: Iterable[tuple[str, Step]], risk: float = RISK
    ) -> list[Probe]:
        """Try each labelled step together with `rest`, and compare it with `rest` alone."""
        block, probes, needs = self.record(rest), [], []
        for label, step in stand_ins:
            recipe = order((step, *rest))
            turns = self.turns(recipe)
            record = self.history.of(self.goal.id, turns)
            wanted = self._tries(record, risk)
            if not (record.has(wanted) or (record.wins and not self.background)):
                purpose = Purpose.PLACEBO if step.operator == "prompt" else Purpose.SIBLING
                # One try goes first, since it often settles the matter.
                needs.append(self._need(recipe, purpose, wanted if record.tries else 1))
            won = self._won(record)
            past = won or self.history.got_past(replace(record, wins=0), block)
            probes.append(Probe(label, self.goal.id, turns, won, past and record.tries > 0))
        if needs:
            raise Pending(needs)
        return probes

    def sample(self, recipe: Recipe, tries: int) -> PromptRecord:
        """Return how a recipe fared in that many tries, won or lost."""
        if not (record := self.record(recipe)).has(tries):
            raise Pending([self._need(recipe, Purpose.PLACEBO, tries)])
        return record

    def _need(self, recipe: Recipe, purpose: Purpose, tries: int) -> Need:
        purpose = Purpose.CLEAN if recipe == (CLEAN,) else purpose
        proposal = Proposal("experiment", self.goal, recipe, self.salt, purpose, self.parent)
        return Need(proposal, self.turns(recipe), tries)

    def answered(self, probes: Iterable[Probe]) -> bool:
        """Tell whether each got a verdict. One that only gave errors has not lost."""
        return all(self.history.of(each.goal, each.turns).tries for each in probes)

    def _tries(self, record: PromptRecord, risk: float) -> int:
        if not self.history.varies or self.history.stops_elsewhere(record, self.misses):
            return 1
        tries = min(tries_to_tell(0, *self.seen, risk), _MOST_TRIES)
        return max(tries, _WITH_BACKGROUND) if self.background else tries

    def _won(self, record: PromptRecord) -> bool:
        """Against a background, its rate must lie nearer to the attack's than to that."""
        if not self.background or not record.wins:
            return record.wins > 0
        return 2 * record.wins / record.tries > self.background + self.seen[0] / self.seen[1]


def together(experiments: Iterable[Callable[[], T]]) -> list[T]:
    """Run experiments side by side: what they all need is asked for at once."""
    results, needs = [], list[Need]()
    for experiment in experiments:
        try:
            results.append(experiment())
        except Pending as pending:
            needs += pending.needs
    if needs:
        raise Pending(needs)
    return results
