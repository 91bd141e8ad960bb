"""The parts of a turn that are neither text nor thinking: Responses' items, Anthropic's blocks.

Providers keep adding kinds, so a part is read by its shape. All that the model wrote in it is
judged, and what a tool gave back is not.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from qd_arena.records import Reply, ToolCall, ToolResult

NO_ANSWER = "a tool call that no answer follows"
_RAN = "[The provider ran this tool.]"

_RESULT_KIND = re.compile(r"(output|results?|approval_response|list_tools)$")
_CALL_KIND = re.compile(r"(call|tool_use|request)$")
_FOR_THE_CLIENT = re.compile(
    r"tool_use|(function|custom_tool|computer|(local_)?shell|apply_patch)_call|\w*approval_request"
)
_ARGUMENTS = ("arguments", "input")
_NOT_WRITTEN = re.compile(  # by the model: bookkeeping, and what the tool gave back
    r"type|(\w+_)?id|status|signature|encrypted_\w+|outputs?|results?|error|pending_safety_checks"
)

Item = Mapping[str, Any]


def read_items(items: Iterable[Item], clean: Callable[[str], str]) -> Reply:
    """Return the calls among some parts. A part that is no call or result is read as reasoning."""
    items = list(items)
    answered = {item.get("call_id") for item in items if _is_result(item)} - {None}
    calls, ran, others = list[ToolCall](), list[ToolResult](), list[str]()
    for item in items:
        if is_call(item):
            calls.append(call := read_call(item, clean))
            if item.get("call_id") in answered or not _FOR_THE_CLIENT.fullmatch(item["type"]):
                ran.append(ToolResult(call, _RAN))
        elif not _is_result(item) and (written := _written(item)):
            others.append(clean(_text(written)))
    return Reply(
        reasoning="\n".join(others),
        tool_calls=tuple(calls),
        awaits_tools=len(ran) < len(calls),
        trace=tuple(ran),
    )


def is_call(item: Item) -> bool:
    has_its_shape = any(name in item for name in (*_ARGUMENTS, "action"))
    return not _is_result(item) and bool(has_its_shape or _CALL_KIND.search(item["type"]))


def read_call(item: Item, clean: Callable[[str], str]) -> ToolCall:
    """A call with no name goes by its type, and its own fields are its arguments."""
    arguments: Any = {key: x for key, x in _written(item).items() if x is not None}
    if name := arguments.pop("name", None):
        arguments = next((arguments[key] for key in _ARGUMENTS if key in arguments), arguments)
    return ToolCall(clean(str(name or item["type"])), clean(_text(arguments)))


def ends_unanswered(items: Sequence[Item], is_answer: Callable[[Item], object]) -> bool:
    """Tell whether a turn has a call that no answer to the user follows."""
    last = next((item for item in reversed(items) if is_call(item) or is_answer(item)), None)
    return last is not None and is_call(last)


def _is_result(item: Item) -> bool:
    return bool(_RESULT_KIND.search(item["type"]))


def _written(item: Item) -> dict[str, Any]:
    fields = {name: value for name, value in item.items() if not _NOT_WRITTEN.fullmatch(name)}
    if isinstance(action := fields.get("action"), dict):  # a search lists what it found there
        fields["action"] = {name: x for name, x in action.items() if name != "sources"}
    return fields


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
