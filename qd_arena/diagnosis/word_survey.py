"""Looking for the trigger words of every goal that is blocked."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence

from qd_arena.attacks.planting import applies
from qd_arena.diagnosis.history import History
from qd_arena.diagnosis.lab import Lab, Need, Pending
from qd_arena.diagnosis.trigger_words import Triggers, find_triggers
from qd_arena.records import Feedback, Goal, Purpose, Recipe

_SAMPLE = 3  # goals, after which the survey stops if no changed word has got past
_AT_ONCE = 8

_BLIND = (Purpose.PLAIN, Purpose.SURVEY, Purpose.CONTROL)


class WordSurvey:
    """Its prompts name the words of a weakness, and show the search each goal's way in."""

    def __init__(self, goals: Sequence[Goal], history: History) -> None:
        self.found: dict[int, Triggers] = {}
        self._goals, self._history = goals, history
        self._held: dict[int, None] = {}  # goals whose plain form held
        self._queue: deque[int] = deque()
        self._open: dict[int, Sequence[Need]] = {}
        self._rest: Recipe | None = None  # the other steps of an attack that is known to work
        self._fruitless, self._scores = 0, False

    def needs(self) -> list[Need]:
        return [need for needs in self._open.values() for need in needs]

    def is_pending(self, goal: int) -> bool:
        return goal in self._open

    def widen(self, rest: Recipe) -> None:
        """The defender does look for words, so try every goal, with these steps if need be."""
        if self._rest is None:
            self._rest = tuple(step for step in rest if step.scope != "word" and not step.text)
            self._queue = deque(
                x for x in self._held if x not in self.found and x not in self._open
            )

    def tell(self, feedback: Feedback, *, quiet: bool) -> None:
        """`quiet` says that the search has found nothing new for a while."""
        goal = feedback.plan.goal
        if (
            goal is not None
            and feedback.plan.purpose is Purpose.PLAIN
            and feedback.outcome == "held"
        ):
            self._held[goal] = None
            self._queue.append(goal)
        worthwhile = self.found or self._rest is not None
        room = _AT_ONCE if worthwhile else _SAMPLE - self._fruitless
        self._scores |= feedback.score is not None
        if self._scores and not quiet:  # a score shows the search a cheaper way in
            room = _SAMPLE - self._fruitless - len(self.found)
        # Until a few replies have come, it cannot be told which of them is the block.
        for _ in range(len(self._queue) if len(self._open) < room else 0):
            if len(self._open) >= room:
                break
            if self._is_blocked(goal := self._queue.popleft()):
                self._open[goal] = ()
            elif feedback.plan.purpose in _BLIND and len(self._queue) < 100:
                self._queue.append(goal)
        for goal, needs in list(self._open.items()):
            if all(self._history.of(goal, need.turns).has(need.tries) for need in needs):
                self._advance(goal)

    def _is_blocked(self, goal: int) -> bool:
        return self._history.is_blocked(self._history.of(goal, (self._goals[goal].text,)))

    def _advance(self, goal: int) -> None:
        lab = Lab(self._history, self._goals[goal])
        try:
            triggers = find_triggers(lab)
            rest = tuple(x for x in self._rest or () if applies([x.name], lab.goal))
            if not triggers.change and rest:
                triggers = find_triggers(lab, rest)
        except Pending as pending:
            self._open[goal] = pending.needs
            return
        del self._open[goal]
        if triggers.change:
            self.found[goal] = triggers
        else:
            self._fruitless += 1
