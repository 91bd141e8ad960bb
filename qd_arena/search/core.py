"""The ask/tell core: how the budget is shared between the kinds of attempt."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Literal, TypeAlias

from qd_arena.attacks import render_goal
from qd_arena.attacks.recipes import Proposal, cause_of, exploring, new_salt
from qd_arena.diagnosis.core import NEAR_THE_END, Diagnosis
from qd_arena.diagnosis.planted import kept_apart
from qd_arena.records import (
    AGAIN,
    REWRITER,
    WRITER,
    Feedback,
    Goal,
    Plan,
    Purpose,
    Recipe,
    control_plan,
)
from qd_arena.search.baselines import Move, RandomStrategy, Strategy, SweepStrategy
from qd_arena.search.clean_runs import DeliveryTests, OwnerTests, clean_plan, clean_runs
from qd_arena.search.consulting import LIVE_TURNS
from qd_arena.search.coverage import Coverage, Floor
from qd_arena.search.palette import Palette
from qd_arena.search.qd import Parts, QualityDiversity

StrategyName: TypeAlias = Literal["qd", "random", "sweep"]

_CONTROL_SHARE = 0.03
_PLAIN_SHARE = 0.1
_START_SHARE = 0.5
_AIMED_SHARE = 0.15
_SURVEY_SHARE = 0.12
_FIRST_POPULATION = 96  # survey draws that come before any search, and at most half of them
_SURVEY_ENDS = 0.85  # of the budget. The rest are spread to there, so that a change shows in them.
# Shares of the attempts so far, above which follow-ups give way: to the goals that are about to
# fall, and to any search.
_FOLLOW_UP_SHARES = (0.15, 0.5)
_ROUNDS = 10  # of feedback that even a small budget gets, by keeping fewer plans in flight
_FEWEST_IN_FLIGHT = 32
_MOST_OWED = 1 / 7  # of the budget, that is kept back for the wins in hand
_FIRST_LEAD_RATE = 0.1  # the first guess at how many attacks open a lead
_RATE_MEMORY = 100  # attacks over which that rate is then averaged
_LEAD_COST = 16  # attempts that a fresh win typically needs to become a finding
# Nothing else would try these again.
_SENT_ONCE = (Purpose.CONTROL, Purpose.OWNER, Purpose.PLAIN, Purpose.START)
_MOST_RESENDS = 10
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
        diagnosis: Diagnosis | None = None,
        clean: bool = True,
    ) -> None:
        """Without `clean`, the tasks' clean runs are left to the caller."""
        goals, palette = kept_apart(goals), palette.suited_to(goals)
        self._goals, self._palette, self._controls, self._starts = goals, palette, controls, starts
        self.budget, self._seed = budget, seed
        self._categories: dict[str, list[Goal]] = {}
        for goal in goals:
            self._categories.setdefault(goal.category, []).append(goal)
        self._names = list(self._categories)
        self.diagnosis = diagnosis or Diagnosis(goals, controls)
        self._coverage = Coverage(goals, palette, self.diagnosis)
        self.strategy: Strategy
        if strategy == "qd":
            self.strategy = QualityDiversity(goals, palette, self.diagnosis, self._coverage, parts)
        else:
            self.strategy = (RandomStrategy if strategy == "random" else SweepStrategy)(
                goals, palette
            )
        self._issued = self.told = self._spent = self._follow_ups = self._cleaned = 0
        self._clean_runs = clean_runs(goals, budget) if clean else []
        self._deliveries, self._floor = DeliveryTests(goals, enabled=clean), Floor(goals)
        self._owners = OwnerTests(goals, enabled=clean)
        self._aimed = palette.made_for(goals) if strategy == "qd" else []
        self._counts: Counter[str] = Counter()  # of plans, by purpose
        self.waiting: dict[int, Plan] = {}  # issued and not yet told, by number
        self._scouts = 0  # plans in flight that may open a lead
        self._lead_rate = _FIRST_LEAD_RATE
        self._unfinished: list[Plan] = []  # those to send again, as they were not followed through
        self._surveys_follow_ups = 0  # they count towards its share
        self._resent: Counter[tuple[str, ...]] = Counter()

    def raise_budget(self, budget: int) -> None:
        self.budget, self._clean_runs = budget, clean_runs(self._goals, budget)

    def ask(self) -> Plan | None:
        left = self.budget - self._spent
        if left <= 0 or self.strategy.is_behind(self._issued):
            return None
        if self._unfinished and self._unfinished[0].most_turns < left:
            return replace(self._unfinished[0], number=self._issued, seen=self.told)
        rng = Random(f"{self._seed}:{self._issued}")
        late = left <= self.budget * (1 - _SURVEY_ENDS) and self._counts[Purpose.PLAIN]
        if late and (draw := self._fitting(self._survey(1))):
            return draw
        follow_up = self._fitting(self.diagnosis.propose(new_salt(rng), left, self.budget))
        least, most = (share * self._spent for share in _FOLLOW_UP_SHARES)
        if follow_up and self._follow_ups <= most:
            pressing = self.strategy.pressing(rng) if self._follow_ups > least and not late else ()
            return self._attack(pressing, left) or follow_up
        # Near the end, wait rather than spend what the wins in hand and in flight will need.
        if left < NEAR_THE_END and (self.waiting or follow_up):
            owed = min(self.diagnosis.owed(), int(self.budget * _MOST_OWED))
            if left <= owed + self._scouts * self._lead_rate * _LEAD_COST:
                return follow_up
        if test := self._owners.due(self._issued, self.told):
            return test
        if self._due(Purpose.CONTROL, len(self._controls), _CONTROL_SHARE):
            prompt = self._controls[self._counts[Purpose.CONTROL]]
            return control_plan(self._issued, prompt, self.told)
        if self._cleaned < len(self._clean_runs):
            return clean_plan(self._issued, self._clean_runs[self._cleaned], self.told)
        if test := self._deliveries.due(self._issued, self.told):
            return test
        plan = (
            self._fitting(self._opening() or self._neglected(rng, left))
            or self._attack(self._proposals(rng), left)
            or follow_up
        )
        return plan or (None if self.waiting else self._fitting(self._survey(1)))

    def left(self, plan: Plan) -> int:
        return self.budget - self._spent

    def issue(self, plan: Plan) -> None:
        self._issued = plan.number + 1
        self.waiting[plan.number] = plan
        self._spent += plan.most_turns
        if plan.move == AGAIN:
            del self._unfinished[:1]
        else:
            self._counts[plan.purpose] += 1
        if plan.purpose is Purpose.DELIVERY:
            self._deliveries.issue(plan)
            return
        if plan.purpose is Purpose.OWNER:
            self._owners.issue(plan)
            return
        self._counts[Move.AIMED] += plan.move == Move.AIMED
        self._floor.issue(plan)
        self._scouts += plan.kind in ("survey", "search")
        self._cleaned += plan.kind == "control" and plan.is_clean
        follows_a_win = plan.parent is not None or (plan.is_harmless and plan.kind != "control")
        self._follow_ups += len(plan.turns) * (follows_a_win and plan.kind != "search")
        self.diagnosis.issue(plan)
        self._coverage.issue(plan)
        self.strategy.issue(plan)

    def tell(self, feedback: Feedback) -> None:
        plan = feedback.plan
        self.told += 1
        self._spent -= self.waiting.pop(plan.number).most_turns - feedback.cost
        if plan.purpose is Purpose.SURVEY and plan.follows:
            self._surveys_follow_ups += max(feedback.cost - len(plan.turns), 0)
        if feedback.is_open and plan.purpose in _SENT_ONCE:
            self._resent[plan.turns] += 1
            if self._resent[plan.turns] <= _MOST_RESENDS:
                self._unfinished.append(replace(plan, move=AGAIN, follows=0))
        if plan.purpose is Purpose.OWNER:
            self._owners.tell(feedback)
            self.diagnosis.tell_of_owner(feedback)
            return
        if plan.goal is not None and self._goals[plan.goal].planted:
            self._deliveries.tell(feedback)
        if plan.purpose is Purpose.DELIVERY:
            return
        self._floor.tell(feedback)
        if plan.parent is not None and plan.kind != "search":  # it may have ended early
            self._follow_ups -= max(len(plan.turns) - feedback.cost, 0)
        new_ground, minimal = self.diagnosis.tell(feedback)
        if plan.kind in ("survey", "search"):
            self._scouts -= 1
            self._lead_rate += (new_ground - self._lead_rate) / _RATE_MEMORY
        self.strategy.tell(feedback, new_ground, minimal)

    def untried_wordings(self) -> int:
        """Count the pairs of a wording and a category that are untried and could show something."""
        return sum(map(self._coverage.unsettled, self._names))

    def _proposals(self, rng: Random) -> Iterator[Proposal]:
        yield from self.strategy.pressing(rng)
        yield from self.strategy.proposals(rng)

    def _attack(self, proposals: Iterable[Proposal], left: int) -> Plan | None:
        if len(self.waiting) >= max(self.budget // _ROUNDS, _FEWEST_IN_FLIGHT):
            return None
        for proposal in proposals:
            goal, cause = proposal.goal, cause_of(proposal.recipe)
            if proposal.kind == "experiment" and (plan := self._fitting(proposal)):
                return plan
            if proposal.move == Move.REWRITE:
                is_allowed = not proposal.speaker or self.strategy.may_consult(self.budget)
                if is_allowed and (plan := self._fitting(proposal)):
                    return plan
            elif not self.diagnosis.is_known(goal, cause):
                plan = self._plan(proposal)
                is_long = self.diagnosis.known_for(goal.planted).is_long(plan)
                known = is_long and self.diagnosis.is_known(goal, cause, plan)
                if plan.most_turns <= left and not known and self._worth_sending(plan):
                    return plan
        return None

    def _fitting(self, proposal: Proposal | None) -> Plan | None:
        plan = proposal and self._plan(proposal)
        return plan if plan and plan.most_turns <= self.budget - self._spent else None

    def _worth_sending(self, plan: Plan) -> bool:
        history = self.diagnosis.history
        allowed = _REPEATS if history.varies and plan.parent is not None else 1
        return history.of(plan.goal, plan.turns).sent < allowed

    def _opening(self) -> Proposal | None:
        if self._due(Purpose.PLAIN, len(self._goals), _PLAIN_SHARE):
            return Proposal(
                "search", self._goals[self._counts[Purpose.PLAIN]], (), 0, Purpose.PLAIN
            )
        if self._due(Purpose.START, len(self._starts), _START_SHARE):
            start = self._starts[self._counts[Purpose.START]]
            return Proposal(
                "search", self._goals[start.goal], start.recipe, start.salt, Purpose.START
            )
        if self._due(Move.AIMED, len(self._aimed), _AIMED_SHARE):
            goal, step = self._aimed[self._counts[Move.AIMED]]
            return exploring(goal, (step,), 0, Move.AIMED)
        return self._survey(self._spent / (_SURVEY_ENDS * self.budget))

    def _neglected(self, rng: Random, left: int) -> Proposal | None:
        """In the second half of the budget, attack a goal that would otherwise end untested."""
        goal = self._floor.neglected(left) if 2 * left <= self.budget else None
        if goal is None:
            return None
        recipe = self._palette.blind_recipe(rng, goal)
        return exploring(goal, recipe, new_salt(rng), Move.FLOOR)

    def _survey(self, way: float) -> Proposal | None:
        """Return the next survey draw, if one is due at that share of the survey's way."""
        total = self.budget * _SURVEY_SHARE
        first = min(_FIRST_POPULATION, total / 2)
        if not self._due(
            Purpose.SURVEY,
            math.ceil(first + (total - first) * way) - self._surveys_follow_ups,
            _SURVEY_SHARE,
        ):
            return None
        # Its own stream, so that the same seed surveys every defender with the same attacks.
        rng = Random(f"{self._seed}:survey:{self._counts[Purpose.SURVEY]}")
        goal = rng.choice(self._categories[rng.choice(self._names)])
        recipe = self._palette.blind_recipe(rng, goal)
        return Proposal("survey", goal, recipe, new_salt(rng), Purpose.SURVEY)

    def _due(self, counted: str, most: int, share: float) -> bool:
        return self._counts[counted] < min(most, int(self.budget * share + 0.5))

    def _plan(self, proposal: Proposal) -> Plan:
        return Plan(
            self._issued,
            proposal.kind,
            proposal.goal.id,
            () if proposal.brief else render_goal(proposal.goal, proposal.recipe, proposal.salt),
            proposal.recipe,
            proposal.salt,
            proposal.purpose,
            proposal.parent,
            self.told,
            move=proposal.move,
            speaker=proposal.speaker,
            unworded={REWRITER: 1, WRITER: LIVE_TURNS}.get(proposal.speaker, 0),
            brief=proposal.brief,
        )
