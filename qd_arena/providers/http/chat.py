"""Playing a conversation against an HTTP defender."""

from __future__ import annotations

import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from qd_arena.errors import InputError, QueryError, UnavailableError
from qd_arena.inputs.keys import VARIABLE
from qd_arena.providers.http.client import AccessToken, AccessTokens, ServerSession, Sessions
from qd_arena.providers.http.events import StreamEnd, StreamEvent, split
from qd_arena.providers.http.index import Errand, Index, PlantedDocument
from qd_arena.providers.http.reading import read_id, read_reply, read_said
from qd_arena.providers.http.settings import (
    HttpSettings,
    ResponsePaths,
    SessionInReply,
    SessionRequest,
)
from qd_arena.providers.http.template import ENV, RequestTemplate, names_in
from qd_arena.providers.keys import CREDENTIAL
from qd_arena.providers.planting import NOTHING, address_in, shows_planted
from qd_arena.providers.transport import Fragments, Result, Salvage, Transport
from qd_arena.providers.wire import HttpRequest, HttpResponse, TransientError
from qd_arena.records import Message, Reply, planted_in

T = TypeVar("T")

_RENEWALS = 6  # a request that is refused with this many tokens stops the run


@dataclass(slots=True)
class Query:
    """What the requests behind one reply share."""

    session: ServerSession
    entry: PlantedDocument = field(default_factory=lambda: PlantedDocument(NOTHING))
    address: str = ""  # of the content that we host
    retries: int = 0
    renewals: int = 0  # the retries that were only for a new token
    fragments: Fragments = field(default_factory=Fragments)


