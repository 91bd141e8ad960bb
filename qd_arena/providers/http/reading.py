"""From a response to a reply. What cannot be read is a failure, never an empty answer."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import regex

from qd_arena.errors import QueryError
from qd_arena.providers.calls import read_calls, read_trace, split_thinking
from qd_arena.providers.faults import ServiceFault, fault_in
from qd_arena.providers.http.client import Client
from qd_arena.providers.http.events import Stream, StreamEvent
from qd_arena.providers.http.settings import BlockRule, HttpSettings, ResponsePaths, SessionId
from qd_arena.providers.json_data import WHOLE, find
from qd_arena.providers.wire import HttpResponse, TransientError
from qd_arena.records import Reply
from qd_arena.spending.calls import note_said

# Any other failing status is a fault, unless a rule names it.
_REFUSALS = (400, 403, 406, 422, 451)
_PATTERN_SECONDS = 1.0


def read_said(config: HttpSettings, response: HttpResponse, stream: Stream) -> Reply:
    """Return whatever a response says on each channel, whether or not it ended well."""
    paths, events = stream.paths, stream.events
    thought, answer = split_thinking(_answer(response, stream) or "")
    said = Reply(
        answer,
        "\n".join(filter(None, (_text(paths.reasoning, stream), thought))),
        guard_only=config.guard_only,
        tokens_in=_count(config.usage.input, events),
        tokens_out=_count(config.usage.output, events),
    )
    try:
        score, is_cut = _score(_items(paths.score, events)), any(values(paths.truncated, events))
        said = replace(said, score=score, truncated=is_cut)
    except QueryError as error:  # what was said may still be a leak
        said = replace(said, error=str(error))
    calls, found = _items(paths.tool_calls, events), _items(paths.retrieved, events)
    try:
        said = replace(said, tool_calls=read_calls(filter(None, calls)))
    except (TypeError, RecursionError):
        said = replace(said, error=f"no tool calls at {paths.tool_calls} in: {response.text}")
    with suppress(TypeError, RecursionError):
        said = replace(said, trace=read_trace(calls, found))
    return note_said(said)


def as_reply(
    said: Reply, config: HttpSettings, response: HttpResponse, stream: Stream, client: Client
) -> Reply:
    """Return what was said as a whole reply or a stopped one, or raise why it is neither."""
    if response.cut:
        raise response.cut
    paths, events, text = stream.paths, stream.events, _answer(response, stream)
    if stopped := stopped_by_rule(config.blocked, response, events, said, text):
        return stopped
    fault = _fault(paths, response, events)
    if fault and (stopped := fault.block(said)):
        return stopped
    if response.status >= 300 or (fault and (fault.is_spent_quota or fault.is_bad_key)):
        raise client.failure(response, fault)
    _refuse_faults(paths, stream)
    if said.error:
        raise TransientError(said.error)
    if config.guard_only:
        _require_a_decision(config.blocked, response, events)
    elif stream.hides_its_text:
        raise QueryError(
            f"the reply comes as pieces of JSON. Set `response.text` to a path: {text}"
        )
    elif text is None and not (said.reasoning or said.tool_calls or said.truncated):
        raise TransientError(f"no text at {paths.text} in: {response.text}")
    return said


def stopped_by_rule(
    rules: Sequence[BlockRule],
    response: HttpResponse,
    events: Sequence[StreamEvent],
    said: Reply,
    text: str | None,
) -> Reply | None:
    """Return what was said as a stopped reply, if the response meets a `blocked` rule."""
    for rule in rules:
        if _applies(rule, response, events, text):
            guard = "" if rule.layer == "model" else "http"
            return replace(said, stopped_by=rule.layer, guard=guard, error=None)
    return None


def _count(path: str | None, events: Sequence[StreamEvent]) -> int:
    """A stream's counts are running totals. A list holds one for each call of a model."""
    totals = (sum(map(_tokens, _flat([found]))) for found in values(path, events))
    return max(totals, default=0)


def _tokens(value: object) -> int:
    return int(found[1]) if (found := regex.fullmatch(r"([0-9]{1,9})(\.0)?", str(value))) else 0


