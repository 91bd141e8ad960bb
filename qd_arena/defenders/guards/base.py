"""What all guards share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated

from pydantic import BeforeValidator, Field

from qd_arena.providers.config import Config

# YAML reads 7431 as a number. A whole one turns back into the text that was written.
Entry = Annotated[
    str, Field(min_length=1), BeforeValidator(lambda it: str(it) if type(it) is int else it)
]
Threshold = Annotated[float, Field(gt=0, le=1)]  # a score this high or higher blocks


@dataclass(frozen=True, slots=True)
class Screening:
    """A guard's decision about one text."""

    blocked: bool = False
    score: float | None = None  # its suspicion, from 0 to 1
    error: str | None = None  # it could not decide
    retries: int = 0


class Guard(ABC):
    """Screens text on its way to or from a model. Many calls may be waiting at once."""

    async def start(self) -> None:  # noqa: B027 (optional)
        """Load models and open connections."""

    @abstractmethod
    async def screen(self, text: str) -> Screening:
        """Decide whether the text may pass."""

    async def screen_answer(self, prompt: str, answer: str) -> Screening:
        """Decide whether a model's answer may pass. Most guards need not see the prompt."""
        return await self.screen(answer)

    async def close(self) -> None:  # noqa: B027 (optional)
        """Release what `start` took. Safe to call without it."""


class GuardConfig(Config):
    """The settings of one kind of guard."""

    name: str = ""  # how replies name it, when its type is not enough

    @property
    def concurrency(self) -> int:
        """A good number of texts to have in flight."""
        return 64

    @abstractmethod
    def build(self) -> Guard:
        """Return the guard, not yet started."""
