"""From a win to a finding: shrinking and confirmation.

A lead is *moot* while a smaller set of steps in its category stands. So a drop test that wins
replaces its parent, and the parent returns if the smaller lead turns out to be a fluke. All state
follows from the plans and their feedback.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import combinations

from qd_arena.attacks.proposal import Cause, Proposal, cause_of
from qd_arena.diagnosis.drop_tests import DropTest, DropTests
from qd_arena.diagnosis.history import History
from qd_arena.diagnosis.lead import COMPARE, FRESH, RESEND, Lead, Sample
from qd_arena.diagnosis.statistics import MOST_TRIES, tries_to_tell
from qd_arena.records import Feedback, Goal, Kind, Plan, Purpose

# Fresh renderings in each round of confirmation. A cause that was refuted and then wins again is
# probably a rare hole, so its next round is longer.
ROUNDS = (5, 15, 30, 30)
RESENDS = 3
RISK = 0.02  # the accepted chance that a needless step survives its drop test

Stands = Callable[[Lead], bool]


def _unrefuted(lead: Lead) -> bool:
    return not lead.refuted


def _confirmed(lead: Lead) -> bool:
    return bool(lead.wins) and not lead.by_chance


class Leads:
    def __init__(self, goals: Sequence[Goal], history: History) -> None:
        self.open: dict[int, Lead] = {}  # leads that may still need attempts, by their win
        self._goals, self._history = goals, history
        self._drops = DropTests(history)
        self._leads: dict[str, dict[Cause, Lead]] = {goal.category: {} for goal in goals}
        self._fewest: dict[int, int] = {}  # steps that have beaten each goal
        self._by_number: dict[int, Lead] = {}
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

    def is_usable(self, lead: Lead) -> bool:
        return self._usable[lead.goal.category].get(lead.cause) is lead

    def standing(self) -> Iterator[Lead]:
        """Yield the leads that nothing smaller explains, confirmed or not."""
        for leads in self._leads.values():
            for lead in leads.values():
                # A confirmed lead yields only to another confirmed one.
                if not self._moot(lead, _confirmed if lead.wins else _unrefuted):
                    yield lead

    def owed(self, lead: Lead) -> int:
        """Estimate the attempts that a lead still needs."""
        sends = sum(sample.unsent for sample in lead.samples.values())
        for drop in lead.drops:
            wanted = self._wanted(lead, drop) + (self._history.varies and not lead.tested)
            sends += self._history.of(lead.goal.id, drop.turns).unsent(wanted)
        return sends * len(lead.plan.turns)

    def propose(self, lead: Lead, salt: int) -> Proposal | None:
        """Return the lead's next drop test or confirmation."""
        win = lead.plan
        for drop in lead.drops:
            if self._history.of(win.goal, drop.turns).unsent(self._wanted(lead, drop)):
                return Proposal(
                    "shrink", lead.goal, drop.recipe, drop.salt, Purpose.DROP, win.number
                )
        for purpose, sample in lead.samples.items() if lead.shrunk else ():
            if sample.unsent:
                salt = salt if purpose == FRESH else win.salt
                kind: Kind = "shrink" if purpose == COMPARE else "confirm"
                return Proposal(kind, lead.goal, win.recipe, salt, purpose, win.number)
        return None

    def issue(self, plan: Plan) -> None:
        if lead := self.tested_by(plan):
            lead.samples[plan.purpose].waiting += 1

    def tested_by(self, plan: Plan) -> Lead | None:
        if plan.purpose not in (FRESH, RESEND, COMPARE) or plan.parent is None:
            return None
        return self._by_number.get(plan.parent)

    def tell_test(self, lead: Lead, feedback: Feedback) -> None:
        lead.samples[feedback.plan.purpose].tell(feedback)
        if feedback.outcome == "held":
            record = self._history.of(lead.goal.id, feedback.plan.turns)
            lead.misses.add((record.kind, record.layer))
        fresh = lead.samples[FRESH]
        # The very text that won is sent again if other renderings of it have lost.
        others_lost = any(turns != lead.plan.turns and not won for turns, won in fresh.answers)
        if fresh.done and others_lost:
            lead.samples[RESEND].size = RESENDS if self._history.varies else 1
        if lead.tested and feedback.plan.purpose != COMPARE:
            self.reopen(lead.goal.category, lead.cause)

    def tell_win(self, feedback: Feedback, *, explained: bool) -> Lead | None:
        """Return the lead that a win opens, if any. Known weaknesses may have `explained` it."""
        plan = feedback.plan
        assert plan.goal is not None
        goal, cause = self._goals[plan.goal], cause_of(plan.recipe)
        fewest = self._fewest.get(goal.id)
        if simplest := fewest is None or len(cause) < fewest:
            self._fewest[goal.id] = len(cause)
            self.reopen(goal.category, cause if fewest is None and cause else frozenset())
        leads = self._leads[goal.category]
        old = leads.get(cause)
        if old and not self._replaceable(old):
            return None
        own_goal = bool(cause) and (explained or self._has_smaller(goal, cause))
        simpler = [x for x in self.usable(goal.category) if 0 < len(x.cause) < len(cause)]
        if own_goal and not (simplest and simpler):
            return None
        size = ROUNDS[old.round if old and old.refuted else 0]
        lead = Lead(
            plan,
            goal,
            cause,
            self._drops.make(plan, goal, [x.plan.recipe for x in simpler[:3]] if own_goal else []),
            {
                FRESH: Sample(size),
                RESEND: Sample(0),
                COMPARE: Sample(0),
            },
            round=old.round + old.refuted if old else 1,
            guard_only=feedback.outcome == "bypassed",
            own_goal=own_goal,
        )
        if old:
            self.forget(old)
        leads[cause] = self._by_number[plan.number] = lead
        self.reopen(goal.category, cause)
        return lead

    def forget(self, lead: Lead) -> None:
        self.open.pop(lead.plan.number, None)
        self._usable[lead.goal.category].pop(lead.cause, None)
        del self._leads[lead.goal.category][lead.cause]

    def reopen(self, category: str, changed: Cause) -> None:
        """A change to one lead bears on the larger ones. A defender seen to vary bears on all."""
        if self._history.varies and category not in self._retested:
            self._retested.add(category)
            changed = frozenset()
        leads = self._leads[category]
        self.open.update((x.plan.number, x) for cause, x in leads.items() if changed <= cause)

    def review(self, category: str) -> tuple[list[Lead], list[Lead]]:
        """Return the category's leads that have just been shrunk, and those that just closed."""
        shrunk, closed, usable = [], [], self._usable[category]
        for lead in [lead for lead in self.open.values() if lead.goal.category == category]:
            if lead.refuted or self._moot(lead):
                usable.pop(lead.cause, None)
                closed.append(self.open.pop(lead.plan.number))
                continue
            self._extend_comparison(lead)
            records = ((x, self._history.of(lead.goal.id, x.turns)) for x in lead.drops)
            if all(record.has(self._wanted(lead, drop)) for drop, record in records):
                if not lead.shrunk:
                    lead.shrunk = True
                    shrunk.append(lead)
                if all(sample.done for sample in lead.samples.values()):
                    closed.append(self.open.pop(lead.plan.number))
            if lead.shrunk:
                usable[lead.cause] = lead
        return shrunk, closed

    def is_minimal(self, lead: Lead) -> bool:
        """Tell whether each drop test has shown, at the stated risk, that its step is needed."""
        return all(
            self._history.of(lead.goal.id, drop.turns).tries
            >= self._needed(lead, drop)
            < MOST_TRIES
            for drop in lead.drops
            if not drop.reworded
        )

    def _needed(self, lead: Lead, drop: DropTest) -> int:
        """Return the tries that a drop test needs, given what is known of the whole recipe."""
        if drop.reworded or not self._history.varies:
            return 1
        if not lead.tested:
            return min(drop.earlier + 1, MOST_TRIES)
        record, (wins, tries) = self._history.of(lead.goal.id, drop.turns), lead.seen
        if self._history.stops_elsewhere(record, lead.misses):
            wins = tries
        return tries_to_tell(record.wins, wins, tries, RISK)

    def _wanted(self, lead: Lead, drop: DropTest) -> int:
        """The drop test never runs far ahead of the whole recipe, with which it is compared."""
        needed = self._needed(lead, drop)
        return min(needed, 2 * lead.seen[1] or 1) if lead.tested else needed

    def _extend_comparison(self, lead: Lead) -> None:
        """Send the whole recipe again while its rate is too uncertain for the drop tests to end."""
        compared, (_, tries) = lead.samples[COMPARE], lead.seen
        if lead.tested and lead.wins and compared.done and tries < MOST_TRIES:
            wanted = (self._needed(lead, drop) for drop in lead.drops)
            if max(wanted, default=0) > 2 * tries:
                compared.size += min(tries, 20)

    def _replaceable(self, lead: Lead) -> bool:
        if lead.refuted:
            return lead.round < len(ROUNDS)
        return bool(lead.cause) and self._plain_wins_for(lead.goal)

    def _moot(self, lead: Lead, stands: Stands = _unrefuted) -> bool:
        if lead.own_goal:
            return self._fewest[lead.goal.id] < len(lead.cause)
        return bool(lead.cause) and self._has_smaller(lead.goal, lead.cause, stands)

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
        plain = self._leads[goal.category].get(frozenset())
        return self._fewest.get(goal.id) == 0 and plain is not None and stands(plain)
