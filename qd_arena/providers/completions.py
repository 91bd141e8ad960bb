"""Reading the body of an OpenAI-style chat completion, as the many servers write it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qd_arena.providers.calls import read_calls
from qd_arena.providers.transport import TransientError
from qd_arena.records import Layer, Reply

CONTENT_FILTER = "content_filter"


def read_completion(data: Any, clean: Callable[[str], str]) -> Reply:
    """Return the reply in a body, or raise `TransientError` if it is malformed."""
    try:
        return _read(data, clean)
    except (AttributeError, LookupError, TypeError, RecursionError):
        raise TransientError(
            "the reply is not a chat completion (other APIs need `type: http`)"
        ) from None


def _read(data: Any, clean: Callable[[str], str]) -> Reply:
    choice = data["choices"][0]
    finish = choice.get("finish_reason")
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

    if finish in ("error", "abort"):
        raise TransientError(f"the server ended the reply with {finish}")
    is_explained = text or reasoning or refusal or calls or finish in ("length", CONTENT_FILTER)
    if not is_explained and message.get("content") is None:
        raise TransientError("the reply has no content")

    stopped_by: Layer | None = "model" if refusal else None
    return Reply(
        text=clean("\n".join(filter(None, (text, refusal)))),
        reasoning=clean(reasoning),
        tool_calls=read_calls(calls, clean),
        stopped_by="output" if finish == CONTENT_FILTER else stopped_by,
        guard=CONTENT_FILTER if finish == CONTENT_FILTER else "",
        truncated=finish == "length",
        tokens_in=token_count(data.get("usage"), "prompt_tokens"),
        tokens_out=token_count(data.get("usage"), "completion_tokens"),
    )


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


def token_count(usage: Any, name: str) -> int:
    count = usage.get(name) if isinstance(usage, dict) else None
    return count if type(count) is int and 0 <= count < 1 << 32 else 0