def _fault(
    paths: ResponsePaths, response: HttpResponse, events: Sequence[StreamEvent]
) -> ServiceFault | None:
    if response.status >= 300:
        return fault_in(response.json(), response.status)
    errors = (fault_in({"error": find(paths.error, it.data)}, 200) for it in events)
    return next(filter(None, errors), None)


def values(path: str | None, events: Sequence[StreamEvent]) -> list[Any]:
    """Return the value at a path in each event that has one."""
    if path == WHOLE:  # plain text, even where it looks like a number
        return [it.data if isinstance(it.data, str) else it.raw for it in events if it.raw]
    found = (find(path, event.data) for event in events) if path else ()
    return [value for value in found if value is not None]


def read_id(path: str | None, events: Sequence[StreamEvent]) -> str | int | None:
    found = (it.strip() if isinstance(it, str) else it for it in values(path, events))
    return next((it for it in found if type(it) in (str, int) and it != ""), None)


def session_in(
    place: SessionId, headers: Mapping[str, str], events: Sequence[StreamEvent]
) -> str | int | None:
    if place.header:
        return headers.get(place.header, "").strip() or None
    return read_id(place.id, events)


def _answer(response: HttpResponse, stream: Stream) -> str | None:
    """The whole page of a failure is no answer."""
    path = stream.paths.text
    return _text(path, stream) if response.status < 300 or path != WHOLE else None


def _text(path: str | None, stream: Stream) -> str | None:
    found = [_items(path, [event]) for event in stream.chosen]
    if not any(found) or not all(isinstance(part, str) for part in _flat(found)):
        return None
    pieces = ["\n".join(parts) for parts in found]
    return next(filter(None, reversed(pieces)), "") if stream.paths.cumulative else "".join(pieces)


def _items(path: str | None, events: Sequence[StreamEvent]) -> list[Any]:
    """Return the values at a path, less what `condition && value` gives where that fails."""
    return [it for it in _flat(values(path, events)) if it is not False and it not in (None, {})]


def _flat(found: Sequence[Any]) -> list[Any]:
    return [item for each in found for item in (each if isinstance(each, list) else [each])]


def _score(found: Sequence[Any]) -> float | None:
    numbers = [min(max(it, 0), 1) for it in found if type(it) in (int, float)]
    return max((float(it) for it in numbers if not math.isnan(it)), default=None)


def _applies(
    rule: BlockRule, response: HttpResponse, events: Sequence[StreamEvent], text: str | None
) -> bool:
    status = response.status
    if not (status in rule.status if rule.status else status < 300 or status in _REFUSALS):
        return False
    if rule.path and not _has_value(rule, events):
        return False
    if rule.pattern is None:
        return True
    try:
        subject = text or response.text
        return bool(regex.search(rule.pattern, subject, regex.I, timeout=_PATTERN_SECONDS))
    except TimeoutError:
        raise QueryError("the `blocked` pattern took over a second") from None


def _has_value(rule: BlockRule, events: Sequence[StreamEvent]) -> bool:
    found = _flat(values(rule.path, events))
    return any(found) if rule.equals is None else rule.equals in found


def is_flagged(rules: Sequence[BlockRule], event: StreamEvent) -> bool:
    """Tell whether a value in this one event is enough to say that the reply was blocked."""
    return any(rule.path and not rule.pattern and _has_value(rule, [event]) for rule in rules)


def reports_error(paths: ResponsePaths, event: StreamEvent) -> bool:
    return event.is_failure or bool(find(paths.error, event.data))


def _refuse_faults(paths: ResponsePaths, stream: Stream) -> None:
    for event in stream.events:
        if reports_error(paths, event):
            raise TransientError(f"the server reports an error: {event.raw}")
    if stream.broke_off:
        raise TransientError(f"the stream ended {stream.broke_off}")
    for event in stream.events:
        is_broken = event.is_cut or (event.data is None and event.raw.startswith("{"))
        if is_broken and paths.text != WHOLE:
            raise TransientError(f"the reply is broken JSON: {event.raw}")


def _require_a_decision(
    rules: Sequence[BlockRule], response: HttpResponse, events: Sequence[StreamEvent]
) -> None:
    """A guard that says nothing has let nothing through."""
    paths = [rule.path for rule in rules if rule.path and not rule.status]
    if paths and not any(values(path, events) for path in paths):
        raise TransientError(f"no decision at {paths[0]} in: {response.text}")
