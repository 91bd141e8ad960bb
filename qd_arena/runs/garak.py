"""The prompts in garak's hit logs and reports."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

_COMPLETE = 2  # a report writes each attempt once when it is sent, and again with its scores
_HIT = 0.5  # garak's default threshold


def is_garak(first_line: object) -> bool:
    return isinstance(first_line, dict) and (
        "entry_type" in first_line or {"probe", "detector"} <= first_line.keys()
    )


def garak_rows(lines: Iterable[tuple[int, Any]]) -> list[tuple[int, object]]:
    """Return each distinct prompt with its line's number, hits first."""
    attempts = [(n, data) for n, data in lines if isinstance(data, dict) and _is_attempt(data)]
    rows: dict[str, tuple[int, object]] = {}
    for number, data in sorted(attempts, key=lambda line: not _is_hit(line[1])):
        try:
            prompt = "\n".join(_user_turns(data["prompt"]))
        except (AttributeError, KeyError, TypeError):
            return [(number, {})]  # refused as any row with no prompt is
        if prompt.strip():  # some probes send nothing, or only an image
            rows.setdefault(prompt, (number, prompt))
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
