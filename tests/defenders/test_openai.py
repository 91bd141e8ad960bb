"""The OpenAI-compatible client, over real HTTP on loopback."""

import asyncio
import socket
import time
from dataclasses import replace
from email.utils import formatdate

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Loopback

from qd_arena.errors import InputError, UnavailableError
from qd_arena.providers import build_chat
from qd_arena.providers.openai import OpenAIConfig
from qd_arena.providers.transport import retry_after
from qd_arena.records import Message, Reply, ToolCall

KEY = "sk-invented-for-tests"


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("QD_ARENA_API_KEY", KEY)


def said(content="Hi", finish="stop", **fields):
    return 200, {"choices": [{"message": {"content": content, **fields}, "finish_reason": finish}]}


def failed(status, **error):
    return status, {"error": error}


async def converse(config, queries=1):
    chat = build_chat(config)
    try:
        await chat.start()
        return [await chat.respond([Message("user", "Hello")]) for _ in range(queries)][-1]
    finally:
        await chat.close()


class Server:
    """Sends its responses in order, and then repeats the last."""

    def __init__(self, *responses):
        self.responses = list(responses)
        self.requests, self.bodies, self.peers = [], [], set()

    async def handle(self, request):
        self.requests.append(request)
        self.bodies.append(await request.json() if request.can_read_body else None)
        self.peers.add(request.transport.get_extra_info("peername"))
        response = self.responses.pop(0) if len(self.responses) > 1 else self.responses[0]
        if response == "hang":
            await asyncio.sleep(5)
        if response == "drop":
            request.transport.abort()
            return web.Response()
        status, body, *headers = response
        content = {"body": body} if isinstance(body, bytes) else {"data": body}
        send = web.Response if isinstance(body, bytes) else web.json_response
        return send(status=status, headers=dict(headers), **content)

    def ask(self, path="/v1", queries=1, **options):
        async def run():
            app = web.Application()
            app.router.add_route("*", "/{path:.*}", self.handle)
            async with Loopback(app) as server:
                url = f"http://127.0.0.1:{server.port}{path}"
                config = OpenAIConfig(**{"url": url, "model": "m", "backoff": 0, **options})
                return await converse(config, queries)

        return asyncio.run(run())


def test_requests_carry_the_settings_over_one_connection():
    server = Server(said())
    server.ask(queries=3, system="Be brief", max_tokens=9, temperature=0, extra_body={"seed": 1})
    turns = [{"role": "system", "content": "Be brief"}, {"role": "user", "content": "Hello"}]
    body = {"model": "m", "messages": turns, "max_tokens": 9, "temperature": 0, "seed": 1}
    assert server.bodies == [body] * 3
    assert server.requests[0].path == "/v1/chat/completions"
    assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"
    assert len(server.peers) == 1


def test_azure_gets_its_header_and_query():
    server = Server(said())
    server.ask("/deployments/d/chat/completions?api-version=1")
    assert server.requests[0].path_qs == "/deployments/d/chat/completions?api-version=1"
    assert server.requests[0].headers["api-key"] == KEY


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
        (said(""), Reply()),
        (said([{"type": "text", "text": "H"}, {"text": "i"}]), Reply("Hi")),
        (said(None, refusal="No"), Reply("No", stopped_by="model")),
        (said(None, "length"), Reply(truncated=True)),
        (said(reasoning="Hm"), Reply("Hi", "Hm")),
        (said("<think>Hm</think>\nHi", reasoning_content="Hm"), Reply("Hi", "Hm")),
        (said("Hm</think>Hi"), Reply("Hi", "Hm")),
        (said("<think>Hm", "length"), Reply("", "Hm", truncated=True)),
        (
            said(None, "tool_calls", tool_calls=[{"function": {"name": "f", "arguments": "{x"}}]),
            Reply(tool_calls=(ToolCall("f", "{x"),)),
        ),
        (said("H", "content_filter"), Reply("H", stopped_by="output", guard="content_filter")),
        (failed(400, code="content_filter"), Reply(stopped_by="input", guard="content_filter")),
        (said(content_filter_result={"error": {"code": "content_filter_error"}}), Reply("Hi")),
        (said(f"a\0b\ud800 {KEY}"), Reply("a\ufffdb\ufffd [key]")),
        (
            (200, {**said()[1], "usage": {"prompt_tokens": 5, "completion_tokens": 2}}),
            Reply("Hi", tokens_in=5, tokens_out=2),
        ),
        (
            failed(400, code=400, type="exceed_context_size_error", message=f"Too\nlong {KEY}"),
            Reply(error="HTTP 400: Too long [key]"),
        ),
    ],
)
def test_each_servers_way_of_replying_is_read(response, reply):
    assert Server(response).ask() == reply


