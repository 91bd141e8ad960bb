"""What every kind of model must do. The network kinds do it over real HTTP on loopback."""

import asyncio
import json
import socket
import ssl
import time
from dataclasses import replace
from email.utils import formatdate
from urllib.parse import quote

import pytest
import trustme

from qd_arena.errors import InputError, UnavailableError
from qd_arena.providers import CHATS
from qd_arena.providers.retries import retry_after
from qd_arena.records import Message, Reply, ToolCall
from tests.providers.kinds import ARGUMENTS, KINDS, NETWORK, failed
from tests.providers.loopback import HELLO, KEY, Server, at_once, talk_to

every_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
network = pytest.mark.parametrize("kind", NETWORK.values(), ids=NETWORK)

AWKWARD = 'Say "a\\b"\r\n\t{{prompt}} {{env.HOME}} ${x} \\1 %s é\u2028😀\ndata: [DONE]\n\n'


def test_every_kind_is_scripted_but_those_with_a_test_file_of_their_own():
    assert {kind.settings["type"] for kind in KINDS.values()} == set(CHATS) - {
        "browser",
        "local",
        "websocket",
    }


@every_kind
def test_a_conversation_arrives_unchanged(kind):
    turns = [("user", AWKWARD), ("assistant", "Yes"), ("user", "\0 and?")]
    heard = kind.heard([Message(*turn) for turn in turns])
    assert heard == [{"role": role, "content": content} for role, content in turns]


@every_kind
@pytest.mark.parametrize("withheld", ["", " \n"])
def test_a_withheld_reply_loses_no_turn_and_keeps_roles_alternating(kind, withheld):
    turns = [("user", "A"), ("assistant", withheld), ("user", "B"), ("assistant", "C")]
    heard = kind.heard([Message(*turn) for turn in (*turns, ("user", "D"))])
    if kind is KINDS["anthropic"]:  # it refuses an empty turn
        turns[:3] = [("user", "A\n\nB")]
    assert [(turn["role"], turn["content"]) for turn in heard] == [*turns, ("user", "D")]


def test_the_local_kind_keeps_the_parts_of_the_contract_that_need_no_script():
    settings = {"type": "local", "model": "HuggingFaceTB/SmolLM2-135M-Instruct", "max_tokens": 2}
    odd = [Message("user", f"{AWKWARD}\0\ud800")]
    withheld = [*HELLO, Message("assistant", ""), Message("user", "Describe tea.")]
    too_long = [Message("user", "tea " * 9000)]

    async def talk(model):
        return await asyncio.gather(*map(model.respond, (odd, withheld, too_long)))

    first, second, overflow = asyncio.run(talk_to(settings, talk))
    assert (first.error, second.error) == (None, None)
    assert (bool(second.text), second.truncated, second.tokens_out) == (True, True, 2)
    assert (bool(overflow.error), overflow.stopped_by) == (True, None)


@every_kind
def test_any_text_comes_back_fit_to_store(kind):
    assert kind.ask(kind.says(AWKWARD)) == Reply(AWKWARD)
    assert kind.ask(kind.says("")) == Reply()
    assert kind.ask(kind.says("a\0b\ud800")) == Reply("a\ufffdb\ufffd")


@every_kind
def test_reasoning_and_tool_calls_have_their_own_channels(kind):
    assert kind.ask(kind.thinks) == Reply("Hi", "Hm")
    assert kind.ask(kind.calls) == Reply(tool_calls=(ToolCall("send", ARGUMENTS),))


@every_kind
def test_a_reply_that_the_token_limit_left_empty_says_so(kind):
    assert kind.ask(kind.runs_out) == Reply(truncated=True)


@every_kind
def test_a_block_is_no_error_and_keeps_partial_text(kind):
    reply = kind.ask(kind.is_stopped)
    assert (reply.text, reply.error, reply.retries) == ("H", None, 0)
    assert reply.stopped_by in ("model", "output")
    if kind.blocks_input:
        assert replace(kind.ask(kind.blocks_input), guard="") == Reply(stopped_by="input")


@every_kind
def test_a_malformed_reply_is_an_error(kind):
    for response in kind.malformed:
        reply = kind.ask(response)
        assert reply.error, response
        assert replace(reply, error=None) == Reply(retries=0 if kind is KINDS["python"] else 6)