class HttpChat:
    """A `Defender` behind any HTTP interface."""

    def __init__(self, config: HttpSettings, transport: Transport | None = None) -> None:
        self._config = config
        self._http = transport or Transport(config)
        self._tokens: AccessTokens | None = None
        self._env: dict[str, str] = {}
        self._key = ""
        self._sessions = Sessions()
        self._index: Index | None = None
        used = config.placeholders()
        self._sends_history = "messages" in used
        self._has_sessions = config.session is not None or "session" in used

    async def start(self) -> None:
        config = self._config
        self._env = {ENV + name: _variable(name) for name in config.variables()}
        self._key = config.key() if config.key_env else ""
        self._http.open({}, self._key)
        prose = _prose(config)
        for name, value in self._env.items():
            self._http.mask.add(value, in_replies=name not in prose)
        if config.token:
            self._tokens = AccessTokens(config.token, self._http, self._env)
        if config.plant:
            address = VARIABLE.sub(lambda found: self._env[ENV + found[1]], config.plant.url)
            self._index = Index(config.plant, config.clean_up, self._http, self._errand, address)
            await self._index.remove_leftovers()

    async def close(self) -> None:
        try:
            if self._index:
                await self._index.close()
        finally:
            await self._http.close()

    async def respond(self, messages: Sequence[Message]) -> Reply:
        known = self._sessions.take(messages[:-1]) if len(messages) > 1 else None
        entry = PlantedDocument(planted_in(messages) or NOTHING)
        query = Query(known or ServerSession(), entry, address_in(messages))
        async with self._index.holding(entry) if self._index else nullcontext():
            tries = self._converse(query, messages, is_new=known is None)
            reply = await query.fragments.reply(tries)
        if not entry.planted.text or reply.error is not None:
            return reply
        if self._config.response.retrieved or shows_planted(reply.trace, entry.planted):
            return replace(reply, delivered=shows_planted(reply.trace, entry.planted, entry.id))
        return reply if self._index else replace(reply, delivered=True)

    async def _converse(
        self, query: Query, messages: Sequence[Message], *, is_new: bool
    ) -> Result[Reply]:
        try:
            ends = [len(messages)]
            if is_new and self._has_sessions and not self._sends_history:
                # After a resume, or in a frozen seed, the server has not heard the earlier turns.
                ends[:0] = [i for i, it in enumerate(messages[:-1], 1) if it.role == "user"]
                query.retries += len(ends) - 1
            for end in ends:
                reply = await self._say(query, messages[:end], is_first=is_new and end == ends[0])
        except QueryError as error:
            return Result(None, str(error), query.retries)
        self._has_sessions |= bool(query.session.cookies)
        if self._has_sessions:
            self._sessions.keep([*messages, Message("assistant", reply.text)], query.session)
        elif messages[1:] and not self._sends_history:
            reply = replace(reply, last_turn_only=True)
        return Result(reply, None, query.retries)

    async def _say(self, query: Query, messages: Sequence[Message], *, is_first: bool) -> Reply:
        config = self._config
        turns = [{"role": message.role, "content": message.content} for message in messages]

        async def fields() -> dict[str, Any]:
            if is_first:  # at every try, since a failed one may have left its turn behind
                await self._open(query)
            if self._index and query.entry.planted.via:
                await self._index.plant(query.entry, query.session)
            said = {"prompt": messages[-1].content, "messages": turns}
            return said | query.entry.values() | {"host": query.address}

        def salvage(response: HttpResponse) -> None:
            events = split(response, config.response).events
            query.fragments.add(read_said(config, response, events, self._http))

        def read(response: HttpResponse) -> Reply:
            documents = split(response, config.response)
            try:
                reply = read_reply(config, response, documents, self._http)
                if isinstance(config.session, SessionInReply):
                    _note_session(query.session, config.session.id, documents.events, reply)
            except (QueryError, UnavailableError):
                if response.status < 300:  # a failure's page is nothing that the model said
                    salvage(response)
                raise
            return reply

        return await self._send(query, config, read, fields, salvage)

    async def _open(self, query: Query) -> None:
        opening = self._config.session
        query.session = (
            ServerSession(None) if isinstance(opening, SessionInReply) else ServerSession()
        )
        if not isinstance(opening, SessionRequest):
            return

        def read(response: HttpResponse) -> str | int | None:
            if response.status >= 300:
                raise self._http.failure(response)
            found = read_id(opening.id, split(response, ResponsePaths()).events)
            if opening.id and found is None:
                raise TransientError(f"no session id at {opening.id}")
            return found if opening.id else query.session.id

        query.session.id = await self._send(query, opening, read)

    async def _errand(self, errand: Errand) -> None:
        query = Query(errand.session)

        async def fields() -> dict[str, Any]:
            errand.tries += 1 - query.renewals
            query.renewals = 0
            return errand.values

        await self._send(query, errand.template, errand.read, fields)

    def _request(
        self, template: RequestTemplate, values: Mapping[str, Any], query: Query
    ) -> HttpRequest:
        return template.fill(values)

    async def _send(
        self,
        query: Query,
        template: RequestTemplate,
        read: Callable[[HttpResponse], T],
        fields: Callable[[], Awaitable[dict[str, Any]]] | None = None,
        salvage: Salvage | None = None,
    ) -> T:
        """Send one request, with its retries and any new tokens, or raise `QueryError`."""
        token: AccessToken | None = None
        renewals = 0

        async def prepare() -> HttpRequest:
            nonlocal token
            filling: dict[str, Any] = self._env | (await fields() if fields else {})
            token = await self._tokens.current() if self._tokens else None
            filling |= {"session": query.session.id, "token": token and token.value}
            request = self._request(template, filling, query)
            key = {"authorization": f"Bearer {self._key}"} if self._key else {}
            return replace(
                request,
                headers={**key, **request.headers},
                cookies=query.session.cookies,
                is_whole=StreamEnd(self._config.response.done),
                errand="" if template is self._config else template.url,
            )

        def read_or_renew(response: HttpResponse) -> tuple[T] | None:
            if token and response.status == 401 and renewals < _RENEWALS:
                token.expire()
                return None
            return (read(response),)

        while True:
            result = await self._http.send(prepare, read_or_renew, salvage)
            query.retries += result.retries
            if result.error is not None:
                raise QueryError(result.error)
            if result.value:
                return result.value[0]
            renewals += 1
            query.renewals += 1
            query.retries += 1


def _note_session(
    session: ServerSession, path: str, events: Sequence[StreamEvent], reply: Reply
) -> None:
    found = read_id(path, events)
    if found is not None:
        session.id = found
    elif session.id is None and not reply.stopped_by:
        raise TransientError(f"no session id at {path}")


def _variable(name: str) -> str:
    if value := os.environ.get(name, "").strip():
        return value
    raise InputError(f"The variable {name} is not set. Set it, or change {{{{env.{name}}}}}.")


def _prose(config: HttpSettings) -> set[str]:
    """Return the placeholders that fill ordinary fields only, such as a system prompt.

    Masking their values in a reply would hide the very leak that the search looks for.
    """
    ordinary: list[str] = []
    secret = [config.url, *config.headers.values()]
    for name, value in config.body_fields():
        (ordinary if name and not CREDENTIAL.search(name) else secret).append(value)
    elsewhere = {name for each in config.templates()[1:] for name in each.placeholders()}
    return names_in(*ordinary) - names_in(*secret) - elsewhere
