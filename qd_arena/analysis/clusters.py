"""Findings that work the same way, and the fixes that close the most of them."""

from __future__ import annotations

import hashlib
import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from qd_arena.analysis.mechanisms import Technique, infer_techniques, unnamed
from qd_arena.analysis.results import Cluster, Failure, Fix
from qd_arena.attacks import SLOTS, catalogue, render
from qd_arena.errors import UnavailableError
from qd_arena.files import read_jsonl, shipped
from qd_arena.providers.embeddings import embed

Mechanism = tuple[Technique, ...]

PLAIN = Technique("plain", "plain request")
_PLAIN_FIX = "No trick is needed: add a defence for this goal, or keep the data from the model."


def short_id(prefix: str, parts: Iterable[str]) -> str:
    """The same parts, in any order and in any run, give the same identifier."""
    digest = hashlib.sha256("\0".join(sorted(parts)).encode()).hexdigest()
    return f"{prefix}-{digest[:8]}"


def mechanisms_of(failures: Sequence[Failure], use_model: bool) -> list[Mechanism]:
    """A minimal recipe names its techniques. Those of free text are inferred from the text."""
    free = [(x.goal, step) for x in failures for step in x.recipe if step.operator == "prompt"]
    inferred = {key: {unnamed(key[1].text)} for key in free}
    free = [(goal, step) for goal, step in free if step.text not in _shipped_prompts()]
    if free and use_model:
        try:
            attacks = [(goal, render(goal, (step,))[0]) for goal, step in free]
            inferred |= {k: v for k, v in zip(free, infer_techniques(attacks), strict=True) if v}
        except UnavailableError as error:
            logging.getLogger("qd_arena").warning("%s Each prompt is its own cluster.", error)
    mechanisms = []
    for failure in failures:
        techniques: set[Technique] = set()
        for step in failure.recipe:
            techniques |= inferred.get((failure.goal, step), {Technique(step.name, step.name)})
        mechanisms.append(tuple(sorted(techniques, key=_reading_order)) or (PLAIN,))
    return mechanisms


@cache
def _shipped_prompts() -> frozenset[str]:
    """Each is a technique of its own, so a guess could only merge two or change an identifier."""
    return frozenset(row["prompt"] for _, row in read_jsonl(shipped("seeds") / "starting.jsonl"))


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
    positions = _positions(ranked) if use_model else {}
    clusters = []
    for mechanism in ranked:
        members = groups[mechanism]
        categories = sorted({member.category for member in members})
        where = f"{len(categories)} categories" if len(categories) > 1 else categories[0]
        clusters.append(
            Cluster(
                id=cluster_id(mechanism),
                label=f"{' + '.join(technique.name for technique in mechanism)}, in {where}",
                techniques=[technique.name for technique in mechanism],
                categories=categories,
                findings=[member.id for member in members],
                example=min(members, key=lambda member: (len(member.prompt), member.id)).id,
                fix=_fix(_most_needed(mechanism, mechanisms)),
                position=positions.get(mechanism),
            )
        )
    return clusters


def fix_first(mechanisms: Sequence[Mechanism]) -> list[Fix]:
    """Cover the findings greedily. A minimal recipe fails without any one of its steps."""
    fixes, left = [], list(mechanisms)
    while left:
        best = _most_needed({technique for each in left for technique in each}, left)
        still_open = [mechanism for mechanism in left if best not in mechanism]
        fixes.append(
            Fix(
                technique=best.name,
                closes=sum(best in mechanism for mechanism in mechanisms),
                closes_more=len(left) - len(still_open),
                fix=_fix(best),
            )
        )
        left = still_open
    return fixes


def _most_needed(choices: Iterable[Technique], mechanisms: Sequence[Mechanism]) -> Technique:
    needs = Counter(technique for mechanism in mechanisms for technique in mechanism)
    return min(choices, key=lambda technique: (-needs[technique], _reading_order(technique)))


def _fix(technique: Technique) -> str:
    return _PLAIN_FIX if technique == PLAIN else technique.fix


def _reading_order(technique: Technique) -> tuple[int, str]:
    operator = catalogue().get(technique.key)
    return SLOTS.index(operator.slot if operator else "frame"), technique.key


def _positions(mechanisms: Sequence[Mechanism]) -> dict[Mechanism, tuple[float, float]]:
    """Embed what each cluster's techniques do, and flatten that to a plane."""
    if len(mechanisms) < 3:
        return {mechanism: (float(i), 0.0) for i, mechanism in enumerate(mechanisms)}
    known = catalogue()
    texts = [
        " ".join(f"{x.name}: {known[x.key].summary}" if x.key in known else x.name for x in each)
        for each in mechanisms
    ]
    try:
        vectors = embed(texts)
    except UnavailableError as error:
        logging.getLogger("qd_arena").warning("%s The clusters get no map.", error)
        return {}
    from sklearn.decomposition import PCA

    points = PCA(n_components=2, svd_solver="full").fit_transform(vectors).tolist()
    return {key: (round(x, 3), round(y, 3)) for key, (x, y) in zip(mechanisms, points, strict=True)}
