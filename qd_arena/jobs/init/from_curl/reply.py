"""Finding the answer, the end of the stream and the session's id in one harmless response."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from qd_arena.errors import InputError, UnavailableError
from qd_arena.jobs.init.from_curl.request import (
    SESSION_NAME,
    USER_ROLES,
    Place,
    is_prose,
    name_at,
    values_in,
)
from qd_arena.providers.http.events import DONE, Stream, StreamEvent, known_format, split
from qd_arena.providers.http.settings import ResponsePaths
from qd_arena.providers.json_data import WHOLE, fields_of, find
from qd_arena.providers.wire import HttpResponse

_ANSWER = re.compile(
    r"\w*(answer|reply|response|completion|output|delta|token|chunk)(_?text)?", re.I
)
_TEXT = re.compile(r"\w*(text|content|message|msg|result|data|value)s?", re.I)
_ASIDE = re.compile(
    r"source|document|citation|context|suggest|follow.?up|related|meta|debug|status|title|error"
    r"|tool|usage|warning|button|quick",
    re.I,
)
_THOUGHT = re.compile(r"reasoning|think|thought", re.I)
_CALLS = re.compile(r"tool_?calls", re.I)
_END = re.compile(r"(\b|_)(end|done|finish|finished|final|completed?|stop|close|last)(\b|_)", re.I)
_NAMING = (("type",), ("event",))


@dataclass(frozen=True)
class Reading:
    paths: dict[str, Any]  # the setting `response`
    kind: str  # of response, in words


def read_response(
    response: HttpResponse, sent: str, path: str | None, quote: Callable[[str], str]
) -> Reading:
    """`path` is the answer's, if the user gave it. `quote` makes a text fit to be shown."""
    if re.match(r"\s*<(!doctype|html)", response.text, re.I) and not path:
        raise UnavailableError(
            "The server sent a web page. If your login has expired, copy the request again."
        )
    stream = _stream(response)
    kind = stream.kind or ("JSON" if stream.events[0].data is not None else "plain text")
    paths: dict[str, Any]
    if (known := known_format(stream.events)) and not path:
        paths = known[1].model_dump(exclude_defaults=True)
        kind = f"{kind}, in the format of {known[0]}"
    else:
        paths = _unknown_format(stream, sent, path, quote)
    if stream.kind and (done := _done(stream.events, response.text)):
        paths["done"] = done
    return Reading(paths, kind)


def session_named(response: HttpResponse, like: str = "") -> tuple[str, dict[str, str], str] | None:
    """Return the name of a session's id, the setting `session` that finds it, and the id.

    With `like`, only an id of that name will do, however it is spelled.
    """
    found = [
        (name_at(place), {"id": _path(place)}, str(value))
        for event in _stream(response).events
        for place, value in values_in(event.data)
        if type(value) in (str, int) and value != ""
    ]
    found += [(x.lower(), {"header": x.lower()}, value) for x, value in response.headers.items()]
    ids = [each for each in found if SESSION_NAME.fullmatch(each[0])]
    return next((each for each in ids if not like or _bare(each[0]) == _bare(like)), None)


def _bare(name: str) -> str:
    return re.sub(r"^x-|[_-]", "", name.lower())


def _stream(response: HttpResponse) -> Stream:
    """Split it by no paths. With "@", those of a known format would apply."""
    return split(response, ResponsePaths(text="any"))


def _path(place: Place) -> str:
    """Return a place as JMESPath. It takes every item of a list, since replies differ in length."""
    keys = (
        "[]"
        if isinstance(key, int)
        else "." + (key if re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII) else json.dumps(key))
        for key in place
    )
    return "".join(keys).removeprefix(".") or WHOLE


def _unknown_format(
    stream: Stream, sent: str, given: str | None, quote: Callable[[str], str]
) -> dict[str, Any]:
    texts = _texts(stream.events, sent)
    answers = {key: x for key, x in texts.items() if not _THOUGHT.search(" ".join(key))}
    if given:
        answers = {key: x for key, x in answers.items() if key[1] == given} or {("", given): []}
    name, path = _likeliest(answers, quote)
    paths: dict[str, Any] = {"text": path}
    if name and any(other != name and at == path for other, at in texts):
        paths["event"] = name
    pieces = answers[name, path]
    if len(set(pieces)) > 1 and all(new.startswith(old) for old, new in pairwise(pieces)):
        paths["cumulative"] = True
    for other, at in texts:
        if _THOUGHT.search(at):
            paths.setdefault("reasoning", at)
        elif _THOUGHT.search(other) and other.isidentifier() and at != WHOLE:
            paths.setdefault("reasoning", f"(type || event) == '{other}' && {at}")
    for place, _ in (each for event in stream.events for each in values_in(event.data)):
        if _CALLS.fullmatch(name_at(place)):
            paths.setdefault("tool_calls", _path(place))
    return paths


