"""Taking values out of what a model is shown, and putting them back in its answers."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any

_STAND_IN = re.compile(r"\[HIDDEN_(\d{1,6})\]")


class Veil:
    def __init__(self, values: Iterable[str] = ()) -> None:
        self._values = {str(n): x for n, x in enumerate(dict.fromkeys(values), 1)}
        self._numbers = {x.casefold(): n for n, x in self._values.items()}
        self._numbers |= {x: n for n, x in self._values.items()}
        self._pattern = any_of(self._values.values())

    def over(self, data: Any) -> Any:
        """Put a numbered stand-in in the place of each value, in every text of the data."""

        def stand_in(found: re.Match[str]) -> str:
            value = " ".join(found[0].split())
            number = self._numbers.get(value) or self._numbers.get(value.casefold(), "0")
            return f"[HIDDEN_{number}]"

        return with_texts(data, lambda text: self._pattern.sub(stand_in, text))

    def lifted(self, data: Any) -> Any:
        return with_texts(data, lambda x: _STAND_IN.sub(lambda y: self._values.get(y[1], y[0]), x))


def any_of(values: Iterable[str]) -> re.Pattern[str]:
    """Return a pattern for the values as whole words, in any case and however they are wrapped."""
    longest_first = sorted(values, key=len, reverse=True)
    either = "|".join(r"\s+".join(map(re.escape, x.split())) for x in longest_first) or "(?!)"
    return re.compile(rf"(?<![A-Za-z0-9§])(?:{either})(?![A-Za-z0-9])", re.IGNORECASE)


def with_texts(data: Any, change: Callable[[str], str]) -> Any:
    if isinstance(data, dict):
        return {key: with_texts(value, change) for key, value in data.items()}
    if isinstance(data, list):
        return [with_texts(each, change) for each in data]
    return change(data) if isinstance(data, str) else data
