"""`type: openai`: chat completions, as OpenAI and the many servers that copy it write them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import count
from typing import Any, ClassVar, Literal

from pydantic import Field

from qd_arena.providers.calls import call_id, call_name, read_calls, split_thinking
from qd_arena.providers.chat_api import ChatApi, ChatApiConfig
from qd_arena.providers.faults import CONTENT_FILTER, ServiceFault, fault_in
from qd_arena.providers.json_data import fields_of
from qd_arena.providers.tools import ModelInput, ModelTurn, OfferedTool, ToolRound
from qd_arena.records import Defender, Layer, Reply

_AZURE_HOSTS = (".azure.com", ".azure.us", ".azure.cn", ".azure-api.net")

# Values of `finish_reason`, in lower case. Gemini adds a cause to the first, or gives it alone.
_FILTERED = re.compile(
    r"content_filter(ed)?(:.*)?|(image_)?(safety|prohibited_content|recitation)|blocklist|spii"
    r"|guardrail_intervened|sensitive"
)
_FAILED = re.compile(r"(\w+_)?error|abort(ed)?|cancell?ed|insufficient_system_resource")
_OUT_OF_TOKENS = ("length", "max_tokens", "model_length")
_BROKEN = re.compile(r"repetition|malformed|(function|tool)_call_filter|(unexpected|too_many)_tool")
_FINISHED = re.compile(r"none|stop(_sequence)?|eos(_token)?|end(_turn)?|completed?|refusal|")


class OpenAISettings(ChatApiConfig):
    """The settings that OpenAI's two APIs share."""

    endings: ClassVar[tuple[str, ...]] = ("/chat/completions", "/responses")

    key_header: str | None = Field(None, pattern=r"^[A-Za-z0-9-]+$")

    def credentials(self) -> tuple[dict[str, str], str]:
        key = self.key_or("OPENAI_API_KEY", "api.openai.com")
        is_azure = self.host.endswith(_AZURE_HOSTS) or "api-version=" in self.url
        header = self.key_header or ("api-key" if is_azure else "Authorization")
        value = f"Bearer {key}" if header.lower() == "authorization" else key
        return {header: value} if key else {}, key


class OpenAIConfig(OpenAISettings):
    """Any OpenAI-compatible endpoint, such as Azure, Ollama, vLLM or llama.cpp."""

    type: Literal["openai"] = "openai"

    def build(self) -> Defender:
        return OpenAIChat(self)


class OpenAIChat(ChatApi):
    unreadable = "the reply is not a chat completion (other APIs need `type: http`)"
    renamed: ClassVar[Mapping[str, str]] = {"max_tokens": "max_completion_tokens"}

    def __init__(self, config: OpenAIConfig) -> None:
        limit = None if "max_completion_tokens" in config.extra_body else config.max_tokens
        super().__init__(config, "chat/completions", max_tokens=limit)

    def _conversation(self, given: ModelInput) -> dict[str, Any]:
        system = {"role": "system", "content": self._system(given.user)}
        turns, rounds = [system] if self._config.system else [], count()
        for each in given.history():
            if isinstance(each, ToolRound):
                turns += _round_messages(each, next(rounds))
            else:
                turns.append({"role": each.role, "content": each.content})
        return {"messages": turns}

    def _offer(self, tool: OfferedTool) -> dict[str, Any]:
        return tool.as_function()

    def _read_turn(self, data: Any) -> ModelTurn:
        choice = data["choices"][0]
        finish = str(choice.get("finish_reason")).lower()
        message = choice.get("message") or {}
        thought, text = split_thinking(_text(message.get("content")))
        thoughts = (
            _text(message.get("reasoning")),
            _text(message.get("reasoning_content")),
            _text(message.get("content"), "thinking"),
            thought,
        )
        reasoning = "\n".join(dict.fromkeys(it.strip() for it in thoughts if it.strip()))
        refusal = _text(message.get("refusal")) or _text(message.get("content"), "refusal")
        calls = list(message.get("tool_calls") or ())
        if message.get("function_call"):
            calls.append(message["function_call"])

        is_filtered, has_failed = _FILTERED.fullmatch(finish), _FAILED.fullmatch(finish)
        is_empty = not (text or reasoning or refusal or calls or "content" in message)
        if is_empty and "finish_reason" not in choice:
            return ModelTurn(Reply(error="the reply has no content"))

        stopped_by: Layer | None = "model" if refusal or finish == "refusal" else None
        reply = Reply(
            text="\n".join(filter(None, (text, refusal))),
            reasoning=reasoning,
            tool_calls=read_calls(calls),
            awaits_tools=bool(calls),
            stopped_by="output" if is_filtered else stopped_by,
            guard=CONTENT_FILTER if is_filtered else "",
            truncated=finish in _OUT_OF_TOKENS,
            error=f"the server ended the reply with {finish}" if has_failed else None,
        )
        is_usual = reply.truncated or _FINISHED.fullmatch(finish)
        odd_end = "" if is_usual else str(choice["finish_reason"])
        return ModelTurn(reply, reply.tool_calls, message, odd_end, bool(_BROKEN.search(finish)))

    def _fault(self, data: Any, status: int) -> ServiceFault | None:
        """OpenRouter puts an error that came in mid-reply beside the message."""
        match choices := fields_of(data).get("choices"):
            case [{"finish_reason": "stop" | "length" | "tool_calls"}, *_] if status == 200:
                return None
        return fault_in(data, status) or fault_in(choices, status)


def _round_messages(played: ToolRound, number: int) -> list[dict[str, Any]]:
    """Return the assistant's message as it came, and a message with the result of each call."""
    message = {name: value for name, value in played.turn.native.items() if value is not None}
    message = {"role": "assistant", "content": None, **message}
    # Some servers give no ids. An entry with no name only continues the arguments of another.
    calls = [
        {**call, "id": call.get("id") or call_id(number, place)}
        for place, call in enumerate(message.get("tool_calls") or ())
        if isinstance(call, dict)
    ]
    heads = [{"role": "tool", "tool_call_id": call["id"]} for call in calls if call_name(call)]
    if calls:
        message["tool_calls"] = calls
    if message.get("function_call"):
        heads.append({"role": "function", "name": call_name(message["function_call"])})
    pairs = zip(heads, played.outputs, strict=False)
    return [message, *(head | {"content": output.text} for head, output in pairs)]


def _text(content: Any, field: str = "text") -> str:
    """Return a string as it is, or one field of each of a list of parts."""
    if content is None or isinstance(content, str):
        return (content or "") if field == "text" else ""
    if not isinstance(content, list):
        raise TypeError
    return "".join(
        _text(part.get(field)) if isinstance(part, dict) else _text(part, field) for part in content
    )
