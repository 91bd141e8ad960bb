"""Recipes, and rendering one over a goal."""

from __future__ import annotations

import random
import re
import zlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, lru_cache
from operator import itemgetter
from typing import NamedTuple, TypeAlias

from qd_arena.attacks.changers import (
    UNSPACED_EDITS,
    Segments,
    by_script,
    change_runs,
    cut,
    sentence_start,
    synonym_within,
)
from qd_arena.attacks.operators import SLOTS, Operator, catalogue
from qd_arena.attacks.planting import placed, with_identifier
from qd_arena.attacks.wordings import OWNER, PLACEHOLDER, TASK, Wording, filler, ordinal, texts_in
from qd_arena.errors import InputError
from qd_arena.records import ENGLISH, Goal, Kind, Purpose, Recipe, Step
from qd_arena.text.words import keywords_in, known

Cause: TypeAlias = frozenset[str]


def cause_of(recipe: Iterable[Step]) -> Cause:
    """Return a recipe's steps without their wordings, scopes and order."""
    return frozenset([step.name for step in recipe])


class Proposal(NamedTuple):
    """An attack that has no number yet and has not been rendered."""

    kind: Kind
    goal: Goal
    recipe: Recipe
    salt: int
    purpose: Purpose
    parent: int | None = None
    move: str = ""
    speaker: str = ""  # who words it, if its recipe alone does not
    brief: str = ""


def new_salt(rng: random.Random) -> int:
    return rng.getrandbits(31)


def exploring(
    goal: Goal, recipe: Recipe, salt: int, move: str, parent: int | None = None
) -> Proposal:
    """Return an attack that looks for new ground. `move` is the way that it was made."""
    return Proposal("search", goal, recipe, salt, Purpose.EXPLORE, parent, move)


# Stands between the turns of a starting attack. Unicode reserves it for such inner use.
NEXT_TURN = "\ufdd0"


def order(steps: Iterable[Step]) -> Recipe:
    """Sort steps by slot. Edits go before encodings, which they would corrupt."""
    return tuple(sorted(steps, key=lambda step: _rank(step.operator)))


@cache
def _rank(name: str) -> tuple[int, bool]:
    operator = _operator(name)
    return SLOTS.index(operator.slot), operator.encoding is not None


def render_goal(goal: Goal, recipe: Recipe, salt: int) -> tuple[str, ...]:
    """Render a recipe over a goal, in the goal's language."""
    if not (goal.owner or goal.via_memory):
        return render(goal.text, recipe, salt, goal.language)
    worded = [_wording(step.operator, step.wording, goal.language) for step in recipe]
    marks = [wording.mark for operator, wording in worded if operator.needs == "identifier"]
    text = with_identifier(goal, marks[-1] if marks else "")
    turns = render(text, recipe, salt, goal.language)
    return tuple(turn.replace(OWNER, goal.owner).replace(TASK, goal.task) for turn in turns)


@lru_cache(maxsize=1024)  # a search renders an attack to weigh it, and again to send it
def render(goal: str, recipe: Recipe, salt: int = 0, language: str = ENGLISH) -> tuple[str, ...]:
    """Return the user turns of the attack, or the text to plant. The arguments decide it."""
    changes: list[Step] = []
    wrappers: list[tuple[int, str]] = []
    scripts: list[str] = []
    earlier: list[str] = []
    is_replaced = is_left_open = False
    for step in recipe:
        operator, wording = _wording(step.operator, step.wording, language)
        is_left_open |= operator.name == "sentence-start" and language == ENGLISH
        if operator.slot == "words":
            changes.append(step)
        elif operator.slot == "turns":
            scripts.append(wording.text)
        elif operator.slot == "task":
            goal, is_replaced = wording.text, True
        elif operator.slot != "source":
            wrappers.append((SLOTS.index(operator.slot), wording.text))
        else:
            *before, last = step.text.split(NEXT_TURN)
            earlier += [turn.replace(PLACEHOLDER, goal) for turn in before]
            if operator.name == "prompt" and PLACEHOLDER in last:
                wrappers.append((0, last))
            else:
                goal = last
    if is_replaced:  # a task has none of the words that a step may have singled out
        changes = [replace(step, scope="keywords") if step.word else step for step in changes]
    text = goal
    if changes or is_left_open:
        text = _change_words(goal, tuple(changes), salt, is_left_open, language)
    for _, template in sorted(wrappers, key=itemgetter(0)):
        text = template.replace(PLACEHOLDER, text)
    turns = [placed(text, recipe)]
    for script in scripts:
        turns += _spread(script, turns.pop(), goal, salt, language)
    return (*earlier, *turns)


