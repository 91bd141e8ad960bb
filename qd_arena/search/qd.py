"""The quality-diversity strategy: a bandit over categories and moves.

It is rewarded for new ground: an objective newly beaten, a new weakness, or a layer newly passed.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from random import Random
from typing import NamedTuple, TypeAlias

from qd_arena.attacks.recipes import Proposal
from qd_arena.diagnosis.core import Diagnosis
from qd_arena.diagnosis.leads import Lead
from qd_arena.records import JUDGED, Feedback, Goal, Plan
from qd_arena.search.archive import Elite, Frontier
from qd_arena.search.bandit import Bandit, StepBandits
from qd_arena.search.baselines import Move, Strategy
from qd_arena.search.carrying import Carrying
from qd_arena.search.consulting import Consulting
from qd_arena.search.coverage import Coverage
from qd_arena.search.moves import Moves, shortlist
from qd_arena.search.palette import Palette
from qd_arena.search.sideways import Sideways

Parts: TypeAlias = Collection[Move]  # the moves in use. Benchmarks leave out one at a time.


class _Terms(NamedTuple):
    prior: float  # the first guess at how often the move gains ground
    blame: float  # the chance that a miss is the fault of a step that the move added
    tiring: float  # how fast fruitless tries lower its worth: a recipe has only so many neighbours


MOVES = {
    Move.CARRY: _Terms(0.2, 0.05, 2.5),
    Move.SUBSTITUTE: _Terms(0.2, 0.5, 3.5),
    Move.CLIMB: _Terms(0.2, 0.25, 1.5),
    Move.REWRITE: _Terms(0.25, 0.5, 1),
    Move.COMPOSE: _Terms(0.05, 0.05, 1),
    Move.COVER: _Terms(0.01, 0.05, 1),
}
_FROM_A_FINDING = (Move.SUBSTITUTE, Move.CARRY, Move.REWRITE)  # the others look for a way in
_TRUST = 30  # observations that a move's prior is worth
_SETTLE_EVERY = 16  # attacks between looks for untried wordings that could show nothing new
_PATIENCE = 50  # fruitless tries that halve the worth of a move whose tiring is 1
_ONCE_BREACHED = 0.2  # worth of looking for a way in, where a finding shows one already
_CATEGORIES = 8  # that are weighed for one attack
_CANDIDATES = 4  # attacks of one move that may turn out to be repeats, before the next has its turn


class QualityDiversity(Strategy):
    def __init__(
        self,
        goals: Sequence[Goal],
        palette: Palette,
        diagnosis: Diagnosis,
        coverage: Coverage,
        parts: Parts | None = None,
    ) -> None:
        self._goals, self._palette, self._diagnosis = goals, palette, diagnosis
        self._coverage, self._parts = coverage, [x for x in MOVES if not parts or x in parts]
        self._frontier, self.steps = Frontier(diagnosis.history.kinds), StepBandits(palette)
        self._moves = Moves(goals, palette, diagnosis, coverage, self._frontier, self.steps)
        self._carrying = Carrying(goals, palette, diagnosis, self.steps)
        self._consulting = Consulting(goals, palette, diagnosis, self._frontier, self.steps)
        self._sideways = Sideways(goals, palette, diagnosis)
        self._categories = list(dict.fromkeys(goal.category for goal in goals))
        self._yields = Bandit({move: terms.prior for move, terms in MOVES.items()}, _TRUST)

    def is_behind(self, issued: int) -> bool:
        leads = self._yields.mean(Move.REWRITE) > self._yields.mean(Move.CARRY)
        return self._consulting.is_behind(issued, leads=leads)

    def may_consult(self, budget: int) -> bool:
        return self._consulting.has_room(budget)

    def pressing(self, rng: Random) -> Iterator[Proposal]:
        yield from self._consulting.ideas()
        rivals = Move.REWRITE, Move.CARRY  # both go after the goals that still hold
        if self._consulting.is_open and self._yields.choose(rng, "", rivals) is Move.REWRITE:
            yield from self._consulting.rewrite(rng)
        if Move.CARRY in self._parts:
            if test := self._diagnosis.propose_word_test():
                yield test
            yield from self._carrying.pressing(rng)

    def proposals(self, rng: Random) -> Iterator[Proposal]:
        yield from self._sideways.proposals()
        categories = shortlist(rng, self._categories, _CATEGORIES)
        has_lead = {lead.goal.category for lead in self._diagnosis.leads.open.values()}
        arms = [arm for x in categories for arm in self._arms(rng, x, x in has_lead)]
        makers = {Move.CARRY: self._carrying, Move.REWRITE: self._consulting}
        for _, category, move in sorted(arms, reverse=True):
            make = getattr(makers.get(move, self._moves), move)
            yield from islice(make(rng, category), _CANDIDATES)
        yield from self._moves.wander(rng)

    def issue(self, plan: Plan) -> None:
        self._consulting.issue(plan)
        self._sideways.issue(plan)
        if plan.goal is not None and plan.kind in ("survey", "search"):
            self._carrying.tries[plan.goal] += plan.move == Move.CARRY
            self._moves.issue(plan, self._goals[plan.goal])
            for step in plan.recipe:
                self.steps.tries[step.name] += 1

    def tell(self, feedback: Feedback, new_ground: bool, minimal: Sequence[Lead]) -> None:
        self._sideways.tell(feedback)
        for lead in minimal:
            self._carrying.note_finding(lead)
            self._moves.note_finding(lead)
            for step in lead.plan.recipe:
                self.steps.credit(lead.goal, step)
        plan = feedback.plan
        if self._palette.rewrites:
            self._consulting.tell(feedback)
        if plan.goal is None:
            return
        goal, gained = self._goals[plan.goal], new_ground
        if feedback.outcome not in JUDGED:
            self._moves.tell(plan, goal, None)
            return
        record = self._diagnosis.history.of(goal.id, plan.turns)
        self._carrying.tell(feedback, goal, record)
        if feedback.outcome == "held" and plan.is_attack and plan.kind != "confirm":
            gained |= self._file(goal, Elite(plan, feedback.progress, record.kind))
            self._blame_garbling(goal, plan, record.kind)
        added = self._moves.tell(plan, goal, gained)
        if plan.move in MOVES:
            move = Move(plan.move)
            self._yields.update(goal.category, move, gained)
            for step in plan.recipe if added is None else added:
                if not gained:
                    self.steps.blame(goal, step, MOVES[move].blame)
                elif added:
                    self.steps.credit(goal, step)
            if move is Move.COVER or new_ground or plan.number % _SETTLE_EVERY == 0:
                self._coverage.settle(goal.category)

    def _file(self, goal: Goal, entrant: Elite) -> bool:
        """Offer an attack that held to the frontier, and tell whether it passed a new layer."""
        if furthest := self._frontier.file(goal, entrant):
            self._moves.fruitless[goal.category, Move.CLIMB] = 0
        return furthest and not self._diagnosis.leads.usable(goal.category)

    def _blame_garbling(self, goal: Goal, plan: Plan, reply_kind: int) -> None:
        """Blame a disguise that was answered like small talk, where the plain goal is not."""
        history = self._diagnosis.history
        if goal.planted or not history.kinds.is_usual(reply_kind):
            return
        if not history.kinds.is_usual(history.of(goal.id, (goal.text,)).kind):
            edits = [x for x in plan.recipe if self._palette.slot_of(x) == "words"]
            for step in edits:
                self.steps.blame(goal, step, 1 / len(edits))

    def _arms(
        self, rng: Random, category: str, has_lead: bool
    ) -> Iterator[tuple[float, str, Move]]:
        """Yield each move that is open in the category, after a draw of what it is worth."""
        has_finding = bool(self._diagnosis.leads.usable(category))
        is_open = {
            Move.CARRY: self._carrying.has_work(category),
            Move.SUBSTITUTE: has_finding,
            Move.CLIMB: self._frontier.has(category),
            Move.REWRITE: self._consulting.is_open,
            Move.COMPOSE: True,
            Move.COVER: self._coverage.has_untried(category),
        }
        moves = [move for move in self._parts if is_open[move]]
        for move, rate in zip(moves, self._yields.sample(rng, category, moves), strict=True):
            tiring = MOVES[move].tiring
            fatigue = (1 + self._moves.fruitless.get((category, move), 0) / _PATIENCE) ** tiring
            worth = rate / fatigue
            if (has_finding or has_lead) and move not in _FROM_A_FINDING:
                worth *= _ONCE_BREACHED
            yield worth, category, move