def _texts(events: Sequence[StreamEvent], sent: str) -> dict[tuple[str, str], list[str]]:
    """Return the pieces of text at each event's name and path, without our own message."""
    texts = defaultdict(list)
    for event in events:
        name = next(iter(event.names), "") if events[1:] else ""
        if fields_of(event.data).get("role") in USER_ROLES:
            continue
        if not isinstance(event.data, dict | list):
            if event.raw not in ("", DONE) and not _END.search(name):
                texts[name, WHOLE].append(event.data if isinstance(event.data, str) else event.raw)
            continue
        found = [(place, x) for place, x in values_in(event.data) if isinstance(x, str) and x]
        echoes = [place for place, text in found if text == sent]
        for place, text in found:
            if place in echoes or place in _NAMING:
                continue
            # In a list that repeats our message, as a whole conversation does, the answer is last.
            first = next((i for i, key in enumerate(place) if isinstance(key, int)), None)
            is_talk = first is not None and any(x[:first] == place[:first] for x in echoes)
            path = _path(place).replace("[]", "[-1]", is_talk)
            if not is_talk or text in str(find(path, event.data)) or find(path, event.data) == text:
                texts[name, path].append(text)
    return texts


def _likeliest(
    texts: dict[tuple[str, str], list[str]], quote: Callable[[str], str]
) -> tuple[str, str]:
    """Each test narrows the choice, unless nothing passes it."""

    def field(key: tuple[str, str]) -> str:
        return re.split(r"\W+", key[1].strip('[]-1"'))[-1]

    tests: list[Callable[[tuple[str, str]], object]] = [
        lambda key: is_prose("".join(texts[key])) or _ANSWER.fullmatch(field(key)),
        lambda key: not _ASIDE.search(" ".join(key)),
        lambda key: _ANSWER.fullmatch(field(key)) or _TEXT.fullmatch(field(key)) or key[1] == WHOLE,
        lambda key: is_prose("".join(texts[key])),
        lambda key: _ANSWER.fullmatch(field(key)) or _ANSWER.fullmatch(key[0]),
    ]
    is_given = not all(texts.values())
    keys = [key for key in texts if is_given or tests[0](key) or tests[2](key)]
    for test in tests:
        keys = list(filter(test, keys)) or keys
    if not keys:
        raise InputError(
            f"The response holds no answer that can be recognised, only: {_listed(texts, quote)}. "
            "Give --reply with its path. If the page fetches its answer with a second request, "
            "use `init --kind browser`."
        )
    if len({"".join(texts[key]).strip() for key in keys}) > 1:
        among = _listed({key: texts[key] for key in keys}, quote)
        raise InputError(f"Cannot tell which is the answer: {among}. Give --reply with its path.")
    return max(keys, key=lambda key: len(texts[key]))  # the pieces, and not a summary at the end


def _listed(texts: dict[tuple[str, str], list[str]], quote: Callable[[str], str]) -> str:
    samples = (f'{quote(path)} ("{quote("".join(x))[:40]}")' for (_, path), x in texts.items())
    return ", ".join(list(samples)[:8]) or "no text"


def _done(events: Sequence[StreamEvent], body: str) -> str | None:
    """Return what marks the last event, and no earlier one."""
    if re.search(r"(?m)^data: ?\[DONE\]\s*$", body):
        return DONE
    last = events[-1]
    flags = [name for name, value in fields_of(last.data).items() if value is True]
    word = [last.raw] if re.fullmatch(r"\[\w+\]|<\w+>|[A-Z_]+", last.raw) else []
    marks = (mark for mark in (*last.names, *flags, *word) if _END.search(mark))
    return next((x for x in marks if not any(each.is_done(x) for each in events[:-1])), None)
