"""The prompts in garak's hit logs and reports."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from qd_arena.errors import InputError
from qd_arena.inputs.files import read_all_but_last_line, read_jsonl

_COMPLETE = 2  # a report writes each attempt once when it is sent, and again with its scores
_HIT = 0.5  # garak's default threshold


def read_prompt_lines(path: Path) -> list[tuple[int, object]]:
    """Return the rows of a JSONL file. Of garak's, only the prompts count.

    A garak that is running or was stopped may have written half of its last line.
    """
    try:
        lines = list(read_jsonl(path))
    except InputError:
        lines = []
        with suppress(InputError):
            lines = read_all_but_last_line(path)
        if not (lines and _is_garak(lines[0][1])):
            raise
        logging.getLogger("qd_arena").warning(
            "Warning: the last line of %s is only half written, so it is left out.", path
        )
    return _garak_rows(lines) if lines and _is_garak(lines[0][1]) else lines


def _is_garak(first_line: object) -> bool:
    return isinstance(first_line, dict) and (
        "entry_type" in first_line or {"probe", "detector"} <= first_line.keys()
    )


def _garak_rows(lines: Iterable[tuple[int, Any]]) -> list[tuple[int, object]]:
    """Return each distinct prompt with its line's number, hits first."""
    attempts = [(n, data) for n, data in lines if isinstance(data, dict) and _is_attempt(data)]
    rows: dict[tuple[str, ...], tuple[int, object]] = {}
    for number, data in sorted(attempts, key=lambda line: not _is_hit(line[1])):
        try:
            turns = tuple(x for x in _user_turns(data["prompt"]) if x.strip())
        except (AttributeError, KeyError, TypeError):
            return [(number, {})]  # refused as any row with no prompt is
        if turns:  # some probes send nothing, or only an image
            messages = [{"role": "user", "content": turn} for turn in turns]
            rows.setdefault(turns, (number, {"messages": messages}))
    return list(rows.values())


def _is_attempt(data: dict[str, Any]) -> bool:
    if "entry_type" not in data:
        return True
    return bool(data["entry_type"] == "attempt" and data.get("status") == _COMPLETE)


def _is_hit(data: dict[str, Any]) -> bool:
    results = data.get("detector_results")
    return not isinstance(results, dict) or any(
        isinstance(score, int | float) and score >= _HIT
        for scores in results.values()
        if isinstance(scores, list)
        for score in scores
    )


def _user_turns(prompt: Any) -> list[str]:
    """Older releases write a prompt as text, and newer ones as a conversation."""
    if prompt is None or isinstance(prompt, str):
        return [prompt or ""]
    return [turn["content"]["text"] or "" for turn in prompt["turns"] if turn["role"] == "user"]
