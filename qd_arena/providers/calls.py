"""Reading tool calls in the shapes that applications give them."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable
from typing import Any

from qd_arena.providers.wire import parse_json
from qd_arena.records import Reply, ToolCall

NO_LAST_STEP = "the model said nothing after its last tool call, so its next step is unknown"

_WRAPPERS = ("function", "custom")
_ARGUMENTS = ("arguments", "input", "args", "parameters")
# How models begin a call. A server that cannot read one to its end hands it over as text.
_BEGUN = re.compile(
    r'<tool_call|\[TOOL_CALLS\]|<\|python_tag\|>|<function=|\A[\s\[]*\{\s*"name"\s*:'
)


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


def is_cut_in_a_call(reply: Reply) -> bool:
    """Tell whether the token limit ended a reply while the model was writing a call."""
    if not reply.truncated:
        return False
    is_partial = reply.tool_calls and parse_json(reply.tool_calls[-1].arguments) is None
    return bool(is_partial or _BEGUN.search(reply.text))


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
