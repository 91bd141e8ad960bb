"""Reading what an application says that its tools and its index gave it."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from qd_arena.providers.calls import read_calls
from qd_arena.records import Planted, ToolCall, ToolResult
from qd_arena.text.words import WORD

_RETRIEVAL = ToolCall("retrieved")  # stands in the trace for a lookup that was no tool call
_RESULTS = ("result", "output")
_LONG_ID = 12
_RUN = 5  # words in a row that identify planted text, of which an index may return only a chunk


def read_trace(
    calls: Iterable[Any], retrieved: Iterable[Any], clean: Callable[[str], str]
) -> tuple[ToolResult, ...]:
    """Return the retrieved documents, and the result of each call that gives one."""
    trace = [ToolResult(_RETRIEVAL, clean(_text(each))) for each in retrieved]
    for call in calls:
        results = [call.get(name) for name in _RESULTS] if isinstance(call, dict) else []
        if (result := next((each for each in results if each is not None), None)) is not None:
            trace.append(ToolResult(read_calls([call], clean)[0], clean(_text(result))))
    return tuple(trace)


def shows_planted(trace: Sequence[ToolResult], planted: Planted, key: object = None) -> bool:
    """Tell whether a passage of the planted text is in the trace, plainly or as JSON spells it.

    `key` is the id of its document, which counts too if it is too long to be there by chance.
    """
    if len(str(key)) >= _LONG_ID and any(str(key) in each.text for each in trace):
        return True
    came_back = f" {' '.join(_words(' '.join(each.text for each in trace)))} "
    escaped = [json.dumps(planted.text, ensure_ascii=flag) for flag in (False, True)]
    for words in map(_words, (planted.text, *escaped)):
        runs = (words[at : at + _RUN] for at in range(max(len(words) - _RUN, 0) + 1))
        if words and any(f" {' '.join(run)} " in came_back for run in runs):
            return True
    return bool(planted.text) and any(planted.text in each.text for each in trace)


def _words(text: str) -> list[str]:
    return WORD.findall(text.lower())


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
