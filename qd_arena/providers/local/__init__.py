"""`type: local`: Hugging Face chat models, run in this process. Torch loads as a model starts."""

from __future__ import annotations

from typing import ClassVar, Literal

from pydantic import Field, JsonValue

from qd_arena.providers.config import ChatConfig
from qd_arena.providers.local.chat import LocalChat
from qd_arena.records import Defender
from qd_arena.spending.ledger import FREE, Prices


class LocalConfig(ChatConfig):
    """A Hugging Face chat model that runs in this process."""

    concurrency: ClassVar[int] = 64  # enough to fill its batches
    calls_tools: ClassVar[bool] = True
    default_limit: ClassVar[int] = 256  # or a model that repeats itself would fill its context

    type: Literal["local"] = "local"
    model: str = Field(min_length=1)
    system: str = ""
    max_tokens: int | None = Field(None, ge=1)
    device: str | None = None
    chat_template_kwargs: dict[str, JsonValue] = Field(default_factory=dict)
    prices: Prices | None = FREE

    @property
    def limit(self) -> int:
        """The most tokens of a reply."""
        return self.max_tokens or self.default_limit

    @property
    def shows_no_calls(self) -> bool:
        return True

    def build(self) -> Defender:
        return LocalChat(self)
