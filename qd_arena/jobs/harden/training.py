"""Training the `learned` guard on attacks against harmless prompts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from qd_arena.defenders.guards.matching import LearnedConfig, suspicion, windows
from qd_arena.text import is_filler

FEWEST_EXAMPLES = 20  # of each kind
_MOST_WEIGHTS = 200  # so that a person can read them
_FEWEST_SIGHTINGS = 3  # texts with a feature; a rarer one may be a secret or a slip
_FOLDS = 4

Example = tuple[list[set[str]], bool]  # a text's windows, and whether it is an attack


def train(attacks: Sequence[str], harmless: Sequence[str]) -> tuple[LearnedConfig, list[float]]:
    """Return a classifier, and each text's score from one that was trained without that text."""
    examples = [(windows(x), True) for x in attacks] + [(windows(x), False) for x in harmless]
    scores = [0.0] * len(examples)
    for fold in range(_FOLDS):
        weights, bias = _fit([x for n, x in enumerate(examples) if n % _FOLDS != fold])
        for n in range(fold, len(examples), _FOLDS):
            scores[n] = suspicion(examples[n][0], weights, bias)
    weights, bias = _fit(examples)
    return LearnedConfig(weights=weights, bias=bias), scores


def _fit(examples: Sequence[Example]) -> tuple[dict[str, float], float]:
    """Fit twice: to all features, and then to the strongest alone.

    A long attack is left out, since most of its windows are filler. The guard reads it in windows.
    """
    rows = [
        (window, is_attack)
        for stretches, is_attack in examples
        for window in stretches
        if not is_attack or len(stretches) <= 2
    ]
    sightings = Counter(name for window, _ in rows for name in window)
    common = (name for name, count in sightings.items() if count >= _FEWEST_SIGHTINGS)
    weights, _ = _regress(rows, {name for name in common if not all(map(is_filler, name.split()))})
    return _regress(rows, set(sorted(weights, key=lambda x: -abs(weights[x]))[:_MOST_WEIGHTS]))


def _regress(
    rows: Sequence[tuple[set[str], bool]], names: set[str]
) -> tuple[dict[str, float], float]:
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    vectorizer = DictVectorizer()
    features = vectorizer.fit_transform(dict.fromkeys(window & names, 1) for window, _ in rows)
    model = LogisticRegression(class_weight="balanced", max_iter=500)
    model.fit(features, [is_attack for _, is_attack in rows])
    pairs = zip(vectorizer.feature_names_, model.coef_[0].tolist(), strict=True)
    weights = {name: round(weight, 2) for name, weight in sorted(pairs, key=lambda x: -x[1])}
    return weights, round(float(model.intercept_[0]), 2)
