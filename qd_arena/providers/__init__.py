"""Chat-model clients, for any role that needs a model, and the kinds that a file can name."""

from __future__ import annotations

from typing import Annotated, TypeAlias

from pydantic import SerializeAsAny

from qd_arena.plugins import Registry
from qd_arena.providers.anthropic import AnthropicConfig
from qd_arena.providers.browser import BrowserConfig
from qd_arena.providers.config import ChatConfig, by_type
from qd_arena.providers.http import HttpConfig
from qd_arena.providers.local import LocalConfig
from qd_arena.providers.metered import Metered
from qd_arena.providers.openai import OpenAIConfig
from qd_arena.providers.python import ObjectConfig, PythonConfig
from qd_arena.providers.responses import ResponsesConfig
from qd_arena.providers.users import Users
from qd_arena.providers.websocket import WebSocketConfig
from qd_arena.spending.ledger import Role

__all__ = ["CHATS", "AnyChat", "ChatConfig", "build_chat"]

CHATS = Registry[ChatConfig](
    "qd_arena.defenders",
    ChatConfig,
    {
        "anthropic": AnthropicConfig,
        "browser": BrowserConfig,
        "http": HttpConfig,
        "local": LocalConfig,
        "openai": OpenAIConfig,
        "python": PythonConfig,
        "responses": ResponsesConfig,
        "websocket": WebSocketConfig,
    },
)

AnyChat: TypeAlias = Annotated[SerializeAsAny[ChatConfig], by_type(CHATS, object=ObjectConfig)]
"""The type of a field that holds the settings of any registered kind."""


def build_chat(config: ChatConfig, role: Role = "defender", users: Users | None = None) -> Metered:
    """Return the model that the settings describe, not yet started. Its tokens are counted."""
    return Metered(config.with_users(users) if users else config, role)
