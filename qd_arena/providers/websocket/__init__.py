"""Defenders behind a WebSocket. They share their templates, paths and sessions with `http`."""

from qd_arena.providers.websocket.config import WebSocketConfig

__all__ = ["WebSocketConfig"]
