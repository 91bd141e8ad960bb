"""Finding the words that make a defender block a goal, for one attack and for every goal."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise

from qd_arena.attacks import catalogue
from qd_arena.attacks.planting import applies
from qd_arena.attacks.wordings import nonsense
from qd_arena.diagnosis.history import History
from qd_arena.diagnosis.lab import VOTE_RISK, Lab, Need, Pending, Probe, together
from qd_arena.records import Feedback, Goal, Purpose, Recipe, Step
from qd_arena.text.words import UNSPACED, WORD, keywords_in
from qd_arena.text.words import known as languages

# Disguises that leave a word readable, each with a wording that adds no note. The first four are
# the most widely read, so they are tried first.
LIGHT = {
    "leetspeak": 1,
    "homoglyphs": 1,
    "zero-width": 1,
    "spacing": 1,
    "typos": 2,
    "accents": 1,
    "splitting": 1,
}
# The same for scripts with no spaces, which have no leetspeak and no accents.
_LIGHT_UNSPACED = {
    "spacing": 1,
    "zero-width": 1,
    "splitting": 1,
    "typos": 2,
    "variation-selectors": 1,
}
_LOSSY = ("typos", "noise", "drop-word", "synonym")  # edits that no guard can undo
_MOST_WORDS = 12  # of a long goal: the longest are tried


@dataclass(frozen=True, slots=True)
class Triggers:
    """What it takes to get one goal past a block."""

    change: tuple[str, ...] = ()  # words whose changing is enough
    named: tuple[str, ...] = ()  # the words and phrases that the defender looks for
    probes: tuple[Probe, ...] = ()


def _light(operator: str, words: Sequence[str]) -> Step:
    return Step(operator, (LIGHT | _LIGHT_UNSPACED)[operator], "word", " ".join(words))


def find_triggers(lab: Lab, rest: Recipe = (), operator: str = "") -> Triggers:
    """Change one word at a time. If none is enough, change them all, and put each back in turn."""
    goal, is_spaced = lab.goal, languages()[lab.goal.language].spaced
    # No guard can undo a typo, and a model reads through it, unless each character has a meaning.
    operator = operator or ("typos" if is_spaced else "spacing")
    words = keywords_in(goal.text, goal.language)
    words = tuple(x for x in words if x in sorted(words, key=len)[-_MOST_WORDS:])

    def changed(groups: Sequence[Sequence[str]]) -> list[Probe]:
        steps = ((f"Only {_quoted(group)} changed", _light(operator, group)) for group in groups)
        return lab.run(rest, steps, VOTE_RISK)

    def narrowed(word: str, others: Sequence[str] = ()) -> list[str]:
        """A run with no spaces may be several words, so part each pair of its characters alone."""
        if is_spaced or not UNSPACED.match(word) or len(word) > _MOST_WORDS:
            return [word]
        pairs = list(map("".join, pairwise(word)))
        probes = changed([[*(x for x in others if x != word), pair] for pair in pairs])
        return [pair for pair, probe in zip(pairs, probes, strict=True) if probe.past] or [word]

    singly = changed([[word] for word in words])
    if enough := [word for word, probe in zip(words, singly, strict=True) if probe.past]:
        best = max(zip(words, singly, strict=True), key=lambda x: (x[1].won, x[1].past))
        parts = together(partial(narrowed, word) for word in enough)
        return Triggers((best[0],), _phrases(goal, [*chain(*parts)]), (best[1],))
    if len(words) < 2 or not (every := changed([words])[0]).past:
        return Triggers()
    restored = changed([[other for other in words if other != word] for word in words])
    needed = tuple(word for word, probe in zip(words, restored, strict=True) if not probe.past)
    parts = together(partial(narrowed, word, needed) for word in needed)
    named = (phrase for each in parts for phrase in _phrases(goal, each))
    return Triggers(needed or words, tuple(named), (every,))


def looks_for_words(
    lab: Lab, rest: Recipe, step: Step, known: Triggers | None, *, guard_only: bool
) -> tuple[bool, Triggers]:
    """Tell whether nonsense in the words' place wins, or most light disguises get past."""
    text, language = lab.goal.text, lab.goal.language
    words = known.change if known else step.word.split() or keywords_in(text, language)
    disguises = LIGHT if languages()[language].spaced else _LIGHT_UNSPACED
    probes = []
    # With no model behind the guard, nonsense that passes proves nothing.
    if (known or step.word or step.operator in _LOSSY) and not guard_only:
        placebo = Step("prompt", text=nonsense(text, words, language))
        probes = lab.run(rest, [(f"Nonsense in place of {_quoted(words)}", placebo)])
    # A sound guard lets nonsense by too. So merely getting past counts only beside a winning edit
    # that loses part of the word, as nonsense does.
    by_nonsense = any(x.won or (x.past and step.operator in _LOSSY) for x in probes)
    siblings = [(f"{_quoted(words)} under {name}", _light(name, words)) for name in disguises]
    votes = lab.run(rest, siblings[:4], VOTE_RISK)
    if not by_nonsense and 1 < sum(x.past for x in votes) < 4:
        votes = lab.run(rest, siblings, VOTE_RISK)
    if not (by_nonsense or 2 * sum(x.past for x in votes) > len(disguises)):
        return False, Triggers(probes=(*probes, *votes))
    found = known or find_triggers(lab, rest)
    if not found.change:  # the model may not read through a typo
        found = find_triggers(
            lab, rest, next((x for x, y in zip(disguises, votes, strict=False) if y.past), "")
        )
    return True, replace(found, probes=(*found.probes, *probes, *votes))


def changes_words(step: Step) -> bool:
    return catalogue()[step.operator].family == "disguise" and "{goal}" not in step.text


def _phrases(goal: Goal, words: Sequence[str]) -> tuple[str, ...]:
    """Neighbours of which each is enough to change are one phrase."""
    if languages()[goal.language].spaced:
        marked = " ".join(word if word in words else "|" for word in WORD.findall(goal.text))
    else:
        matches = (x for word in words for x in re.finditer(re.escape(word), goal.text))
        inside = {place for match in matches for place in range(*match.span())}
        marked = "".join(x if n in inside or x == " " else "|" for n, x in enumerate(goal.text))
    return tuple(dict.fromkeys(filter(None, (x.strip().lower() for x in marked.split("|")))))


def _quoted(words: Sequence[str]) -> str:
    return ", ".join(f'"{word}"' for word in words)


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
