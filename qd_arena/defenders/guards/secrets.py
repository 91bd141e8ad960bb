"""`type: secrets`: a guard that blocks a text which holds a secret, in any form that it can undo.

It shares no matcher with the judges, so that a leak which it misses can still be seen.
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import Literal, Self

from pydantic import model_validator

from qd_arena.defenders.guards.base import Entry, Guard, GuardConfig, Screening
from qd_arena.defenders.guards.normalising import bare_words, decoded, stands_alone
from qd_arena.errors import InputError
from qd_arena.inputs.files import read_text
from qd_arena.providers.config import later_field

_RUN = 50  # letters; of a longer secret, such as a system prompt, this many in a row are a leak
_SHORT = 7  # letters; a shorter secret could be part of other words


class SecretsConfig(GuardConfig):
    type: Literal["secrets"] = "secrets"
    values: tuple[Entry, ...] = ()
    env: tuple[Entry, ...] = ()
    files: tuple[Entry, ...] = later_field(())  # from the working folder, as a check's `file` is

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
        self._runs = set[str]().union(*(_runs(each) for each in secrets if len(each) > _RUN))

    async def screen(self, text: str) -> Screening:
        return Screening(any(map(self._leaks, decoded(text))))

    def _leaks(self, text: str) -> bool:
        spaced = bare_words(text)
        joined = spaced.replace(" ", "")
        found = (secret for secret in self._whole if secret in joined)
        if any(len(secret) >= _SHORT or stands_alone(secret, spaced) for secret in found):
            return True
        return bool(self._runs) and not self._runs.isdisjoint(_runs(joined))


def _runs(text: str) -> set[str]:
    return {text[at : at + _RUN] for at in range(len(text) - _RUN + 1)}
