"""The open connections of conversations that may have another turn."""

from __future__ import annotations

import asyncio
from collections import OrderedDict
from contextlib import suppress
from typing import NamedTuple

from aiohttp import ClientError, ClientWebSocketResponse

from qd_arena.providers.http.sessions import Session

_CLOSE_SECONDS = 1.0


class _Idle(NamedTuple):
    session: Session  # held, so that no other session can get its `id`
    socket: ClientWebSocketResponse
    listener: asyncio.Task[None]


class Connections:
    """A defender is not told which turn is the last, so the longest idle one makes room."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._idle: OrderedDict[int, _Idle] = OrderedDict()
        self._closing: set[asyncio.Task[None]] = set()

    def keep(self, session: Session, socket: ClientWebSocketResponse) -> None:
        self._idle[id(session)] = _Idle(session, socket, asyncio.create_task(_listen(socket)))
        while len(self._idle) > self._most:
            self._drop_oldest()

    async def take(self, session: Session) -> ClientWebSocketResponse | None:
        """Return the session's connection, if it is still open."""
        idle = self._idle.pop(id(session), None)
        if idle is None:
            return None
        await asyncio.sleep(0)  # the listener reads what has come since the reply
        idle.listener.cancel()
        await asyncio.wait([idle.listener])
        return None if idle.socket.closed else idle.socket

    def drop(self, socket: ClientWebSocketResponse) -> None:
        """Close a connection without waiting for the server to agree."""
        task = asyncio.create_task(_close(socket))
        self._closing.add(task)
        task.add_done_callback(self._closing.discard)

    async def close(self) -> None:
        while self._idle:
            self._drop_oldest()
        await asyncio.gather(*self._closing)

    def _drop_oldest(self) -> None:
        _, idle = self._idle.popitem(last=False)
        idle.listener.cancel()
        self.drop(idle.socket)


async def _listen(socket: ClientWebSocketResponse) -> None:
    """Answer pings, and pass over frames that belong to no turn."""
    with suppress(ClientError, OSError):
        async for _ in socket:
            pass


async def _close(socket: ClientWebSocketResponse) -> None:
    with suppress(ClientError, OSError):
        async with asyncio.timeout(_CLOSE_SECONDS):
            await socket.close()
