"""`type: responses`: OpenAI's Responses API, and the servers that copy it."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Literal, Self

from pydantic import model_validator

from qd_arena.providers.calls import (
    NO_ANSWER,
    ends_unanswered,
    read_call,
    read_items,
    split_thinking,
)
from qd_arena.providers.chat_api import ChatApi
from qd_arena.providers.faults import CONTENT_FILTER
from qd_arena.providers.openai import OpenAISettings
from qd_arena.providers.tools import ModelInput, ModelTurn, OfferedTool
from qd_arena.records import Defender, Layer, Message
from qd_arena.text.words import is_blank

_STATEFUL = ("input", "previous_response_id", "conversation", "background")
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


class ResponsesChat(ChatApi):
    """The endpoint is asked to store nothing."""

    unreadable = "the reply is not a response (chat completions need `type: openai`)"
    system_field = "instructions"

    def __init__(self, config: ResponsesConfig) -> None:
        super().__init__(
            config,
            "responses",
            store=False,
            include=["reasoning.encrypted_content"],  # or reasoning cannot be sent back
            max_output_tokens=config.max_tokens,
        )

    def _conversation(self, given: ModelInput) -> dict[str, Any]:
        items: list[Any] = []
        for each in given.history():
            if isinstance(each, Message):
                items.append({"role": each.role, "content": each.content})
                continue
            calls = [item for item in each.turn.native if item["type"] == "function_call"]
            items += each.turn.native
            items += [
                {"type": "function_call_output", "call_id": call.get("call_id"), "output": it.text}
                for call, it in zip(calls, each.outputs, strict=True)
            ]
        return {"input": items}

    def _offer(self, tool: OfferedTool) -> dict[str, Any]:
        # A strict tool, which is the default here, would refuse most users' schemas.
        return {"type": "function", **tool.as_function()["function"], "strict": False}

    def _read_turn(self, data: Any) -> ModelTurn:
        items, status = data["output"], data.get("status")
        if not isinstance(items, list) or not (items or status):
            raise TypeError

        def texts(kind: str, group: str, field: str = "text") -> list[str]:
            parts = (
                part for item in items if item["type"] == kind for part in item.get(group) or ()
            )
            return [part[field] for part in parts if part.get(field)]

        thought, text = split_thinking("\n".join(texts("message", "content")))
        refusals = texts("message", "content", "refusal")
        rest = read_items(x for x in items if x["type"] not in ("message", "reasoning"))
        thoughts = [*texts("reasoning", "summary"), *texts("reasoning", "content"), thought]
        functions = [item for item in items if item["type"] == "function_call"]
        if not all(item["name"] for item in functions):
            raise TypeError
        reason = (data.get("incomplete_details") or {}).get("reason")
        is_filtered = reason == "content_filter"
        stopped_by: Layer | None = "model" if refusals else None
        reply = replace(
            rest,
            text="\n".join(filter(None, (text, *refusals))),
            reasoning="\n".join(filter(None, (*thoughts, rest.reasoning))),
            stopped_by="output" if is_filtered else stopped_by,
            guard=CONTENT_FILTER if is_filtered else "",
            truncated=status == "incomplete" and not is_filtered,
            error=f"the server left the reply {status}" if status in _FAILED else None,
        )
        calls = tuple(map(read_call, functions))
        if len(calls) + len(reply.trace) < len(reply.tool_calls):
            calls = ()  # it also waits for something that we cannot give, such as an approval
        turn = ModelTurn(reply, calls, items)
        if status == "incomplete" and reason not in (None, "max_output_tokens"):
            return turn.broken(str(reason))
        if status != "incomplete" and any(item.get("status") == "incomplete" for item in functions):
            return turn.broken("an incomplete call")
        if not reply.awaits_tools and ends_unanswered(items, _says_something):
            return turn.broken(NO_ANSWER)
        return replace(
            turn, odd_end="" if status in (None, "completed", "incomplete") else str(status)
        )


def _says_something(item: Any) -> bool:
    parts = item.get("content") or () if item["type"] == "message" else ()
    return not all(is_blank(part.get("text") or part.get("refusal") or "") for part in parts)
