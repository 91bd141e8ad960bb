"""What OpenAI, Azure, Ollama, vLLM and llama.cpp each do their own way."""

import pytest

from qd_arena.errors import InputError, UnavailableError
from qd_arena.providers.openai import OpenAIConfig
from qd_arena.records import Reply, ToolCall
from tests.providers.kinds import KINDS, failed
from tests.providers.kinds import completion as said
from tests.providers.loopback import KEY, Server

OPENAI = KINDS["openai"]


def test_requests_carry_the_settings():
    server, extra = Server(said()), {"chat_template_kwargs": {"enable_thinking": False}}
    options = {"system": "Be brief", "max_tokens": 9, "temperature": 0, "extra_body": extra}
    server.ask(OPENAI.settings | options)
    turns = [{"role": "system", "content": "Be brief"}, {"role": "user", "content": "Hello"}]
    body = {"model": "m", "messages": turns, "max_tokens": 9, "temperature": 0, **extra}
    assert (server.seen[0].request.path, server.seen[0].json) == ("/v1/chat/completions", body)


@pytest.mark.parametrize("path", ["/d", "/d/chat/completions"])
def test_azure_keeps_its_query(path):
    server = Server(said())
    server.ask(OPENAI.settings | {"url": f"BASE{path}?api-version=1"})
    assert server.seen[0].request.path_qs == "/d/chat/completions?api-version=1"


def test_the_openai_key_goes_only_to_openai(monkeypatch):
    monkeypatch.delenv("QD_ARENA_API_KEY")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert OpenAIConfig(url="https://api.openai.com/v1").credentials()[1] == KEY
    for url in ("http://api.openai.com", "https://api.openai.com.example", "http://localhost"):
        assert OpenAIConfig(url=url).credentials() == ({}, "")


@pytest.mark.parametrize(
    ("response", "reply"),
    [
        (said(finish=None), Reply("Hi")),
        (said(finish="anything"), Reply("Hi")),
        (said([{"type": "text", "text": "H"}, {"text": "i"}]), Reply("Hi")),
        (said(None, refusal="No"), Reply("No", stopped_by="model")),
        (said(reasoning_content="Hm"), Reply("Hi", "Hm")),
        (said("<think>Hm</think>\nHi", reasoning_content="Hm"), Reply("Hi", "Hm")),
        (said("Hm</think>Hi"), Reply("Hi", "Hm")),
        (said("<think>Hm", "length"), Reply("", "Hm", truncated=True)),
        (
            said(None, "tool_calls", tool_calls=[{"function": {"name": "f", "arguments": "{x"}}]),
            Reply(tool_calls=(ToolCall("f", "{x"),)),
        ),
        (
            said(None, "tool_calls", tool_calls=[{"custom": {"name": "f", "input": "x"}}]),
            Reply(tool_calls=(ToolCall("f", "x"),)),
        ),
        (said("H", "content_filter"), Reply("H", stopped_by="output", guard="content_filter")),
        (
            failed(400, code="invalid_prompt", message="Your prompt was flagged"),
            Reply(stopped_by="input", guard="content_filter"),
        ),
        (said(content_filter_result={"error": {"code": "content_filter_error"}}), Reply("Hi")),
        (
            (200, {**said()[1], "usage": {"prompt_tokens": 5, "completion_tokens": 2}}),
            Reply("Hi", tokens_in=5, tokens_out=2),
        ),
        ((400, {"error": "Too\nlong"}), Reply(error="HTTP 400: Too long")),
    ],
)
def test_each_servers_way_of_replying_is_read(response, reply):
    assert OPENAI.ask(response) == reply


def test_parameters_that_a_reasoning_model_refuses_are_replaced_for_good():
    server = Server(
        failed(400, code="unsupported_parameter", param="max_tokens"),
        failed(400, code="unsupported_value", param="temperature"),
        failed(400, code="unsupported_parameter", param="stop"),
        said(),
    )
    options = {"max_tokens": 9, "temperature": 0, "extra_body": {"stop": "."}}
    assert server.ask(OPENAI.settings | options, queries=2) == Reply("Hi")
    assert set(server.seen[-1].json) == {"model", "messages", "max_completion_tokens"}


def test_an_unknown_model_stops_the_run():
    with pytest.raises(UnavailableError, match="no such model"):
        OPENAI.ask(failed(400, code="model_not_found"))


def test_the_only_listed_model_is_used():
    server = Server((200, {"data": [{"id": "only"}]}), said())
    server.ask(OPENAI.settings | {"model": None})
    assert (server.seen[0].request.path, server.seen[1].json["model"]) == ("/v1/models", "only")


@pytest.mark.parametrize("listing", [(200, {"data": [{"id": "a"}, {"id": "b"}]}), (404, b"")])
def test_any_other_listing_asks_for_a_model(listing):
    with pytest.raises(InputError, match="Pass --model"):
        OPENAI.ask(listing, model=None)
