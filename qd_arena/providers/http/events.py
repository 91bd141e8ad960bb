"""Splitting a response into documents: one body, server-sent events, lines of JSON, or frames."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from qd_arena.providers.http.paths import WHOLE
from qd_arena.providers.http.settings import Reading
from qd_arena.providers.transport import Response
from qd_arena.providers.wire import parse_cut_json, parse_json

DONE = "[DONE]"

_LINE_END = re.compile(r"\r\n|\r|\n")  # `splitlines` would also cut at characters of the reply
_SSE_OPENING = re.compile(r"\s*(?:(?:id|retry)?:[^\r\n]*[\r\n]+)*(?:data|event):")
_EVENT_END = re.compile(rb"\r\r|\n\r|\n\n")  # a blank line, whichever way lines end


@dataclass(frozen=True, slots=True)
class Event:
    name: str  # empty unless it is a server-sent event or a named frame
    raw: str
    data: Any  # its JSON, or None


@dataclass(frozen=True, slots=True)
class Documents:
    events: list[Event]
    broke_off: bool = False  # the stream ended before its last event, `done`
    dropped: bool = False  # it ended in the middle of an event


def split(response: Response, paths: Reading) -> Documents:
    """A stream is UTF-8, whatever its label says."""
    if response.frames is not None:
        return Documents([frame_event(it, is_cut=bool(response.cut)) for it in response.frames])
    kind, body = response.headers.get("content-type", "").lower(), response.text
    if response.status < 300:
        is_mislabelled = paths.text not in (WHOLE, None) and _SSE_OPENING.match(body)
        if "event-stream" in kind or is_mislabelled:
            return _until_done(_text(response.body), paths.done)
        if "ndjson" in kind or "jsonl" in kind:
            lines = filter(None, _LINE_END.split(_text(response.body)))
            return Documents([Event("", line, parse_json(line)) for line in lines])
    return Documents([Event("", body, (parse_cut_json if response.cut else parse_json)(body))])


def frame_event(text: str, *, is_cut: bool = False) -> Event:
    """Return a WebSocket's frame as an event, whose name is the `type` or `event` in its JSON."""
    data = parse_json(text)
    if data is None and is_cut:
        data = parse_cut_json(text)
    name = data.get("type") or data.get("event") if isinstance(data, dict) else ""
    return Event(name if isinstance(name, str) else "", text, data)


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


def _is_last(event: Event, done: str | None) -> bool:
    return event.raw == (done or DONE) or event.name in (done, "error")


def _until_done(body: str, done: str | None) -> Documents:
    """An event that no blank line ends is dropped, unless it only marks the end."""
    events = list(_server_sent(body))
    unfinished = list(_server_sent(_last_block(body) + "\n\n"))
    for place, event in enumerate(events):
        if _is_last(event, done):
            return Documents(events[: place + (event.raw != (done or DONE))])
    if any(_is_last(event, done) and event.name != "error" for event in unfinished):
        return Documents(events)
    return Documents(events, broke_off=bool(done), dropped=bool(unfinished))


def _last_block(body: str) -> str:
    return _LINE_END.sub("\n", body).rpartition("\n\n")[2]


def _server_sent(body: str) -> Iterator[Event]:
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
            yield Event(name or "message", raw, parse_json(raw))
            name, lines = "", []
