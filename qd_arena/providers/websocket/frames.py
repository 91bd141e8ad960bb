"""Reading the frames of a greeting or of a reply, up to its end."""

from __future__ import annotations

import asyncio

from aiohttp import ClientWebSocketResponse, WSCloseCode, WSMsgType

from qd_arena.providers.http.events import Event, frame_event
from qd_arena.providers.http.paths import find
from qd_arena.providers.http.reading import is_flagged, reports_error, values
from qd_arena.providers.transport import QueryError, TransientError
from qd_arena.providers.websocket.settings import WebSocketSettings
from qd_arena.providers.wire import HungUpError

_LINGER = 0.5  # seconds for the last frame to follow a block or an error, as it often does not


class Frames:
    """What a server sends in one try. If reading fails, `reply` holds what had come by then."""

    def __init__(self, config: WebSocketSettings) -> None:
        self._config, self._room = config, config.max_reply_bytes
        self.greeting: list[Event] = []
        self.reply: list[str] = []
        self._awaits_greeting = False

    def awaited(self) -> str:
        """Say what a try that timed out was still waiting for, if the file may be the cause."""
        if self._awaits_greeting:
            return "the end of the greeting. Check `greeting`"
        if self.reply:
            return "the end of the reply. Check `response.done`, `until` or `quiet`"
        return ""

    async def read_greeting(self, socket: ClientWebSocketResponse) -> None:
        greeting, self._awaits_greeting = self._config.greeting, True
        while len(self.greeting) != greeting:
            self.greeting.append(event := frame_event(await self._next(socket, [])))
            if reports_error(self._config.response, event):
                raise TransientError(f"the server greets with an error: {event.raw}")
            if isinstance(greeting, str) and find(greeting, event.data):
                break
        self._awaits_greeting = False

    async def read_reply(self, socket: ClientWebSocketResponse) -> None:
        config, paths = self._config, self._config.response
        patience: float | None = None  # the silence that ends the reply, once it has begun
        while True:
            try:
                async with asyncio.timeout(patience):
                    event = frame_event(await self._next(socket, self.reply))
            except TimeoutError:
                return
            if event.raw == paths.done:
                self.reply.pop()
                return
            if event.name == paths.done or find(config.until, event.data):
                return
            if reports_error(paths, event) or is_flagged(config.blocked, event):
                patience = config.quiet or _LINGER
            elif config.guard_only or any(values(paths.text, [event])):
                patience = config.quiet

    async def _next(self, socket: ClientWebSocketResponse, kept: list[str]) -> str:
        """Add the next frame's text to `kept`, and return it. A binary frame is read as UTF-8."""
        message = await socket.receive()
        too_large = f"the reply is larger than max_reply_bytes ({self._config.max_reply_bytes})"
        if message.type == WSMsgType.ERROR:
            if getattr(message.data, "code", None) == WSCloseCode.MESSAGE_TOO_BIG:
                raise QueryError(too_large)
            raise TransientError(f"the connection failed ({type(message.data).__name__})")
        if message.type not in (WSMsgType.TEXT, WSMsgType.BINARY):
            said = f" ({message.data} {message.extra or ''}".rstrip() + ")" if message.data else ""
            raise HungUpError(f"the server closed the connection before its reply ended{said}")
        data = message.data.encode() if message.type == WSMsgType.TEXT else message.data
        kept.append(data[: self._room].decode(errors="replace"))
        self._room -= len(data) or 1  # so that empty frames are bounded too
        if self._room < 0:
            raise QueryError(too_large)
        return kept[-1]
