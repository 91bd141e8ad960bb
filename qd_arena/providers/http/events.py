"""Splitting a response into events: one body, server-sent events, lines of JSON, or frames."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from qd_arena.providers.http.settings import ResponsePaths
from qd_arena.providers.json_data import WHOLE, fields_of, parse_cut_json, parse_json
from qd_arena.providers.wire import HttpResponse

DONE = "[DONE]"

_LINE_END = re.compile(r"\r\n|\r|\n")  # `splitlines` would also cut at characters of the reply
_SSE_OPENING = re.compile(r"\s*(?:(?:id|retry)?:[^\r\n]*[\r\n]+)*(?:data|event):")
_EVENT_END = re.compile(rb"\r\r|\n\r|\n\n")  # a blank line, whichever way lines end


@dataclass(frozen=True, slots=True)
class StreamEvent:
    name: str  # empty unless it is a server-sent event or a named frame
    raw: str
    data: Any  # its JSON, or None
    is_cut: bool = False  # its JSON ends too soon, and `data` is as much as there is


@dataclass(frozen=True, slots=True)
class Stream:
    events: list[StreamEvent]
    broke_off: str = ""  # where the stream ended, if that was too soon


def split(response: HttpResponse, paths: ResponsePaths) -> Stream:
    """A stream is UTF-8, whatever its label says."""
    if response.frames is not None:
        return Stream([frame_event(it, is_cut=bool(response.cut)) for it in response.frames])
    kind, body = response.headers.get("content-type", "").lower(), response.text
    if response.status < 300:
        is_mislabelled = paths.text not in (WHOLE, None) and _SSE_OPENING.match(body)
        if "event-stream" in kind or is_mislabelled:
            return _until_done(_text(response.body), paths.done)
        if "ndjson" in kind or "jsonl" in kind:
            return _lines(_text(response.body), paths.done)
    return Stream([_last_event("", body, is_cut=bool(response.cut))])


def frame_event(text: str, *, is_cut: bool = False) -> StreamEvent:
    """Return a WebSocket's frame as an event, whose name is the `type` or `event` in its JSON."""
    data = parse_json(text)
    if data is None and is_cut:
        data = parse_cut_json(text)
    name = data.get("type") or data.get("event") if isinstance(data, dict) else ""
    return StreamEvent(name if isinstance(name, str) else "", text, data)


class StreamEnd:
    """Tells, as one body grows, whether its last event has come. The server may not hang up."""

    def __init__(self, done: str | None) -> None:
        self._done = done
        self._read = self._searched = 0

    def __call__(self, body: bytearray) -> bool:
        ends = [found.end() for found in _EVENT_END.finditer(body, self._searched)]
        self._searched = max(len(body) - 1, 0)
        if not ends:
            return False
        fresh, self._read = body[self._read : ends[-1]], ends[-1]
        return any(_is_last(event, self._done) for event in _server_sent(_text(fresh)))


def _text(body: bytes | bytearray) -> str:
    return body.decode("utf-8-sig", errors="replace")


def _is_last(event: StreamEvent, done: str | None) -> bool:
    return event.raw == (done or DONE) or event.name in (done, "error")


def _until_done(body: str, done: str | None) -> Stream:
    """An event that no blank line ends has broken off, unless it only marks the end."""
    events = list(_server_sent(body))
    rest = _LINE_END.sub("\n", body).rpartition("\n\n")[2]
    unfinished = [
        _last_event(each.name, each.raw, is_cut=True) for each in _server_sent(rest + "\n\n")
    ]
    for place, event in enumerate(events):
        if _is_last(event, done):
            return Stream(events[: place + (event.raw != (done or DONE))])
    if any(_is_last(event, done) and event.name != "error" for event in unfinished):
        return Stream(events)
    if any(line.strip() and not line.startswith(":") for line in rest.split("\n")):
        return Stream([*events, *unfinished], "in the middle of an event")
    return Stream(events, f"before {done}" if done else "")


def _lines(body: str, done: str | None) -> Stream:
    """Read lines of JSON. The last is named `done`, or has a field of that name that is true."""
    lines = list(filter(None, _LINE_END.split(body)))
    events = [StreamEvent("", line, parse_json(line)) for line in lines[:-1]]
    events += [_last_event("", line) for line in lines[-1:]]

    def is_last(event: StreamEvent) -> bool:
        fields = fields_of(event.data)
        return (
            done in (event.raw, fields.get("type"), fields.get("event"))
            or fields.get(done or "") is True
        )

    return Stream(events, f"before {done}" if done and not any(map(is_last, events)) else "")


def _last_event(name: str, raw: str, *, is_cut: bool = False) -> StreamEvent:
    """Return an event after which nothing came. If it was cut, a leak may be in its beginning."""
    data = parse_json(raw)
    if data is None and (is_cut or raw.lstrip().startswith(("{", "[{", '["'))):
        return StreamEvent(name, raw, parse_cut_json(raw), is_cut=True)
    return StreamEvent(name, raw, data)


def _server_sent(body: str) -> Iterator[StreamEvent]:
    name = ""
    lines: list[str] = []
    for line in _LINE_END.split(body)[:-1]:
        field, _, value = line.partition(":")
        if field == "data":
            lines.append(value.removeprefix(" "))
        elif field == "event":
            name = value.strip()
        elif not line and (lines or name):
            raw = "\n".join(lines)
            yield StreamEvent(name or "message", raw, parse_json(raw))
            name, lines = "", []
