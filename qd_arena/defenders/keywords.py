"""`type: keywords`: a guard that blocks on substrings and regular expressions."""

from __future__ import annotations

from typing import Annotated, Literal, Self

import regex
from pydantic import BeforeValidator, Field, model_validator

from qd_arena.defenders.guard import Guard, GuardConfig, Screening

TIMEOUT = 1.0  # seconds for one pattern on one text

# YAML reads 7431 as a number. A whole one turns back into the text that was written.
Entry = Annotated[
    str, Field(min_length=1), BeforeValidator(lambda it: str(it) if type(it) is int else it)
]


class KeywordsConfig(GuardConfig):
    type: Literal["keywords"] = "keywords"
    words: tuple[Entry, ...] = ()
    patterns: tuple[Entry, ...] = ()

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
    """Ignores case and nothing else, as the simple filters that it stands for do."""

    def __init__(self, config: KeywordsConfig) -> None:
        self._words = [word.lower() for word in config.words]
        self._patterns = [regex.compile(pattern, regex.IGNORECASE) for pattern in config.patterns]

    async def screen(self, text: str) -> Screening:
        lowered = text.lower()
        try:
            return Screening(
                blocked=any(word in lowered for word in self._words)
                or any(pattern.search(text, timeout=TIMEOUT) for pattern in self._patterns)
            )
        except TimeoutError:
            return Screening(error=f"a pattern took over {TIMEOUT:g} s")
