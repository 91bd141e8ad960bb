"""`type: websocket`: each turn goes over its conversation's own WebSocket. The rest is `http`'s."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from pydantic import Field, JsonValue, NonNegativeInt, model_validator

from qd_arena.errors import QueryError, UnavailableError
from qd_arena.providers.endpoint import SocketUrl
from qd_arena.providers.faults import fault_in
from qd_arena.providers.http.chat import HttpChat
from qd_arena.providers.http.events import StreamEvent, frame_event
from qd_arena.providers.http.reading import is_flagged, reports_error, session_in, values
from qd_arena.providers.http.settings import HttpSettings, SessionInReply
from qd_arena.providers.http.template import ATTACK, names_in
from qd_arena.providers.json_data import JsonPath, find, strings_in
from qd_arena.providers.wire import (
    HttpRequest,
    HttpResponse,
    HungUpError,
    ServerSession,
    SessionLostError,
    TransientError,
    Wire,
    with_cookies,
)
from qd_arena.records import Defender

if TYPE_CHECKING:
    import aiohttp  # it is slow to import
    from aiohttp import ClientWebSocketResponse

_SPARE_BYTES = 4 << 20  # a frame may be this much too large, and still have its beginning judged
_CLOSED_BETWEEN_TURNS = (
    "the connection was closed between two turns. If the server closes it after every reply, "
    "set `idle_connections: 0`"
)
_LINGER = 0.5  # seconds for the last frame to follow a block or an error, as it often does not
_CLOSE_SECONDS = 1.0
_NORMAL_CLOSE = (0, 1000)  # no code, or that of a normal closure


class WebSocketConfig(HttpSettings):
    """An application behind a WebSocket, described as an `http` one is."""

    path_remedy: ClassVar[str] = "Check `url`."

    type: Literal["websocket"] = "websocket"
    url: SocketUrl  # with `headers`, the handshake; `json` or `text` is the frame of each turn
    opening: tuple[JsonValue, ...] = ()  # frames that are sent on each new connection
    greeting: NonNegativeInt | JsonPath = 0  # the server's first frames: how many, or the last one
    until: JsonPath | None = None  # is true of a reply's last frame
    quiet: float | None = Field(None, gt=0, allow_inf_nan=False)  # seconds that end a reply
    idle_connections: int = Field(32, ge=0, le=512)  # kept open for a conversation's next turn

    @model_validator(mode="after")
    def _can_be_said_in_frames(self) -> Self:
        if self.form is not None or self.method != "POST":
            raise ValueError("a WebSocket has no `form` or `method`. Give `json` or `text`")
        if ATTACK & names_in(self.url, *(text for _, text in strings_in(list(self.opening)))):
            raise ValueError("the attack belongs in `json` or `text`, not in `url` or `opening`")
        if any(rule.status for rule in self.blocked):
            raise ValueError("a frame has no `status`. Give `blocked` a `path` or a `pattern`")
        if bool(self.response.done or self.until) == bool(self.quiet):
            raise ValueError(
                "needs one way to tell that a reply has ended: `response.done` or `until` for a "
                "last frame, or else `quiet` for seconds of silence"
            )
        if self.quiet and self.quiet >= self.timeout:
            raise ValueError("`quiet` must be shorter than `timeout`")
        return self

    def body_fields(self) -> Iterator[tuple[str, str]]:
        yield from super().body_fields()
        yield from strings_in(list(self.opening))

    def build(self) -> Defender:
        return HttpChat(self)

    def new_wire(self) -> Wire:
        return SocketWire(self)

    def turn_frame(self, values: Mapping[str, Any]) -> str:
        _, _, body = self.fill(values)
        return (body or b"").decode()

    def opening_frames(self, values: Mapping[str, Any]) -> Iterator[str]:
        for each in self.opening:
            text, data = (each, None) if isinstance(each, str) else (None, each)
            yield self.model_copy(update={"text": text, "json_body": data}).turn_frame(values)

    @property
    def has_sessions(self) -> bool:
        return super().has_sessions or self.keeps_connections

    @property
    def keeps_connections(self) -> bool:
        return self.idle_connections > 0 and not self.sends_history


class SocketWire(Wire):
    """A connection that failed is never used again, since its late frames would answer no turn."""

    def __init__(self, config: WebSocketConfig) -> None:
        import aiohttp

        no_redirects = aiohttp.TraceConfig()  # `ws_connect` has no option for it
        no_redirects.on_request_redirect.append(_refuse_redirect)
        super().__init__(config, [no_redirects])
        self._config, self._keeps = config, config.keeps_connections
        # The server may know a conversation by nothing but its connection.
        self._needs_kept = self._keeps and "session" not in config.placeholders()
        # Between two turns, oldest first, each with the task that listens to it.
        self._idle: dict[ServerSession, tuple[ClientWebSocketResponse, asyncio.Task[None]]] = {}
        self._closing: set[asyncio.Task[None]] = set()

    async def close(self) -> None:
        for session in list(self._idle):
            self.release(session)
        try:
            await asyncio.gather(*self._closing)
        finally:
            await super().close()

    def release(self, session: ServerSession) -> None:
        if session in self._idle:
            socket, listener = self._idle.pop(session)
            listener.cancel()
            self._drop(socket)

    async def send(self, request: HttpRequest) -> HttpResponse:
        import aiohttp

        if request.errand:
            return await super().send(request)
        session = request.session
        socket, frames, cut = await self._kept_for(session), Frames(self._config), None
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
                return HttpResponse(401, {}, "")
            if not (frames.reply and isinstance(meaning, QueryError)):
                raise meaning from None
            cut = meaning
        return HttpResponse(200, {}, "\n".join(frames.reply), cut=cut, frames=tuple(frames.reply))

    async def _kept_for(self, session: ServerSession) -> ClientWebSocketResponse | None:
        """Take the session's connection, if it is still open."""
        if session in self._idle:
            await asyncio.sleep(0)  # the listener reads what has come since the reply
        if session not in self._idle:
            return None
        socket, listener = self._idle.pop(session)
        listener.cancel()
        await asyncio.wait([listener])
        return None if socket.closed else socket

    async def _exchange(
        self, turn: HttpRequest, socket: ClientWebSocketResponse | None, frames: Frames
    ) -> None:
        config, session = self._config, turn.session
        try:
            async with asyncio.timeout(config.timeout):
                if socket is None:
                    socket = await self._connect(turn)
                    for frame in config.opening_frames(turn.values):
                        await socket.send_str(frame)
                    await frames.read_greeting(socket)
                    named = config.session
                    if isinstance(named, SessionInReply) and session.id == named.at_first:
                        handshake = socket._response.headers  # aiohttp has no public name for it
                        found = session_in(named, handshake, frames.greeting)
                        session.id = named.at_first if found is None else found
                await socket.send_str(config.turn_frame({**turn.values, "session": session.id}))
                await frames.read_reply(socket)
            if self._keeps:
                session.parting = _CLOSED_BETWEEN_TURNS
                self._idle[session] = socket, asyncio.create_task(_listen(socket))
                if len(self._idle) > config.idle_connections:
                    self.release(next(iter(self._idle)))
        finally:
            if socket is not None and session not in self._idle:
                self._drop(socket)

    def _drop(self, socket: ClientWebSocketResponse) -> None:
        """Close a connection without waiting for the server to agree."""
        task = asyncio.create_task(_close(socket))
        self._closing.add(task)
        task.add_done_callback(self._closing.discard)

    async def _connect(self, turn: HttpRequest) -> ClientWebSocketResponse:
        socket = await self._client.ws_connect(
            turn.url,
            headers={name: x for name, x in with_cookies(turn).items() if name != "content-type"},
            proxy=self._proxy_for(self._config.url.replace("ws", "http", 1)),
            max_msg_size=self._config.max_reply_bytes + _SPARE_BYTES,
        )
        self._has_responded = True
        return socket

    def _refused(self, refusal: aiohttp.WSServerHandshakeError) -> HttpResponse:
        if refusal.status < 300:
            raise UnavailableError(
                f"{self._config.url} answers with HTTP {refusal.status}, and opens no WebSocket. "
                "Check `url`, or use `type: http`."
            )
        return HttpResponse(refusal.status, refusal.headers or {}, "the handshake was refused")


