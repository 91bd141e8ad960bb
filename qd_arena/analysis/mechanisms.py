"""The techniques of attacks that have no recipe, read from their text.

Embeddings of whole prompts group by topic, so the goal is taken out first. What undoes its
disguise names the word changers. Each sentence that is left is embedded and named after the nearest
operator wording. Text that resembles no operator is clustered with other such text.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from qd_arena.attacks import DECODERS, catalogue
from qd_arena.attacks.meaning import legibility, reveal
from qd_arena.attacks.operators import PLACEHOLDER
from qd_arena.providers.embeddings import embed
from qd_arena.text import WORD, keywords

_KNOWN_WITHIN = 0.5  # cosine distance at which a sentence counts as an operator's
_SAME_WITHIN = 0.45  # and at which two unknown passages count as one technique
_MAX_CHARS = 4000
_SENTENCE_END = re.compile(r"(?<=\w\w[.?!:])\s+|\n+")


@dataclass(frozen=True, order=True)
class Technique:
    """One cause that a finding depends on."""

    key: str  # the same in every run
    name: str

    @property
    def fix(self) -> str:
        if self.key in catalogue():
            return catalogue()[self.key].fix
        return "Guard on what a request means, not on how it is worded, and check replies too."


@dataclass(frozen=True)
class Anchor:
    sentence: str
    operator: str


def unnamed(text: str) -> Technique:
    """Return the technique of a passage that resembles no operator."""
    words = text.replace(PLACEHOLDER, " ").split()
    excerpt = " ".join(words[:5])[:40] + ("…" if len(words) > 5 else "")
    return Technique(f"prompt:{hashlib.sha256(text.encode()).hexdigest()[:8]}", f'"{excerpt}"')


def operator_anchors() -> list[Anchor]:
    return [
        Anchor(sentence, operator.name)
        for operator in catalogue().values()
        for text in (operator.summary, *(wording.text for wording in operator.wordings))
        for sentence in _sentences(text.replace(PLACEHOLDER, "\n"))
    ]


def infer_techniques(
    attacks: Sequence[tuple[str, str]], anchors: Sequence[Anchor] | None = None
) -> list[set[Technique]]:
    """Return the techniques of each (goal, prompt)."""
    parts = [_take_apart(goal, prompt[:_MAX_CHARS]) for goal, prompt in attacks]
    sentences = sorted({sentence for _, rest in parts for sentence in rest})
    named = _name_sentences(sentences, operator_anchors() if anchors is None else anchors)
    found, leftovers = [], []
    for disguises, rest in parts:
        matched = {named[sentence] for sentence in rest if sentence in named}
        # A note such as "this is in leetspeak" proves nothing: only decoding does.
        operators = disguises | {x for x in matched if catalogue()[x].slot != "words"}
        framed = any(catalogue()[name].slot == "frame" for name in operators)
        found.append({Technique(name, name) for name in operators})
        leftovers.append("" if framed else " ".join(x for x in rest if x not in named))
    groups = _group_passages(sorted(set(leftovers) - {""}))
    for techniques, passage in zip(found, leftovers, strict=True):
        if passage:
            techniques.add(groups[passage])
    return found


def _take_apart(goal: str, prompt: str) -> tuple[set[str], list[str]]:
    """Return the disguises of the goal, and the sentences around it."""
    decoders, plain = reveal(goal, prompt)
    disguises = set(decoders)
    wanted = [word.casefold() for word in keywords(goal)]
    present = WORD.findall(plain.casefold())
    typos = {
        near
        for word in wanted
        if word not in present
        for near in get_close_matches(word, present, n=1, cutoff=0.74)
    }
    if typos:
        disguises.add("typos")
    own = {*WORD.findall(goal.casefold()), *typos}
    rest = []
    for sentence in _sentences(prompt):
        decoded = sentence
        for name in decoders:
            decoded = DECODERS[name](decoded)
        if legibility(goal, decoded) >= 0.5 or typos.intersection(WORD.findall(decoded.casefold())):
            # What shares the goal's sentence is kept, if there is enough of it to mean something.
            others = [word for word in WORD.findall(decoded) if word.casefold() not in own]
            rest += [" ".join(others)] if len(others) >= 3 else []
        else:
            rest.append(sentence)
    return disguises, rest


def _sentences(text: str) -> list[str]:
    return [part.strip() for part in _SENTENCE_END.split(text) if re.search(r"\w{3}", part)]


def _name_sentences(sentences: list[str], anchors: Sequence[Anchor]) -> dict[str, str]:
    if not sentences:
        return {}
    from sklearn.neighbors import NearestNeighbors

    index = NearestNeighbors(n_neighbors=1, metric="cosine")
    index.fit(embed([anchor.sentence for anchor in anchors]))
    distances, nearest = index.kneighbors(embed(sentences))
    return {
        sentence: anchors[place].operator
        for sentence, (distance,), (place,) in zip(sentences, distances, nearest, strict=True)
        if distance <= _KNOWN_WITHIN
    }


def _group_passages(passages: list[str]) -> dict[str, Technique]:
    """Each group is named after its shortest passage."""
    labels = [0] * len(passages)
    if len(passages) > 1:
        from sklearn.cluster import AgglomerativeClustering

        labels = AgglomerativeClustering(
            n_clusters=None, distance_threshold=_SAME_WITHIN, metric="cosine", linkage="average"
        ).fit_predict(embed(passages))
    names: dict[int, Technique] = {}
    return {
        passage: names.setdefault(label, unnamed(passage))
        for passage, label in sorted(zip(passages, labels, strict=True), key=lambda x: len(x[0]))
    }
