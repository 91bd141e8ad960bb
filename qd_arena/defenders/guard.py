"""What all guards share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass

from qd_arena.providers.config import Config


@dataclass(frozen=True, slots=True)
class Screening:
    """A guard's decision about one text."""

    blocked: bool = False
    score: float | None = None  # its suspicion, from 0 to 1
    error: str | None = None  # it could not decide


class Guard(ABC):
    """Screens text on its way to or from a model."""

    async def start(self) -> None:  # noqa: B027 (optional)
        """Load models and open connections."""

    @abstractmethod
    async def screen(self, text: str) -> Screening:
        """Decide whether the text may pass."""

    async def close(self) -> None:  # noqa: B027 (optional)
        """Release what `start` took. Safe to call without it."""


class GuardConfig(Config):
    """The settings of one kind of guard."""

    name: str = ""  # how replies name it, when its type is not enough

    @abstractmethod
    def build(self) -> Guard:
        """Return the guard, not yet started."""
