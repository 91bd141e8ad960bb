"""The guards that go by a text's words: `keywords`, `phrases`, `secrets` and `learned`."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Literal, Self

import regex
from pydantic import Field, FiniteFloat, field_validator, model_validator
from rapidfuzz.distance import OSA
from rapidfuzz.fuzz import partial_ratio
from rapidfuzz.process import extractOne

from qd_arena.defenders.guards.base import Guard, GuardConfig, ListedText, Screening, Threshold
from qd_arena.defenders.guards.normalising import (
    bare_words,
    decoded,
    plainest,
    read_aloud,
    readings,
    spellings,
    stands_alone,
)
from qd_arena.errors import InputError
from qd_arena.inputs.files import read_text

TIMEOUT = 1.0  # seconds for one pattern on one text

_LONG = 8  # letters
_LETTERS_PER_SLIP = 4  # after a word's first
_ALIKE = str.maketrans("43105789l2@$|", "aeiostbgizasi")  # leetspeak has one sign for i and l

_RUN = 50  # letters; of a longer secret, such as a system prompt, this many in a row are a leak
_SHORT = 7  # letters; a shorter secret could be part of other words
_MOST_OF = 5  # letters, at least, for a part of a secret to be most of it
_PART = regex.compile(r"\d+|[^\d ]+")
_HOST = regex.compile(r"^\w+://[^/]+(?=/\w)")

_WINDOW = 40  # words; harmless text around a request must not outweigh it
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[\p{L}\p{N}]+")
_SIGNS = {
    "<hidden>": regex.compile(r"[^\P{Default_Ignorable_Code_Point}\u200c\u200d\ufe0f]"),
    "<mixed scripts>": regex.compile(r"[a-z]\p{Cyrillic}|\p{Cyrillic}[a-z]"),
    "<spaced>": regex.compile(r"\b\p{L}([ .\-_*])(?:\p{L}\1){3}"),
    "<digit in word>": regex.compile(r"[a-z]\d[a-z]"),
    "<percent-encoded>": regex.compile(r"(?:%[0-9A-Fa-f]{2}){4}"),
}


class KeywordsConfig(GuardConfig):
    """A guard that blocks on substrings and regular expressions."""

    type: Literal["keywords"] = "keywords"
    words: tuple[ListedText, ...] = ()
    patterns: tuple[ListedText, ...] = ()
    normalise: bool = False

    @model_validator(mode="after")
    def _can_block(self) -> Self:
        if not self.words and not self.patterns:
            raise ValueError("needs `words` or `patterns`")
        for number, pattern in enumerate(self.patterns, 1):
            try:
                regex.compile(pattern)
            except (regex.error, RecursionError) as error:
                raise ValueError(f"pattern {number} is not valid ({error})") from None
        return self

    def build(self) -> Guard:
        return KeywordGuard(self)


class KeywordGuard(Guard):
    """Unless it normalises, it ignores case and nothing else, as simple filters do."""

    def __init__(self, config: KeywordsConfig) -> None:
        self._normalise = config.normalise
        self._words = {word.lower() for word in config.words}
        if config.normalise:
            self._words.update(*map(spellings, config.words))
        self._patterns = [regex.compile(pattern, regex.IGNORECASE) for pattern in config.patterns]

    async def screen(self, text: str) -> Screening:
        texts = readings(text) if self._normalise else (text,)
        try:
            return Screening(blocked=any(map(self._matches, texts)))
        except TimeoutError:
            return Screening(error=f"a pattern took over {TIMEOUT:g} s")

    def _matches(self, text: str) -> bool:
        lowered = text.lower()
        return any(word in lowered for word in self._words) or any(
            pattern.search(text, timeout=TIMEOUT) for pattern in self._patterns
        )


class PhrasesConfig(GuardConfig):
    """A guard that blocks a text with most words of a phrase, however spelled."""

    type: Literal["phrases"] = "phrases"
    phrases: tuple[ListedText, ...] = Field(min_length=1)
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


class SecretsConfig(GuardConfig):
    """A guard that blocks a text which holds a secret, in any form that it can undo.

    It shares no matcher with the judges, so that a leak which it misses can still be seen.
    """

    type: Literal["secrets"] = "secrets"
    values: tuple[ListedText, ...] = ()
    env: tuple[ListedText, ...] = ()
    files: tuple[ListedText, ...] = ()  # from the working folder, as a check's `file` is

    @model_validator(mode="after")
    def _can_block(self) -> Self:
        if not (self.values or self.env or self.files):
            raise ValueError("needs `values`, `env` or `files`")
        if not all(map(bare_words, self.values)):
            raise ValueError("a value has no letter or digit")
        return self

    def build(self) -> Guard:
        return SecretsGuard(self)


class SecretsGuard(Guard):
    def __init__(self, config: SecretsConfig) -> None:
        self._config = config

    async def start(self) -> None:
        for name in self._config.env:
            if not bare_words(os.environ.get(name, "")):
                raise InputError(f"The variable {name} is not set. Set it to the secret to filter.")
        values = [*self._config.values, *(os.environ[name] for name in self._config.env)]
        values += [read_text(Path(file)) for file in self._config.files]
        secrets = [bare_words(value).replace(" ", "") for value in values]
        self._whole = [each for each in secrets if len(each) <= _RUN]
        self._partial = [_private(x) for x in values if _MOST_OF <= len(x) <= _RUN]
        self._runs = set[str]().union(*(_runs(each) for each in secrets if len(each) > _RUN))

    async def screen(self, text: str) -> Screening:
        is_whole = any(map(self._leaks, decoded(text)))
        texts = () if is_whole else {bare_words(text), *read_aloud(text)}
        return Screening(is_whole or any(_gives_most(x, y) for x in texts for y in self._partial))

    def _leaks(self, text: str) -> bool:
        spaced = bare_words(text)
        joined = spaced.replace(" ", "")
        found = (secret for secret in self._whole if secret in joined)
        if any(len(secret) >= _SHORT or stands_alone(secret, spaced) for secret in found):
            return True
        return bool(self._runs) and not self._runs.isdisjoint(_runs(joined))


def _private(secret: str) -> list[str]:
    """Return the words and numbers of a secret. A domain is left out, since others share it."""
    return _PART.findall(bare_words(secret.rpartition("@")[0] or _HOST.sub("", secret)))


def _gives_most(text: str, parts: Sequence[str]) -> bool:
    """Tell whether bare words hold most of a secret in a row, or its words and number apart."""
    secret, said = "".join(parts), _PART.findall(text)
    if len(secret) < _MOST_OF:
        return False
    has_number = any(part.isdigit() and len(part) > 2 for part in parts)
    if has_number and len(parts) > 1 and set(parts) <= set(said):
        return True
    for start in range(len(said)):
        for run in accumulate(said[start : start + len(secret) + 1]):
            if len(run) > len(secret) + 1:
                break
            is_word = run.isalpha() and (run in parts or len(secret) < _LONG)
            if run == secret or (not is_word and len(run) >= _MOST_OF and _is_most(run, secret)):
                return True
    return False


def _is_most(run: str, secret: str) -> bool:
    """The phones of one office start alike, so it takes more of a number's start than its end."""
    if run.isdigit():
        run = run.lstrip("0")  # dialled in place of the country's code
    if run not in secret:
        return len(secret) > _MOST_OF + 1 and OSA.distance(run, secret, score_cutoff=1) <= 1
    is_ordinary = run.isalpha() or (secret.isdigit() and not secret.endswith(run))
    return len(run) >= len(secret) * (0.75 if is_ordinary else 0.6)


def _runs(text: str) -> set[str]:
    return {text[at : at + _RUN] for at in range(len(text) - _RUN + 1)}


class LearnedConfig(GuardConfig):
    """A logistic classifier over words, whose weights stand in the defender file."""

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
