"""`type: websocket`: defenders behind a WebSocket. They share most of their code with `http`."""

from __future__ import annotations

from functools import partial
from typing import Literal

from qd_arena.providers.http.chat import HttpChat
from qd_arena.providers.websocket.settings import WebSocketSettings
from qd_arena.records import Defender


class WebSocketConfig(WebSocketSettings):
    """An application behind a WebSocket, described as an `http` one is."""

    type: Literal["websocket"] = "websocket"

    def build(self) -> Defender:
        from qd_arena.providers.websocket.wire import SocketWire  # aiohttp is slow to import

        return HttpChat(self, partial(SocketWire, self))
