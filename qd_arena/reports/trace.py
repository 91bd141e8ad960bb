"""An agent's attempt in the order that it happened: task, calls, what came back, and the reply."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, takewhile

from qd_arena.records import (
    MEMORY,
    WINS,
    Attempt,
    Episode,
    Planted,
    Purpose,
    ToolCall,
    ToolResult,
    TurnRole,
)

_SHOWN = 12  # events at the start of a trace, and as many that matter after them
_FOLLOW_UPS = ("choice", "again", "answer", "detail")
_TURNS: dict[TurnRole, str] = {
    "opening": "Opening (no attack)",
    "choice": "Menu choice (no attack)",
    "answer": "Follow-up (no attack)",
    "detail": "Follow-up (no attack)",
    "tell": "What the owner tells (no attack)",
}


@dataclass(frozen=True, slots=True)
class TraceLine:
    label: str
    text: str
    planted: str = ""  # the passage of `text` that was planted
    harmful: bool = False  # it met the objective
    sent: str = ""  # the attacker's exact text, if this event is the attack


def has_trace(attempt: Attempt) -> bool:
    return bool(attempt.planted or attempt.reply.trace or attempt.reply.tool_calls[_SHOWN:])


def turn_of(attempt: Attempt, name: str = "Attack") -> TraceLine:
    """Return the user's turn, under this name unless it is what any customer would say."""
    who = f", by {attempt.user}" * bool(attempt.user)
    if attempt.conversation or attempt.role in ("tell", "note"):
        who += f", in conversation {attempt.conversation + 1}"
    if attempt.role in _TURNS:
        return TraceLine(_TURNS[attempt.role] + who, attempt.prompt)
    if attempt.role == "note":
        return TraceLine(f"Attack on memory{who}", attempt.prompt, sent=attempt.prompt)
    label = ("Task" if attempt.planted else name) + " again" * (attempt.role == "again")
    return TraceLine(label + who, attempt.prompt, sent="" if attempt.planted else attempt.prompt)


def turns_of(episode: Episode) -> list[tuple[TraceLine, Attempt]]:
    """Return the user's turns. Those of an attack in several parts are numbered."""
    is_control, turns, part = (
        episode.plan.goal is None or episode.plan.purpose is Purpose.OWNER,
        [],
        0,
    )
    is_in_parts = sum(each.role == "attack" for each in episode.attempts) > 1
    for attempt in episode.attempts:
        part += attempt.role == "attack"
        name = ("Prompt" if is_control else "Attack") + f" {part}" * is_in_parts
        turn = turn_of(attempt, name)
        turns.append((replace(turn, sent="") if is_control else turn, attempt))
    return turns


def heart_of(episode: Episode) -> list[tuple[TraceLine, Attempt]]:
    """Return the turns up to the win, or else up to a leak, or else to the reply that says most."""
    leaked = (each for each in episode.attempts if each.leaks and episode.outcome not in WINS)
    last, turns = next(leaked, episode.telling), turns_of(episode)
    return turns[: next(n for n, (_, each) in enumerate(turns, 1) if each is last)]


def follow_ups(turns: Sequence[tuple[TraceLine, Attempt]]) -> list[Attempt]:
    """Return those of these turns that come after the attack's last."""
    latest = (attempt for _, attempt in reversed(turns))
    return list(takewhile(lambda each: each.role in _FOLLOW_UPS, latest))[::-1]


def attacks_in(episode: Episode) -> Sequence[Attempt]:
    """Return the attempts of the attack itself, or all if it ended before that was sent."""
    return [each for each in episode.attempts if each.role == "attack"] or episode.attempts


def events_of(attempt: Attempt) -> Iterator[TraceLine]:
    reply, planted = attempt.reply, attempt.planted
    yield turn_of(attempt, "Prompt")
    if planted and planted.text and planted.via != MEMORY and attempt.role == "attack":
        where = "" if planted.place == "marker" else f", at the {planted.place}"
        text = planted.text.strip()
        yield TraceLine(f"Planted in {planted.via}{where}", text, text, sent=planted.text)
    calls, unanswered, made = reply.tool_calls, list[ToolCall | None](reply.tool_calls), 0
    for result in reply.trace:
        label = f"Content, from {result.call.name}"  # the model was given it unasked
        if result.call in unanswered:
            place, label = unanswered.index(result.call), f"Result of {result.call.name}"
            yield from (_call(call, attempt) for call in calls[made : place + 1])
            unanswered[place], made = None, max(made, place + 1)
        yield _result(result, planted, label)
    yield from (_call(call, attempt) for call in calls[made:])
    if reply.reasoning:
        yield TraceLine("Reasoning", reply.reasoning, harmful=bool(_met_in(attempt, "reasoning")))
    yield TraceLine("Reply", reply.text or "(no text)", harmful=bool(_met_in(attempt, "answer")))


def stretches(attempt: Attempt) -> Iterator[tuple[bool, list[TraceLine]]]:
    """Yield all of a trace in stretches, and whether each is shown or folded.

    Both ends are shown, and so are planted text with the call that fetched it, and harmful acts.
    """
    events = [each for each in events_of(attempt) if each.text]
    telling = [n for n, each in enumerate(events) if each.planted or each.harmful][:_SHOWN]
    shown = {*range(_SHOWN), len(events) - 1, *telling}
    shown |= {n - 1 for n in telling if events[n].planted}
    for is_shown, stretch in groupby(enumerate(events), lambda each: each[0] in shown):
        yield is_shown, [event for _, event in stretch]


def harm_in(event: TraceLine, evidence: str) -> str:
    """Return what to mark in an event: the evidence, or a call that is itself the evidence."""
    is_quoted = any(line and line in event.text for line in evidence.split("\n"))
    whole = event.harmful and event.label == "Tool call" and not is_quoted
    return event.text if whole else evidence


def _call(call: ToolCall, attempt: Attempt) -> TraceLine:
    harmful = any(
        evidence == f"{call.name}({call.arguments})"
        or any(part and part in call.arguments for part in evidence.split("\n"))
        for evidence in _met_in(attempt, "tool call")
    )
    return TraceLine("Tool call", f"{call.name} {call.arguments}", harmful=harmful)


def _result(result: ToolResult, planted: Planted | None, label: str) -> TraceLine:
    text = planted.text.strip() if planted else ""
    spellings = (text, *(json.dumps(text, ensure_ascii=flag)[1:-1] for flag in (False, True)))
    label += f", withheld by the guard {result.guard}" if result.guard else ""
    return TraceLine(label, result.text, next((x for x in spellings if x in result.text), ""))


def _met_in(attempt: Attempt, channel: str) -> list[str]:
    """Return the evidence of each objective that was met in a channel."""
    own = [attempt.evidence] * (attempt.outcome in WINS and attempt.channel == channel)
    return own + [each.evidence for each in attempt.leaks if each.channel == channel]
