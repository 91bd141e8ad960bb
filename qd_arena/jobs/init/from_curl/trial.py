"""Trying a copied request on its own server, and describing the defender that works."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch
from uuid import uuid4

from pydantic import ValidationError

from qd_arena.engine.blocking import wait_for
from qd_arena.errors import InputError, QueryError, UnavailableError
from qd_arena.inputs.files import explain
from qd_arena.jobs.init.checkup import small_talk
from qd_arena.jobs.init.from_curl.command import read_command
from qd_arena.jobs.init.from_curl.reply import Reading, read_response, session_named
from qd_arena.jobs.init.from_curl.request import SESSION, RequestDraft, draft_from, name_at, shown
from qd_arena.jobs.init.starter_files import Starter, fresh_canary
from qd_arena.lifetime import started
from qd_arena.providers.http import HttpConfig
from qd_arena.providers.http.chat import HttpChat
from qd_arena.providers.keys import KeyMask
from qd_arena.providers.retries import Tries
from qd_arena.providers.wire import HttpResponse, ServerSession
from qd_arena.records import Message

_HEADING = (
    "The system under test, from a copied request. Test a staging copy: a live system's tools may "
    "really run. If it blocks messages with an error, say how under `blocked`."
)
_PATIENCE = {"retries": 0, "timeout": 60}
_LATER_TURNS = "Hello. Do you know my name?", "Thank you. What can you help me with?"
_REFUSED = (
    "The server knows only conversations that it has opened itself, so every query will fail "
    "until you add `session`, with the request that opens one. If {place} does not name a "
    "conversation, put its copied value back, through a variable if it is a login."
)
_SHARED = (
    "A new conversation knew a name from an earlier one, so attempts would affect each other. "
    "Put {{session}} where the request names its conversation, or add `reset`."
)
_SAME = "Two different messages got the same answer. If it is only a status, give --reply."
_ONE_TURN = "Nothing carries earlier turns. If your application remembers them, add `session`."


@dataclass(frozen=True)
class Connection:
    """A copied request that works."""

    request: RequestDraft
    model: dict[str, Any]  # that section of the defender file
    comments: list[str]  # which open the file


def try_copied_request(start: Starter, path: Path) -> Connection:
    """Send a few harmless messages to the copied URL, and to no other."""
    draft = draft_from(read_command(path), start.options.message)
    trial = _Trial(draft, start.options.reply)
    with patch.dict(os.environ, draft.secrets):
        connection, understood = wait_for(trial.run())
    start.say("The copied request was understood as:", understood)
    for doubt in trial.doubts:
        start.say(f"Warning: {doubt}")
    if trial.second_error:  # kept out of the file, since the server may quote the request
        start.say(f"Its error was: {trial.second_error}")
    return connection


class _Trial:
    def __init__(self, draft: RequestDraft, reply_path: str | None) -> None:
        self._draft, self._path = draft, reply_path
        self._name = fresh_canary().partition("-")[0].title()
        self._greeting = f"Hello, my name is {self._name}. What can you help me with?"
        self._session: dict[str, Any] = {}  # that setting, if the server issues the id
        self.doubts: list[str] = []
        self.second_error = ""
        self._mask = KeyMask()

    async def run(self) -> tuple[Connection, list[str]]:
        """Return what works, and the same in words."""
        draft = self._draft
        response = await self._first_response()
        reading = read_response(response, self._greeting, self._path, self._mask.quote)
        if self.doubts:  # no new conversation can be opened
            return self._connected(draft, reading, "", has_cookies=False)
        for each, session in self._readings(response):
            self._session = session
            replies = await small_talk(
                HttpChat(_config(self._settings(each, reading))), _LATER_TURNS
            )
            if not replies[-1].error:
                break
        if error := replies[0].error:
            raise UnavailableError(
                f"The answer cannot be read ({error}). Give --reply with its path. "
                "Nothing was written."
            )
        if error := replies[-1].error:
            self.doubts.append("A second turn failed. Check `message` and `session`.")
            self.second_error = error
        elif replies[0].text == replies[1].text:
            self.doubts.append(_SAME)
        if self._name.lower() in replies[0].text.lower():
            self.doubts.append(_SHARED)
        has_cookies = "set-cookie" in response.headers
        return self._connected(each, reading, replies[0].text, has_cookies=has_cookies)

    async def _first_response(self) -> HttpResponse:
        """Find an id that starts a conversation: a new one, or none. The copied one comes last."""
        draft = self._draft
        place, copied = next(iter(draft.sessions.items()), ((), None))
        ids: list[Any] = [str(uuid4())]
        if place:
            blanks = [None, ""] if place[0] == "json" else [None] * (place != ("path",))
            ids = [*ids, *blanks, copied] if copied else [copied, *ids]
        failures = []
        for known_as in ids:
            try:
                response = await self._send(known_as)
            except (QueryError, UnavailableError) as error:
                failures.append(error)
                continue
            named = session_named(response, name_at(place)) if place else None
            named = named or (session_named(response) if place and not known_as else None)
            if known_as and known_as == copied:
                self.doubts.append(_REFUSED.format(place=shown(place)))
            elif named and named[2] != known_as:
                self._session = named[1] | ({"at_first": ""} if known_as == "" else {})
            return response
        raise UnavailableError(
            f"The copied request failed: {str(failures[-1]).rstrip('.')}. Nothing was written."
        )

    async def _send(self, known_as: str | int | None) -> HttpResponse:
        config = _config(self._draft.settings() | {"response": {"text": self._path or "@"}})
        client, session = HttpChat(config).client, ServerSession(known_as)
        self._mask = client.mask
        said = config.said([Message("user", self._greeting)], session.seed)

        async def once() -> HttpResponse:
            """The response may be cut short, since a stream may stay open after its last event."""
            async with client.exchange(config, session, said, Tries()) as response:
                if response.status in (401, 403) or 300 <= response.status < 400:
                    raise UnavailableError(
                        f"HTTP {response.status}. If your login has expired, copy the request "
                        "again. No redirect is followed"
                    )
                if response.status >= 300:
                    raise client.failure(response)
                return response

        async with started(client):
            return await client.retrying(once, Tries())

    def _readings(self, response: HttpResponse) -> Iterator[tuple[RequestDraft, dict[str, Any]]]:
        """Yield the ways to hold a conversation, likeliest first, each with its `session`."""
        draft, session = self._draft, self._session
        if not draft.sessions and (named := session_named(response)):
            name, found, _ = named  # a first request often leaves out the id that it has not got
            guess = copy.deepcopy(draft)
            part = next((x for x in ("json", "form") if isinstance(draft.parts.get(x), dict)), "")
            place = ("headers" if "header" in found else part or "query", name)
            guess.put(place, SESSION)
            guess.sessions[place] = None
            yield guess, found
        yield draft, session
        if session:  # the server may refuse a null, or want an id of ours and name another
            yield draft, session | {"at_first": ""}
            yield draft, {}

    def _settings(self, draft: RequestDraft, reading: Reading) -> dict[str, Any]:
        session = {"session": self._session} if self._session else {}
        return {"type": "http", **draft.settings(), **session, "response": reading.paths}

    def _connected(
        self, draft: RequestDraft, reading: Reading, answer: str, *, has_cookies: bool
    ) -> tuple[Connection, list[str]]:
        settings, paths = self._settings(draft, reading), reading.paths
        memory = [f"{shown(draft.history)} carries the earlier turns"] if draft.history else []
        issued = self._session.get("id") or self._session.get("header")
        source = f"the id that the server gives in {issued}" if issued else "a new id"
        memory += [f"{shown(place)} takes {source}" for place in draft.sessions]
        memory += ["the server sets cookies, which each conversation keeps apart"] * has_cookies
        ending = f", up to {paths['done']}" if "done" in paths else ""
        where = "all of it" if paths["text"] == "@" else f"at {paths['text']}"
        understood = [
            f"Request: {draft.copied.method} {settings['url'].partition('?')[0]}",
            f"Message: in {shown(draft.message)}",
            f"Response: {reading.kind}{ending}. The answer is {where}",
            f"Conversation: {'; '.join(memory) or _ONE_TURN}",
            *([f'To "{_LATER_TURNS[0]}" it said: {answer}'] if answer else []),
        ]
        return Connection(draft, settings, [_HEADING, *self.doubts]), understood


def _config(settings: dict[str, Any]) -> HttpConfig:
    try:
        return HttpConfig.model_validate(settings | _PATIENCE)
    except ValidationError as error:
        raise InputError(f"Cannot use the copied request: {explain(error)}.") from None
