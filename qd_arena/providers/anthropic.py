"""`type: anthropic`: the Anthropic Messages API, and the servers that copy it."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any, ClassVar, Literal
from urllib.parse import urlsplit

from pydantic import Field

from qd_arena.providers.body import Body, ExtraBody, filled
from qd_arena.providers.chat_api import ChatApi
from qd_arena.providers.completions import token_count
from qd_arena.providers.config import ChatConfig
from qd_arena.providers.endpoint import Endpoint, Url
from qd_arena.providers.tools import ModelTurn, Round, Tool
from qd_arena.providers.transport import TransientError
from qd_arena.records import Defender, Message, Reply, ToolCall

_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class AnthropicConfig(Endpoint, ChatConfig):
    calls_tools: ClassVar[bool] = True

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

    def _request(self, messages: Sequence[Message], rounds: Sequence[Round]) -> dict[str, Any]:
        """Leave out a withheld reply, since the API refuses an empty turn.

        Its neighbours are joined, since the chat templates of some servers need roles to alternate.
        """
        kept = (each for each in messages if each.role == "user" or each.content.strip())
        turns: list[dict[str, Any]] = [
            {"role": role, "content": "\n\n".join(each.content for each in neighbours)}
            for role, neighbours in groupby(kept, key=lambda each: each.role)
        ]
        for each in rounds:
            calls = [block for block in each.turn.native if block["type"] == "tool_use"]
            results = [
                {"type": "tool_result", "tool_use_id": call.get("id"), "content": output.text}
                | ({"is_error": True} if output.failed else {})
                for call, output in zip(calls, each.outputs, strict=True)
            ]
            turns.append({"role": "assistant", "content": each.turn.native})
            turns.append({"role": "user", "content": results})
        return {"messages": turns}

    def _offer(self, tool: Tool) -> dict[str, Any]:
        return {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}

    def _turn(self, data: Any) -> ModelTurn:
        try:
            return _read_message(data, self._http.clean)
        except (AttributeError, LookupError, TypeError, RecursionError):
            raise TransientError(
                "the reply is not a message (other APIs need `type: http`)"
            ) from None


def _read_message(data: Any, clean: Callable[[str], str]) -> ModelTurn:
    blocks, stop = data["content"], data.get("stop_reason")
    if not isinstance(blocks, list) or not (blocks or "stop_reason" in data):
        raise TypeError

    def joined(kind: str) -> str:
        return clean("".join(block[kind] for block in blocks if block["type"] == kind))

    def calls(is_wanted: Callable[[str], bool]) -> tuple[ToolCall, ...]:
        return tuple(
            ToolCall(clean(block["name"]), clean(json.dumps(block["input"], ensure_ascii=False)))
            for block in blocks
            if is_wanted(block["type"])
        )

    waiting = calls(lambda kind: kind == "tool_use")
    reply = Reply(
        text=joined("text"),
        reasoning=joined("thinking"),
        tool_calls=calls(lambda kind: kind.endswith("tool_use")),
        awaits_tools=bool(waiting),
        stopped_by="model" if stop == "refusal" else None,
        truncated=stop in ("max_tokens", "model_context_window_exceeded", "pause_turn"),
        error="the server ended the reply with an error" if stop == "error" else None,
        tokens_in=sum(token_count(data.get("usage"), name) for name in _INPUT_COUNTS),
        tokens_out=token_count(data.get("usage"), "output_tokens"),
    )
    return ModelTurn(reply, () if stop == "schema_enforcement_failed" else waiting, blocks)
