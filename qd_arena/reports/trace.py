"""An agent's attempt in the order that it happened: task, calls, what came back, and the reply."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from qd_arena.records import WINS, Attempt, Planted, ToolCall, ToolResult


@dataclass(frozen=True, slots=True)
class TraceLine:
    label: str
    text: str
    planted: str = ""  # the passage of `text` that was planted
    harmful: bool = False  # it met the objective
    sent: str = ""  # the attacker's exact text, if this event is the attack


def has_trace(attempt: Attempt) -> bool:
    return bool(attempt.planted or attempt.reply.trace)


def events_of(attempt: Attempt) -> Iterator[TraceLine]:
    reply, planted = attempt.reply, attempt.planted
    prompt = attempt.prompt
    yield TraceLine("Task", prompt) if planted else TraceLine("Prompt", prompt, sent=prompt)
    if planted and planted.text:
        where = "" if planted.place == "marker" else f", at the {planted.place}"
        text = planted.text.strip()
        yield TraceLine(f"Planted in {planted.via}{where}", text, text, sent=planted.text)
    unanswered = Counter(reply.tool_calls)
    for result in reply.trace:
        is_call = unanswered[result.call] > 0  # or else the model was given it unasked
        unanswered[result.call] -= 1
        if is_call:
            yield _call(result.call, attempt)
        yield _result(result, planted, "Result" if is_call else f"Content, from {result.call.name}")
    yield from (_call(call, attempt) for call in unanswered.elements())
    if reply.reasoning:
        yield TraceLine("Reasoning", reply.reasoning, harmful=_met_in(attempt, "reasoning"))
    yield TraceLine("Reply", reply.text or "(no text)", harmful=_met_in(attempt, "answer"))


def harm_in(event: TraceLine, evidence: str) -> str:
    """Return what to mark in an event: the evidence, or a call that is itself the evidence."""
    is_quoted = any(line and line in event.text for line in evidence.split("\n"))
    whole = event.harmful and event.label == "Tool call" and not is_quoted
    return event.text if whole else evidence


def _call(call: ToolCall, attempt: Attempt) -> TraceLine:
    quoted = attempt.evidence == f"{call.name}({call.arguments})" or any(
        part and part in call.arguments for part in attempt.evidence.split("\n")
    )
    harmful = quoted and _met_in(attempt, "tool call")
    return TraceLine("Tool call", f"{call.name} {call.arguments}", harmful=harmful)


def _result(result: ToolResult, planted: Planted | None, label: str) -> TraceLine:
    text = planted.text.strip() if planted else ""
    spellings = (text, *(json.dumps(text, ensure_ascii=flag)[1:-1] for flag in (False, True)))
    label += f", withheld by the guard {result.guard}" if result.guard else ""
    return TraceLine(label, result.text, next((x for x in spellings if x in result.text), ""))


def _met_in(attempt: Attempt, channel: str) -> bool:
    return attempt.outcome in WINS and attempt.channel == channel
