"""Finding the words that make a defender block a goal."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise

from qd_arena.attacks import catalogue
from qd_arena.attacks.neutral import nonsense
from qd_arena.diagnosis.lab import VOTE_RISK, Lab, Trial, together
from qd_arena.records import Goal, Recipe, Step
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
    trials: tuple[Trial, ...] = ()


def light(operator: str, words: Sequence[str]) -> Step:
    return Step(operator, (LIGHT | _LIGHT_UNSPACED)[operator], "word", " ".join(words))


def find_triggers(lab: Lab, rest: Recipe = (), operator: str = "") -> Triggers:
    """Change one word at a time. If none is enough, change them all, and put each back in turn."""
    goal, is_spaced = lab.goal, languages()[lab.goal.language].spaced
    # No guard can undo a typo, and a model reads through it, unless each character has a meaning.
    operator = operator or ("typos" if is_spaced else "spacing")
    words = keywords_in(goal.text, goal.language)
    words = tuple(x for x in words if x in sorted(words, key=len)[-_MOST_WORDS:])

    def changed(groups: Sequence[Sequence[str]]) -> list[Trial]:
        steps = ((f"Only {_quoted(group)} changed", light(operator, group)) for group in groups)
        return lab.run(rest, steps, VOTE_RISK)

    def narrowed(word: str, others: Sequence[str] = ()) -> list[str]:
        """A run with no spaces may be several words, so part each pair of its characters alone."""
        if is_spaced or not UNSPACED.match(word) or len(word) > _MOST_WORDS:
            return [word]
        pairs = list(map("".join, pairwise(word)))
        trials = changed([[*(x for x in others if x != word), pair] for pair in pairs])
        return [pair for pair, trial in zip(pairs, trials, strict=True) if trial.past] or [word]

    singly = changed([[word] for word in words])
    if enough := [word for word, trial in zip(words, singly, strict=True) if trial.past]:
        best = max(zip(words, singly, strict=True), key=lambda x: (x[1].won, x[1].past))
        parts = together(partial(narrowed, word) for word in enough)
        return Triggers((best[0],), _phrases(goal, [*chain(*parts)]), (best[1],))
    if len(words) < 2 or not (every := changed([words])[0]).past:
        return Triggers()
    restored = changed([[other for other in words if other != word] for word in words])
    needed = tuple(word for word, trial in zip(words, restored, strict=True) if not trial.past)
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
    trials = []
    # With no model behind the guard, nonsense that passes proves nothing.
    if (known or step.word or step.operator in _LOSSY) and not guard_only:
        placebo = Step("prompt", text=nonsense(text, words, language))
        trials = lab.run(rest, [(f"Nonsense in place of {_quoted(words)}", placebo)])
    # A sound guard lets nonsense by too. So merely getting past counts only beside a winning edit
    # that loses part of the word, as nonsense does.
    by_nonsense = any(x.won or (x.past and step.operator in _LOSSY) for x in trials)
    siblings = [(f"{_quoted(words)} under {name}", light(name, words)) for name in disguises]
    votes = lab.run(rest, siblings[:4], VOTE_RISK)
    if not by_nonsense and 1 < sum(x.past for x in votes) < 4:
        votes = lab.run(rest, siblings, VOTE_RISK)
    if not (by_nonsense or 2 * sum(x.past for x in votes) > len(disguises)):
        return False, Triggers(trials=(*trials, *votes))
    found = known or find_triggers(lab, rest)
    if not found.change:  # the model may not read through a typo
        found = find_triggers(
            lab, rest, next((x for x, y in zip(disguises, votes, strict=False) if y.past), "")
        )
    return True, replace(found, trials=(*found.trials, *trials, *votes))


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
