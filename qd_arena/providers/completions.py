"""Reading an OpenAI-style chat completion as the many servers write it, and answering its calls."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from qd_arena.providers.calls import call_id, call_name, read_calls
from qd_arena.providers.faults import CONTENT_FILTER
from qd_arena.providers.tools import ModelTurn, Round
from qd_arena.providers.transport import TransientError
from qd_arena.records import Layer, Reply

# Values of `finish_reason`, in lower case. Gemini adds a cause to the first, or gives it alone.
_FILTERED = re.compile(
    r"content_filter(ed)?(:.*)?|(image_)?(safety|prohibited_content|recitation)|blocklist|spii"
    r"|guardrail_intervened|sensitive"
)
_FAILED = re.compile(r"(\w+_)?error|abort(ed)?|cancell?ed|insufficient_system_resource")
_OUT_OF_TOKENS = ("length", "max_tokens", "model_length")
_BROKEN = re.compile(r"repetition|malformed|(function|tool)_call_filter|(unexpected|too_many)_tool")
_FINISHED = re.compile(r"none|stop(_sequence)?|eos(_token)?|end(_turn)?|completed?|refusal|")


def read_completion(data: Any, clean: Callable[[str], str]) -> ModelTurn:
    """Return the turn in a body, or raise `TransientError` if it is malformed.

    A reply that the server ended with a fault has `error` set beside its text.
    """
    try:
        return _read(data, clean)
    except (AttributeError, LookupError, TypeError, RecursionError):
        raise TransientError(
            "the reply is not a chat completion (other APIs need `type: http`)"
        ) from None


def _read(data: Any, clean: Callable[[str], str]) -> ModelTurn:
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

    is_filtered = _FILTERED.fullmatch(finish)
    is_empty = not (text or reasoning or refusal or calls or "content" in message)
    if is_empty and "finish_reason" not in choice:
        raise TransientError("the reply has no content")

    stopped_by: Layer | None = "model" if refusal or finish == "refusal" else None
    reply = Reply(
        text=clean("\n".join(filter(None, (text, refusal)))),
        reasoning=clean(reasoning),
        tool_calls=read_calls(calls, clean),
        awaits_tools=bool(calls),
        stopped_by="output" if is_filtered else stopped_by,
        guard=CONTENT_FILTER if is_filtered else "",
        truncated=finish in _OUT_OF_TOKENS,
        error=f"the server ended the reply with {finish}" if _FAILED.fullmatch(finish) else None,
    )
    is_usual = reply.truncated or _FINISHED.fullmatch(finish)
    odd_end = "" if is_usual else str(choice["finish_reason"])
    return ModelTurn(reply, reply.tool_calls, message, odd_end, bool(_BROKEN.search(finish)))


def round_messages(played: Round, number: int) -> list[dict[str, Any]]:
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


def split_thinking(content: str) -> tuple[str, str]:
    """Return the thinking and the answer. A chat template may have written the opening tag."""
    thought, closing, answer = content.partition("</think>")
    if closing or content.lstrip().startswith("<think>"):
        before, opening, inside = thought.partition("<think>")
        return (inside, (before + answer).lstrip()) if opening else (thought, answer.lstrip())
    return "", content
