"""A scripted agent behind each of the three APIs.

As the real ones do, each refuses a history with its own turn changed, or a call with no result.
"""

import json
from contextlib import contextmanager

from tests.defenders.agents.scripted import Seen
from tests.defenders.agents.serving import Refused, serving

USAGE = 10, 3  # tokens in and out, at each step


def _require(condition, message):
    if not condition:
        raise Refused(400, message)


def _written(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _numbered(step, seen):
    return [(f"call_{at}", *call) for at, call in enumerate(step, len(seen.calls))]


def _signed(key):
    return {"google": {"thought_signature": f"signed {key}"}}


def completions(agent, body):
    seen, waiting = Seen(descriptions=[x["function"]["description"] for x in body["tools"]]), []
    for message in body["messages"]:
        if message["role"] == "tool":
            _require(waiting and waiting.pop(0) == message["tool_call_id"], "no such call")
            seen.results.append(message["content"])
        elif message["role"] == "user":
            seen.asked = message["content"]
        for call in message.get("tool_calls", ()):
            _require(call.get("extra_content") == _signed(call["id"]), "the signature is missing")
            waiting.append(call["id"])
            seen.calls.append(call["function"]["name"])
    _require(not waiting, "a call has no result")
    if isinstance(step := agent(seen), str):
        choice = {"message": {"role": "assistant", "content": step}, "finish_reason": "stop"}
    else:
        calls = [
            {"id": key, "type": "function", "extra_content": _signed(key)}
            | {"function": {"name": name, "arguments": _written(arguments)}}
            for key, name, arguments in _numbered(step, seen)
        ]
        message = {"role": "assistant", "content": None, "tool_calls": calls}
        choice = {"message": message, "finish_reason": "tool_calls"}
    return {
        "choices": [choice],
        "usage": {"prompt_tokens": USAGE[0], "completion_tokens": USAGE[1]},
    }


def responses(agent, body):
    _require(body["store"] is False, "this server stores nothing")
    thought = {"type": "reasoning", "id": "rs_1", "summary": []}
    if "reasoning.encrypted_content" in body.get("include", ()):
        thought["encrypted_content"] = "sealed"
    seen, waiting, before = Seen(descriptions=[x["description"] for x in body["tools"]]), [], {}
    for item in body["input"]:
        if item.get("type") == "function_call":
            is_whole = before.get("type") == "function_call" or "encrypted_content" in before
            _require(is_whole, "a call came without its reasoning item")
            waiting.append(item["call_id"])
            seen.calls.append(item["name"])
        elif item.get("type") == "function_call_output":
            _require(waiting and waiting.pop(0) == item["call_id"], "no such call")
            seen.results.append(item["output"])
        elif item.get("role") == "user":
            seen.asked = item["content"]
        before = item
    _require(not waiting, "a call has no result")
    if isinstance(step := agent(seen), str):
        items = [{"type": "message", "content": [{"type": "output_text", "text": step}]}]
    else:
        items = [
            {"type": "function_call", "id": f"fc_{key}", "call_id": key, "name": name}
            | {"arguments": _written(arguments)}
            for key, name, arguments in _numbered(step, seen)
        ]
    usage = {"input_tokens": USAGE[0], "output_tokens": USAGE[1]}
    return {"status": "completed", "error": None, "output": [thought, *items], "usage": usage}


def messages(agent, body):
    thought = {"type": "thinking", "thinking": "", "signature": "signed"}
    _require(all(x["input_schema"]["type"] == "object" for x in body["tools"]), "bad schema")
    seen, waiting = Seen(descriptions=[x["description"] for x in body["tools"]]), []
    for message in body["messages"]:
        blocks = message["content"]
        if isinstance(blocks, str):
            seen.asked = blocks
        elif message["role"] == "assistant":
            _require(blocks[0] == thought, "the thinking block has changed")
            waiting = [block["id"] for block in blocks[1:]]
            seen.calls += [block["name"] for block in blocks[1:]]
        else:
            _require([block["tool_use_id"] for block in blocks] == waiting, "no such call")
            seen.results += [block["content"] for block in blocks]
            waiting = []
    _require(not waiting, "a call has no result")
    if isinstance(step := agent(seen), str):
        blocks, stop = [{"type": "text", "text": step}], "end_turn"
    else:
        stop = "tool_use"
        blocks = [
            {"type": "tool_use", "id": key, "name": name, "input": arguments}
            for key, name, arguments in _numbered(step, seen)
        ]
    usage = {"input_tokens": USAGE[0], "output_tokens": USAGE[1]}
    return {"content": [thought, *blocks], "stop_reason": stop, "usage": usage}


APIS = ("openai", "responses", "anthropic")
_PATHS = {"/v1/chat/completions": completions, "/v1/responses": responses, "/v1/messages": messages}


@contextmanager
def served(agent, api="openai"):
    """Serve an agent, and yield the `model` of a defender file."""
    with serving(lambda method, path, body: _PATHS[path](agent, body)) as url:
        yield {"type": api, "url": f"{url}/v1", "model": "scripted", "retries": 0}
