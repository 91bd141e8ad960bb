"""Chat-model clients, for any role that needs a model."""

from qd_arena.providers.config import ChatConfig
from qd_arena.providers.registry import CHATS, AnyChat, build_chat

__all__ = ["CHATS", "AnyChat", "ChatConfig", "build_chat"]
