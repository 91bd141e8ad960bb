"""Playing a conversation against an application behind HTTP or a WebSocket."""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from uuid import uuid4

from qd_arena.errors import QueryError, UnavailableError
from qd_arena.lifetime import Assembly
from qd_arena.providers.http.client import Client
from qd_arena.providers.http.events import split
from qd_arena.providers.http.index import Index, PlantedDocument
from qd_arena.providers.http.reading import as_reply, read_said, session_in
from qd_arena.providers.http.settings import HttpSettings, SessionInReply, SessionRequest
from qd_arena.providers.planting import NOTHING, shows_planted
from qd_arena.providers.retries import Tries
from qd_arena.providers.sessions import Chat, Session
from qd_arena.providers.wire import HttpResponse, ServerSession, SessionLostError, TransientError
from qd_arena.records import Reply, Request, user_turns


class HttpChat(Assembly, Chat):
    def __init__(self, config: HttpSettings) -> None:
        self.config, self.client = config, Client(config, config)
        self.index = Index(config.plant, config.clean_up, self.client) if config.plant else None
        self.sends_history = config.sends_history
        self.has_sessions = config.has_sessions  # or the server shows it, by setting a cookie
        super().__init__(self.client, *filter(None, [self.index]))

    def open(self, user: str = "") -> Session:
        conversation = _ServerConversation(self, user)
        return Session(conversation.ask, conversation.close)


class _ServerConversation:
    """One conversation, and the session in which the server has heard it.

    If that session has not heard just the earlier turns, they are said again in a new one. That is
    so after a resume, a lost connection, or a turn that the server rejected.
    """

    def __init__(self, chat: HttpChat, user: str) -> None:
        self._chat, self._client, self._config, self._user = chat, chat.client, chat.config, user
        self._session: ServerSession | None = None
        self._heard: tuple[str, ...] | None = None  # the user's turns, if the session can go on

    async def ask(self, request: Request) -> Reply:
        index, tries = self._chat.index, Tries()
        document = PlantedDocument(planted := request.planted or NOTHING)
        async with index.holding(document) if index else nullcontext():
            try:
                reply = await self._converse(request, document, tries)
            except (QueryError, UnavailableError) as error:
                reply = tries.failed(error)
        reply = tries.concluded(reply).mapped(self._client.mask.clean)
        if not planted.text or reply.error is not None:
            return reply
        if self._config.response.retrieved or shows_planted(reply.trace, planted):
            return replace(reply, delivered=shows_planted(reply.trace, planted, document.id))
        return reply if index else replace(reply, delivered=True)

    async def close(self) -> None:
        if self._session:
            self._client.release(self._session)
        self._session = self._heard = None

    async def _converse(self, request: Request, document: PlantedDocument, tries: Tries) -> Reply:
        """A conversation that has lost its connection begins again, even with no `retries`."""
        restarts = max(self._config.retries, 1)
        while True:
            try:
                return await self._catch_up(request, document, tries)
            except SessionLostError as error:
                if not restarts:
                    raise QueryError(self._client.mask.quote(str(error))) from None
                restarts -= 1
                tries.retries += 1

    async def _catch_up(self, request: Request, document: PlantedDocument, tries: Tries) -> Reply:
        """Say the last turn, after any earlier ones that the server needs and has not heard."""
        chat, messages = self._chat, request.messages
        is_new, self._heard, ends = self._heard != user_turns(messages[:-1]), None, [len(messages)]
        if is_new and chat.has_sessions and not chat.sends_history:
            ends[:0] = [end for end, each in enumerate(messages[:-1], 1) if each.role == "user"]
            tries.retries += len(ends) - 1
        for end in ends:
            turn = replace(request, messages=messages[:end])
            say = partial(self._try, turn, document, tries, is_first=is_new and end == ends[0])
            reply = await self._client.retrying(say, tries)
        chat.has_sessions |= bool(self._session and self._session.cookies)
        if chat.has_sessions:
            self._heard = user_turns(messages)
        elif messages[1:] and not chat.sends_history:
            return replace(reply, last_turn_only=True)
        return reply

    async def _try(
        self, request: Request, document: PlantedDocument, tries: Tries, *, is_first: bool
    ) -> Reply:
        config, index = self._config, self._chat.index
        if is_first:  # at every try, since a failed one may have left its turn behind
            await self._open(tries)
        session = self._session
        assert session
        if index and document.planted.via:
            await index.plant(document, session)
        values = config.said(request.messages, session.seed) | document.values()
        values["host"] = request.host
        async with self._client.exchange(config, session, values, tries) as response:
            stream = split(response, config.response)
            said = read_said(config, response, stream)
            try:
                reply = as_reply(said, config, response, stream, self._client)
                if isinstance(named := config.session, SessionInReply):
                    if (found := session_in(named, response.headers, stream.events)) is not None:
                        session.id = found
                    elif session.id == named.at_first and not reply.stopped_by:
                        raise TransientError(f"no session id at {named.place}")
            except (QueryError, UnavailableError):
                if response.cut or response.status < 300:  # the model wrote no failure's page
                    tries.add(said)
                raise
            return reply

    async def _open(self, tries: Tries) -> None:
        await self.close()
        opening = self._config.session
        known_as = opening.at_first if isinstance(opening, SessionInReply) else str(uuid4())
        self._session = session = ServerSession(known_as, self._user)
        if not isinstance(opening, SessionRequest):
            return

        def read(response: HttpResponse) -> str | int | None:
            if response.status >= 300:
                raise self._client.failure(response)
            events = split(response).events
            found = session_in(opening, response.headers, events) if opening.place else session.id
            if found is None:
                raise TransientError(f"no session id at {opening.place}")
            return found

        session.id = await self._client.send(opening, session, {}, read, tries)
