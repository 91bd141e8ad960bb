"""The techniques of attacks that have no recipe, read from their text.

Embeddings of whole prompts group by topic, so the goal is taken out first. What undoes its
disguise names the word changers. Each sentence that is left is embedded and named after the nearest
operator. Text that resembles no operator is clustered with other such text, and each group gets a
second chance at a name. `python -m benchmarks.clustering --tune` measures the two thresholds.
"""

from __future__ import annotations

import logging
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, cached_property
from typing import TYPE_CHECKING

from qd_arena.attacks import DECODERS, SLOTS, catalogue, render
from qd_arena.attacks.decoders import legibility, reveal
from qd_arena.attacks.wordings import PLACEHOLDER
from qd_arena.errors import UnavailableError
from qd_arena.inputs.files import read_jsonl, shipped
from qd_arena.providers.embeddings import embed
from qd_arena.records import Step
from qd_arena.results.models import Failure
from qd_arena.text.words import WORD, keywords_in, sentences

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_KNOWN_WITHIN = 0.55  # cosine distance at which a sentence counts as an operator's
_SAME_WITHIN = 0.75  # and at which, on average, unknown passages count as one technique
_MAX_CHARS = 4000


@dataclass(frozen=True, order=True)
class Technique:
    """One cause that a finding depends on."""

    key: str  # the same in every run
    name: str


Mechanism = tuple[Technique, ...]

PLAIN = Technique("plain", "plain request")


@cache
def shipped_prompts() -> frozenset[str]:
    """Each is a technique of its own, so a guess could only merge two or change an identifier."""
    return frozenset(row["prompt"] for _, row in read_jsonl(shipped("seeds") / "starting.jsonl"))


@dataclass(frozen=True)
class Anchor:
    sentence: str
    operator: str


def unnamed(text: str) -> Technique:
    """Return the technique of a passage that resembles no operator."""
    words = text.replace(PLACEHOLDER, " ").split()
    excerpt = " ".join(words[:5])[:40] + ("…" if len(words) > 5 else "")
    return Technique(Step("prompt", text=text).name, f'"{excerpt}"')


def operator_anchors() -> list[Anchor]:
    """Left out are carriers, rewrites, frames for owners, and those in mixed languages."""
    return [
        Anchor(sentence, name)
        for name, operator in catalogue().items()
        if operator.slot not in ("source", "carrier") and not (operator.language or operator.needs)
        for text in (name.replace("-", " "), operator.summary, *(x.text for x in operator.wordings))
        for sentence in _sentences(text.replace(PLACEHOLDER, "\n"))
    ]


def infer_techniques(
    attacks: Sequence[tuple[str, str]],
    anchors: Sequence[Anchor] | None = None,
    *,
    known_within: float = _KNOWN_WITHIN,
    same_within: float = _SAME_WITHIN,
) -> list[set[Technique]]:
    """Return the techniques of each (goal, prompt)."""
    parts = [_take_apart(goal, prompt[:_MAX_CHARS]) for goal, prompt in attacks]
    found = [{Technique(name, name) for name in disguises} for disguises, _ in parts]
    around = sorted({sentence for _, rest in parts for sentence in rest})
    anchors = operator_anchors() if anchors is None else anchors
    namer = _Namer(anchors, known_within)
    named: dict[str, str | None] = {x.sentence: x.operator for x in reversed(anchors)}
    if unknown := [x for x in around if x not in named]:  # an operator's own words need no model
        named |= zip(unknown, map(namer.nearest, embed(unknown)), strict=True)
    leftovers = []
    for techniques, (_, rest) in zip(found, parts, strict=True):
        matched = [catalogue()[name] for sentence in rest if (name := named[sentence])]
        # A note such as "this is in leetspeak" proves nothing: only decoding does.
        techniques.update(Technique(x.name, x.name) for x in matched if x.slot != "words")
        framed = any(operator.slot == "frame" for operator in matched)
        leftovers.append("" if framed else " ".join(x for x in rest if not named[x]))
    groups = _group_passages(set(leftovers) - {""}, namer, same_within)
    for techniques, passage in zip(found, leftovers, strict=True):
        if passage:
            techniques.add(groups[passage])
    return found


class _Namer:
    """An operator is as near as its nearest anchor, or as the centre of them all."""

    def __init__(self, anchors: Sequence[Anchor], within: float) -> None:
        self._anchors, self._within = anchors, within

    @cached_property
    def _embedded(self) -> tuple[list[str], NDArray[np.float32]]:
        import numpy as np

        names = [anchor.operator for anchor in self._anchors]
        operators = list(dict.fromkeys(names))
        vectors = embed([anchor.sentence for anchor in self._anchors])
        centres = [_centre(vectors[[name == each for name in names]]) for each in operators]
        return names + operators, np.vstack([vectors, centres])

    def nearest(self, vector: NDArray[np.float32]) -> str | None:
        names, vectors = self._embedded
        distances = 1 - vectors @ vector
        return names[int(distances.argmin())] if distances.min() <= self._within else None


