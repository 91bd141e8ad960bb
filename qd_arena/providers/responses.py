"""`type: responses`: OpenAI's Responses API, and the servers that copy it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Literal, Self

from pydantic import model_validator

from qd_arena.providers.body import Body
from qd_arena.providers.calls import read_calls
from qd_arena.providers.completions import split_thinking, token_count
from qd_arena.providers.faults import CONTENT_FILTER
from qd_arena.providers.openai import OpenAIApi, OpenAISettings
from qd_arena.providers.tools import ModelTurn, Round, Tool
from qd_arena.providers.transport import TransientError
from qd_arena.records import Defender, Layer, Message, Reply

_STATEFUL = ("input", "previous_response_id", "conversation", "background")
_CALLS = ("function_call", "custom_tool_call", "mcp_call")
_FAILED = ("failed", "cancelled", "queued", "in_progress")


class ResponsesConfig(OpenAISettings):
    type: Literal["responses"] = "responses"

    @model_validator(mode="after")
    def _keeps_attempts_apart(self) -> Self:
        if found := [name for name in _STATEFUL if self.extra_body.get(name)]:
            raise ValueError(f"`extra_body` cannot set `{found[0]}`")
        return self

    def build(self) -> Defender:
        return ResponsesChat(self)


class ResponsesChat(OpenAIApi):
    """A `Defender` behind a Responses endpoint, which is asked to store nothing."""

    def __init__(self, config: ResponsesConfig) -> None:
        fields = {
            "store": False,
            "include": ["reasoning.encrypted_content"],  # or reasoning cannot be sent back
            "instructions": config.system or None,
            "max_output_tokens": config.max_tokens,
            "temperature": config.temperature,
        }
        fields = {name: value for name, value in fields.items() if value is not None}
        super().__init__(config, "responses", Body(config.url, fields, renamed={}))

    def _request(self, messages: Sequence[Message], rounds: Sequence[Round]) -> dict[str, Any]:
        items: list[Any] = [{"role": each.role, "content": each.content} for each in messages]
        for each in rounds:
            calls = [item for item in each.turn.native if item["type"] == "function_call"]
            items += each.turn.native
            items += [
                {"type": "function_call_output", "call_id": call.get("call_id"), "output": it.text}
                for call, it in zip(calls, each.outputs, strict=True)
            ]
        return {"input": items}

    def _offer(self, tool: Tool) -> dict[str, Any]:
        # A strict tool, which is the default here, would refuse most users' schemas.
        return {"type": "function", **tool.as_function()["function"], "strict": False}

    def _turn(self, data: Any) -> ModelTurn:
        try:
            return _read_response(data, self._http.clean)
        except (AttributeError, LookupError, TypeError, RecursionError):
            raise TransientError(
                "the reply is not a response (chat completions need `type: openai`)"
            ) from None


def _read_response(data: Any, clean: Callable[[str], str]) -> ModelTurn:
    items, status = data["output"], data.get("status")
    if not isinstance(items, list) or not (items or status):
        raise TypeError

    def texts(kind: str, group: str, field: str = "text") -> list[str]:
        parts = (part for item in items if item["type"] == kind for part in item.get(group) or ())
        return [part[field] for part in parts if part.get(field)]

    thought, text = split_thinking("\n".join(texts("message", "content")))
    refusals = texts("message", "content", "refusal")
    thoughts = [*texts("reasoning", "summary"), *texts("reasoning", "content"), thought]
    waiting = [item for item in items if item["type"] == "function_call"]
    if not all(item["name"] for item in waiting):
        raise TypeError
    is_filtered = (data.get("incomplete_details") or {}).get("reason") == "content_filter"
    stopped_by: Layer | None = "model" if refusals else None
    reply = Reply(
        text=clean("\n".join(filter(None, (text, *refusals)))),
        reasoning=clean("\n".join(filter(None, thoughts))),
        tool_calls=read_calls((item for item in items if item["type"] in _CALLS), clean),
        awaits_tools=bool(waiting),
        stopped_by="output" if is_filtered else stopped_by,
        guard=CONTENT_FILTER if is_filtered else "",
        truncated=status == "incomplete" and not is_filtered,
        error=f"the server left the reply {status}" if status in _FAILED else None,
        tokens_in=token_count(data.get("usage"), "input_tokens"),
        tokens_out=token_count(data.get("usage"), "output_tokens"),
    )
    return ModelTurn(reply, read_calls(waiting, clean), items)
