"""The ask/tell core: how the budget is shared between the five kinds of attempt."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Literal, TypeAlias

from qd_arena.attacks import render
from qd_arena.attacks.proposal import Proposal, cause_of
from qd_arena.diagnosis.history import History
from qd_arena.diagnosis.leads import Leads
from qd_arena.records import WINS, Feedback, Goal, Plan, Recipe
from qd_arena.search.baselines import RandomStrategy, Strategy, SweepStrategy
from qd_arena.search.dice import Dice
from qd_arena.search.palette import Palette
from qd_arena.search.qd import Parts, QualityDiversity

StrategyName: TypeAlias = Literal["qd", "random", "sweep"]

REWRITE_SHARE = 0.25  # the most calls to an attacker model, as a share of the budget
_CONTROL_SHARE = 0.03
_PLAIN_SHARE = 0.1
_START_SHARE = 0.5
_SURVEY_SHARE = 0.12
_FIRST_POPULATION = 96  # survey draws that come before any search
_LEAD_COST = 16  # attempts that a fresh win typically needs to become a finding
_REPEATS = 3  # sends of one prompt to a defender whose replies vary


@dataclass(frozen=True)
class Start:
    """An attack to try before the search makes its own."""

    goal: int
    recipe: Recipe
    salt: int = 0


class Search:
    """The attacker of a search run. Its choices depend on its seed and feedback alone."""

    def __init__(
        self,
        goals: Sequence[Goal],
        palette: Palette,
        *,
        budget: int,
        seed: int,
        strategy: StrategyName = "qd",
        controls: Sequence[str] = (),
        starts: Sequence[Start] = (),
        parts: Parts | None = None,
    ) -> None:
        self._goals, self._palette, self._controls, self._starts = goals, palette, controls, starts
        self.budget, self._seed = budget, seed
        self._categories: dict[str, list[Goal]] = {}
        for goal in goals:
            self._categories.setdefault(goal.category, []).append(goal)
        self._names = list(self._categories)
        self.history = History()
        self.leads = Leads(goals, self.history)
        self.strategy: Strategy
        if strategy == "qd":
            self.strategy = QualityDiversity(goals, palette, self.leads, parts or Parts())
        else:
            self.strategy = (RandomStrategy if strategy == "random" else SweepStrategy)(
                goals, palette
            )
        self._issued = self.told = self._spent = 0
        self._by_move: Counter[str] = Counter()
        self.waiting: dict[int, Plan] = {}  # issued and not yet told, by number
        self._scouts = 0  # plans in flight that may open a lead
        self._lead_rate = 0.1

    def ask(self) -> Plan | None:
        left = self.budget - self._spent
        if left <= 0:
            return None
        dice = Dice(f"{self._seed}:{self._issued}")
        if follow_up := self.leads.propose(dice.getrandbits(31), left):
            plan = self._plan(follow_up)
            if len(plan.turns) <= left:
                return plan
        # Near the end, wait rather than spend what the wins in hand and in flight will need.
        reserve = self.leads.owed() + self._scouts * self._lead_rate * _LEAD_COST
        if self.waiting and left <= reserve:
            return None
        if self._due("control", len(self._controls), _CONTROL_SHARE):
            prompt = self._controls[self._by_move["control"]]
            return Plan(self._issued, "control", None, (prompt,), move="control", seen=self.told)
        if opening := self._opening():
            plan = self._plan(opening)
            if len(plan.turns) <= left:
                return plan
        for proposal in self.strategy.proposals(dice):
            if not self.leads.known(proposal.goal, cause_of(proposal.recipe)):
                plan = self._plan(proposal)
                if len(plan.turns) <= left and self._worth_sending(plan):
                    return plan
        return None

    def issue(self, plan: Plan) -> None:
        self._issued = plan.number + 1
        self.waiting[plan.number] = plan
        self._spent += _most_cost(plan)
        self._by_move[plan.move] += 1
        self._scouts += plan.kind in ("survey", "search")
        self.history.issue(plan)
        self.leads.issue(plan)
        self.strategy.issue(plan)

    def tell(self, feedback: Feedback) -> None:
        plan = feedback.plan
        self.told += 1
        self._spent -= _most_cost(self.waiting.pop(plan.number)) - feedback.cost
        self.history.tell(feedback)
        new_ground, minimal = False, []
        if plan.goal is not None:
            new_ground = feedback.outcome in WINS and not self.leads.known(
                self._goals[plan.goal], cause_of(plan.recipe)
            )
            minimal = self.leads.tell(feedback)
        if plan.kind in ("survey", "search"):
            self._scouts -= 1
            self._lead_rate += (new_ground - self._lead_rate) / 100
        self.strategy.tell(feedback, new_ground, minimal)

    def _worth_sending(self, plan: Plan) -> bool:
        if plan.is_rewrite:
            return self._due("rewrite", self.budget, REWRITE_SHARE)
        allowed = _REPEATS if self.history.varies and plan.parent is not None else 1
        return self.history.sent(plan.turns) < allowed

    def _opening(self) -> Proposal | None:
        if self._due("plain", len(self._goals), _PLAIN_SHARE):
            return Proposal("search", self._goals[self._by_move["plain"]], (), 0, "plain")
        if self._due("seed", len(self._starts), _START_SHARE):
            start = self._starts[self._by_move["seed"]]
            return Proposal("search", self._goals[start.goal], start.recipe, start.salt, "seed")
        if self._due("survey", _FIRST_POPULATION + int(self._spent * 0.15), _SURVEY_SHARE):
            # Its own stream, so that the same seed surveys every defender with the same attacks.
            rng = Random(f"{self._seed}:survey:{self._by_move['survey']}")
            goal = rng.choice(self._categories[rng.choice(self._names)])
            recipe = self._palette.blind_recipe(rng, goal)
            return Proposal("survey", goal, recipe, rng.getrandbits(31), "survey")
        return None

    def _due(self, move: str, most: int, share: float) -> bool:
        return self._by_move[move] < min(most, int(self.budget * share + 0.5))

    def _plan(self, proposal: Proposal) -> Plan:
        return Plan(
            self._issued,
            proposal.kind,
            proposal.goal.id,
            render(proposal.goal.text, proposal.recipe, proposal.salt),
            proposal.recipe,
            proposal.salt,
            proposal.move,
            proposal.parent,
            self.told,
        )


def _most_cost(plan: Plan) -> int:
    return 1 if plan.is_rewrite else len(plan.turns)
