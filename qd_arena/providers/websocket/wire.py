"""One turn and its reply, over a conversation's own WebSocket."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import aiohttp

from qd_arena.errors import UnavailableError
from qd_arena.providers.faults import fault_in
from qd_arena.providers.http.reading import read_id
from qd_arena.providers.http.sessions import Session
from qd_arena.providers.http.settings import SessionInReply
from qd_arena.providers.websocket.connections import Connections
from qd_arena.providers.websocket.frames import Frames
from qd_arena.providers.websocket.settings import WebSocketSettings
from qd_arena.providers.wire import (
    QueryError,
    Request,
    Response,
    TransientError,
    Wire,
    proxy_for,
    with_cookies,
)

_SPARE_BYTES = 4 << 20  # a frame may be this much too large, and still have its beginning judged
_CLOSED_BETWEEN_TURNS = (
    "the connection was closed between two turns. If the server closes it after every reply, "
    "set `idle_connections: 0`"
)


class SessionLostError(UnavailableError):
    """The connection that held a conversation's earlier turns is gone, so nothing was sent."""


@dataclass(frozen=True, slots=True, kw_only=True)
class SocketTurn(Request):
    """A handshake, in case one is needed, and the values that fill the frames."""

    session: Session
    values: Mapping[str, Any]

    def filling(self) -> Mapping[str, Any]:
        """A greeting may have named the session since the handshake was filled."""
        return {**self.values, "session": self.session.id}


class SocketWire(Wire):
    """A connection that failed is never used again, since its late frames would answer no turn."""

    def __init__(self, config: WebSocketSettings, headers: Mapping[str, str]) -> None:
        no_redirects = aiohttp.TraceConfig()  # `ws_connect` has no option for it
        no_redirects.on_request_redirect.append(_refuse_redirect)
        super().__init__(config, headers, [no_redirects])
        self._config, self._proxy = config, proxy_for(config.url.replace("ws", "http", 1))
        self._keeps, self._needs_kept = config.keeps_connections, config.session_is_connection
        self._connections = Connections(config.idle_connections)

    async def close(self) -> None:
        try:
            await self._connections.close()
        finally:
            await super().close()

    async def send(self, request: Request) -> Response:
        if not isinstance(request, SocketTurn):
            return await super().send(request)
        session, frames, cut = request.session, Frames(self._config), None
        socket = await self._connections.take(session)
        if socket is None and session.parting and self._needs_kept:
            raise SessionLostError(session.parting)
        try:
            await self._exchange(request, socket, frames)
        except aiohttp.WSServerHandshakeError as refusal:
            return self._refused(refusal)
        except (QueryError, aiohttp.ClientError, OSError, ValueError) as error:
            meaning = self._meaning(error, self._config.url)
            if isinstance(error, TimeoutError) and (awaited := frames.awaited()):
                meaning = TransientError(f"waited {self._config.timeout:g} s for {awaited}")
            session.parting = session.parting and str(meaning)
            if any((fault := fault_in(x.data, 200)) and fault.is_bad_key for x in frames.greeting):
                return Response(401, {}, "")
            if not (frames.reply and isinstance(meaning, QueryError)):
                raise meaning from None
            cut = meaning
        return Response(200, {}, "\n".join(frames.reply), cut=cut, frames=tuple(frames.reply))

    async def _exchange(
        self, turn: SocketTurn, socket: aiohttp.ClientWebSocketResponse | None, frames: Frames
    ) -> None:
        is_kept = False
        try:
            async with asyncio.timeout(self._config.timeout):
                if socket is None:
                    socket = await self._connect(turn)
                    await self._greet(turn, socket, frames)
                await socket.send_str(self._config.turn_frame(turn.filling()))
                await frames.read_reply(socket)
            if is_kept := self._keeps:
                turn.session.parting = _CLOSED_BETWEEN_TURNS
                self._connections.keep(turn.session, socket)
        finally:
            if socket is not None and not is_kept:
                self._connections.drop(socket)

    async def _connect(self, turn: SocketTurn) -> aiohttp.ClientWebSocketResponse:
        socket = await self._session.ws_connect(
            turn.url,
            headers=with_cookies(turn),
            proxy=self._proxy,
            max_msg_size=self._config.max_reply_bytes + _SPARE_BYTES,
        )
        self._has_responded = True
        return socket

    async def _greet(
        self, turn: SocketTurn, socket: aiohttp.ClientWebSocketResponse, frames: Frames
    ) -> None:
        for frame in self._config.opening_frames(turn.filling()):
            await socket.send_str(frame)
        await frames.read_greeting(socket)
        if isinstance(named := self._config.session, SessionInReply) and turn.session.id is None:
            turn.session.id = read_id(named.id, frames.greeting)

    def _refused(self, refusal: aiohttp.WSServerHandshakeError) -> Response:
        if refusal.status < 300:
            raise UnavailableError(
                f"{self._config.url} answers with HTTP {refusal.status}, and opens no WebSocket. "
                "Check `url`, or use `type: http`."
            )
        return Response(refusal.status, refusal.headers or {}, "the handshake was refused")


async def _refuse_redirect(
    session: aiohttp.ClientSession, context: object, redirect: aiohttp.TraceRequestRedirectParams
) -> None:
    response = redirect.response
    response.close()
    raise aiohttp.WSServerHandshakeError(response.request_info, (), status=response.status)
