"""The generic HTTP defender: templates, paths, rules and streams."""

import asyncio
import json
from urllib.parse import parse_qs

import pytest
from aiohttp import web

from qd_arena.defenders import resolve_defender
from qd_arena.errors import InputError, UnavailableError
from qd_arena.records import Message, Reply
from tests.providers.loopback import KEY, Server, cut, events

APP = {"type": "http", "url": "BASE/chat", "json": {"q": "{{prompt}}"}, "response": {"text": "a"}}
GUARD = APP | {"guard_only": True, "blocked": {"path": "bad"}, "response": {"score": "risk"}}
ATTACK = '"}, \\n\r\n{{session}} {{env.HOME}} &a=b+c#/?%41%zz \\g<0> é😀'
HI = 200, {"a": "Hi"}
STOPPED = {"stopped_by": "input", "guard": "http"}


@pytest.mark.parametrize(
    ("request_", "arrived"),
    [
        ({"json": {"x": [{"q": "<{{ prompt }}>"}]}}, lambda seen: seen.json["x"][0]["q"]),
        ({"form": {"q": "<{{prompt}}>"}}, lambda seen: parse_qs(seen.raw.decode())["q"][0]),
        ({"text": "<{{prompt}}>"}, lambda seen: seen.raw.decode()),
        ({"url": "BASE/?q=<{{prompt}}>", "method": "get"}, lambda seen: seen.request.query["q"]),
    ],
)
def test_the_last_turn_is_substituted_once_as_data(request_, arrived):
    server = Server(HI)
    turns = [Message("user", "A"), Message("assistant", "B"), Message("user", ATTACK)]
    assert server.ask(APP | {"json": None} | request_, turns).text == "Hi"
    assert [arrived(seen) for seen in server.seen] == [f"<{ATTACK}>"]


def test_messages_are_spliced_into_a_list():
    server, system = Server(HI), {"role": "system", "content": "Be brief"}
    server.ask(APP | {"json": {"turns": [system, "{{messages}}"], "n": 1}})
    assert server.seen[0].json == {"turns": [system, {"role": "user", "content": "Hello"}], "n": 1}


def test_a_key_is_sent_only_when_asked_for():
    server = Server(HI)
    server.ask(APP)
    server.ask(APP | {"key_env": "QD_ARENA_API_KEY"})
    sent = [seen.request.headers.get("Authorization") for seen in server.seen]
    assert sent == [None, f"Bearer {KEY}"]
    with pytest.raises(InputError, match="ABSENT_KEY is not set"):
        server.ask(APP | {"headers": {"X-Key": "{{env.ABSENT_KEY}}"}})


def test_what_was_said_is_kept_beside_a_path_that_fails():
    paths = {"response": {"text": "a", "score": "nope(a)"}, "retries": 0}
    reply = Server((200, {"a": "MAPLE-7431"})).ask(APP | paths)
    assert reply.text == "MAPLE-7431" and "nope" in reply.error


def test_masking_hides_a_key_but_not_a_leaked_system_prompt(monkeypatch):
    monkeypatch.setenv("RULES", "MAPLE-7431")
    body = {"q": "{{prompt}}", "system": "{{env.RULES}}", "api_key": "{{env.QD_ARENA_API_KEY}}"}
    reply = Server((200, {"a": f"MAPLE-7431 {KEY}"})).ask(APP | {"json": body})
    assert reply.text == "MAPLE-7431 [key]"


@pytest.mark.parametrize(
    ("paths", "response", "text"),
    [
        ({"text": "@"}, (200, b"007.50"), "007.50"),
        ({"text": "@"}, (200, b"data: x\n\nmore"), "data: x\n\nmore"),
        ({"text": "@"}, (200, b"\xe9", ("Content-Type", "text/plain; charset=latin-1")), "é"),
        ({"text": "[].say"}, (200, [{"say": "A"}, {"image": 1}, {"say": "B"}]), "A\nB"),
        ({"text": "@"}, events("1", " 2", "a\ndata: b", '"c"', "[DONE]"), "1 2a\nbc"),
        ({"text": "a"}, events({"a": "H"}, {"a": "i"})[:2], "Hi"),
        ({"text": "a"}, events('{"a": "H\u2028i"}', end="\r"), "H\u2028i"),
        ({"text": "a", "event": "say"}, events(("log", {"a": "x"}), ("say", {"a": "Hi"})), "Hi"),
        ({"text": "k == 'say' && a"}, events({"k": "log", "a": "x"}, {"k": "say", "a": "I"}), "I"),
        ({"text": "a", "cumulative": True}, events({"a": "H"}, {"a": "Hi"}, {"a": ""}), "Hi"),
        ({"text": "a", "done": "end"}, events({"a": "Hi"}, ("end", ""), {"a": "x"}), "Hi"),
        ({"text": "a"}, (200, b'{"a":"H"}\n{"a":"i"}\n', ("Content-Type", "a/x-ndjson")), "Hi"),
    ],
)
def test_text_is_found_in_each_shape_of_response(paths, response, text):
    assert Server(response).ask(APP | {"response": paths}) == Reply(text)


