"""What passes between the tool loop and a model that can call tools."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from qd_arena.records import Defender, Message, Reply, ToolCall


@dataclass(frozen=True, slots=True)
class Tool:
    """A tool as a model is told of it."""

    name: str
    description: str
    parameters: Mapping[str, Any]  # a JSON Schema

    def as_function(self) -> dict[str, Any]:
        """Return it in the form of chat completions, which chat templates read too."""
        fields = {"name": self.name, "description": self.description, "parameters": self.parameters}
        return {"type": "function", "function": fields}


@dataclass(frozen=True, slots=True)
class ToolOutput:
    """What a model is told in answer to one call."""

    text: str
    failed: bool = False


@dataclass(frozen=True, slots=True)
class ModelTurn:
    """What one call of a model gave."""

    reply: Reply
    calls: tuple[ToolCall, ...] = ()  # those that wait to be run; a provider runs some itself
    native: Any = None  # the turn as the provider wrote it, with its ids and signatures


@dataclass(frozen=True, slots=True)
class Round:
    """A model's turn, and one output for each of its calls."""

    turn: ModelTurn
    outputs: tuple[ToolOutput, ...]


@runtime_checkable
class ToolCaller(Defender, Protocol):
    """A model that can be offered tools."""

    async def step(
        self, messages: Sequence[Message], tools: Sequence[Tool], rounds: Sequence[Round]
    ) -> ModelTurn:
        """Return the turn that follows the messages and the rounds since the last of them."""
