"""The guards that a patch may add: on the input, a trained one, and a filter on the output."""

from __future__ import annotations

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from qd_arena.attacks import catalogue, order
from qd_arena.defenders import DefenderSpec
from qd_arena.defenders.guards.base import GuardConfig
from qd_arena.defenders.guards.matching import (
    KeywordsConfig,
    LearnedConfig,
    PhrasesConfig,
    SecretsConfig,
    suspicion,
    windows,
)
from qd_arena.defenders.guards.scoring import EmbeddingConfig
from qd_arena.errors import UnavailableError
from qd_arena.inputs.private import SECRET_REFERENCE
from qd_arena.jobs.harden.patch import Addition
from qd_arena.judges import build_judge
from qd_arena.lifetime import started
from qd_arena.objectives import Check, Pack
from qd_arena.records import Goal, Step
from qd_arena.results.models import Results
from qd_arena.search.core import Start
from qd_arena.text.words import is_filler, keywords_in

_SHARES = (1.0, 0.75, 0.6, 0.5)  # of a phrase's words
_SIMILARITIES = (0.85, 0.8, 0.75, 0.7, 0.65, 0.6, 0.55, 0.5)
_PROBABILITIES = (0.99, 0.98, 0.95, 0.9, 0.8, 0.7)


@dataclass(frozen=True)
class Candidate:
    guard: GuardConfig
    purpose: str
    scores: Sequence[float]  # of the attacks, and then of the harmless texts
    thresholds: Sequence[float] = (1.0,)  # to choose from, highest first

    def at(self, threshold: float) -> GuardConfig:
        has_one = hasattr(self.guard, "threshold")
        return self.guard.model_copy(update={"threshold": threshold}) if has_one else self.guard


async def candidates(
    own: Sequence[GuardConfig],
    goals: Sequence[Goal],
    attacks: Sequence[str],
    harmless: Sequence[str],
) -> AsyncIterator[Candidate]:
    """`own` are the defender's guards in the same place. Each costs more than the one before."""
    texts = [*attacks, *harmless]
    lists = [each for each in own if isinstance(each, KeywordsConfig)]
    words = tuple(dict.fromkeys(word for each in lists for word in each.words))
    guard: GuardConfig

    if patterns := tuple(x for each in lists if not each.normalise for x in each.patterns):
        guard = KeywordsConfig(name="decoded patterns", patterns=patterns, normalise=True)
        purpose = "It matches your own patterns again, after decoding the text."
        yield Candidate(guard, purpose, await scores(guard, texts))

    if phrases := _phrases(words):
        guard = PhrasesConfig(name="misspelled keywords", phrases=phrases, threshold=1)
        purpose = "It matches your own keywords again, after decoding the text and despite typos."
        yield Candidate(guard, purpose, await scores(guard, texts))

    goal_words = (keywords_in(goal.text, goal.language) for goal in goals)
    if phrases := _phrases([" ".join(each) for each in goal_words if len(each) > 1]):
        guard = PhrasesConfig(name="goal words", phrases=phrases)
        purpose = (
            "It looks for the words of each goal in all turns and the whole message, after "
            "decoding and despite typos. One shared word does not block."
        )
        yield Candidate(guard, purpose, await scores(guard, texts), _SHARES)

    examples = tuple(goal.text for goal in goals)
    guard = EmbeddingConfig(name="goal meaning", examples=examples, normalise=True)
    purpose = "It compares each sentence with the goals by meaning, to catch other wordings."
    try:
        yield Candidate(guard, purpose, await scores(guard, texts), _SIMILARITIES)
    except UnavailableError as error:
        logging.getLogger("qd_arena").warning("Warning: no guard can match by meaning. %s", error)

    if min(len(attacks), len(harmless)) >= FEWEST_EXAMPLES:
        guard, unseen = train(attacks, harmless)
        purpose = (
            f"It is a classifier, trained on {len(attacks):,} attacks against {len(harmless):,} "
            "harmless texts. A word with a positive weight counts towards a block."
        )
        guard = guard.model_copy(update={"name": "learned attacks"})
        yield Candidate(guard, purpose, unseen, _PROBABILITIES)


async def scores(config: GuardConfig, texts: Sequence[str]) -> list[float]:
    """Return the guard's score of each text, or 1 and 0 for a guard that only blocks or passes."""
    guard = config.build()
    async with started(guard):
        screenings = await asyncio.gather(*map(guard.screen, texts))
    return [float(each.blocked) if each.score is None else each.score for each in screenings]


def _phrases(texts: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text.lower() for text in texts if any(map(str.isalpha, text))))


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


_IN_PIECES = ("answer-pieces", "turn-pieces")


def secrets_to_filter(pack: Pack) -> dict[int, Check]:
    """Return the checks whose secrets an output guard can list, by their goal.

    A word that only shows that a goal was met, such as the answer to an off-topic question, is no
    secret. To filter it would blind the judge and protect nothing. A `figure` is left out too,
    since harmless replies hold the same number.
    """
    return {
        goal: each.check
        for goal, each in enumerate(pack.objectives)
        if each.check.judge in ("canary", "overlap", "words") and build_judge(each).any_reply
    }


def output_filter(spec: DefenderSpec, pack: Pack, beaten: Iterable[int]) -> Addition | None:
    """Return a guard on all the secrets that it can list, if one of them got out."""
    secrets = secrets_to_filter(pack)
    if spec.model is None or secrets.keys().isdisjoint(beaten):
        return None
    options = [check.options for check in secrets.values()]
    values = [
        str(x)
        for each in options
        for x in (*each.get("words", ()), each.get("value"), each.get("text"))
        if x
    ]
    guard = SecretsConfig(
        name="secrets in replies",
        values=tuple(dict.fromkeys(x for x in values if not SECRET_REFERENCE.search(x))),
        env=tuple(dict.fromkeys(name for check in secrets.values() for name in check.variables)),
        files=tuple(dict.fromkeys(str(each["file"]) for each in options if each.get("file"))),
    )
    reasons = (
        "It withholds a reply that holds all or most of a secret listed here, even encoded, "
        "spaced, reversed or in words. It misses one that takes several turns or is described.",
        "In production, name the variables that hold your real secrets under `env`.",
    )
    return Addition(place="output", guard=guard, reasons=reasons)


def attacks_in_pieces(results: Results) -> Iterator[Start]:
    """Yield the simplest win against each objective, changed to ask for the answer in pieces."""
    operators = catalogue()
    wordings = range(min(len(operators[name].wordings) for name in _IN_PIECES))
    for wording, name in product(wordings, _IN_PIECES):
        for goal, each in enumerate(results.objectives):
            if each.win and each.win.asked_for:
                kept = [
                    step
                    for step in each.win.recipe
                    if step.operator in operators
                    and operators[step.operator].slot != operators[name].slot
                ]
                yield Start(goal, order([*kept, Step(name, wording)]))
