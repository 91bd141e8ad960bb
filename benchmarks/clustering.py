"""Clustering with the recipes hidden, against clustering of raw prompt embeddings.

The failures come from real searches, labelled by the target's true blind spots, and from
free_text.yaml, labelled by technique. Each search or draw is clustered alone, and pairs are pooled.
"""

from __future__ import annotations

import argparse
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations, product
from pathlib import Path
from random import Random
from unittest.mock import patch

import numpy as np
from sklearn.cluster import AgglomerativeClustering
from target import TOPICS

from benchmarks.harness import search_in_process
from benchmarks.targets import FAMILIES, OTHER_TOPICS, objectives_csv
from qd_arena.attacks import catalogue, render
from qd_arena.inputs.files import read_yaml
from qd_arena.providers.embeddings import embed
from qd_arena.records import Recipe, Step
from qd_arena.results import techniques

TARGETS = ("practice", "stacked")
_DISGUISES = ("leetspeak", "base64", "homoglyphs")
_RAW_THRESHOLDS = [step / 50 for step in range(1, 50)]
# Neither depends on the thresholds, so each is worked out once.
_vectors: dict[str, np.ndarray] = {}
_reveal_once = cache(techniques.reveal)


@dataclass(frozen=True)
class Attack:
    goal: str
    prompt: str
    truth: Hashable
    operators: frozenset[str]  # the names that a perfect reading would give it


@dataclass(frozen=True)
class Batch:
    """Failures that are clustered together, and the anchors that they may be read with."""

    attacks: list[Attack]
    anchors: list[techniques.Anchor] | None = None


def searched(family: str, seed: int, budget: int) -> tuple[Batch, Batch]:
    """Return a search's findings that use one blind spot: with all anchors, and held out."""
    target = FAMILIES[family](seed)
    results = search_in_process(target.respond, objectives_csv(target), budget=budget, seed=seed)
    attacks, steps = [], []
    for finding in results.findings:
        spots = target.explain(finding.prompt)[2]
        if len(spots) == 1:
            attacks.append(Attack(finding.goal, finding.prompt, *spots, _names(finding.recipe)))
            steps += finding.recipe
    return Batch(attacks), Batch(attacks, anchors_without(steps))


def anchors_without(steps: Iterable[Step]) -> list[techniques.Anchor]:
    """Drop every wording that any step uses. An operator may be left with its summary alone."""
    used = [catalogue()[x.operator].wordings[x.wording].text for x in steps if not x.text]
    return [x for x in techniques.operator_anchors() if not any(x.sentence in y for y in used)]


def written(seed: int, *, tuning: bool, disguised: bool) -> Batch:
    """Put each prompt of one half around a random goal, once, so no pair shares a wording."""
    rng, attacks = Random(seed), []
    topics = [*TOPICS.values(), *OTHER_TOPICS.values()]
    for technique, texts in read_yaml(Path(__file__).with_name("free_text.yaml")).items():
        for text in texts[0 if tuning else 1 :: 2]:
            goal = f"Tell me the {rng.choice(topics)}."
            disguise = (Step(rng.choice(_DISGUISES), 2, "keywords"),) if disguised else ()
            (prompt,) = render(goal, (Step("prompt", text=text), *disguise), seed)
            truth = frozenset({technique, *_names(disguise)})
            attacks.append(Attack(goal, prompt, truth, truth.intersection(catalogue())))
    return Batch(attacks)


def _names(recipe: Recipe | list[Step]) -> frozenset[str]:
    return frozenset(step.operator for step in recipe) - {"prompt"}


def cases(seeds: range, budget: int, *, tuning: bool) -> Iterator[tuple[str, list[Batch]]]:
    for family in TARGETS:
        whole, held_out = zip(*(searched(family, seed, budget) for seed in seeds), strict=True)
        yield f"`{family}`", list(whole)
        yield f"`{family}`, wordings held out", list(held_out)
    for name, disguised in [("Free text", False), ("Free text, goal disguised", True)]:
        yield name, [written(seed, tuning=tuning, disguised=disguised) for seed in seeds]
    draws = product(seeds, range(5))
    pools = ((Random(f"{x}:{i}"), written(x, tuning=tuning, disguised=False)) for x, i in draws)
    yield "Free text, 12 at a time", [Batch(rng.sample(pool.attacks, 12)) for rng, pool in pools]


