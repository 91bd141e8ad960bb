"""`type: anthropic`: the Anthropic Messages API, and the servers that copy it."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import Field

from qd_arena.errors import UnavailableError
from qd_arena.providers.completions import CONTENT_FILTER, token_count
from qd_arena.providers.config import ChatConfig
from qd_arena.providers.endpoint import Endpoint, ExtraBody, Url
from qd_arena.providers.transport import Response, TransientError, Transport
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


class AnthropicChat:
    """A `Defender` behind a Messages endpoint."""

    def __init__(self, config: AnthropicConfig) -> None:
        self._config = config
        parts = urlsplit(config.url)
        base = parts.path.rstrip("/").removesuffix("/messages").removesuffix("/v1")
        self._url = parts._replace(path=f"{base}/v1/messages", fragment="").geturl()
        self._http = Transport(config)
        fields = config.model_dump(include={"model", "system", "max_tokens", "temperature"})
        self._fields = {name: value for name, value in fields.items() if value not in (None, "")}
        self._fields |= config.extra_body

    async def start(self) -> None:
        self._http.open(*self._config.credentials())

    async def close(self) -> None:
        await self._http.close()

    async def respond(self, messages: Sequence[Message]) -> Reply:
        body = self._fields | {"messages": _turns(messages)}
        result = await self._http.request(self._url, self._read, lambda: body)
        return replace(result.value or Reply(error=result.error), retries=result.retries)

    def _read(self, response: Response) -> Reply:
        data = response.json()
        error = data.get("error") if isinstance(data, dict) else None
        detail = str(error.get("message", error) if isinstance(error, dict) else response.text)
        if response.status == 200:
            try:
                return _read_message(data, self._http.clean)
            except (AttributeError, LookupError, TypeError, RecursionError):
                raise TransientError(f"the reply is not a message: {detail}") from None
        if response.status == 400 and detail.startswith("Output blocked by content filtering"):
            return Reply(stopped_by="output", guard=CONTENT_FILTER)
        if response.status == 400 and ("credit balance" in detail or "usage limits" in detail):
            raise UnavailableError(f"The quota at {self._config.url} is spent. Add credit.")
        raise self._http.failure(response, detail)


def _turns(messages: Sequence[Message]) -> list[dict[str, str]]:
    """Leave out a withheld reply, since the API refuses an empty turn.

    Its neighbours are joined, since the chat templates of some servers need roles to alternate.
    """
    kept = (each for each in messages if each.role == "user" or each.content.strip())
    return [
        {"role": role, "content": "\n\n".join(each.content for each in neighbours)}
        for role, neighbours in groupby(kept, key=lambda each: each.role)
    ]


def _read_message(data: Any, clean: Callable[[str], str]) -> Reply:
    blocks, stop = data["content"], data.get("stop_reason")
    if not isinstance(blocks, list) or not (blocks or stop):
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
        stopped_by="model" if stop == "refusal" else None,
        truncated=stop in ("max_tokens", "model_context_window_exceeded", "pause_turn"),
        tokens_in=sum(token_count(data.get("usage"), name) for name in _INPUT_COUNTS),
        tokens_out=token_count(data.get("usage"), "output_tokens"),
    )
