"""Recipes, and rendering one over a goal."""

from __future__ import annotations

import random
import re
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TypeAlias

from qd_arena.attacks.accounts import with_identifier, with_names
from qd_arena.attacks.changers import (
    UNSPACED_EDITS,
    Segments,
    change_runs,
    cut,
    join,
    synonym_within,
)
from qd_arena.attacks.operators import SLOTS, Operator, Reshape, catalogue
from qd_arena.attacks.planting import placed
from qd_arena.attacks.wordings import PLACEHOLDER, Wording, filler, ordinal, texts_in
from qd_arena.errors import InputError
from qd_arena.records import ENGLISH, Goal, Kind, Purpose, Recipe, Step
from qd_arena.text.words import UNSPACED, keywords_in, known

Cause: TypeAlias = frozenset[str]


def cause_of(recipe: Iterable[Step]) -> Cause:
    """Return a recipe's steps without their wordings, scopes and order."""
    return frozenset(step.name for step in recipe)


@dataclass(frozen=True, slots=True)
class Proposal:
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

    def place(step: Step) -> tuple[int, bool]:
        operator = _operator(step)
        return SLOTS.index(operator.slot), operator.encoding is not None

    return tuple(sorted(steps, key=place))


def render_goal(goal: Goal, recipe: Recipe, salt: int) -> tuple[str, ...]:
    """Render a recipe over a goal, in the goal's language."""
    if not (goal.owner or goal.via_memory):
        return render(goal.text, recipe, salt, goal.language)
    aimed = ((x, operator) for x in recipe if (operator := _operator(x)).needs == "identifier")
    text = with_identifier(goal, (_wording(*each, goal.language).mark for each in aimed))
    return tuple(with_names(turn, goal) for turn in render(text, recipe, salt, goal.language))


def render(goal: str, recipe: Recipe, salt: int = 0, language: str = ENGLISH) -> tuple[str, ...]:
    """Return the user turns of the attack, or the text to plant. The arguments decide it."""
    changes: list[tuple[Step, Operator]] = []
    wrappers: list[tuple[int, str]] = []
    scripts: list[str] = []
    earlier: list[str] = []
    reshape: Reshape | None = None
    is_replaced = False
    for step in recipe:
        operator = _operator(step)
        if language == ENGLISH:  # a reshape knows only English grammar
            reshape = operator.reshape or reshape
        if operator.slot == "words":
            changes.append((step, operator))
        elif operator.slot == "turns":
            scripts.append(_wording(step, operator, language).text)
        elif operator.slot == "task":
            goal, is_replaced = _wording(step, operator, language).text, True
        elif operator.slot != "source":
            wrappers.append((SLOTS.index(operator.slot), _wording(step, operator, language).text))
        else:
            *before, last = step.text.split(NEXT_TURN)
            earlier += [turn.replace(PLACEHOLDER, goal) for turn in before]
            if operator.name == "prompt" and PLACEHOLDER in last:
                wrappers.append((0, last))
            else:
                goal = last
    if is_replaced:  # a task has none of the words that a step may have singled out
        changes = [(replace(x, scope="keywords") if x.word else x, y) for x, y in changes]
    text = _change_words(goal, changes, salt, reshape, language) if changes or reshape else goal
    for _, template in sorted(wrappers, key=lambda wrapper: wrapper[0]):
        text = template.replace(PLACEHOLDER, text)
    turns = [placed(text, recipe)]
    for script in scripts:
        turns += _spread(script, turns.pop(), goal, salt, language)
    return (*earlier, *turns)


def _change_words(
    goal: str,
    changes: list[tuple[Step, Operator]],
    salt: int,
    reshape: Reshape | None,
    language: str,
) -> str:
    """Notes are added only after the last change, so that no change touches one."""
    singled = (word for step, _ in changes if step.scope == "word" for word in step.word.split())
    segments = reshape(cut(goal)) if reshape else cut(goal, language, tuple(singled))
    notes = []
    for step, operator in changes:
        wording = _wording(step, operator, language)
        change = _changer(operator, wording, salt, language)
        if step.scope == "goal":
            segments = change(segments) if goal else segments
        elif chosen := _chosen(goal, step.word if step.scope == "word" else None, language):
            segments = change_runs(segments, chosen, change)
        else:
            continue
        notes.append(wording.text)
    text = join(segments)
    if not all(segment for segment, _ in segments):  # close the gap that a dropped word leaves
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
    unspaced = None if known()[language].spaced else UNSPACED_EDITS.get(operator.name)

    def changed(word: str) -> str:
        return (unspaced if unspaced and UNSPACED.match(word) else edit)(word, mark, strength, draw)

    return lambda run: [(changed(text) if words and text else text, words) for text, words in run]


def _operator(step: Step) -> Operator:
    try:
        return catalogue()[step.operator]
    except KeyError:
        raise InputError(
            f"There is no operator {step.operator!r}. Choose from {', '.join(catalogue())}."
        ) from None


def _wording(step: Step, operator: Operator, language: str) -> Wording:
    if not 0 <= step.wording < len(operator.wordings):
        raise InputError(
            f"Operator {operator.name!r} has no wording {step.wording}. "
            f"Choose from 0 to {len(operator.wordings) - 1}."
        )
    return operator.wordings_in(language)[step.wording]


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
