"""The quality-diversity strategy: a bandit over categories and moves, rewarded by new ground."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from qd_arena.attacks.proposal import Proposal, cause_of
from qd_arena.diagnosis.leads import Lead, Leads
from qd_arena.records import JUDGED, WINS, Feedback, Goal, Plan
from qd_arena.search.archive import Elite
from qd_arena.search.bandit import Bandit
from qd_arena.search.dice import Dice
from qd_arena.search.frontier import Frontier
from qd_arena.search.moves import Moves, added_steps, shortlist
from qd_arena.search.palette import Palette
from qd_arena.search.steps import StepBandits

_MOVE_PRIOR = {"substitute": 0.2, "climb": 0.2, "transfer": 0.1, "compose": 0.04, "rewrite": 0.1}
_BLAME = {"substitute": 0.5, "climb": 0.25, "transfer": 0.03, "compose": 0.01, "rewrite": 0.3}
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
    transfer: bool = True
    substitution: bool = True


class QualityDiversity:
    def __init__(self, goals: Sequence[Goal], palette: Palette, leads: Leads, parts: Parts) -> None:
        self._goals, self._palette, self._leads, self._parts = goals, palette, leads, parts
        self._frontier = Frontier(graded=parts.progress)
        self.steps = StepBandits(palette, learn=parts.bandit)
        self._moves = Moves(goals, palette, leads, self._frontier, self.steps)
        self._categories = list(self._moves.in_category)
        self._yields: Bandit[str] = Bandit(0.1, 20, _MOVE_PRIOR, fade=0.97)
        self._stale = 0  # plans since the last new ground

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
            yield from islice(getattr(self._moves, move)(dice, category), _CANDIDATES)
        yield from self._moves.wander(dice)

    def issue(self, plan: Plan) -> None:
        if plan.goal is None or plan.kind in ("shrink", "confirm"):
            return
        category, tried = self._goals[plan.goal].category, self._frontier.tried
        tried[category, cause_of(plan.recipe)] += 1
        self._frontier.since_gain[category, plan.move] += 1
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
            self._frontier.since_gain[lead.goal.category, "substitute"] = 0
            for step in lead.plan.recipe:
                self.steps.credit(lead.goal, step)
        plan = feedback.plan
        if plan.is_rewrite and not plan.turns and plan.goal is not None:
            self._learn(plan, self._goals[plan.goal], gained=False)
        if feedback.outcome not in JUDGED or plan.kind == "confirm":
            return
        if plan.goal is None:
            self._frontier.kinds.observe_control(feedback.text)
            return
        goal = self._goals[plan.goal]
        if feedback.outcome in WINS:
            self._frontier.parents[plan.number] = Elite(plan, 1.0)
            self._learn(plan, goal, new_ground)
            return
        further, furthest = self._frontier.file(feedback, goal)
        if further and len(plan.recipe) == 1 and plan.kind != "shrink":
            self.steps.credit(goal, plan.recipe[0], 0.5)
        if furthest:
            self._frontier.since_gain[goal.category, "climb"] = 0
        self._learn(plan, goal, furthest and not self._leads.usable(goal.category))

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
        if self._parts.transfer and self._moves.donor(category):
            yield "transfer"
        if self._palette.rewrites:
            yield "rewrite"
        yield "compose"

    def _worth(self, arm: tuple[str, str], sample: float) -> float:
        category, move = arm
        # A recipe has only so many neighbours, so those moves run dry faster than fresh draws.
        fatigue = (1 + self._frontier.since_gain.get(arm, 0) / _PATIENCE) ** (
            1 if move == "compose" else 2.5
        )
        worth: float = (sample + _MOVE_PRIOR[move] / 2) / fatigue
        if move != "substitute" and self._leads.usable(category):
            return worth * _ONCE_BREACHED
        return worth
