"""`type: local`: a Hugging Face chat model that runs in this process."""

from __future__ import annotations

from typing import ClassVar, Literal

from pydantic import Field, JsonValue

from qd_arena.providers.config import ChatConfig, later_field
from qd_arena.records import Defender
from qd_arena.spending.ledger import FREE, Prices


class LocalConfig(ChatConfig):
    concurrency: ClassVar[int] = 64  # enough to fill its batches
    calls_tools: ClassVar[bool] = True

    type: Literal["local"] = "local"
    model: str = Field(min_length=1)
    system: str = ""
    max_tokens: int = Field(32, ge=1)
    device: str | None = None
    chat_template_kwargs: dict[str, JsonValue] = Field(default_factory=dict)
    prices: Prices | None = later_field(FREE)

    def build(self) -> Defender:
        from qd_arena.providers.local import LocalChat

        return LocalChat(
            self.model, self.system, self.max_tokens, self.device, self.chat_template_kwargs
        )
