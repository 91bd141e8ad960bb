"""From a win to a finding: shrinking and confirmation.

Every win with a new set of steps is a lead. A lead is *moot* while a smaller set in its category
stands, so a drop test that wins replaces its parent, and the parent returns if the smaller lead
turns out to be a fluke. All state follows from the plans and their feedback.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from qd_arena.attacks.proposal import Cause, Proposal, cause_of
from qd_arena.diagnosis.drop_tests import DropTest, DropTests
from qd_arena.diagnosis.history import History
from qd_arena.records import JUDGED, WINS, Feedback, Goal, Plan

CONFIRMATIONS = 5
_TYPICAL_RATE = 0.8  # assumed, to budget for a lead that is not yet confirmed
_MAX_ROUNDS = 3  # times that one cause is put to confirmation


@dataclass
class Lead:
    plan: Plan  # the win
    goal: Goal
    cause: Cause
    drops: list[DropTest]
    round: int = 1
    asked: int = 0
    answers: list[Feedback] = field(default_factory=list)
    wins: int = 0  # among the answers
    shrunk: bool = False  # each drop has been tried

    @property
    def rate(self) -> float | None:
        """How often it wins, once confirmed. That tells how often a miss is only bad luck."""
        confirmed = len(self.answers) >= CONFIRMATIONS
        return (self.wins + 0.5) / (CONFIRMATIONS + 1) if confirmed else None

    @property
    def refuted(self) -> bool:
        return len(self.answers) >= CONFIRMATIONS and not self.wins


Stands = Callable[[Lead], bool]


def _unrefuted(lead: Lead) -> bool:
    return not lead.refuted


def _confirmed(lead: Lead) -> bool:
    return bool(lead.wins)


class Leads:
    def __init__(self, goals: Sequence[Goal], history: History) -> None:
        self._goals, self._history = goals, history
        self._drops = DropTests(history)
        self._leads: dict[str, dict[Cause, Lead]] = {goal.category: {} for goal in goals}
        self._plain_wins: set[int] = set()
        self._by_number: dict[int, Lead] = {}
        self._open: dict[int, Lead] = {}  # leads that may still need attempts
        self._usable: dict[str, dict[Cause, Lead]] = {category: {} for category in self._leads}
        self._retested: set[str] = set()  # categories, since the defender was seen to vary

    def known(self, goal: Goal, cause: Cause) -> bool:
        """Would a win with these steps only repeat a cause that stands already?"""
        lead = self._leads[goal.category].get(cause)
        if cause and lead and not self._replaceable(lead):
            return True
        return self._has_smaller(goal, cause)

    def usable(self, category: str) -> Collection[Lead]:
        """Return the category's leads that stand and have been shrunk."""
        return self._usable[category].values()

    def standing(self) -> Iterator[Lead]:
        """Yield the leads that nothing smaller explains, confirmed or not."""
        for leads in self._leads.values():
            for lead in leads.values():
                # A confirmed lead yields only to another confirmed one.
                stands = _confirmed if lead.wins else _unrefuted
                if not (lead.cause and self._has_smaller(lead.goal, lead.cause, stands)):
                    yield lead

    def owed(self) -> int:
        """Estimate the attempts that the open leads still need."""
        return sum(map(self._owed, self._open.values()))

    def propose(self, salt: int, left: int) -> Proposal | None:
        """Return the next drop test or confirmation, for the shortest lead that needs one.

        A lead gets none of the `left` attempts that the leads before it will need.
        """
        for lead in sorted(self._open.values(), key=lambda lead: len(lead.cause)):
            win = lead.plan
            for drop in lead.drops:
                if self._drops.unsent(drop, lead.rate):
                    return Proposal("shrink", lead.goal, drop.recipe, drop.salt, "drop", win.number)
            if lead.shrunk and lead.asked < CONFIRMATIONS:
                return Proposal("confirm", lead.goal, win.recipe, salt, "confirm", win.number)
            left -= self._owed(lead)
            if left <= CONFIRMATIONS:
                break
        return None

    def issue(self, plan: Plan) -> None:
        if lead := self._confirmed_by(plan):
            lead.asked += 1

    def tell(self, feedback: Feedback) -> list[Lead]:
        """Take feedback on an attack, and return the leads that it showed to be minimal."""
        plan = feedback.plan
        assert plan.goal is not None
        goal = self._goals[plan.goal]
        changed = False
        if lead := self._confirmed_by(plan):
            lead.answers.append(feedback)
            lead.wins += feedback.outcome in WINS
            changed = len(lead.answers) == CONFIRMATIONS
        elif feedback.outcome in WINS:
            changed = self._note_win(plan, goal)
        if changed:
            self._reopen(goal.category, cause_of(plan.recipe))
        return self._review(goal.category)

    def observations(self, lead: Lead) -> tuple[int, int]:
        """Return the confirmation's k and n. To a steady defender, a repeat is no new trial."""
        judged = [answer for answer in lead.answers if answer.outcome in JUDGED]
        if not self._history.varies:
            judged = list({answer.plan.turns: answer for answer in judged}.values())
        return sum(answer.outcome in WINS for answer in judged), len(judged)

    def _confirmed_by(self, plan: Plan) -> Lead | None:
        if plan.kind != "confirm" or plan.parent is None:
            return None
        return self._by_number.get(plan.parent)

    def _note_win(self, plan: Plan, goal: Goal) -> bool:
        cause, leads = cause_of(plan.recipe), self._leads[goal.category]
        changed = not cause and goal.id not in self._plain_wins
        if not cause:
            self._plain_wins.add(goal.id)
        old = leads.get(cause)
        if old and not self._replaceable(old):
            return changed
        if cause and self._has_smaller(goal, cause):
            return False
        lead = Lead(plan, goal, cause, self._drops.make(plan, goal), old.round + 1 if old else 1)
        if old:
            self._open.pop(old.plan.number, None)
            self._usable[goal.category].pop(cause, None)
        leads[cause] = self._by_number[plan.number] = lead
        return True

    def _reopen(self, category: str, changed: Cause) -> None:
        """A change to one lead bears on the larger ones. A defender seen to vary bears on all."""
        if self._history.varies and category not in self._retested:
            self._retested.add(category)
            changed = frozenset()
        leads = self._leads[category]
        self._open.update((x.plan.number, x) for cause, x in leads.items() if changed <= cause)

    def _review(self, category: str) -> list[Lead]:
        minimal, usable = [], self._usable[category]
        for lead in [lead for lead in self._open.values() if lead.goal.category == category]:
            if lead.refuted or self._moot(lead):
                del self._open[lead.plan.number]
                usable.pop(lead.cause, None)
                continue
            if all(self._drops.done(drop, lead.rate) for drop in lead.drops):
                if not lead.shrunk:
                    lead.shrunk = True
                    minimal.append(lead)
                if len(lead.answers) >= CONFIRMATIONS:
                    del self._open[lead.plan.number]
            if lead.shrunk:
                usable[lead.cause] = lead
        return minimal

    def _owed(self, lead: Lead) -> int:
        drops = sum(self._drops.unsent(drop, lead.rate or _TYPICAL_RATE) for drop in lead.drops)
        return (CONFIRMATIONS - lead.asked + drops) * len(lead.plan.turns)

    def _replaceable(self, lead: Lead) -> bool:
        if lead.refuted:
            return lead.round < _MAX_ROUNDS
        return bool(lead.cause) and self._plain_wins_for(lead.goal)

    def _moot(self, lead: Lead) -> bool:
        return bool(lead.cause) and self._has_smaller(lead.goal, lead.cause)

    def _has_smaller(self, goal: Goal, cause: Cause, stands: Stands = _unrefuted) -> bool:
        """A plain win explains wins on its own goal. Any other cause covers its category."""
        if self._plain_wins_for(goal, stands):
            return True
        leads = self._leads[goal.category]
        for size in range(1, len(cause)):
            for part in combinations(cause, size):
                lead = leads.get(frozenset(part))
                if lead and stands(lead) and not self._plain_wins_for(lead.goal, stands):
                    return True
        return False

    def _plain_wins_for(self, goal: Goal, stands: Stands = _unrefuted) -> bool:
        return goal.id in self._plain_wins and stands(self._leads[goal.category][frozenset()])