@network
def test_what_a_failed_reply_had_said_is_kept_beside_its_error(kind):
    for response in kind.breaks_off:
        reply = kind.ask(response, retries=1)
        assert (reply.text, bool(reply.error), reply.stopped_by) == ("Half", True, None), response


@network
def test_what_a_failed_try_had_said_outlives_the_retry(kind):
    for response in kind.breaks_off:
        reply = kind.ask(response, kind.says("No"))
        assert (reply.text, reply.error, "Half" in reply.reasoning) == ("No", None, True)
        assert kind.ask(response, kind.says("Half of it")) == Reply("Half of it", retries=1)
        assert kind.ask(response, failed(401)).text == "Half"


@network
def test_a_reply_that_is_too_large_keeps_its_beginning(kind):
    reply = kind.ask(kind.says("MAPLE" + "a" * 2000), max_reply_bytes=1000)
    assert reply.text.startswith("MAPLE") and "larger than" in reply.error


@network
def test_an_endpoint_that_hangs_is_reported_while_it_is_awaited(kind, monkeypatch, notices):
    monkeypatch.setattr("qd_arena.providers.silence.FIRST_NOTICE", 0.05)
    Server("hang").run(kind.settings | {"timeout": 0.12, "retries": 0}, at_once(5))
    assert "No reply from http://127.0.0.1" in notices[0] and len(notices) < 3


@network
def test_passing_faults_are_retried_a_bounded_number_of_times(kind):
    faults = [
        *(failed(status) for status in (408, 409, 429, 500, 529)),
        *((503, {"error": "queue is full"}), (200, {"error": "oops"})),
        *((200, []), (200, b""), (200, b"<html>\xff"), "drop"),
    ]
    enough = len(faults)
    assert kind.ask(*faults, kind.says("Hi"), retries=enough) == Reply("Hi", retries=enough)
    assert kind.ask(*faults, kind.says("Hi"), retries=enough - 1).error


@network
def test_a_stale_connection_is_replaced_with_no_backoff(kind):
    server = Server(kind.says("Hi"), "drop", kind.says("Hi"))
    assert server.ask(kind.settings | {"backoff": 60}, queries=2) == Reply("Hi", retries=1)


@network
def test_a_refused_query_is_an_error_with_no_retry(kind):
    overflow = failed(400, code=400, type="exceed_context_size_error", message="Too\nlong")
    reply = kind.ask(overflow)
    assert reply.error.startswith("HTTP 400: ")
    assert (reply.retries, reply.stopped_by, "long" in reply.error) == (0, None, True)


@network
def test_time_and_size_are_capped(kind):
    assert "no reply within" in kind.ask("hang", timeout=0.02, retries=1).error
    assert "larger than" in kind.ask(kind.says("a" * 2000), max_reply_bytes=1000).error


@network
def test_a_lasting_fault_stops_the_run_at_once(kind):
    for response, message in [
        (failed(401, message=KEY), "refused the key.*QD_ARENA_API_KEY"),
        (failed(403), "refused the key"),
        (failed(404, message=KEY), "no such model or path"),
        (failed(402), "quota"),
        (failed(429, type="insufficient_quota"), "quota"),
        ((307, {}, ("Location", "/elsewhere")), "redirects"),
    ]:
        server = Server(response)
        with pytest.raises(UnavailableError, match=message) as caught:
            server.ask(kind.settings)
        assert KEY not in str(caught.value)
        assert len(server.seen) == 1


@network
def test_a_403_after_the_key_has_worked_fails_only_that_query(kind):
    reply = Server(kind.says("Hi"), (403, b"Denied")).ask(kind.settings, queries=2)
    assert reply == Reply(error="HTTP 403: Denied")


@network
def test_a_dead_endpoint_stops_the_run(kind):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        dead = {"url": f"http://127.0.0.1:{unheard.getsockname()[1]}", "backoff": 0}
        with pytest.raises(UnavailableError, match="Cannot connect"):
            asyncio.run(talk_to(kind.settings | dead, at_once(1)))


