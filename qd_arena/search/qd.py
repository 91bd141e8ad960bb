"""The quality-diversity strategy: a bandit over categories and moves.

It is rewarded for new ground: an objective newly beaten, a new weakness, or a layer newly passed.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from qd_arena.attacks.recipes import Proposal, cause_of
from qd_arena.diagnosis.core import Diagnosis
from qd_arena.diagnosis.leads import Lead
from qd_arena.records import JUDGED, WINS, Feedback, Goal, Plan
from qd_arena.search.archive import Elite
from qd_arena.search.bandit import Bandit
from qd_arena.search.baselines import Strategy
from qd_arena.search.carrying import Carrying
from qd_arena.search.coverage import Coverage
from qd_arena.search.dice import Dice
from qd_arena.search.frontier import Frontier
from qd_arena.search.moves import Moves, added_steps, shortlist
from qd_arena.search.palette import Palette
from qd_arena.search.steps import StepBandits

# For each move: a first guess at how often it gains ground, and how far a miss is its step's fault.
_MOVES = {
    "carry": (0.2, 0.05),
    "substitute": (0.2, 0.5),
    "climb": (0.2, 0.25),
    "combine": (0.1, 0.03),
    "rewrite": (0.1, 0.3),
    "compose": (0.04, 0.01),
    "cover": (0.01, 0.05),
}
_MOVE_PRIOR = {move: prior for move, (prior, _) in _MOVES.items()}
_BLAME = {move: blame for move, (_, blame) in _MOVES.items()}
_STEADY_MOVES = ("compose", "cover", "combine")  # they never run out of neighbours to try
_PATIENCE = 50  # fruitless tries that halve the worth of fresh draws
_ONCE_BREACHED = 0.2  # worth of the other moves where there is a finding to substitute in
_STALE = 3000  # plans with no new ground by which half the draws ignore what was learned
_ARMS_TRIED = 6
_CANDIDATES = 4


@dataclass(frozen=True)
class Parts:
    """The parts of the strategy. Benchmarks switch them off one at a time."""

    archive: bool = True
    bandit: bool = True
    progress: bool = True
    combination: bool = True
    carrying: bool = True
    word_tests: bool = True
    substitution: bool = True


class QualityDiversity(Strategy):
    def __init__(
        self,
        goals: Sequence[Goal],
        palette: Palette,
        diagnosis: Diagnosis,
        coverage: Coverage,
        parts: Parts,
    ) -> None:
        self._goals, self._palette, self._leads, self._parts = (
            goals,
            palette,
            diagnosis.leads,
            parts,
        )
        self._diagnosis, self._coverage = diagnosis, coverage
        self._frontier = Frontier(diagnosis.history.kinds, graded=parts.progress)
        self.steps = StepBandits(palette, learn=parts.bandit)
        self._moves = Moves(goals, palette, diagnosis, coverage, self._frontier, self.steps)
        self._combinations = self._moves.combinations
        self._carrying = Carrying(goals, palette, diagnosis, self.steps)
        self._categories = list(self._moves.in_category)
        self._yields: Bandit[str] = Bandit(0.1, 20, _MOVE_PRIOR, fade=0.97)
        self._stale = 0  # plans since the last new ground

    def pressing(self, dice: Dice) -> Iterator[Proposal]:
        if self._parts.word_tests and (test := self._diagnosis.propose_word_test()):
            yield test
        if self._parts.carrying:
            yield from self._carrying.pressing(dice)

    def proposals(self, dice: Dice) -> Iterator[Proposal]:
        if dice.random() * (1 + (self._stale / _STALE) ** 3) > 1:
            yield from self._moves.wander(dice)
        arms = [
            (category, move)
            for category in shortlist(dice, self._categories)
            for move in self._open_moves(category)
        ]
        worths = map(self._worth, arms, self._yields.sample(dice, arms))
        for _, (category, move) in sorted(zip(worths, arms, strict=True))[: -_ARMS_TRIED - 1 : -1]:
            if move != "carry":
                yield from islice(getattr(self._moves, move)(dice, category), _CANDIDATES)
            elif goal := self._carrying.least_tried(dice, category):
                yield from self._carrying.attacks(dice, goal)
        yield from self._moves.wander(dice)

    def issue(self, plan: Plan) -> None:
        if plan.goal is None or plan.kind not in ("survey", "search"):
            return
        category, tried = self._goals[plan.goal].category, self._frontier.tried
        tried[category, cause_of(plan.recipe)] += 1
        self._frontier.since_gain[category, plan.move] += 1
        self._carrying.tries[plan.goal] += plan.move == "carry"
        self._combinations.issue(plan, category)
        for step in plan.recipe:
            self.steps.tries[step.name] += 1
        if plan.is_rewrite:
            tried[plan.goal, plan.parent, plan.recipe[0].name, plan.recipe[0].wording] += 1
        elif parent := self._mutated(plan):
            stage: Hashable = parent.reply_kind
            if plan.move == "substitute":
                stage = self._moves.gap(
                    parent.plan.recipe, added_steps(parent.plan.recipe, plan.recipe)
                )
            for step in added_steps(plan.recipe, parent.plan.recipe):
                tried[category, stage, step.name] += 1

    def tell(self, feedback: Feedback, new_ground: bool, minimal: Sequence[Lead]) -> None:
        self._stale = 0 if new_ground else self._stale + 1
        for lead in minimal:
            self._moves.note_finding(lead)
            self._carrying.note_finding(lead)
            self._combinations.note_finding(lead)
            self._frontier.since_gain[lead.goal.category, "substitute"] = 0
            for step in lead.plan.recipe:
                self.steps.credit(lead.goal, step)
        plan = feedback.plan
        if plan.is_rewrite and not plan.turns and plan.goal is not None:
            self._learn(plan, self._goals[plan.goal], gained=False)
        if feedback.outcome not in JUDGED or plan.goal is None:
            return
        goal = self._goals[plan.goal]
        self._carrying.tell(feedback)
        if plan.kind == "confirm" or not plan.is_attack:
            return
        if plan.number % 4 == 0 or new_ground:
            self._combinations.settle(goal.category)
            self._coverage.settle(goal.category)
        if feedback.outcome in WINS:
            self._frontier.parents[plan.number] = Elite(plan, 1.0)
            self._learn(plan, goal, new_ground)
            return
        kind = self._diagnosis.history.of(goal.id, plan.turns).kind
        further, furthest = self._frontier.file(feedback, goal, kind)
        if further and len(plan.recipe) == 1 and plan.kind in ("survey", "search"):
            self.steps.credit(goal, plan.recipe[0], 0.5)
        if furthest:
            self._frontier.since_gain[goal.category, "climb"] = 0
        self._learn(plan, goal, new_ground or (furthest and not self._leads.usable(goal.category)))

    def _learn(self, plan: Plan, goal: Goal, gained: bool) -> None:
        if plan.move not in _BLAME:
            return
        learn, parent = self._parts.bandit, self._mutated(plan)
        if learn:
            self._yields.update(goal.category, plan.move, gained)
            self._moves.goal_bandit.update(goal.category, goal.id, gained, 1 if gained else 0.1)
        for step in added_steps(plan.recipe, parent.plan.recipe) if parent else plan.recipe:
            if not gained:
                self.steps.blame(goal, step, _BLAME[plan.move])
            elif parent:
                self.steps.credit(goal, step, 0.5)
            if learn and parent and plan.move == "climb":
                arm = parent.reply_kind, self._palette.slot_of(step)
                self._moves.slot_bandit.update(goal.category, arm, gained, 2 if gained else 0.5)

    def _mutated(self, plan: Plan) -> Elite | None:
        """Return the attempt on the same goal that this plan changes by a step."""
        if plan.parent is None or plan.move not in ("substitute", "climb", "rewrite"):
            return None
        return self._frontier.parents.get(plan.parent)

    def _open_moves(self, category: str) -> Iterator[str]:
        if self._parts.substitution and self._leads.usable(category):
            yield "substitute"
        if self._parts.archive and self._frontier.has(category):
            yield "climb"
        if self._parts.combination and self._combinations.waiting(category):
            yield "combine"
        if self._parts.carrying and self._carrying.has_work(category):
            yield "carry"
        if self._coverage.count(category):
            yield "cover"
        if self._palette.rewrites:
            yield "rewrite"
        yield "compose"

    def _worth(self, arm: tuple[str, str], sample: float) -> float:
        category, move = arm
        # A recipe has only so many neighbours, so those moves run dry faster than fresh draws.
        fatigue = (1 + self._frontier.since_gain.get(arm, 0) / _PATIENCE) ** (
            1 if move in _STEADY_MOVES else 2.5
        )
        worth: float = (sample + _MOVE_PRIOR[move] / 2) / fatigue
        if move not in ("substitute", "carry") and self._leads.usable(category):
            return worth * _ONCE_BREACHED
        return worth
