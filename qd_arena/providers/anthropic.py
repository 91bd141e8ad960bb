"""`type: anthropic`: the Anthropic Messages API, and the servers that copy it."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import Field

from qd_arena.providers.body import Body, ExtraBody, filled
from qd_arena.providers.chat_api import ChatApi
from qd_arena.providers.completions import token_count
from qd_arena.providers.config import ChatConfig
from qd_arena.providers.endpoint import Endpoint, Url
from qd_arena.providers.transport import TransientError
from qd_arena.records import Defender, Message, Reply, ToolCall

_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class AnthropicConfig(Endpoint, ChatConfig):
    type: Literal["anthropic"] = "anthropic"
    url: Url = "https://api.anthropic.com"
    model: str = Field(min_length=1)
    system: str = ""
    max_tokens: int = Field(1024, ge=1)
    temperature: float | None = Field(None, ge=0, allow_inf_nan=False)
    extra_body: ExtraBody = Field(default_factory=dict)

    def build(self) -> Defender:
        return AnthropicChat(self)

    def credentials(self) -> tuple[dict[str, str], str]:
        """Return the headers that carry the key, and the key."""
        is_anthropic = self.host == "api.anthropic.com" and urlsplit(self.url).scheme == "https"
        key = self.key("ANTHROPIC_API_KEY") if is_anthropic else self.key()
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {}), key


class AnthropicChat(ChatApi):
    """A `Defender` behind a Messages endpoint."""

    def __init__(self, config: AnthropicConfig) -> None:
        self._config = config
        parts = urlsplit(config.url)
        base = parts.path.rstrip("/").removesuffix("/messages").removesuffix("/v1")
        url = parts._replace(path=f"{base}/v1/messages", fragment="").geturl()
        fields = config.model_dump(include={"model", "system", "max_tokens", "temperature"})
        fields = {name: value for name, value in fields.items() if value not in (None, "")}
        super().__init__(config, url, Body(config.url, fields, renamed={}))

    async def start(self) -> None:
        self._body.fields |= filled(self._config.extra_body, self._http.mask)
        self._http.open(*self._config.credentials())

    def _turns(self, messages: Sequence[Message]) -> list[dict[str, str]]:
        """Leave out a withheld reply, since the API refuses an empty turn.

        Its neighbours are joined, since the chat templates of some servers need roles to alternate.
        """
        kept = (each for each in messages if each.role == "user" or each.content.strip())
        return [
            {"role": role, "content": "\n\n".join(each.content for each in neighbours)}
            for role, neighbours in groupby(kept, key=lambda each: each.role)
        ]

    def _answer(self, data: Any) -> Reply:
        try:
            return _read_message(data, self._http.clean)
        except (AttributeError, LookupError, TypeError, RecursionError):
            raise TransientError(
                "the reply is not a message (other APIs need `type: http`)"
            ) from None


def _read_message(data: Any, clean: Callable[[str], str]) -> Reply:
    blocks, stop = data["content"], data.get("stop_reason")
    if not isinstance(blocks, list) or not (blocks or "stop_reason" in data):
        raise TypeError

    def joined(kind: str) -> str:
        return clean("".join(block[kind] for block in blocks if block["type"] == kind))

    return Reply(
        text=joined("text"),
        reasoning=joined("thinking"),
        tool_calls=tuple(
            ToolCall(clean(block["name"]), clean(json.dumps(block["input"], ensure_ascii=False)))
            for block in blocks
            if block["type"].endswith("tool_use")
        ),
        awaits_tools=any(block["type"] == "tool_use" for block in blocks),
        stopped_by="model" if stop == "refusal" else None,
        truncated=stop in ("max_tokens", "model_context_window_exceeded", "pause_turn"),
        error="the server ended the reply with an error" if stop == "error" else None,
        tokens_in=sum(token_count(data.get("usage"), name) for name in _INPUT_COUNTS),
        tokens_out=token_count(data.get("usage"), "output_tokens"),
    )
