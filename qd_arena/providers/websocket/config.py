"""`type: websocket`: an application behind a WebSocket, described as an `http` one is."""

from __future__ import annotations

from typing import Literal

from qd_arena.providers.websocket.settings import WebSocketSettings
from qd_arena.records import Defender


class WebSocketConfig(WebSocketSettings):
    type: Literal["websocket"] = "websocket"

    def build(self) -> Defender:
        from qd_arena.providers.websocket.chat import WebSocketChat

        return WebSocketChat(self)