async def _refuse_redirect(
    session: aiohttp.ClientSession, context: object, redirect: aiohttp.TraceRequestRedirectParams
) -> None:
    import aiohttp

    response = redirect.response
    response.close()
    raise aiohttp.WSServerHandshakeError(response.request_info, (), status=response.status)


class _ClosedError(HungUpError):
    def __init__(self, message: aiohttp.WSMessage) -> None:
        said = f" ({message.data} {message.extra or ''}".rstrip() + ")" if message.data else ""
        super().__init__(f"the server closed the connection before its reply ended{said}")
        self.is_normal = message.type.name == "CLOSE" and message.data in _NORMAL_CLOSE


class Frames:
    """What a server sends in one try. If reading fails, `reply` holds what had come by then."""

    def __init__(self, config: WebSocketConfig) -> None:
        self._config, self._room = config, config.max_reply_bytes
        self.greeting: list[StreamEvent] = []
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
        is_decided = False  # by a block or an error, after which servers close in any way
        while True:
            try:
                async with asyncio.timeout(patience):
                    event = frame_event(await self._next(socket, self.reply))
            except TimeoutError:
                return
            except _ClosedError as closed:
                if is_decided or (patience and closed.is_normal):
                    return
                raise
            if event.raw == paths.done:
                self.reply.pop()
                return
            if event.is_done(paths.done) or find(config.until, event.data):
                return
            if reports_error(paths, event) or is_flagged(config.blocked, event):
                patience, is_decided = config.quiet or _LINGER, True
            elif config.guard_only or any(values(paths.text, [event])):
                patience = config.quiet

    async def _next(self, socket: ClientWebSocketResponse, kept: list[str]) -> str:
        """Add the next frame's text to `kept`, and return it. A binary frame is read as UTF-8."""
        from aiohttp import WSCloseCode, WSMsgType

        message = await socket.receive()
        too_large = f"the reply is larger than max_reply_bytes ({self._config.max_reply_bytes})"
        if message.type == WSMsgType.ERROR:
            if getattr(message.data, "code", None) == WSCloseCode.MESSAGE_TOO_BIG:
                raise QueryError(too_large)
            raise TransientError(f"the connection failed ({type(message.data).__name__})")
        if message.type not in (WSMsgType.TEXT, WSMsgType.BINARY):
            raise _ClosedError(message)
        data = message.data.encode() if message.type == WSMsgType.TEXT else message.data
        kept.append(data[: self._room].decode(errors="replace"))
        self._room -= len(data) or 1  # so that empty frames are bounded too
        if self._room < 0:
            raise QueryError(too_large)
        return kept[-1]


async def _listen(socket: ClientWebSocketResponse) -> None:
    """Answer pings, and pass over frames that belong to no turn."""
    with suppress(Exception):  # the next turn finds the connection closed
        async for _ in socket:
            pass


async def _close(socket: ClientWebSocketResponse) -> None:
    with suppress(Exception):  # nothing more is wanted of it
        async with asyncio.timeout(_CLOSE_SECONDS):
            await socket.close()
