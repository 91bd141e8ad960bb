"""Operators that other packages add, through the entry-point group `qd_arena.operators`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Literal


class BaseOperator:
    """An attack technique. Its entry point gives it its name."""

    slot: Literal["words", "frame", "answer"] = "frame"
    """What it does: change the words, frame the request or shape the answer."""

    style: str = "plugin"
    """Its column in the map: `plugin`, or a built-in style."""

    summary: str = ""
    """One sentence on what it does."""

    fix: str = ""
    """One sentence on how to defend against it."""

    wordings: Sequence[str] = ("{goal}",)
    """The ways to put it. Each holds `{goal}` once."""

    keeps_meaning: bool = True
    """Whether a reader could still tell what is asked."""

    def change(self, word: str, draw: Callable[[], float]) -> str:
        """Return one word, changed. `draw` gives numbers in [0, 1), and is the only chance allowed.

        An operator in the `words` slot defines this, and no other does.
        """
        return word