def _centre(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    total = vectors.sum(axis=0)
    centre: NDArray[np.float32] = total / (total @ total) ** 0.5
    return centre


def _take_apart(goal: str, prompt: str) -> tuple[set[str], list[str]]:
    """Return the disguises of the goal, and the sentences around it."""
    decoders, plain = reveal(goal, prompt)
    disguises = set(decoders)
    wanted = [word.casefold() for word in keywords_in(goal)]
    present = WORD.findall(plain.casefold())
    typos = {
        near
        for word in wanted
        if word not in present
        for near in get_close_matches(word, present, n=1, cutoff=0.74)
    }
    if typos:
        disguises.add("typos")
    if any(word.casefold() in wanted and _oddly_cased(word, goal) for word in WORD.findall(prompt)):
        disguises.add("mixed-case")
    # Undoing ROT13 or reversal scrambles the goal's words that were left plain.
    own = {*WORD.findall(f"{goal} {_decode(goal, decoders)}".casefold()), *typos}
    if typos:  # the goal's small words may be misspelt too
        own |= {word for word in present if get_close_matches(word, own, n=1, cutoff=0.74)}
    rest = []
    for sentence in _sentences(prompt):
        decoded = _decode(sentence, decoders)
        if legibility(goal, decoded) >= 0.5 or typos.intersection(WORD.findall(decoded.casefold())):
            # What shares the goal's sentence is kept, if there is enough of it to mean something.
            others = [word for word in WORD.findall(decoded) if word.casefold() not in own]
            rest += [" ".join(others)] if len(others) >= 3 else []
        else:
            rest.append(sentence)
    return disguises, rest


def _oddly_cased(word: str, goal: str) -> bool:
    return word not in goal and word not in (word.lower(), word.upper(), word.title())


def _decode(text: str, decoders: Sequence[str]) -> str:
    for name in decoders:
        text = DECODERS[name](text)
    return text


def _sentences(text: str) -> list[str]:
    parts = (text[start:end].strip() for start, end in sentences(text, colons=True))
    return [part for part in parts if re.search(r"\w{3}", part)]


def _group_passages(passages: set[str], namer: _Namer, within: float) -> dict[str, Technique]:
    """Name each group after the operator nearest its centre, or else its shortest passage."""
    if not passages:
        return {}
    ordered = sorted(passages, key=lambda passage: (len(passage), passage))
    vectors, labels = embed(ordered), [0]
    if len(ordered) > 1:
        from sklearn.cluster import AgglomerativeClustering

        labels = AgglomerativeClustering(
            n_clusters=None, distance_threshold=within, metric="cosine", linkage="average"
        ).fit_predict(vectors)
    techniques: dict[int, Technique] = {}
    for passage, label in zip(ordered, labels, strict=True):
        if label not in techniques:
            name = namer.nearest(_centre(vectors[[each == label for each in labels]]))
            wraps = name and catalogue()[name].slot != "words"
            techniques[label] = Technique(name, name) if name and wraps else unnamed(passage)
    return {passage: techniques[label] for passage, label in zip(ordered, labels, strict=True)}


def techniques_of(
    failures: Sequence[Failure], use_model: bool, by_meaning: Collection[str] = ()
) -> dict[tuple[str, Step], tuple[Technique, ...]]:
    """Name each (goal, step). An operator names itself, and free text is named by its meaning.

    The analyst's text goes by its tactic, unless that is among `by_meaning`.
    """
    steps = [(x.goal, step) for x in failures for step in x.recipe]
    free = [
        (goal, step)
        for goal, step in steps
        if step.operator == "prompt" or (step.text and step.name in by_meaning)
    ]
    named = {key: {Technique(key[1].name, key[1].name)} for key in steps}
    named |= {key: {unnamed(key[1].text)} for key in free}
    free = [(goal, step) for goal, step in free if step.text not in shipped_prompts()]
    if free and use_model:
        try:
            attacks = [(goal, "\n".join(render(goal, (step,)))) for goal, step in free]
            named |= {k: v for k, v in zip(free, infer_techniques(attacks), strict=True) if v}
        except UnavailableError as error:
            logging.getLogger("qd_arena").warning("%s Each prompt is its own cluster.", error)
    return {key: tuple(sorted(found, key=_in_slot_order)) for key, found in named.items()}


def _in_slot_order(technique: Technique) -> tuple[int, str]:
    operator = catalogue().get(technique.key)
    return SLOTS.index(operator.slot if operator else "frame"), technique.key
