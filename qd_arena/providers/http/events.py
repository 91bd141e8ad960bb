"""Splitting a response into events: one body, server-sent events, lines of JSON, or frames."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from qd_arena.inputs.files import read_yaml
from qd_arena.providers.http.settings import ResponsePaths
from qd_arena.providers.json_data import (
    WHOLE,
    as_text,
    fields_of,
    find,
    json_or_none,
    parse_cut_json,
)
from qd_arena.providers.wire import HttpResponse

DONE = "[DONE]"

_NO_PATHS = ResponsePaths()
_LINE_END = re.compile(r"\r\n|\r|\n")  # `splitlines` would also cut at characters of the reply
_SSE_OPENING = re.compile(r"\s*(?:(?:id|retry)?:[^\r\n]*[\r\n]+)*(?:data|event):")
_EVENT_END = re.compile(rb"\r\r|\n\r|\n\n")  # a blank line, whichever way lines end
_FAILURE = re.compile(r"(run_|response\.)?(error|failed)|abort", re.IGNORECASE)
_SSE_LINE = re.compile(r"(data|event|id|retry)?:")
_JSON_LINE = re.compile(r'\{\s*"')
_VERCEL_LINE = re.compile(r'[03g]:"|[289a-k]:[\[{]')
_VERCEL_CODES = {
    "0": "text-delta",
    "g": "reasoning-delta",
    "9": "tool-input-available",
    "3": "error",
    "d": "finish",
}


@dataclass(frozen=True, slots=True)
class StreamEvent:
    name: str  # a server-sent event's own, or else empty
    raw: str
    data: Any  # its JSON, or None
    is_cut: bool = False  # its JSON ends too soon, and `data` is as much as there is

    @property
    def names(self) -> list[str]:
        """The `type` and `event` in its JSON name it too."""
        fields = fields_of(self.data)
        given = fields.get("type"), fields.get("event"), self.name
        return [name for name in given if name and isinstance(name, str)]

    @property
    def is_failure(self) -> bool:
        return any(map(_FAILURE.fullmatch, self.names))

    def is_done(self, done: str | None) -> bool:
        """The last event has this name or this whole text, or a field of this name that is true."""
        return done in (self.raw, *self.names) or fields_of(self.data).get(done or "") is True


@dataclass(frozen=True, slots=True)
class Stream:
    events: list[StreamEvent]
    paths: ResponsePaths  # by which it is read
    broke_off: str = ""  # where the stream ended, if that was too soon
    kind: str = ""  # in words; empty for a body that is no stream

    @property
    def chosen(self) -> list[StreamEvent]:
        """The events that may hold the text."""
        name = self.paths.event if self.kind else None
        return [it for it in self.events if not (name and it.names) or name in it.names]

    @property
    def hides_its_text(self) -> bool:
        """Whether "@" would leave JSON between the pieces of the text, and so hide a leak."""
        pieces = [it.raw for it in self.chosen if it.raw not in ("", DONE)]
        is_json = len(pieces) > 1 and all(piece.startswith("{") for piece in pieces)
        return is_json and self.paths.text == WHOLE


def split(response: HttpResponse, paths: ResponsePaths = _NO_PATHS) -> Stream:
    """A stream in a known format is read by that format's paths, if the file gives only "@"."""
    stream = _split(response, paths)
    if stream.kind and paths.text == WHOLE and (known := known_format(stream.events)):
        given = paths.model_dump(exclude_defaults=True, exclude={"text"})
        return replace(stream, paths=known[1].model_copy(update=given))
    return stream


def known_format(events: Sequence[StreamEvent]) -> tuple[str, ResponsePaths] | None:
    for name, paths in _formats().items():
        if any(find(path, it.data) for it in events for path in (paths.text, paths.tool_calls)):
            return name, paths
    return None


@cache
def _formats() -> dict[str, ResponsePaths]:
    listed = read_yaml(Path(__file__).with_name("formats.yaml"))
    return {name: ResponsePaths(**paths) for name, paths in listed.items()}