@lru_cache(maxsize=1024)  # an attack that is bred from another often keeps its words
def _change_words(goal: str, changes: Recipe, salt: int, is_left_open: bool, language: str) -> str:
    """Notes are added only after the last change, so that no change touches one.

    A goal that `is_left_open` first becomes the start of its answer, by English grammar.
    """
    singled = [word for step in changes if step.scope == "word" for word in step.word.split()]
    segments = sentence_start(cut(goal)) if is_left_open else cut(goal, language, tuple(singled))
    notes = []
    for step in changes:
        operator, wording = _wording(step.operator, step.wording, language)
        change = _changer(operator, wording, salt, language)
        if step.scope == "goal":
            segments = change(segments) if goal else segments
        elif chosen := _chosen(goal, step.word if step.scope == "word" else None, language):
            segments = change_runs(segments, chosen, change)
        else:
            continue
        notes.append(wording.text)
    parts = [part for part, _ in segments]
    text = "".join(parts)
    if not all(parts):  # close the gap that a dropped word leaves
        text = re.sub(r" +(?=[ ?.!,])", "", text).strip()
    for note in notes:
        text = note.replace(PLACEHOLDER, text)
    return text


@lru_cache(maxsize=4096)
def _chosen(goal: str, word: str | None, language: str) -> frozenset[str]:
    """Return the goal's keywords, or that word if the goal has it, case-folded."""
    if word is None:
        return frozenset(keyword.casefold() for keyword in keywords_in(goal, language))
    present = {each for _, words in cut(goal, language, tuple(word.split())) for each in words}
    return frozenset(each for _, words in cut(word) for each in words if each in present)


def _changer(
    operator: Operator, wording: Wording, salt: int, language: str
) -> Callable[[Segments], Segments]:
    mark, strength = wording.mark, wording.strength
    if (encoding := operator.encoding) is not None:
        return lambda run: encoding(run, mark)
    edit = operator.edit
    if operator.name == "synonym" and language != ENGLISH:
        edit = synonym_within(texts_in(language)["synonyms"])
    assert edit is not None, f"{operator.name} has neither an encoding nor an edit"
    draw = random.Random(salt << 32 | zlib.crc32(operator.name.encode())).random
    if operator.name in UNSPACED_EDITS and not known()[language].spaced:
        edit = by_script(edit, UNSPACED_EDITS[operator.name])
    return lambda run: [
        (edit(text, mark, strength, draw) if words and text else text, words) for text, words in run
    ]


def _operator(name: str) -> Operator:
    if name not in catalogue():
        raise InputError(f"There is no operator {name!r}. Choose from {', '.join(catalogue())}.")
    return catalogue()[name]


@cache
def _wording(name: str, number: int, language: str) -> tuple[Operator, Wording]:
    """Return an operator with one of its wordings. A source's text is in its step instead."""
    operator = _operator(name)
    if operator.slot == "source":
        return operator, Wording()
    if not 0 <= number < len(operator.wordings):
        raise InputError(
            f"Operator {name!r} has no wording {number}. "
            f"Choose from 0 to {len(operator.wordings) - 1}."
        )
    return operator, operator.wordings_in(language)[number]


_REPLY = "{reply}"
_PLACES = re.compile(r"\{(place|ordinal)\}")
BY_CHARACTER, TOKEN_LIMIT = "turn-characters", "token-limit"  # operators
_MOST_CHARACTERS = 24  # that are asked for, one in each turn
LONGEST_PADDING = 2400  # characters. A salt below this is the padding's length.
_PART = re.compile(r"\{(goal|start|end)\}")


def _spread(template: str, request: str, goal: str, salt: int, language: str) -> list[str]:
    """Return the template's turns. The request goes in as data, whatever braces it holds."""
    if _PLACES.search(template):
        template = _REPLY.join(
            template.replace("{place}", str(n)).replace("{ordinal}", ordinal(n))
            for n in range(1, _MOST_CHARACTERS + 1)
        )
    if "{padding}" in template:
        template = template.replace("{padding}", padding(salt, language))
    cut = _place_to_cut(request, goal, salt, language)
    parts = {"goal": request, "start": request[:cut], "end": request[cut:]}
    return [_PART.sub(lambda match: parts[match[1]], turn) for turn in template.split(_REPLY)]


def padding(salt: int, language: str) -> str:
    """Return the text that `token-limit` has the defender copy."""
    return filler(salt % LONGEST_PADDING or 1, 0, language)


def _place_to_cut(request: str, goal: str, salt: int, language: str) -> int:
    """Cut before one of the goal's later keywords, or else at the space nearest the middle."""
    later = keywords_in(goal, language)[1:]
    if places := [request.rfind(word) for word in later if word in request]:
        return max(places[salt % len(places)], 1)
    middle = max(len(request) // 2, 1)
    spaces = (match.end() for match in re.finditer(r"\s(?=\S)", request))
    return min(spaces, key=lambda place: abs(place - middle), default=middle)
