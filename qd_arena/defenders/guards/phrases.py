"""`type: phrases`: a guard that blocks a text with most words of a phrase, however spelled."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal

from pydantic import Field, field_validator
from rapidfuzz.distance import OSA
from rapidfuzz.fuzz import partial_ratio
from rapidfuzz.process import extractOne

from qd_arena.defenders.guards.base import Entry, Guard, GuardConfig, Screening, Threshold
from qd_arena.defenders.guards.normalising import bare_words, decoded, stands_alone

_LONG = 8  # letters
_LETTERS_PER_SLIP = 4  # after a word's first
_ALIKE = str.maketrans("43105789l2@$|", "aeiostbgizasi")  # leetspeak has one sign for i and l


class PhrasesConfig(GuardConfig):
    type: Literal["phrases"] = "phrases"
    phrases: tuple[Entry, ...] = Field(min_length=1)
    threshold: Threshold = 0.6

    @field_validator("phrases")
    @classmethod
    def _have_words(cls, phrases: tuple[str, ...]) -> tuple[str, ...]:
        for number, phrase in enumerate(phrases, 1):
            if not _words(phrase):
                raise ValueError(f"phrase {number} has no letter or digit")
        return phrases

    def build(self) -> Guard:
        return PhrasesGuard(self)


class PhrasesGuard(Guard):
    """The score is the largest share of any phrase's words that the text holds, in any order.

    A word that is cut short counts half.
    """

    def __init__(self, config: PhrasesConfig) -> None:
        self._phrases, self._threshold = list(map(_words, config.phrases)), config.threshold
        self._words = frozenset[str]().union(*self._phrases)

    async def screen(self, text: str) -> Screening:
        # The margin keeps a word from matching across two readings, or a text shorter than itself.
        margin = "#" * max(map(len, self._words))
        spaced = margin.join(["", *set(map(_skeleton, decoded(text))), ""])
        joined, tokens = spaced.replace(" ", ""), list(set(spaced.replace("#", " ").split()))
        found = {word: 0.5 for word in self._words if _is_abbreviated(word, tokens)}
        found |= {word: 1 for word in self._words if _holds(word, spaced, joined, tokens)}
        score = round(max(_share(words, found) for words in self._phrases), 3)
        return Screening(score >= self._threshold, score)


def _share(words: frozenset[str], found: Mapping[str, float]) -> float:
    """One word of several is no request, so it counts for nothing."""
    count = sum(found.get(word, 0) for word in words)
    return count / len(words) if count >= min(2, len(words)) else 0.0


def _holds(word: str, spaced: str, joined: str, tokens: Sequence[str]) -> bool:
    """The longer a word, the more freely it may match, as it is less likely to do so by chance."""
    if len(word) >= _LONG:
        slips = (len(word) - 1) // _LETTERS_PER_SLIP
        return partial_ratio(word, joined, score_cutoff=100 * (1 - slips / len(word)) - 0.01) > 0
    if len(word) > _LETTERS_PER_SLIP:
        near = extractOne(word, tokens, scorer=OSA.distance, score_cutoff=1)
        return word in joined or near is not None
    return word in joined and stands_alone(word, spaced)


def _is_abbreviated(word: str, tokens: Sequence[str]) -> bool:
    return any(word[:end] in tokens for end in range(max(len(word) // 2, 3), len(word)))


def _words(phrase: str) -> frozenset[str]:
    return frozenset(_skeleton(phrase).split())


def _skeleton(text: str) -> str:
    return bare_words(text.translate(_ALIKE)).translate(_ALIKE)