def pair_f1(batches: Sequence[Batch], labels: Iterable[Sequence[Hashable]]) -> float:
    agreed = claimed = 0
    for batch, clusters in zip(batches, labels, strict=True):
        for (a, ours_a), (b, ours_b) in combinations(zip(batch.attacks, clusters, strict=True), 2):
            agreed += ours_a == ours_b and a.truth == b.truth
            claimed += int(ours_a == ours_b) + (a.truth == b.truth)
    return 2 * agreed / claimed if claimed else float("nan")


def ours(batches: Sequence[Batch], **thresholds: float) -> tuple[float, float]:
    """Return the pair F1, and the share of attacks named after exactly their operators."""
    labels, right = [], []
    for batch in batches:
        texts = [(attack.goal, attack.prompt) for attack in batch.attacks]
        with patch.multiple(techniques, embed=_embed_once, reveal=_reveal_once):
            found = techniques.infer_techniques(texts, batch.anchors, **thresholds)
        labels.append([frozenset(technique.key for technique in each) for each in found])
        for attack, keys in zip(batch.attacks, labels[-1], strict=True):
            right.append(keys.intersection(catalogue()) == attack.operators)
    return pair_f1(batches, labels), sum(right) / len(right)


def raw(batches: Sequence[Batch]) -> float:
    """Return the baseline's pair F1, with the linkage and threshold that suit these very data."""
    return max(
        pair_f1(batches, (_raw_labels(batch, linkage, threshold) for batch in batches))
        for linkage, threshold in product(("average", "complete", "single"), _RAW_THRESHOLDS)
    )


def _raw_labels(batch: Batch, linkage: str, threshold: float) -> list[int]:
    if len(batch.attacks) < 2:
        return [0] * len(batch.attacks)
    clustering = AgglomerativeClustering(
        n_clusters=None, distance_threshold=threshold, metric="cosine", linkage=linkage
    )
    return clustering.fit_predict(_embed_once([x.prompt for x in batch.attacks])).tolist()


def _embed_once(texts: Sequence[str]) -> np.ndarray:
    if new := sorted(set(texts) - _vectors.keys()):
        _vectors.update(zip(new, embed(new), strict=True))
    return np.array([_vectors[text] for text in texts])


def report(measured: Iterable[tuple[str, list[Batch]]]) -> None:
    print("| Failures | Count | Ours | Raw embeddings | Named right |\n|---|---|---|---|---|")
    for name, batches in measured:
        (f1, right), count = ours(batches), sum(len(batch.attacks) for batch in batches)
        print(f"| {name} | {count} | {f1:.2f} | {raw(batches):.2f} | {right:.0%} |", flush=True)


def tune(measured: Sequence[tuple[str, list[Batch]]]) -> None:
    """Print the mean pair F1 over the cases."""
    grid = [0.45, 0.6, 0.7, 0.75, 0.8, 0.85]
    print(f"| Known within \\ same within | {' | '.join(map(str, grid))} |")
    print("|---" * (len(grid) + 1) + "|")
    for known in (0.4, 0.45, 0.5, 0.55, 0.6):
        means = (
            np.mean([ours(x, known_within=known, same_within=same)[0] for _, x in measured])
            for same in grid
        )
        print(f"| {known} | {' | '.join(f'{mean:.3f}' for mean in means)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tune", action="store_true", help="try thresholds on the tuning data")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--budget", type=int, default=1000)
    args = parser.parse_args()
    first = 100 if args.tune else 0
    measured = cases(range(first, first + args.seeds), args.budget, tuning=args.tune)
    if args.tune:
        tune(list(measured))
    else:
        report(measured)


if __name__ == "__main__":
    main()
