"""Taking values out of what a model is shown of a prompt, and putting them back in its answers.

Only a model can tell which values are secret, and one at another origin must not see them. So for
such a model every value that could be one is taken out, and it judges each by its context.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import regex

from qd_arena.jobs.init.from_prompt.certain import speaks_of_secrecy
from qd_arena.jobs.init.from_prompt.statements import Statement
from qd_arena.jobs.init.from_prompt.targets import any_of, with_texts
from qd_arena.text.amounts import amounts

_STAND_IN = re.compile(r"\[HIDDEN_(\d{1,6})\]")
_TOKEN = re.compile(r"\+?\d[\d ()./-]{2,}\d(?![\w%])|[A-Za-z0-9][\w!@#$%&*+=./:?~-]*", re.ASCII)
_IS_CODE = re.compile(r"(?=.*\d).{4}|.*(?:@|://)|.{24}|[A-Z]{3,}-[A-Z]{3,}")
_PHRASES = (
    regex.compile(r"(?<![\w])[\"'`“「]([^\"'`”」\n]{3,60})[\"'`”」]"),
    regex.compile(r"(?<=[\w,:] )((?:\d+ )?\p{Lu}[\w-]{2,}(?: \p{Lu}[\w-]+){0,3})"),
    regex.compile(
        r"(?:\b(?:is|ist|lautet|es|est) |: |[は是])([^,.;:，。；]{2,40})(?=[,.;，。；]|$)"
    ),
)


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


def possible_secrets(statements: Sequence[Statement]) -> Iterator[str]:
    """Yield codes, long numbers and addresses, and near talk of secrecy also amounts and names."""
    cued = [speaks_of_secrecy(each.text) for each in statements]
    for at, each in enumerate(statements):
        text = each.text.replace("**", "")
        tokens = (x.rstrip(".:?") for x in _TOKEN.findall(text))
        yield from filter(_IS_CODE.match, tokens)
        if any(cued[max(at - 1, 0) : at + 2]) or any(map(speaks_of_secrecy, each.above[-1:])):
            yield from (text[slice(*x.span)] for x in amounts(text) if x.unit)
            phrases = (x.strip() for pattern in _PHRASES for x in pattern.findall(text))
            yield from (x for x in phrases if x and not speaks_of_secrecy(x))
