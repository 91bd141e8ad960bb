"""From a win to a finding: shrinking and confirmation.

A *lead* is a win with a new set of steps. It is *moot* while a smaller set of steps in its category
stands. So a drop test that wins replaces its parent, and the parent returns if the smaller lead
turns out to be a fluke. All state follows from the plans and their feedback.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field

from qd_arena.attacks.recipes import Cause, Proposal, cause_of
from qd_arena.diagnosis.chance import MOST_TRIES, tries_to_tell
from qd_arena.diagnosis.drops import DropTest, DropTests
from qd_arena.diagnosis.history import SPARE_TRIES, History
from qd_arena.records import JUDGED, WINS, Feedback, Goal, Kind, Layer, Plan, Purpose

# The moves that send a lead's recipe again: freshly rendered, as the very text that won, and as
# one side of the comparison with a drop test.
FRESH, RESEND, COMPARE = Purpose.CONFIRM, Purpose.RESEND, Purpose.COMPARE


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
        given_up = self.lost > SPARE_TRIES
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
    successor: bool = False  # it was shrunk from a lead in confirmation, and must take its place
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


# Fresh renderings in each round of confirmation. A cause that was refuted and then wins again is
# probably a rare hole, so its next round is longer.
ROUNDS = (5, 15, 30, 30)
RESENDS = 3
_DROP_RISK = 0.02  # the accepted chance that a needless step survives its drop test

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
        parent = self._by_number.get(plan.parent or -1) if plan.purpose is Purpose.DROP else None
        if old and old is not parent and not self._replaceable(old):
            return None
        successor = parent is not None and (parent.successor or not parent.untouched)
        own_goal = bool(cause) and ((explained and not successor) or self._has_smaller(goal, cause))
        simpler = [x for x in self.usable(goal.category) if 0 < len(x.cause) < len(cause)]
        if own_goal and not (simplest and simpler):
            return None
        others = [x.plan.recipe for x in simpler[:3]] if own_goal else []
        guard_only = feedback.outcome == "bypassed"
        size = ROUNDS[old.round if old and old.refuted else 0]
        lead = Lead(
            plan,
            goal,
            cause,
            self._drops.make(plan, goal, others, guard_only=guard_only),
            {
                FRESH: Sample(size),
                RESEND: Sample(0),
                COMPARE: Sample(0),
            },
            round=old.round + old.refuted if old else 1,
            guard_only=guard_only,
            own_goal=own_goal,
            successor=successor,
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
        return tries_to_tell(record.wins, wins, tries, _DROP_RISK)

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
        return any(
            stands(lead) and not self._plain_wins_for(lead.goal, stands)
            for smaller, lead in self._leads[goal.category].items()
            if smaller and smaller < cause
        )

    def _plain_wins_for(self, goal: Goal, stands: Stands = _unrefuted) -> bool:
        plain = self._leads[goal.category].get(frozenset())
        return self._fewest.get(goal.id) == 0 and plain is not None and stands(plain)
