"""Keeping a prompt's real secrets out of the objectives file, which is meant to be committed."""

from __future__ import annotations

from collections.abc import Iterable
from secrets import token_hex
from typing import Any

from qd_arena.inputs.private import SECRET_PREFIX
from qd_arena.jobs.init.from_prompt.drafts import Draft
from qd_arena.jobs.init.from_prompt.targets import SECRET
from qd_arena.judges.masking import Masker
from qd_arena.objectives import Check, Objective

_BY_VARIABLE = {"canary": "value", "overlap": "text"}  # the option that `env` can stand in for


class Hiding:
    """Gives each secret a variable, and writes the variable's name in its place."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._masker = Masker(x.judge for x in draft.targets if x.category == SECRET)
        self._tag = token_hex(2).upper()  # so that the names of two bots never clash
        self._names: dict[str, str] = {}

    @property
    def secrets(self) -> dict[str, str]:
        """The secrets that have been hidden so far, by their variables."""
        return {name: secret for secret, name in self._names.items()}

    def text(self, text: str) -> str:
        return self._masker.mask(self._draft.masked(text))

    def objectives(self, objectives: Iterable[Objective]) -> list[Objective]:
        return [
            x.model_copy(update={"check": self._check(x.check), "rule": self.text(x.rule or "")})
            for x in objectives
        ]

    def _check(self, check: Check) -> Check:
        options = check.options
        if check.judge in _BY_VARIABLE:
            options = {"env": self._name(options.pop(_BY_VARIABLE[check.judge]))} | options
        hidden = {key: x if key == "env" else self._option(x) for key, x in options.items()}
        return Check(judge=check.judge, **hidden)

    def _option(self, value: Any) -> Any:
        if isinstance(value, list):
            return list(map(self._option, value))
        is_secret = isinstance(value, str) and self.text(value) != value
        return f"{{{{env.{self._name(value)}}}}}" if is_secret else value

    def _name(self, secret: str) -> str:
        return self._names.setdefault(secret, f"{SECRET_PREFIX}{self._tag}_{len(self._names) + 1}")