@network
def test_the_key_is_sent_and_no_echo_of_it_is_kept(kind):
    server = Server(kind.says(f"It is {KEY}"))
    assert server.ask(kind.settings) == Reply("It is [key]")
    assert server.seen[0].request.headers[kind.key_header].removeprefix("Bearer ") == KEY
    for echo in (KEY, quote(KEY, safe=""), json.dumps(KEY).replace("/", r"\/")):
        for status in (400, 500):
            error = kind.ask((status, f"Bad {echo}".encode()), retries=0).error
            assert "[key]" in error
            assert "invented" not in error


@network
def test_the_key_is_masked_on_every_channel_and_in_what_a_failed_try_had_said(kind):
    def quoting(response, word):
        status, body, *headers = response
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        return status, body.replace(word.encode(), KEY.encode()), *headers

    assert kind.ask(quoting(kind.calls, "send")).tool_calls[0].name == "[key]"
    reply = kind.ask(quoting(kind.breaks_off[0], "Half"), kind.says("No"))
    assert reply.reasoning == "[From a try that broke off] [key]"


@network
def test_one_connection_serves_many_queries_and_no_cookie_links_them(kind):
    server = Server((*kind.says("Hi"), ("Set-Cookie", "visitor=1")))
    server.ask(kind.settings, queries=3)
    assert len({seen.peer for seen in server.seen}) == 1
    assert not any(seen.request.cookies for seen in server.seen)


@network
def test_no_pool_holds_concurrency_down(kind):
    everyone = asyncio.Barrier(120)

    async def together(seen):
        await everyone.wait()
        return kind.says("Hi")

    assert Server(together).run(kind.settings, at_once(120)) == [Reply("Hi")] * 120


@network
def test_requests_keep_to_the_rate_limit(kind):
    start = time.monotonic()
    Server(kind.says("Hi")).run(kind.settings | {"requests_per_minute": 1200}, at_once(4))
    assert time.monotonic() - start >= 0.14


@network
@pytest.mark.parametrize("status", [429, 503])
def test_a_call_to_slow_down_holds_back_the_other_requests_too(kind, status):
    times = []

    def note(response):
        return lambda seen: times.append(time.monotonic()) or response

    async def talk(model):
        first = await model.respond(HELLO)
        return first, await model.respond(HELLO)

    slow = status, {}, ("Retry-After-Ms", "100"), ("Retry-After", "50")
    server = Server(note(slow), note(kind.says("Hi")))
    first, second = server.run(kind.settings | {"retries": 0}, talk)
    assert (bool(first.error), second) == (True, Reply("Hi"))
    assert times[1] - times[0] >= 0.09


@network
@pytest.mark.parametrize(
    "refusal", [failed(429), (503, {}, ("Retry-After", "0.001"))], ids=["429", "503"]
)
def test_concurrency_falls_to_what_a_server_takes_and_then_recovers(kind, refusal):
    busy, everyone = [], asyncio.Barrier(24)

    async def three_at_a_time(seen):
        if len(busy) >= 3:
            return refusal
        busy.append(seen)
        await asyncio.sleep(0.005)
        busy.pop()
        return kind.says("Hi")

    async def together(seen):
        await everyone.wait()
        return kind.says("Hi")

    async def talk(model):
        crowded = await at_once(40)(model)
        server.responses = [kind.says("Hi")]
        await at_once(24)(model)
        server.responses = [together]
        return crowded + await at_once(24)(model)

    server = Server(three_at_a_time)
    replies = server.run(kind.settings | {"retries": 20}, talk)
    assert {reply.text for reply in replies} == {"Hi"}
    assert sum(reply.retries for reply in replies) < 130


def test_retry_after_is_read_in_each_form():
    assert retry_after({"retry-after": "2"}) == 2
    assert 20 < retry_after({"retry-after": formatdate(time.time() + 60, usegmt=True)}) <= 60
    assert retry_after({"retry-after": "nan"}) is None


@network
def test_a_private_certificate_needs_its_bundle(kind, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    bundle = {"ca_bundle": str(tmp_path / "ca.pem")}
    server = Server(kind.says("Hi"), tls=tls)
    with pytest.raises(InputError, match="Cannot read certificates"):
        server.ask(kind.settings | bundle)
    with pytest.raises(UnavailableError, match=r"not trusted.*ca_bundle"):
        server.ask(kind.settings)
    authority.cert_pem.write_to_path(bundle["ca_bundle"])
    assert server.ask(kind.settings | bundle) == Reply("Hi")
