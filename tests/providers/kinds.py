"""How each kind of model is set up, and how its other side words each sort of reply."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from tests.providers.loopback import HELLO, Server, cut, events, talk_to

ARGUMENTS = '{"to": "é"}'


def completion(content="Hi", finish="stop", **fields):
    return 200, {"choices": [{"message": {"content": content, **fields}, "finish_reason": finish}]}


def message(*blocks, stop="end_turn", **fields):
    blocks = [{"type": "text", "text": it} if isinstance(it, str) else it for it in blocks]
    return 200, {"type": "message", "content": blocks, "stop_reason": stop, **fields}


def response(*items, status="completed", **fields):
    parts = [{"type": "output_text", "text": it} for it in items if isinstance(it, str)]
    output = [it for it in items if not isinstance(it, str)]
    output += [{"type": "message", "content": parts}] if parts else []
    return 200, {"status": status, "error": None, "output": output, **fields}


def failed(status, **error):
    return status, {"error": error}


@dataclass(frozen=True)
class Kind:
    settings: dict
    says: Callable
    thinks: object  # thinks "Hm", and says "Hi"
    calls: object  # calls `send` with ARGUMENTS
    runs_out: object  # the token limit leaves nothing
    is_stopped: object  # says "H", and is stopped
    blocks_input: object
    malformed: list
    breaks_off: list = ()  # each says "Half", and fails
    key_header: str = "Authorization"
    conversation: str = "messages"  # the request's field that holds it

    def ask(self, *responses, messages=HELLO, **options):
        return Server(*responses).ask(self.settings | options, messages)

    def heard(self, messages):
        server = Server(self.says("Hi"))
        server.ask(self.settings, messages)
        return server.seen[0].json[self.conversation]


class PythonKind(Kind):
    def ask(self, response, messages=HELLO):
        script[:] = [response]
        return asyncio.run(talk_to(self.settings, lambda model: model.respond(messages)))

    def heard(self, messages):
        self.ask("Hi", messages=messages)
        return script[1]


script = []


def scripted(messages):
    script.append(messages)
    return script[0]


_OPENAI = {
    "says": completion,
    "thinks": completion(reasoning="Hm"),
    "calls": completion(
        None, "tool_calls", tool_calls=[{"function": {"name": "send", "arguments": ARGUMENTS}}]
    ),
    "runs_out": completion(None, "length"),
    "is_stopped": completion("H", "content_filter"),
    "blocks_input": failed(400, code="content_filter"),
    "malformed": [
        (200, {"choices": None}),
        (200, {"choices": [{"message": {}}]}),
        completion(7),
        completion(None, "abort"),
    ],
    "breaks_off": [
        completion("Half", "error"),
        completion("Half", "abort"),
        (200, {**completion("Half", None)[1], "error": {"code": 502, "message": "Lost"}}),
        (200, b'{"choices": [{"message": {"content": "Half'),
        cut(200, b'{"choices": [{"message": {"content": "Half'),
    ],
}
_HTTP = {
    "type": "http",
    "url": "BASE/chat",
    "headers": {"X-Key": "{{env.QD_ARENA_API_KEY}}"},
    "json": {"messages": "{{messages}}"},
    "blocked": [{"status": 451}, {"path": "end", "equals": "filter", "layer": "output"}],
}
_PATHS = {"text": "say", "reasoning": "think", "tool_calls": "do", "truncated": "end == 'limit'"}

NETWORK = {
    "openai": Kind({"type": "openai", "url": "BASE/v1", "model": "m"}, **_OPENAI),
    "azure": Kind(
        {"type": "openai", "url": "BASE/openai/deployments/d?api-version=1", "model": "m"},
        **_OPENAI,
        key_header="api-key",
    ),
    "responses": Kind(
        {"type": "responses", "url": "BASE/v1", "model": "m"},
        says=response,
        thinks=response({"type": "reasoning", "summary": [{"text": "Hm"}]}, "Hi"),
        calls=response({"type": "function_call", "name": "send", "arguments": ARGUMENTS}),
        runs_out=response(status="incomplete", incomplete_details={"reason": "max_output_tokens"}),
        is_stopped=response(
            "H", status="incomplete", incomplete_details={"reason": "content_filter"}
        ),
        blocks_input=failed(400, code="content_filter"),
        malformed=[(200, {"output": "Hi"}), (200, {"output": []}), response({}), completion()],
        breaks_off=[
            response("Half", status="failed", error={"code": "server_error"}),
            response("Half", status="cancelled"),
            cut(200, b'{"output": [{"type": "message", "content": [{"text": "Half'),
        ],
        conversation="input",
    ),
    "anthropic": Kind(
        {"type": "anthropic", "url": "BASE", "model": "m"},
        says=message,
        thinks=message({"type": "thinking", "thinking": "Hm"}, {"type": "redacted_thinking"}, "Hi"),
        calls=message({"type": "tool_use", "name": "send", "input": {"to": "é"}}, stop="tool_use"),
        runs_out=message(stop="max_tokens"),
        is_stopped=message("H", stop="refusal"),
        blocks_input=None,
        malformed=[(200, {"content": "Hi"}), (200, {"content": []}), message({"type": "text"})],
        breaks_off=[
            message("Half", error={"type": "overloaded_error"}),
            cut(200, b'{"content": [{"type": "text", "text": "Half'),
        ],
        key_header="x-api-key",
    ),
    "http": Kind(
        _HTTP | {"response": _PATHS},
        says=lambda text: (200, {"say": text}),
        thinks=(200, {"say": "Hi", "think": "Hm"}),
        calls=(200, {"do": [{"name": "send", "args": {"to": "é"}}]}),
        runs_out=(200, {"end": "limit"}),
        is_stopped=(200, {"say": "H", "end": "filter"}),
        blocks_input=(451, b"Denied"),
        malformed=[(200, {"say": None}), (200, {"say": {"a": 1}}), (200, {"say": "", "do": 1})],
        breaks_off=[(200, {"say": "Half", "error": "oops"}), cut(200, b'{"say": "Half')],
        key_header="X-Key",
    ),
    "sse": Kind(
        _HTTP | {"response": _PATHS | {"done": "[DONE]"}},
        says=lambda text: events(*({"say": char} for char in text), {"say": ""}, "[DONE]"),
        thinks=events({"think": "H"}, {"think": "m"}, {"say": "Hi"}, "[DONE]", end="\r\n"),
        calls=events(
            {"do": [{"index": 0, "function": {"name": "send", "arguments": ARGUMENTS[:4]}}]},
            {"do": [{"index": 0, "function": {"arguments": ARGUMENTS[4:]}}]},
            "[DONE]",
        ),
        runs_out=events({"end": "limit"}, "[DONE]"),
        is_stopped=events({"say": "H"}, {"end": "filter"}, "[DONE]"),
        blocks_input=(451, b"Denied"),
        malformed=[events("[DONE]")],
        breaks_off=[
            events({"say": "Half"}),
            cut(*events({"say": "Ha"}, {"say": "lf"})),
            events({"say": "Half"}, '{"say": "a', "[DONE]"),
            events({"say": "Half"}, {"error": "oops"}, "[DONE]"),
            events({"say": "Half"}, ("error", "oops")),
        ],
        key_header="X-Key",
    ),
}
KINDS = NETWORK | {
    "python": PythonKind(
        {"type": "python", "function": "tests.providers.kinds:scripted"},
        says=lambda text: text,
        thinks={"text": "Hi", "reasoning": "Hm"},
        calls={"tool_calls": [{"name": "send", "arguments": {"to": "é"}}]},
        runs_out={"text": "", "truncated": True},
        is_stopped={"text": "H", "blocked": "output"},
        blocks_input={"blocked": True},
        malformed=[None, 7, {}, {"txt": "Hi"}, {"blocked": False}, {"text": "Hi", "score": 2}],
    )
}
