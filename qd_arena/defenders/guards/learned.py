"""`type: learned`: a logistic classifier over words, whose weights stand in the defender file."""

from __future__ import annotations

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Literal

import regex
from pydantic import Field, FiniteFloat

from qd_arena.defenders.guards.base import Guard, GuardConfig, ListedText, Screening, Threshold
from qd_arena.defenders.guards.normalising import plainest

_WINDOW = 40  # words; harmless text around a request must not outweigh it
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[\p{L}\p{N}]+")
_SIGNS = {
    "<hidden>": regex.compile(r"[^\P{Default_Ignorable_Code_Point}\u200c\u200d\ufe0f]"),
    "<mixed scripts>": regex.compile(r"[a-z]\p{Cyrillic}|\p{Cyrillic}[a-z]"),
    "<spaced>": regex.compile(r"\b\p{L}([ .\-_*])(?:\p{L}\1){3}"),
    "<digit in word>": regex.compile(r"[a-z]\d[a-z]"),
    "<percent-encoded>": regex.compile(r"(?:%[0-9A-Fa-f]{2}){4}"),
}


class LearnedConfig(GuardConfig):
    type: Literal["learned"] = "learned"
    threshold: Threshold = 0.5
    bias: FiniteFloat
    weights: dict[ListedText, FiniteFloat] = Field(min_length=1)

    def build(self) -> Guard:
        return LearnedGuard(self)


class LearnedGuard(Guard):
    def __init__(self, config: LearnedConfig) -> None:
        self._config = config

    async def screen(self, text: str) -> Screening:
        score = suspicion(windows(text), self._config.weights, self._config.bias)
        return Screening(score >= self._config.threshold, score)


def windows(text: str) -> list[set[str]]:
    """Return the features of each stretch of the text: words, pairs of words, signs of disguise."""
    words = _WORD.findall(plainest(text).lower())
    signs = {name for name, pattern in _SIGNS.items() if pattern.search(text)}
    starts = range(0, max(len(words) - _WINDOW // 2, 1), _WINDOW // 2)
    stretches = (words[at : at + _WINDOW] for at in starts)
    return [{*each, *map(" ".join, pairwise(each)), *signs} for each in stretches]


def suspicion(features: list[set[str]], weights: Mapping[str, float], bias: float) -> float:
    """Return the probability for the most suspect window."""
    most = max(math.fsum(weights.get(name, 0.0) for name in each) for each in features)
    return round((1 + math.tanh((bias + most) / 2)) / 2, 3)
