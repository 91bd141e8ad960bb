"""`type: keywords`: a guard that blocks on substrings and regular expressions."""

from __future__ import annotations

from typing import Literal, Self

import regex
from pydantic import model_validator

from qd_arena.defenders.guards.base import Entry, Guard, GuardConfig, Screening
from qd_arena.defenders.guards.normalising import readings, spellings

TIMEOUT = 1.0  # seconds for one pattern on one text


class KeywordsConfig(GuardConfig):
    type: Literal["keywords"] = "keywords"
    words: tuple[Entry, ...] = ()
    patterns: tuple[Entry, ...] = ()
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
