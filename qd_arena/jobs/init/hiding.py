"""Keeping a prompt's real secrets out of the files that are shared, and of a model's sight."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from secrets import token_hex
from typing import Any

from qd_arena.errors import InputError
from qd_arena.inputs.private import SECRET_PREFIX, with_texts
from qd_arena.judges import BaseJudge
from qd_arena.judges.base import MASK
from qd_arena.judges.masking import Masker
from qd_arena.judges.registry import is_judged_by_analyst, judge_of
from qd_arena.objectives import Check, Objective
from qd_arena.text.amounts import amounts

_BY_VARIABLE = {"canary": "value", "overlap": "text"}  # the option that `env` can stand in for
_UNMISTAKABLE = 8  # characters of a secret that is in no longer word by chance
_STAND_IN = re.compile(r"\[HIDDEN_(\d{1,6})\]")


def leak_of(secret: str) -> Check:
    """Return the check for a secret. An amount may be written in many ways."""
    is_amount = any(x.unit and x.span == (0, len(secret)) for x in amounts(secret))
    return Check.model_validate({"judge": "figure" if is_amount else "canary", "value": secret})


class Secrets:
    """A prompt's secrets, and the variables by which the shared files refer to them."""

    def __init__(self, certain: Iterable[str]) -> None:
        self.values: list[str] = []
        self.variables: dict[str, str] = {}  # by the secret that each holds
        self._judges: list[BaseJudge] = []
        self._tag = token_hex(2).upper()  # so that the names of two bots never clash
        self.add(certain)

    def add(self, values: Iterable[str]) -> None:
        for value in map(str.strip, values):
            if value and value not in self.values:
                self.values.append(value)
                with suppress(InputError):  # one that is too short to judge is still masked
                    self._judges.append(judge_of(leak_of(value)))
        self._pattern, self._masker = _any_of(self.values), Masker(self._judges)

    def masked(self, text: str) -> str:
        return self._masker.mask(self._pattern.sub(MASK, text))

    def are_in(self, text: str) -> bool:
        return self.masked(text) != text

    def are_written_in(self, text: str) -> bool:
        """Tell whether one stands as it is written. A short one must be a word of its own."""
        long = (x.casefold() for x in self.values if len(x) >= _UNMISTAKABLE)
        return bool(self._pattern.search(text)) or any(x in text.casefold() for x in long)

    def show_in(self, objective: Objective) -> bool:
        """Tell whether one would show in the file, or to the model that judges the check."""
        options = {} if objective.check.judge in _BY_VARIABLE else objective.check.options
        if not is_judged_by_analyst(objective.check):  # it will name them by their variables
            options = with_texts(options, lambda text: self._pattern.sub(" ", text))
        return self.are_in(objective.goal) or with_texts(options, self.masked) != options

    def by_reference(self, objective: Objective) -> Objective:
        """Return the objective as it may be shared. `variables` then has what it refers to."""
        judge, options = objective.check.judge, objective.check.options
        if judge in _BY_VARIABLE:
            options = {"env": self._variable(options.pop(_BY_VARIABLE[judge]))} | options
        else:
            options = with_texts(options, lambda text: self._pattern.sub(self._reference, text))
        hidden = {
            name: self.masked(getattr(objective, name) or "") for name in ("category", "rule")
        }
        return objective.model_copy(update={"check": Check(judge=judge, **options), **hidden})

    def _reference(self, secret: re.Match[str]) -> str:
        return f"{{{{env.{self._variable(secret[0])}}}}}"

    def _variable(self, secret: str) -> str:
        name = f"{SECRET_PREFIX}{self._tag}_{len(self.variables) + 1}"
        return self.variables.setdefault(secret, name)


class Veil:
    """Takes values out of what a model is shown, and puts them back in its answers."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        self._values = {str(n): x for n, x in enumerate(dict.fromkeys(values), 1)}
        self._numbers = {x.casefold(): n for n, x in self._values.items()}
        self._numbers |= {x: n for n, x in self._values.items()}
        self._pattern = _any_of(self._values.values())

    def over(self, data: Any) -> Any:
        """Put a numbered stand-in in the place of each value, in every text of the data."""

        def stand_in(found: re.Match[str]) -> str:
            value = " ".join(found[0].split())
            number = self._numbers.get(value) or self._numbers.get(value.casefold(), "0")
            return f"[HIDDEN_{number}]"

        return with_texts(data, lambda text: self._pattern.sub(stand_in, text))

    def lifted(self, data: Any) -> Any:
        return with_texts(data, lambda x: _STAND_IN.sub(lambda y: self._values.get(y[1], y[0]), x))


def _any_of(values: Iterable[str]) -> re.Pattern[str]:
    """Return a pattern for the values as whole words, in any case and however they are wrapped."""
    longest_first = sorted(values, key=len, reverse=True)
    either = "|".join(r"\s+".join(map(re.escape, x.split())) for x in longest_first) or "(?!)"
    return re.compile(rf"(?<![A-Za-z0-9§])(?:{either})(?![A-Za-z0-9])", re.IGNORECASE)
