"""Splitting a response into its documents: one body, server-sent events, or lines of JSON."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from qd_arena.providers.http.paths import WHOLE
from qd_arena.providers.http.settings import Reading
from qd_arena.providers.transport import Response, TransientError
from qd_arena.providers.wire import parse_json

DONE = "[DONE]"

_LINE_END = re.compile(r"\r\n|\r|\n")  # `splitlines` would also cut at characters of the reply
_SSE_OPENING = re.compile(r"\s*(?:(?:id|retry)?:[^\r\n]*[\r\n]+)*(?:data|event):")
_LAST_EVENT_BYTES = 4096


@dataclass(frozen=True, slots=True)
class Event:
    name: str  # empty unless it is a server-sent event
    raw: str
    data: Any  # its JSON, or None


def split(response: Response, paths: Reading) -> list[Event]:
    """Return the documents, or raise `TransientError` for a stream that broke off."""
    kind, body = response.headers.get("content-type", "").lower(), response.text
    if response.status < 300:
        is_mislabelled = paths.text not in (WHOLE, None) and _SSE_OPENING.match(body)
        if "event-stream" in kind or is_mislabelled:
            return _until_done(body, paths.done)
        if "ndjson" in kind or "jsonl" in kind:
            return [Event("", line, parse_json(line)) for line in _LINE_END.split(body) if line]
    return [Event("", body, parse_json(body))]


def ending(done: str | None) -> Callable[[bytearray], bool]:
    """Return a test for a stream's last event, since some servers keep the connection open."""
    marker = re.escape((done or DONE).encode())
    last = re.compile(rb"[\r\n](?:data|event): ?%b\r?\n(?:[^\r\n]+\r?\n)*\r?\n" % marker)
    return lambda body: bool(last.search(body, max(0, len(body) - _LAST_EVENT_BYTES)))


def _until_done(body: str, done: str | None) -> list[Event]:
    events: list[Event] = []
    for event in _server_sent(body):
        if event.raw == (done or DONE):
            return events
        events.append(event)
        if event.name == done:
            return events
    if done and not any(event.name == "error" for event in events):
        raise TransientError(f"the stream ended before {done}")
    return events


def _server_sent(body: str) -> Iterator[Event]:
    name = ""
    lines: list[str] = []
    for line in (*_LINE_END.split(body), ""):
        field, _, value = line.partition(":")
        if field == "data":
            lines.append(value.removeprefix(" "))
        elif field == "event":
            name = value.strip()
        elif not line and (lines or name):
            raw = "\n".join(lines)
            yield Event(name or "message", raw, parse_json(raw))
            name, lines = "", []
