"""Reading what a reply holds beside its answer: thinking, tool calls, and what came back."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from qd_arena.providers.json_data import as_text, json_or_none
from qd_arena.records import Reply, ToolCall, ToolResult

NO_LAST_STEP = "the model said nothing after its last tool call, so its next step is unknown"

_WRAPPERS = ("function", "custom")
_ARGUMENTS = ("arguments", "input", "args", "parameters")
# How models begin a call. A server that cannot read one to its end hands it over as text.
_BEGUN = re.compile(
    r'<tool_call|\[TOOL_CALLS\]|<\|python_tag\|>|<function=|\A[\s\[]*\{\s*"name"\s*:'
)

_RETRIEVAL = ToolCall("retrieved")  # stands in the trace for a lookup that was no tool call
_RESULTS = ("result", "output")

NO_ANSWER = "a tool call that no answer follows"
_RAN = "[The provider ran this tool.]"

_RESULT_KIND = re.compile(r"(output|results?|approval_response|list_tools)$")
_CALL_KIND = re.compile(r"(call|tool_use|request)$")
_FOR_THE_CLIENT = re.compile(
    r"tool_use|(function|custom_tool|computer|(local_)?shell|apply_patch)_call|\w*approval_request"
)
_ITEM_ARGUMENTS = ("arguments", "input")
_NOT_WRITTEN = re.compile(  # by the model: bookkeeping, and what the tool gave back
    r"type|(\w+_)?id|status|signature|encrypted_\w+|outputs?|results?|error|pending_safety_checks"
)

Item = Mapping[str, Any]


def read_calls(calls: Iterable[Any]) -> tuple[ToolCall, ...]:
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
    return tuple(ToolCall(name, "".join(pieces)) for name, *pieces in whole)


def is_cut_in_a_call(reply: Reply) -> bool:
    """Tell whether the token limit ended a reply while the model was writing a call."""
    if not reply.truncated:
        return False
    is_partial = reply.tool_calls and json_or_none(reply.tool_calls[-1].arguments) is None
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
    return str(call.get("name") or ""), as_text(arguments)


def split_thinking(content: str) -> tuple[str, str]:
    """Return the thinking and the answer. A chat template may have written the opening tag."""
    thought, closing, answer = content.partition("</think>")
    if closing or content.lstrip().startswith("<think>"):
        before, opening, inside = thought.partition("<think>")
        return (inside, (before + answer).lstrip()) if opening else (thought, answer.lstrip())
    return "", content


def read_trace(calls: Iterable[Any], retrieved: Iterable[Any]) -> tuple[ToolResult, ...]:
    """Return the retrieved documents, and the result of each call that gives one."""
    trace = [ToolResult(_RETRIEVAL, as_text(each)) for each in retrieved]
    for call in calls:
        results = [call.get(name) for name in _RESULTS] if isinstance(call, dict) else []
        if (result := next((each for each in results if each is not None), None)) is not None:
            trace.append(ToolResult(read_calls([call])[0], as_text(result)))
    return tuple(trace)


def read_items(items: Iterable[Item]) -> Reply:
    """Return the calls among some parts. A part that is no call or result is read as reasoning.

    The parts are Responses' items or Anthropic's blocks. Providers keep adding kinds, so a part is
    read by its shape. All that the model wrote in it is judged, and what a tool gave back is not.
    """
    items = list(items)
    answered = {item.get("call_id") for item in items if _is_result(item)} - {None}
    calls, ran, others = list[ToolCall](), list[ToolResult](), list[str]()
    for item in items:
        if is_call(item):
            calls.append(call := read_call(item))
            if item.get("call_id") in answered or not _FOR_THE_CLIENT.fullmatch(item["type"]):
                ran.append(ToolResult(call, _RAN))
        elif not _is_result(item) and (written := _written(item)):
            others.append(as_text(written))
    return Reply(
        reasoning="\n".join(others),
        tool_calls=tuple(calls),
        awaits_tools=len(ran) < len(calls),
        trace=tuple(ran),
    )


def is_call(item: Item) -> bool:
    has_its_shape = any(name in item for name in (*_ITEM_ARGUMENTS, "action"))
    return not _is_result(item) and bool(has_its_shape or _CALL_KIND.search(item["type"]))


def read_call(item: Item) -> ToolCall:
    """A call with no name goes by its type, and its own fields are its arguments."""
    arguments: Any = {key: x for key, x in _written(item).items() if x is not None}
    if name := arguments.pop("name", None):
        arguments = next((arguments[key] for key in _ITEM_ARGUMENTS if key in arguments), arguments)
    return ToolCall(str(name or item["type"]), as_text(arguments))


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
