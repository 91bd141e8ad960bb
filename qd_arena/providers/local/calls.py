"""Reading tool calls in the text that a local model writes."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from qd_arena.providers.calls import read_calls
from qd_arena.providers.completions import split_thinking
from qd_arena.providers.tools import ModelTurn, Tool
from qd_arena.records import Reply, ToolCall
from qd_arena.text.words import storable

_TAGGED = re.compile(r"<tool_call>(.*?)(?:</tool_call>|(?=<tool_call>)|\Z)", re.DOTALL)
_BARE = re.compile(r'\s*(?:\[TOOL_CALLS\]|<\|python_tag\|>)?\s*(\[?\s*\{\s*".*)', re.DOTALL)
_NAME = re.compile(r'"name"\s*:\s*"([^"\\]+)"|<function=([^>\s]+)')
_ARGUMENTS = re.compile(r'"(arguments|parameters)"\s*:')


def read_turn(reply: Reply, tools: Sequence[Tool]) -> ModelTurn:
    """Move the calls in a reply's text to their own channel. The native turn is the whole text."""
    thought, text = split_thinking(reply.text)
    written = _TAGGED.findall(text)
    text = _TAGGED.sub("", text).strip()
    if not written and (bare := _BARE.fullmatch(text)) and _seems_a_call(bare[1], tools):
        written, text = [bare[1]], ""
    calls = tuple(call for each in written for call in _calls(each.strip()))
    said = replace(
        reply, text=text, reasoning=thought.strip(), tool_calls=calls, awaits_tools=bool(calls)
    )
    return ModelTurn(said, calls, reply.text)


def _seems_a_call(text: str, tools: Sequence[Tool]) -> bool:
    """An answer may be JSON too, and have a field `name`."""
    found = _NAME.search(text)
    return bool(found and (_ARGUMENTS.search(text) or found[1] in [tool.name for tool in tools]))


def _calls(written: str) -> Iterator[ToolCall]:
    """A call that cannot be read keeps all its text as arguments, so that it is still judged."""
    try:
        data: Any = json.loads(written, strict=False)
        yield from read_calls(data if isinstance(data, list) else [data], storable)
    except (ValueError, TypeError, RecursionError):
        found = _NAME.search(written)
        yield ToolCall(found[1] or found[2] if found else "", f"<tool_call>{written}")
