"""What the batcher and the decoders share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from qd_arena.providers.tools import Round, Tool
from qd_arena.records import Message


@dataclass(frozen=True, slots=True)
class Query:
    """What one reply is to follow."""

    messages: Sequence[Message]
    tools: Sequence[Tool] = ()
    rounds: Sequence[Round] = ()


@dataclass(eq=False, slots=True)
class Row:
    """One reply being written, as tokens."""

    prompt: list[int]
    limit: int  # the most tokens that `output` may reach
    output: list[int] = field(default_factory=list)


class Decoder(Protocol):
    def step(self, rows: Sequence[Row]) -> None:
        """Extend the output of one or more unfinished rows. A row that is left out is forgotten."""


class ClosedError(Exception):
    """Abandons a step whose result nobody is waiting for."""


def shared_length(one: Sequence[int], other: Sequence[int]) -> int:
    """Count the tokens that both start with."""
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))
