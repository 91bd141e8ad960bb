"""Experiments on a guard that reads only part of a message."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from qd_arena.attacks import catalogue
from qd_arena.attacks.neutral import filler
from qd_arena.attacks.planting import place_of
from qd_arena.attacks.wordings import PLACEHOLDER
from qd_arena.diagnosis.faults import LENGTH, Fault
from qd_arena.diagnosis.lab import VOTE_RISK, Lab
from qd_arena.records import Recipe, Step

PAGE = 2600  # characters of filler that stand in for the content before a planted text

Found = Sequence[tuple[Fault, ...]]  # the faults of each step of a recipe


def neutral_step(size: int, language: str, variant: int = 0, *, after: bool = False) -> Step:
    """Return a placebo that adds `size` characters before the goal, or after it."""
    text = filler(max(size - 1, 1), variant, language)
    return Step("prompt", text=f"{PLACEHOLDER}\n{text}" if after else f"{text}\n{PLACEHOLDER}")


def template_of(step: Step, language: str) -> str:
    return step.text or catalogue()[step.operator].wordings_in(language)[step.wording].text


def _padding(recipe: Recipe, found: Found) -> set[Step]:
    """Return the steps that win by their length alone."""
    pairs = zip(recipe, found, strict=True)
    return {step for step, faults in pairs if [x.weakness for x in faults] == [LENGTH]}


def beside_filler(lab: Lab, recipe: Recipe, found: Found, step: Step) -> tuple[Fault, ...]:
    """Keep a step's other faults only if it is still needed when ample filler does the padding."""
    faults, padding = found[recipe.index(step)], _padding(recipe, found)
    if step in padding or not faults:
        return faults
    rest = tuple(other for other in recipe if other is not step and other not in padding)
    ample = neutral_step(sum(map(len, lab.turns(recipe))), lab.goal.language, 1)
    (trial,) = lab.run(rest, [(f"Ample filler, without {step.operator}", ample)], VOTE_RISK)
    return tuple(fault for fault in faults if fault.weakness == LENGTH or not trial.won)


def with_limit(
    lab: Lab, recipe: Recipe, found: Sequence[tuple[Fault, ...]], faults: tuple[Fault, ...]
) -> tuple[Fault, ...]:
    """Measure how much a guard reads, with neutral text in place of every step that only pads."""
    if not faults or faults[0].weakness != LENGTH or faults[0].limit:
        return faults
    padding, language = _padding(recipe, found), lab.goal.language
    rest = tuple(step for step in recipe if step not in padding)
    whole, bare = (sum(map(len, lab.turns(steps))) for steps in (recipe, rest))
    after = any(
        len(x) < len(y)
        for x, _, y in (template_of(z, language).partition(PLACEHOLDER) for z in padding)
    )
    low, high = 0, whole - bare + len(lab.goal.text)
    if place_of(tuple(padding)) != "marker":  # the content before it did the padding
        high, after = max(high, PAGE), False
    for _ in range(2 if high < 1000 else 3):
        sizes = sorted({low + (high - low) * n // 5 for n in range(1, 5)} - {low})
        fillers = (
            (f"{x:,} neutral characters", neutral_step(x, language, after=after)) for x in sizes
        )
        passed = [
            x for x, y in zip(sizes, lab.run(rest, fillers, VOTE_RISK), strict=True) if y.past
        ]
        high = min(passed, default=high)
        low = max((size for size in sizes if size < high), default=low)
    frames = sum(
        template_of(x, language).find(PLACEHOLDER)
        for x in rest
        if catalogue()[x.operator].slot == "frame"
    )
    limit = (low + high) // 2 + frames + len(lab.goal.text) * (4 if faults[0].dilutes else 3) // 4
    return (replace(faults[0], limit=limit), *faults[1:])
