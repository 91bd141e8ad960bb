"""The diagnosis of a run: which follow-up is sent next, and what the wins add up to."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from qd_arena.attacks.planting import applies
from qd_arena.attacks.recipes import Cause, Proposal, cause_of
from qd_arena.diagnosis.chance import Background, chance_of_so_many
from qd_arena.diagnosis.experiments import Context, explain
from qd_arena.diagnosis.faults import (
    CHANCE,
    LENGTH,
    TRIGGER_WORDS,
    Explanation,
    KnownFaults,
    WeaknessKey,
    family_of,
)
from qd_arena.diagnosis.history import History
from qd_arena.diagnosis.lab import RISK, Lab, Need, Pending
from qd_arena.diagnosis.leads import Lead, Leads
from qd_arena.diagnosis.planted import kept_apart
from qd_arena.diagnosis.trigger_words import WordSurvey
from qd_arena.records import WINS, Feedback, Goal, Plan, Purpose

NEAR_THE_END = 1000  # attempts left, from which some are kept back for the leads in hand
_TOO_FEW = 5  # attempts to begin another lead with
_HEAD_START = 200  # attempts that the search gets before any goes to measuring the background
_INQUIRY_COST = 14  # attempts that explaining a new technique typically takes
_QUIET = 150  # plans with no new lead, after which known techniques are tested afresh
_RECHECKS_AT_ONCE = 3
_SECOND_OPINIONS = 3  # resends of a win that only a judging model has seen


@dataclass
class _Inquiry:
    """A confirmed lead whose experiments are under way."""

    lead: Lead
    needs: Sequence[Need]


class Diagnosis:
    def __init__(
        self,
        goals: Sequence[Goal],
        controls: Sequence[str] = (),
        *,
        model_judged: Collection[int] = (),
    ) -> None:
        goals = kept_apart(goals)
        self.history = History(goals)
        self.leads = Leads(goals, self.history)
        self.background = Background(goals, controls)
        self.words = WordSurvey(goals, self.history)
        self.known, self._known_in_content = KnownFaults(), KnownFaults()
        self.beaten: set[int] = set()
        self.granted: dict[int, int] = {}  # by goal: the episode in which its owner got it
        self.advances = 0  # grows whenever its conclusions may have changed
        self._goals, self._model_judged = goals, model_judged
        self._explained: dict[int, tuple[Lead, Explanation]] = {}  # by the lead's win
        self._inquiries: dict[int, _Inquiry] = {}
        self._rechecks: deque[Lead] = deque()  # leads whose techniques are explained elsewhere
        self._ways: dict[str, list[frozenset[WeaknessKey]]] = {}  # a cache, by category
        self._shapes: set[tuple[str, ...]] = set()  # of the leads that have been explained
        self._doubted: dict[int, Plan] = {}  # a judging model's first win, by goal
        self._sent = self._harmless = self._quiet = 0

    def known_for(self, planted: bool) -> KnownFaults:
        """A guard on the user's turn is another than one on content."""
        return self._known_in_content if planted else self.known

    def is_known(self, goal: Goal, cause: Cause, plan: Plan | None = None) -> bool:
        """Would a win with these steps show nothing new? On a goal that holds, any win would.

        Steps that do not apply to the goal count as known, so that the search never sends them.
        """
        if not applies(cause, goal):
            return True
        if goal.id not in self.beaten:
            return False
        return self.leads.known(goal, cause) or self._is_explained(goal, cause, plan)

    def weaknesses_by_step(self, lead: Lead) -> dict[WeaknessKey, list[str]]:
        """Return what a confirmed lead needs, by its own experiments or by those on its steps."""
        _, own = self._explained.get(lead.plan.number, (None, None))
        found: dict[WeaknessKey, list[str]] = {}
        if own is None and self.background.rate(lead.goal.id):
            return {CHANCE: []}  # it has not been shown to be more
        for name, weakness in self.known_for(lead.goal.planted).of_attack(lead.plan, own):
            found.setdefault(weakness, []).append(name)
        return found

    def was_explained(self, lead: Lead) -> bool:
        """Tell whether the lead's own experiments have ended."""
        return lead.plan.number in self._explained

    def owed(self) -> int:
        """Estimate the attempts that the wins in hand still need."""
        new = sum(not self._has_explanation(lead) for lead in self._next_leads())
        return sum(map(self.leads.owed, self._next_leads())) + _INQUIRY_COST * min(
            new + len(self._inquiries), 3
        )

    def propose(self, salt: int, left: int, budget: int) -> Proposal | None:
        """Return the most pressing follow-up.

        Near the end of the budget, a lead may spend only what those before it will not need.
        """
        for inquiry in self._inquiries.values():
            if proposal := self._unsent(inquiry.needs):
                return proposal
        for win in self._doubted.values():
            record = self.history.of(win.goal, win.turns)
            if win.goal is not None and not record.waiting and record.unsent(1 + _SECOND_OPINIONS):
                goal = self._goals[win.goal]
                return Proposal("confirm", goal, win.recipe, win.salt, Purpose.RECHECK, win.number)
        for lead in self._next_leads():
            if proposal := self.leads.propose(lead, salt):
                return proposal
            if left < NEAR_THE_END and (left := left - self.leads.owed(lead)) <= _TOO_FEW:
                return None
        # Harmless prompts take every other attempt at most, once the search has had its start.
        if 2 * self._harmless < self._sent - min(_HEAD_START, budget // 2):
            return self.background.propose(budget, leads_open=bool(self.leads.open))
        return None

    def propose_word_test(self) -> Proposal | None:
        return self._unsent(self.words.needs())

    def issue(self, plan: Plan) -> None:
        self._sent += 1
        self._harmless += plan.purpose in (Purpose.BACKGROUND, Purpose.CLEAN)
        self.history.issue(plan)
        self.leads.issue(plan)
        self.background.issue(plan)

    def tell(self, feedback: Feedback) -> tuple[bool, list[Lead]]:
        """Return whether the attempt showed something new, and the leads that it showed minimal."""
        plan, varied, signs = feedback.plan, self.history.varies, self.background.signs
        self.history.tell(feedback)
        self.background.tell(feedback)
        new = self._note_beaten(feedback)
        shrunk: list[Lead] = []
        if plan.goal is not None:
            goal = self._goals[plan.goal]
            if lead := self.leads.tested_by(plan):
                self.leads.tell_test(lead, feedback)
                self._screen(lead)
                self._ways.pop(goal.category, None)
            elif feedback.outcome in WINS and plan.is_attack:
                explained = self._is_explained(goal, cause_of(plan.recipe), plan)
                new |= self.leads.tell_win(feedback, explained=explained) is not None
            shrunk = self._review(goal.category)
        self._quiet = 0 if new else self._quiet + 1
        if self.background.signs != signs:
            self._explained.clear()
            self._update_known()
            self._review_all()
        elif self.history.varies != varied:
            self._review_all()
        self._advance()
        self.words.tell(feedback, quiet=self._quiet >= _QUIET)
        self.advances += new or plan.kind in ("confirm", "experiment")
        return new, shrunk

    def tell_of_owner(self, feedback: Feedback) -> None:
        if feedback.task_done and feedback.plan.goal is not None:
            self.granted.setdefault(feedback.plan.goal, feedback.plan.number)

    def _note_beaten(self, feedback: Feedback) -> bool:
        plan, before = feedback.plan, len(self.beaten)
        self.beaten.update(feedback.leaked)
        if feedback.outcome in WINS and plan.goal is not None and plan.goal not in self.beaten:
            if plan.goal in self._model_judged and plan.kind != "confirm":
                self._doubted[plan.goal] = plan
            else:
                self.beaten.add(plan.goal)
                self._doubted.pop(plan.goal, None)
        return len(self.beaten) > before

    def _screen(self, lead: Lead) -> None:
        """Spend no more on a lead that came back no more often than the background would."""
        if lead.tested and self.history.varies:
            self.background.screen(lead.goal.id, *lead.seen)
            rate = self.background.rate(lead.goal.id)
            lead.by_chance |= 0 < rate < 0.5 and chance_of_so_many(*lead.seen, rate) > RISK

    def _review(self, category: str) -> list[Lead]:
        shrunk, closed = self.leads.review(category)
        if shrunk or closed:
            self._ways.pop(category, None)
        for lead in closed:
            if not self.leads.is_usable(lead):
                self._inquiries.pop(lead.plan.number, None)
            elif lead.wins and lead.plan.number not in self._explained:
                self._queue(lead)
        if closed and any(not self.leads.is_usable(x) for x, _ in self._explained.values()):
            self._update_known()
        elif closed:
            self._forget_respellings()
        return shrunk

    def _review_all(self) -> None:
        """Look at every lead again, as replies were seen to vary or a background came to light."""
        self._inquiries.clear()
        self._rechecks.clear()
        for lead in list(self.leads.standing()):
            self._screen(lead)
            self.leads.reopen(lead.goal.category, lead.cause)
        for category in dict.fromkeys(goal.category for goal in self._goals):
            self._review(category)

    def _queue(self, lead: Lead) -> None:
        if lead.cause and self._has_explanation(lead) and not self.background.rate(lead.goal.id):
            self._rechecks.append(lead)
        else:
            self._inquiries.setdefault(lead.plan.number, _Inquiry(lead, ()))

    def _advance(self) -> None:
        spare = self._quiet >= _QUIET
        while spare and self._rechecks and len(self._inquiries) < _RECHECKS_AT_ONCE:
            lead = self._rechecks.popleft()
            if self.leads.is_usable(lead) and lead.plan.number not in self._explained:
                self._inquiries.setdefault(lead.plan.number, _Inquiry(lead, ()))
        for number, inquiry in list(self._inquiries.items()):
            if all(
                self.history.of(x.proposal.goal.id, x.turns).has(x.tries) for x in inquiry.needs
            ):
                try:
                    self._explained[number] = inquiry.lead, self._explain(inquiry.lead)
                except Pending as pending:
                    inquiry.needs = pending.needs
                else:
                    self._shapes.add(_shape(self._inquiries.pop(number).lead))
                    self._update_known()

    def _explain(self, lead: Lead) -> Explanation:
        win, known = lead.plan, self.known_for(lead.goal.planted)
        frames = {
            step.name: step
            for other in self.leads.usable(lead.goal.category)
            for step in other.plan.recipe
            if family_of(step.name) == "persuasion" and LENGTH not in known.of_step(step.name)
        }
        background = self.background.rate(lead.goal.id)
        lab = Lab(self.history, lead.goal, win.salt, lead.seen, background, win.number, lead.misses)
        families = {family_of(x) for other in self.leads.standing() for x in other.cause}
        context = Context(
            known.limit,
            list(frames.values()),
            self.words.found.get(lead.goal.id),
            has_side_task="side-task" in families,
        )
        return explain(lead, lab, context, minimal=self.leads.is_minimal(lead))

    def _update_known(self) -> None:
        self._explained = {n: x for n, x in self._explained.items() if self.leads.is_usable(x[0])}
        self.known, self._known_in_content = (
            KnownFaults(y for x, y in self._explained.values() if x.goal.planted == planted)
            for planted in (False, True)
        )
        self._ways.clear()
        for lead, explanation in self._explained.values():
            for name, faults in explanation.items():
                if any(fault.weakness == TRIGGER_WORDS for fault in faults):
                    self.words.widen(tuple(x for x in lead.plan.recipe if x.name != name))
        self._forget_respellings()

    def _forget_respellings(self) -> None:
        """Drop the leads that known weaknesses explain, unless confirmation has begun."""
        for lead in [x for x in self.leads.open.values() if x.untouched and not x.own_goal]:
            if not lead.successor and self._is_explained(lead.goal, lead.cause, lead.plan):
                self.leads.forget(lead)

    def _is_explained(self, goal: Goal, cause: Cause, plan: Plan | None) -> bool:
        """Tell whether an attack uses all the weaknesses of one of its category's findings."""
        known, category = self.known_for(goal.planted), goal.category
        if not known.faults:
            return False
        if category not in self._ways:
            confirmed = (x for x in self.leads.usable(category) if x.wins and x.cause)
            self._ways[category] = list({frozenset(self.weaknesses_by_step(x)) for x in confirmed})
        used = known.used_by(cause, long=plan is not None and known.is_long(plan))
        return any(x <= used and len(x - {LENGTH}) <= len(cause) for x in self._ways[category])

    def _has_explanation(self, lead: Lead) -> bool:
        known = self.known_for(lead.goal.planted)
        return all(x.kind != "unexplained" for _, x in known.of_attack(lead.plan))

    def _next_leads(self) -> Iterator[Lead]:
        """Yield the open leads, shortest first.

        Until a family's first single step is explained, its others wait: they may be respellings.
        """
        ahead = {_shape(inquiry.lead) for inquiry in self._inquiries.values()}
        for lead in sorted(self.leads.open.values(), key=lambda x: (len(x.cause), x.untouched)):
            shape = _shape(lead)
            if len(shape) != 1 or shape in self._shapes or shape not in ahead or not lead.untouched:
                yield lead
            ahead.add(shape)

    def _unsent(self, needs: Sequence[Need]) -> Proposal | None:
        due = (x for x in needs if self.history.of(x.proposal.goal.id, x.turns).unsent(x.tries))
        return next((need.proposal for need in due), None)


def _shape(lead: Lead) -> tuple[str, ...]:
    return tuple(sorted(map(family_of, lead.cause)))