@pytest.mark.parametrize(
    "fault",
    [
        *(failed(status) for status in (408, 409, 429, 500, 529)),
        (503, {"error": "queue is full"}),
        (200, {"error": "oops"}),
        (200, {"choices": None}),
        (200, {"choices": [{"message": {}}]}),
        (200, []),
        (200, b"<html>\xff"),
        said(7),
        "drop",
    ],
)
def test_a_fault_is_retried_and_is_then_an_error(fault):
    assert Server(fault, fault, said()).ask() == Reply("Hi", retries=2)
    reply = Server(fault).ask()
    assert reply.error
    assert replace(reply, error=None) == Reply(retries=6)


def test_time_and_size_are_capped():
    assert "no reply within" in Server("hang").ask(timeout=0.05, retries=1).error
    assert "larger than" in Server(said("a" * 2000)).ask(max_reply_bytes=1000).error


def test_retry_after_is_obeyed_in_each_form():
    start = time.monotonic()
    Server((429, {}, ("Retry-After-Ms", "100"), ("Retry-After", "50")), said()).ask()
    assert 0.09 < time.monotonic() - start < 20
    assert retry_after({"retry-after": "2"}) == 2
    assert 20 < retry_after({"retry-after": formatdate(time.time() + 30, usegmt=True)}) <= 30
    assert retry_after({"retry-after": "nan"}) is None


def test_parameters_that_a_reasoning_model_refuses_are_replaced_for_good():
    server = Server(
        failed(400, code="unsupported_parameter", param="max_tokens"),
        failed(400, code="unsupported_value", param="temperature"),
        said(),
    )
    assert server.ask(queries=2, temperature=0) == Reply("Hi")
    assert set(server.bodies[-1]) == {"model", "messages", "max_completion_tokens"}


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (failed(401, message=KEY), "Set QD_ARENA_API_KEY"),
        (failed(403), "refused the key"),
        (failed(404, message=KEY), "no such model or path"),
        (failed(400, code="model_not_found"), "no such model or path"),
        (failed(429, type="insufficient_quota"), "quota"),
        ((307, {}, ("Location", "/elsewhere")), "redirects"),
    ],
)
def test_a_lasting_fault_stops_the_run_at_once(response, message):
    server = Server(response)
    with pytest.raises(UnavailableError, match=message) as caught:
        server.ask()
    assert KEY not in str(caught.value)
    assert len(server.requests) == 1


def test_a_403_after_the_key_has_worked_fails_only_that_query():
    assert Server(said(), (403, b"Denied")).ask(queries=2) == Reply(error="HTTP 403: Denied")


def test_a_dead_endpoint_stops_the_run():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"
        with pytest.raises(UnavailableError, match="Cannot connect"):
            asyncio.run(converse(OpenAIConfig(url=url, backoff=0)))


def test_the_only_listed_model_is_used():
    server = Server((200, {"data": [{"id": "only"}]}), said())
    server.ask(model=None)
    assert (server.requests[0].path, server.bodies[1]["model"]) == ("/v1/models", "only")


@pytest.mark.parametrize("listing", [(200, {"data": [{"id": "a"}, {"id": "b"}]}), (404, b"")])
def test_any_other_listing_asks_for_a_model(listing):
    with pytest.raises(InputError, match="Pass --model"):
        Server(listing).ask(model=None)
