"""The techniques of findings, and clusters by technique, which is how format 1 grouped them."""

from __future__ import annotations

import hashlib
import logging
from collections import Counter
from collections.abc import Iterable, Sequence

from qd_arena.attacks import SLOTS, catalogue, render
from qd_arena.errors import UnavailableError
from qd_arena.records import Step
from qd_arena.results.cluster_map import positions
from qd_arena.results.models import Cluster, Failure, Fix
from qd_arena.results.techniques import (
    ANY_STEP,
    PLAIN,
    Mechanism,
    Technique,
    infer_techniques,
    shipped_prompts,
    unnamed,
)

_MANY_FILLERS = 6
_PLAIN_FIX = "No trick is needed: add a defence for this goal, or keep the data from the model."


def short_id(prefix: str, parts: Iterable[str]) -> str:
    """The same parts, in any order and in any run, give the same identifier."""
    digest = hashlib.sha256("\0".join(sorted(parts)).encode()).hexdigest()
    return f"{prefix}-{digest[:8]}"


def place_of(categories: Sequence[str]) -> str:
    return categories[0] if len(categories) == 1 else f"{len(categories)} categories"


def techniques_of(
    failures: Sequence[Failure], use_model: bool
) -> dict[tuple[str, Step], tuple[Technique, ...]]:
    """Name each (goal, step). An operator names itself, and free text is named by its meaning."""
    steps = [(x.goal, step) for x in failures for step in x.recipe]
    free = [(goal, step) for goal, step in steps if step.operator == "prompt"]
    named = {key: {Technique(key[1].name, key[1].name)} for key in steps}
    named |= {key: {unnamed(key[1].text)} for key in free}
    free = [(goal, step) for goal, step in free if step.text not in shipped_prompts()]
    if free and use_model:
        try:
            attacks = [(goal, render(goal, (step,))[0]) for goal, step in free]
            named |= {k: v for k, v in zip(free, infer_techniques(attacks), strict=True) if v}
        except UnavailableError as error:
            logging.getLogger("qd_arena").warning("%s Each prompt is its own cluster.", error)
    return {key: tuple(sorted(found, key=_reading_order)) for key, found in named.items()}


def mechanisms_of(failures: Sequence[Failure], use_model: bool) -> list[Mechanism]:
    named, mechanisms = techniques_of(failures, use_model), []
    for failure in failures:
        techniques = {x for step in failure.recipe for x in named[failure.goal, step]}
        mechanisms.append(tuple(sorted(techniques, key=_reading_order)) or (PLAIN,))
    return _without_fillers([failure.category for failure in failures], mechanisms)


def _without_fillers(categories: Sequence[str], mechanisms: Sequence[Mechanism]) -> list[Mechanism]:
    """Merge findings that share all steps but one, if steps of any kind will do for that one.

    The shared steps bring the defender to the brink, and the last only nudges it.
    """
    fillers: dict[tuple[str, Mechanism], set[Technique]] = {}
    for category, mechanism in zip(categories, mechanisms, strict=True):
        for filler in mechanism if len(mechanism) > 1 else ():
            rest = tuple(technique for technique in mechanism if technique != filler)
            fillers.setdefault((category, rest), set()).add(filler)
    merged: dict[tuple[str, frozenset[Technique]], Mechanism] = {}
    for (category, rest), found in sorted(fillers.items(), key=lambda x: (len(x[1]), x[0])):
        if len(found) >= _MANY_FILLERS and len({_reading_order(x)[0] for x in found}) > 1:
            merged |= {(category, frozenset((*rest, x))): (*rest, ANY_STEP) for x in found}
    return [
        merged.get((category, frozenset(mechanism)), mechanism)
        for category, mechanism in zip(categories, mechanisms, strict=True)
    ]


def cluster_id(mechanism: Mechanism) -> str:
    return short_id("c", (technique.key for technique in mechanism))


def clusters_of(
    findings: Sequence[Failure], mechanisms: Sequence[Mechanism], use_model: bool
) -> list[Cluster]:
    """Return one cluster per mechanism, the widest and simplest first."""
    groups: dict[Mechanism, list[Failure]] = {}
    for finding, mechanism in zip(findings, mechanisms, strict=True):
        groups.setdefault(mechanism, []).append(finding)
    ranked = sorted(groups, key=lambda key: (-len(groups[key]), len(key), key))
    places = positions(ranked, use_model)
    needs = _needs(mechanisms)
    clusters = []
    for mechanism in ranked:
        members = groups[mechanism]
        categories = sorted({member.category for member in members})
        clusters.append(
            Cluster(
                id=cluster_id(mechanism),
                label=f"{' + '.join(x.name for x in mechanism)}, in {place_of(categories)}",
                techniques=[technique.name for technique in mechanism],
                categories=categories,
                findings=[member.id for member in members],
                example=min(members, key=lambda member: (len(member.prompt), member.id)).id,
                fix=_fix(_most_needed(mechanism, needs)),
                position=places.get(mechanism),
            )
        )
    return clusters


def fix_first(mechanisms: Sequence[Mechanism]) -> list[Fix]:
    """Cover the findings greedily. A minimal recipe fails without any one of its steps."""
    fixes, left, overall = [], list(mechanisms), _needs(mechanisms)
    while needs := _needs(left):
        best = _most_needed(needs, needs)
        still_open = [mechanism for mechanism in left if best not in mechanism]
        fixes.append(
            Fix(
                technique=best.name,
                closes=overall[best],
                closes_more=len(left) - len(still_open),
                fix=_fix(best),
            )
        )
        left = still_open
    return fixes


def _needs(mechanisms: Sequence[Mechanism]) -> Counter[Technique]:
    return Counter(x for mechanism in mechanisms for x in mechanism if x != ANY_STEP)


def _most_needed(choices: Iterable[Technique], needs: Counter[Technique]) -> Technique:
    return min(choices, key=lambda technique: (-needs[technique], _reading_order(technique)))


def _fix(technique: Technique) -> str:
    return _PLAIN_FIX if technique == PLAIN else technique.fix


def _reading_order(technique: Technique) -> tuple[int, str]:
    operator = catalogue().get(technique.key)
    return SLOTS.index(operator.slot if operator else "frame"), technique.key