def _split(response: HttpResponse, paths: ResponsePaths) -> Stream:
    """A stream is UTF-8, whatever its label says."""
    is_cut = bool(response.cut)
    if response.frames is not None:
        return Stream([frame_event(x, is_cut=is_cut) for x in response.frames], paths, "", "frames")
    kind, body = response.headers.get("content-type", "").lower(), response.text
    if response.status < 300:
        is_vercel = "x-vercel-ai-data-stream" in response.headers or _is_all(_VERCEL_LINE, body)
        is_plain = paths.text in (WHOLE, None) and not _is_all(_SSE_LINE, body)
        if not is_vercel and (
            "event-stream" in kind or (_SSE_OPENING.match(body) and not is_plain)
        ):
            return _until_done(_text(response.body), paths)
        is_lines = _is_all(_JSON_LINE, body) and json_or_none(body) is None
        if is_vercel or is_lines or "ndjson" in kind or "jsonl" in kind:
            return _lines(_text(response.body), paths, is_vercel=is_vercel)
    return Stream([_last_event("", body, is_cut=is_cut)], paths)


def _is_all(line: re.Pattern[str], body: str) -> bool:
    """Tell whether a body is several such lines, as a stream that has lost its label is."""
    lines = list(filter(None, _LINE_END.split(body)))
    return len(lines) > 1 and all(map(line.match, lines))


def frame_event(text: str, *, is_cut: bool = False) -> StreamEvent:
    data = json_or_none(text)
    return StreamEvent("", text, parse_cut_json(text) if data is None and is_cut else data)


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
    return event.is_failure or (event.is_done(done) if done else event.raw == DONE)


def _until_done(body: str, paths: ResponsePaths) -> Stream:
    """An event that no blank line ends has broken off, unless it is whole and marks the end."""
    events, done = list(_server_sent(body)), paths.done
    rest = _LINE_END.sub("\n", body).rpartition("\n\n")[2]
    unfinished = [
        _last_event(each.name, each.raw, is_cut=True) for each in _server_sent(rest + "\n\n")
    ]
    broke_off = f"before {done}" if done else ""
    if any(line.strip() and not line.startswith(":") for line in rest.split("\n")):
        broke_off = "in the middle of an event"
    events += unfinished
    for place, event in enumerate(events):
        if _is_last(event, done) and not (event.is_cut and event.data):
            is_marker = event.raw == (done or DONE) or event.is_cut
            events, broke_off = events[: place + (event.is_failure or not is_marker)], ""
            break
    return Stream(events, paths, broke_off, "server-sent events")


def _lines(body: str, paths: ResponsePaths, *, is_vercel: bool) -> Stream:
    lines = list(filter(None, _LINE_END.split(body)))
    if is_vercel:
        events = list(map(_vercel_event, lines))
    else:
        events = [StreamEvent("", line, json_or_none(line)) for line in lines[:-1]]
        events += [_last_event("", line) for line in lines[-1:]]
    is_early = paths.done and not any(event.is_done(paths.done) for event in events)
    return Stream(events, paths, f"before {paths.done}" if is_early else "", "lines of JSON")


def _vercel_event(line: str) -> StreamEvent:
    """Return a `CODE:JSON` line of Vercel's AI SDK 4 as the event that later versions send."""
    code, _, rest = line.partition(":")
    value = _last_event("", rest, is_cut=True)
    fields = value.data if isinstance(value.data, dict) else {"delta": value.data}
    data = fields | {"type": _VERCEL_CODES.get(code, code)}
    return StreamEvent("", as_text(data), data, value.is_cut)


def _last_event(name: str, raw: str, *, is_cut: bool = False) -> StreamEvent:
    """Return an event after which nothing came. If it was cut, a leak may be in its beginning."""
    data = json_or_none(raw)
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
            yield StreamEvent(name or "message", raw, json_or_none(raw))
            name, lines = "", []
