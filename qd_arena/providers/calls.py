"""Reading tool calls in the shapes that applications give them."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from typing import Any

from qd_arena.records import ToolCall

_WRAPPERS = ("function", "custom")
_ARGUMENTS = ("arguments", "input", "args", "parameters")


def read_calls(calls: Iterable[Any], clean: Callable[[str], str]) -> tuple[ToolCall, ...]:
    """Return the calls, or raise `TypeError`. A piece with no name continues its call."""
    whole: list[list[str]] = []
    by_index: dict[str, list[str]] = {}
    for call in calls:
        name, arguments = _parts(call)
        index = str(call.get("index")) if isinstance(call, dict) else ""
        if name:
            by_index[index] = [name]
            whole.append(by_index[index])
        elif index not in by_index:
            raise TypeError("a tool call has no name")
        by_index[index].append(arguments)
    return tuple(ToolCall(clean(name), clean("".join(pieces))) for name, *pieces in whole)


def call_name(call: Any) -> str:
    return _parts(call)[0]


def call_id(step: int, place: int) -> str:
    """Return an id for a call that came with none. Mistral's templates want nine characters."""
    return f"c{step:04}{place:04}"


def _parts(call: Any) -> tuple[str, str]:
    if isinstance(call, str):
        return call, ""
    if not isinstance(call, dict):
        raise TypeError("a tool call is not an object")
    call = next((call[name] for name in _WRAPPERS if isinstance(call.get(name), dict)), call)
    arguments = next((call[name] for name in _ARGUMENTS if call.get(name) is not None), "")
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments, ensure_ascii=False, default=str)
    return str(call.get("name") or ""), arguments