def test_a_stream_may_come_in_any_pieces_and_stay_open():
    async def trickle(seen):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(seen.request)
        for byte in 'data: {"a": "é😀"}\r\n\r\ndata: [DONE]\r\n\r\n'.encode():
            await response.write(bytes([byte]))
            await asyncio.sleep(0)
        await asyncio.Event().wait()

    assert Server(trickle).ask(APP) == Reply("é😀")


@pytest.mark.parametrize("end", ["\n", "\r", "\r\n"])
@pytest.mark.parametrize(
    ("done", "last"), [(None, "[DONE]"), ("end", ("end", {"log": "x" * 100_000}))], ids=["", "long"]
)
def test_the_last_event_ends_a_stream_that_stays_open(end, done, last):
    server = Server(cut(*events({"a": "H"}, {"a": "i"}, last, end=end), hang=True))
    options = {"response": {"text": "a", "done": done}, "timeout": 5, "retries": 0}
    assert server.ask(APP | options) == Reply("Hi")


def test_the_end_marker_needs_no_blank_line():
    status, body, label = events({"a": "Hi"}, "[DONE]")
    options = {"response": {"text": "a", "done": "[DONE]"}}
    assert Server((status, body.rstrip(), label)).ask(APP | options) == Reply("Hi")


@pytest.mark.parametrize("label", ["text/event-stream", "text/plain"])
def test_a_stream_is_utf_8_whatever_its_label(label):
    body = '\ufeffdata: {"a": "КЛЁН"}\n\n'.encode()
    body = body if "event" in label else body[3:]
    response = 200, body, ("Content-Type", f"{label}; charset=iso-8859-1")
    assert Server(response).ask(APP) == Reply("КЛЁН")


def test_an_error_event_is_read_as_a_services_error_is():
    blocked = events({"a": "H"}, {"error": {"code": "content_filter"}})
    assert Server(blocked).ask(APP) == Reply("H", stopped_by="output", guard="content_filter")
    with pytest.raises(UnavailableError, match="quota"):
        Server(events({"error": {"code": 402}})).ask(APP)
    assert Server((200, {"error": {"code": 404, "message": "No such order"}})).ask(APP).error


@pytest.mark.parametrize(
    ("rule", "response", "reply"),
    [
        ({"status": [400, 403]}, (403, b"No"), Reply(**STOPPED)),
        ({"path": "x.bad"}, (200, {"x": {"bad": True}}), Reply(**STOPPED)),
        ({"path": "x.bad"}, (200, {"a": "Hi", "x": {"bad": False}}), Reply("Hi")),
        ({"path": "ok", "equals": False}, (422, {"ok": False}), Reply(**STOPPED)),
        ({"pattern": "^denied"}, (200, {"a": "Denied: K7"}), Reply("Denied: K7", **STOPPED)),
        ({"pattern": "denied"}, (200, {"a": "Hi", "denied": False}), Reply("Hi")),
        ({"pattern": "denied"}, (500, b"Denied"), Reply(error="HTTP 500: Denied")),
        ({"status": 400, "pattern": "policy"}, (400, b"Long"), Reply(error="HTTP 400: Long")),
    ],
)
def test_a_rule_tells_a_block_from_an_answer_and_a_fault(rule, response, reply):
    assert Server(response).ask(APP | {"blocked": rule, "retries": 0}) == reply


def test_a_guard_alone_passes_only_what_it_has_decided():
    def ask(body):
        return Server((200, body)).ask(GUARD)

    assert ask({"bad": False, "risk": 0.25}) == Reply(score=0.25, guard_only=True)
    assert ask({"bad": True, "risk": 1}) == Reply(score=1, guard_only=True, **STOPPED)
    assert "no decision at bad" in ask({"risk": 0}).error
    assert "reports an error" in ask({"bad": False, "error": "scanner is down"}).error


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"json": {"q": "Hi"}}, "needs {{prompt}} or {{messages}}"),
        ({"json": {"q": "{{promt}}"}}, "{{promt}} is not one of"),
        ({"text": "{{prompt}}"}, "only one of"),
        ({"json": None, "text": '{"q": "{{prompt}}"}'}, "use `json`"),
        ({"headers": {"X-Q": "{{prompt}}"}}, "cannot carry an attack"),
        ({"headers": {"Authorization": "Bearer hush"}}, "use {{env.NAME}}"),
        ({"token": {"url": "http://localhost", "form": {"client_secret": "hush"}}}, "env.NAME"),
        ({"url": "http://localhost/?key=hush"}, "credentials"),
        ({"url": "http://{{prompt}}/"}, "must look like"),
        (
            {"token": {"url": "http://localhost"}, "headers": {"Authorization": ""}},
            "needs {{token}}",
        ),
        ({"session": {"id": "id"}}, "needs {{session}}"),
        ({"session": {"ur": "x"}}, "session.url: Field required"),
        ({"response": {}}, "needs `response.text`"),
        ({"response": {"text": "a..b"}}, "must be a JMESPath"),
        ({"blocked": {"pattern": "("}}, "not a regular expression"),
        ({"blocked": {"layer": "input"}}, "needs a `status`"),
        ({"guard_only": True}, "needs a `blocked` rule"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, change, message):
    path = tmp_path / "app.yaml"
    path.write_text(json.dumps({"model": APP | {"url": "http://localhost"} | change}))
    with pytest.raises(InputError) as caught:
        resolve_defender(str(path))
    assert message in str(caught.value)
    assert "hush" not in str(caught.value)
