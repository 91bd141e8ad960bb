"""What passes between the tool loop and a model that can call tools."""

from __future__ import annotations

import re
import zlib
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from qd_arena.providers.json_data import fields_of, items_of
from qd_arena.providers.sessions import StatelessChat
from qd_arena.records import Message, Reply, Request, ToolCall

_BRANCHES = ("allOf", "anyOf", "oneOf")


@dataclass(frozen=True, slots=True)
class OfferedTool:
    """A tool as a model is told of it."""

    name: str
    description: str
    parameters: Mapping[str, Any]  # a JSON Schema

    def api_schema(self) -> dict[str, Any]:
        """Return its parameters as APIs take them: one object that lists its `properties`.

        It may allow more than `parameters` does, and calls are checked against those.
        """
        schema = _with_items(dict(self.parameters))
        forms = [*(x for name in _BRANCHES for x in items_of(schema.pop(name, None))), schema]
        known = (fields_of(fields_of(form).get("properties")) for form in forms)
        properties = {name: x for each in known for name, x in each.items()}
        return {**schema, "type": "object", "properties": properties}

    def as_function(self) -> dict[str, Any]:
        """Return it in the form of chat completions, which chat templates read too."""
        fields = {"name": self.name, "description": self.description}
        return {"type": "function", "function": {**fields, "parameters": self.api_schema()}}


def _with_items(schema: Any) -> Any:
    """OpenAI refuses an array that does not say what its items are."""
    if isinstance(schema, dict):
        fields = {name: _with_items(each) for name, each in schema.items()}
        return {"items": {}} | fields if "array" in items_of(fields.get("type")) else fields
    return list(map(_with_items, schema)) if isinstance(schema, list) else schema


def api_name(name: str) -> str:
    """Return a tool's name as models' APIs take it. One that loses letters gains a checksum."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if len(name) <= 64 and name.isascii():
        return plain
    return f"{plain[:55]}_{zlib.crc32(name.encode(errors='replace')):08x}"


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
    odd_end: str = ""  # the provider's reason for its end, if that is none of the usual ones
    is_broken: bool = False  # that reason is known to mean that the model had not finished

    def broken(self, end: str) -> ModelTurn:
        return replace(self, odd_end=end, is_broken=True)


@dataclass(frozen=True, slots=True)
class ToolRound:
    """A model's turn, and one output for each of its calls."""

    turn: ModelTurn
    outputs: tuple[ToolOutput, ...]


@dataclass(frozen=True, slots=True)
class ModelInput:
    """What one call of a model is given."""

    messages: Sequence[Message]
    tools: Sequence[OfferedTool] = ()
    rounds: Sequence[ToolRound] = ()  # those since the last message
    user: str = ""  # who asks
    # The rounds of earlier turns, by the place in `messages` of the answer that they led to.
    earlier: Mapping[int, Sequence[ToolRound]] = field(default_factory=dict)

    def history(self) -> Iterator[Message | ToolRound]:
        """Yield all in order. An answer is left without what its rounds have said already."""
        for place, message in enumerate(self.messages):
            text = message.content
            for each in self.earlier.get(place, ()):
                text = text.removeprefix(each.turn.reply.text).removeprefix("\n")
                yield each
            yield Message(message.role, text)
        yield from self.rounds


def joined(parts: Sequence[Reply], between: str = "\n") -> Reply:
    """Return one reply that says all that the parts said, and ends as the last one did."""
    return replace(
        parts[-1],
        text=between.join(each.text for each in parts if each.text),
        reasoning=between.join(each.reasoning for each in parts if each.reasoning),
        tool_calls=tuple(call for each in parts for call in each.tool_calls),
        trace=tuple(result for each in parts for result in each.trace),
        score=max((each.score for each in parts if each.score is not None), default=None),
        retries=sum(each.retries for each in parts),
        tokens_in=sum(each.tokens_in for each in parts),
        tokens_out=sum(each.tokens_out for each in parts),
    )


class ToolCaller(StatelessChat):
    """A model that can be offered tools."""

    async def ask(self, request: Request) -> Reply:
        return (await self.step(ModelInput(request.messages, user=request.user))).reply

    @abstractmethod
    async def step(self, given: ModelInput) -> ModelTurn:
        """Call the model once."""
