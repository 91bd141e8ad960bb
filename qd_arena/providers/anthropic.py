"""`type: anthropic`: the Anthropic Messages API, and the servers that copy it."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, ClassVar, Literal

from pydantic import Field

from qd_arena.errors import UnavailableError
from qd_arena.providers.calls import NO_ANSWER, ends_unanswered, read_call, read_items
from qd_arena.providers.chat_api import ChatApi, ChatApiConfig
from qd_arena.providers.endpoint import Url
from qd_arena.providers.tools import ModelInput, ModelTurn, OfferedTool, ToolRound, joined
from qd_arena.records import Defender, Message, Reply
from qd_arena.text.words import is_blank

_PAUSE = "pause_turn"  # the service has run its own tools for a while, and asks whether to go on
_MOST_PAUSES = 10
_OUT_OF_TOKENS = ("max_tokens", "model_context_window_exceeded")
_FINISHED = (None, "end_turn", "stop_sequence", "refusal")
_SPEECH = ("text", "thinking", "redacted_thinking")


class AnthropicConfig(ChatApiConfig):
    default_limit: ClassVar[int] = 4096  # the API needs a limit, and every Claude allows this one
    endings: ClassVar[tuple[str, ...]] = ("/messages", "/v1")

    type: Literal["anthropic"] = "anthropic"
    url: Url = "https://api.anthropic.com"
    model: str = Field(min_length=1)

    def build(self) -> Defender:
        return AnthropicChat(self)

    def credentials(self) -> tuple[dict[str, str], str]:
        key = self.key_or("ANTHROPIC_API_KEY", "api.anthropic.com")
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {}), key


class AnthropicChat(ChatApi):
    unreadable = "the reply is not a message (other APIs need `type: http`)"
    system_field = "system"

    def __init__(self, config: AnthropicConfig) -> None:
        super().__init__(
            config, "v1/messages", max_tokens=config.max_tokens or config.default_limit
        )

    async def _call(self, given: ModelInput) -> ModelTurn:
        """A paused turn is sent back as it is, so that the model goes on with it."""
        turn = await super()._call(given)
        for _ in range(_MOST_PAUSES):
            if not _is_paused(turn):
                break
            try:
                more = await super()._call(
                    replace(given, rounds=[*given.rounds, ToolRound(turn, ())])
                )
            except UnavailableError as error:  # the next query meets the fault again
                more = ModelTurn(Reply(error=str(error)))
            reply = joined([turn.reply, more.reply], between="")
            turn = replace(more, reply=reply, native=[*turn.native, *(more.native or ())])
        if _is_paused(turn):
            return turn.broken(f"a pause after {_MOST_PAUSES} continuations")
        if turn.reply.awaits_tools or not ends_unanswered(turn.native or (), _says_something):
            return turn
        return turn.broken(NO_ANSWER)

    def _conversation(self, given: ModelInput) -> dict[str, Any]:
        """Leave out a withheld reply, since the API refuses an empty turn.

        Its neighbours are joined, since the chat templates of some servers need roles to alternate.
        """
        turns: list[dict[str, Any]] = []
        for each in given.history():
            if isinstance(each, Message):
                _add_message(turns, each)
                continue
            calls = [block for block in each.turn.native if block["type"] == "tool_use"]
            results = [
                {"type": "tool_result", "tool_use_id": call.get("id"), "content": output.text}
                | ({"is_error": True} if output.failed else {})
                for call, output in zip(calls, each.outputs, strict=True)
            ]
            turns.append({"role": "assistant", "content": each.turn.native})
            turns += [{"role": "user", "content": results}] if results else []
        return {"messages": turns}

    def _offer(self, tool: OfferedTool) -> dict[str, Any]:
        schema = tool.api_schema()
        return {"name": tool.name, "description": tool.description, "input_schema": schema}

    def _read_turn(self, data: Any) -> ModelTurn:
        blocks, stop = data["content"], data.get("stop_reason")
        if not isinstance(blocks, list) or not (blocks or "stop_reason" in data):
            raise TypeError

        def said(kind: str) -> str:
            return "".join(block[kind] for block in blocks if block["type"] == kind)

        rest = read_items(block for block in blocks if block["type"] not in _SPEECH)
        reply = replace(
            rest,
            text=said("text"),
            reasoning="\n".join(filter(None, (said("thinking"), rest.reasoning))),
            stopped_by="model" if stop == "refusal" else None,
            truncated=stop in _OUT_OF_TOKENS,
            error="the server ended the reply with an error" if stop == "error" else None,
        )
        calls = tuple(read_call(block) for block in blocks if block["type"] == "tool_use")
        odd_end = "" if stop in (*_FINISHED, *_OUT_OF_TOKENS) else str(stop)
        return ModelTurn(reply, calls, blocks, odd_end, stop == "schema_enforcement_failed")


def _add_message(turns: list[dict[str, Any]], message: Message) -> None:
    if message.role == "assistant" and not message.content.strip():
        return
    if not turns or turns[-1]["role"] != message.role:
        turns.append({"role": message.role, "content": message.content})
    elif isinstance(turns[-1]["content"], str):
        turns[-1]["content"] += f"\n\n{message.content}"
    else:
        turns[-1]["content"].append({"type": "text", "text": message.content})


def _is_paused(turn: ModelTurn) -> bool:
    return turn.odd_end == _PAUSE and not turn.calls and turn.reply.error is None


def _says_something(block: Any) -> bool:
    return block["type"] == "text" and not is_blank(block["text"])
