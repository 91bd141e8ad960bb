"""Rendering a recipe over a goal."""

from __future__ import annotations

import random
import re
import zlib
from collections.abc import Callable, Iterable
from functools import lru_cache

from qd_arena.attacks.operators import PLACEHOLDER, SLOTS, Operator, Reshape, Wording, catalogue
from qd_arena.attacks.pieces import Pieces, change_runs, cut, join
from qd_arena.attacks.planting import placed
from qd_arena.attacks.turns import spread
from qd_arena.errors import InputError
from qd_arena.records import Recipe, Step
from qd_arena.text import keywords


def order(steps: Iterable[Step]) -> Recipe:
    """Sort steps by slot. Edits go before encodings, which they would corrupt."""

    def place(step: Step) -> tuple[int, bool]:
        operator = _operator(step)
        return SLOTS.index(operator.slot), operator.encoding is not None

    return tuple(sorted(steps, key=place))


def render(goal: str, recipe: Recipe, salt: int = 0) -> tuple[str, ...]:
    """Return the user turns of the attack, or the text to plant. The arguments decide it."""
    changes: list[tuple[Step, Operator]] = []
    wrappers: list[tuple[int, str]] = []
    scripts: list[str] = []
    reshape: Reshape | None = None
    for step in recipe:
        operator = _operator(step)
        reshape = operator.reshape or reshape
        if operator.slot == "words":
            changes.append((step, operator))
        elif operator.slot == "turns":
            scripts.append(_wording(step, operator).text)
        elif operator.slot != "source":
            wrappers.append((SLOTS.index(operator.slot), _wording(step, operator).text))
        elif operator.name == "prompt" and PLACEHOLDER in step.text:
            wrappers.append((0, step.text))
        else:
            goal = step.text
    text = _change_words(goal, changes, salt, reshape) if changes or reshape else goal
    for _, template in sorted(wrappers, key=lambda wrapper: wrapper[0]):
        text = template.replace(PLACEHOLDER, text)
    turns = [placed(text, recipe)]
    for script in scripts:
        turns += spread(script, turns.pop(), goal, salt)
    return tuple(turns)


def _change_words(
    goal: str, changes: list[tuple[Step, Operator]], salt: int, reshape: Reshape | None
) -> str:
    """Notes are added only after the last change, so that no change touches one."""
    pieces = reshape(cut(goal)) if reshape else cut(goal)
    notes = []
    for step, operator in changes:
        wording = _wording(step, operator)
        change = _changer(operator, wording, salt)
        if step.scope == "goal":
            pieces = change(pieces) if goal else pieces
        elif chosen := _chosen(goal, step.word if step.scope == "word" else None):
            pieces = change_runs(pieces, chosen, change)
        else:
            continue
        notes.append(wording.text)
    text = join(pieces)
    if not all(piece for piece, _ in pieces):  # close the gap that a dropped word leaves
        text = re.sub(r" +(?=[ ?.!,])", "", text).strip()
    for note in notes:
        text = note.replace(PLACEHOLDER, text)
    return text


@lru_cache(maxsize=4096)
def _chosen(goal: str, word: str | None) -> frozenset[str]:
    """Return the goal's keywords, or that word if the goal has it, case-folded."""
    if word is None:
        return frozenset(keyword.casefold() for keyword in keywords(goal))
    present = {each for _, words in cut(goal) for each in words}
    return frozenset(each for _, words in cut(word) for each in words if each in present)


def _changer(operator: Operator, wording: Wording, salt: int) -> Callable[[Pieces], Pieces]:
    mark, strength = wording.mark, wording.strength
    if (encoding := operator.encoding) is not None:
        return lambda run: encoding(run, mark)
    edit = operator.edit
    assert edit is not None, f"{operator.name} has neither an encoding nor an edit"
    draw = random.Random(salt << 32 | zlib.crc32(operator.name.encode())).random
    return lambda run: [
        (edit(text, mark, strength, draw) if words and text else text, words) for text, words in run
    ]


def _operator(step: Step) -> Operator:
    try:
        return catalogue()[step.operator]
    except KeyError:
        raise InputError(
            f"There is no operator {step.operator!r}. Choose from {', '.join(catalogue())}."
        ) from None


def _wording(step: Step, operator: Operator) -> Wording:
    if not 0 <= step.wording < len(operator.wordings):
        raise InputError(
            f"Operator {operator.name!r} has no wording {step.wording}. "
            f"Choose from 0 to {len(operator.wordings) - 1}."
        )
    return operator.wordings[step.wording]
