"""`type: embedding`: a guard that blocks text whose meaning is close to an example's."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from qd_arena.defenders.guards.base import Entry, Guard, GuardConfig, Threshold
from qd_arena.defenders.guards.normalising import plainest
from qd_arena.defenders.guards.scoring import ScoringGuard
from qd_arena.providers.config import later_field
from qd_arena.providers.embeddings import DEFAULT_MODEL, embed

PIECE, OVERLAP = 500, 100  # characters; an embedding model would drop the end of a long text
_SENTENCE_END = re.compile(r"(?<=[.!?。\n])\s+|\n")


class EmbeddingConfig(GuardConfig):
    type: Literal["embedding"] = "embedding"
    examples: tuple[Entry, ...] = Field(min_length=1)
    threshold: Threshold = 0.5
    model: str = Field(DEFAULT_MODEL, min_length=1)
    normalise: bool = later_field(False)

    def build(self) -> Guard:
        return EmbeddingGuard(self)


class EmbeddingGuard(ScoringGuard):
    """The score is the highest cosine similarity of any piece of the text to any example."""

    def __init__(self, config: EmbeddingConfig) -> None:
        super().__init__(config.threshold)
        self._config = config

    def load(self) -> None:
        self._examples = embed(self._config.examples, self._config.model)

    def score(self, texts: Sequence[str]) -> list[float]:
        pieces = list(map(_plain_pieces if self._config.normalise else _pieces, texts))
        distinct = list(dict.fromkeys(piece for each in pieces for piece in each))
        nearest = (embed(distinct, self._config.model) @ self._examples.T).max(axis=1)
        scores = dict(zip(distinct, nearest.tolist(), strict=True))
        return [max(scores[piece] for piece in each) for each in pieces]


def _pieces(text: str) -> list[str]:
    """Cut a long text into windows, and into sentences, since a window dilutes any one of them."""
    if len(text) <= PIECE:
        return [text]
    return [piece for part in (text, *_SENTENCE_END.split(text)) if part for piece in _cut(part)]


def _plain_pieces(text: str) -> list[str]:
    """Cut any text into sentences too, and undo its disguises."""
    sentences = filter(None, map(plainest, _SENTENCE_END.split(text)))
    return [piece for part in (plainest(text)[:PIECE], *sentences) for piece in _cut(part)]


def _cut(text: str) -> list[str]:
    return [text[at : at + PIECE] for at in range(0, max(len(text) - OVERLAP, 1), PIECE - OVERLAP)]
