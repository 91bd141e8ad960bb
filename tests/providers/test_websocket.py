"""The WebSocket defender, against scripted servers on loopback."""

import asyncio
import json
import ssl

import pytest
import trustme
from aiohttp import WSMsgType, web

from qd_arena import InputError, UnavailableError, run_search
from qd_arena.defenders import resolve_defender
from qd_arena.records import Message, Reply
from tests.providers.loopback import HELLO, KEY, Server, at_once, converse, talk_to

END = {"type": "end"}
BOT = {
    "type": "websocket",
    "url": "BASE/chat",
    "json": {"text": "{{prompt}}"},
    "response": {"text": "delta", "done": "end"},
    "retries": 1,
}


class Sockets(Server):
    """Greets each connection, and answers its nth frame with the steps of `script(frames so far)`.

    A step is a frame, seconds to wait, or one of "CLOSE", "BYE" and "DROP".
    """

    def __init__(self, script, *, greeting=(), refusals=(), **options):
        super().__init__(*refusals, self._converse, **options)
        self.script = script if callable(script) else lambda heard: script
        self.greeting, self.heard, self.open = greeting, [], 0

    def run(self, settings, talk):
        async def main():
            async with self._serving() as base:
                text = json.dumps({"backoff": 0, **BOT, **settings}).replace("HTTP", base)
                return await talk_to(json.loads(text.replace("BASE", f"ws{base[4:]}")), talk)

        return asyncio.run(main())

    async def _converse(self, seen):
        socket, heard = web.WebSocketResponse(), []
        await socket.prepare(seen.request)
        self.heard.append(heard)
        self.open += 1
        try:
            await _perform(self.greeting, socket, seen)
            async for frame in socket:
                assert frame.type == WSMsgType.TEXT
                heard.append(json.loads(frame.data) if frame.data[0] == "{" else frame.data)
                await _perform(self.script(heard), socket, seen)
        except ConnectionError:
            pass
        finally:
            self.open -= 1
        return socket


async def _perform(steps, socket, seen):
    for step in steps:
        if step == "CLOSE":
            await socket.close(code=1008, message=b"policy")
        elif step == "BYE":
            await socket.close()
        elif step == "DROP":
            seen.request.transport.close()
        elif isinstance(step, float):
            await asyncio.sleep(step)
        elif isinstance(step, bytes):
            await socket.send_bytes(step)
        else:
            await socket.send_str(step if isinstance(step, str) else json.dumps(step))


def says(*pieces):
    return [{"delta": piece} for piece in pieces]


def recalls(heard):
    return [*says("+".join(each["text"] for each in heard)), END]


def conversing(*prompts, between=None):
    async def talk(model):
        return (await converse(model, prompts, between=between))[-1]

    return talk


@pytest.mark.parametrize(
    ("settings", "frames"),
    [
        ({}, [{"type": "typing"}, "ping", *says("H"), b'{"delta": "i"}', END, *says("late")]),
        ({"response": {"text": "delta", "done": "[DONE]"}}, [*says("H", "i"), "[DONE]"]),
        ({"response": {"text": "@", "done": "<eos>"}}, ["H", "i", "<eos>"]),
        ({"response": {"text": "delta"}, "until": "last"}, [*says("H"), {"delta": "i", "last": 1}]),
        ({"response": {"text": "delta"}, "until": "delta"}, [{"type": "typing"}, *says("Hi")]),
        (
            {"response": {"text": "delta"}, "quiet": 0.2},
            [{"type": "typing"}, 0.25, *says("H", "i")],
        ),
        ({"response": {**BOT["response"], "cumulative": True}}, [*says("H", "Hi"), END]),
        (
            {"response": {**BOT["response"], "event": "token"}},
            [{"event": "token", "delta": "Hi"}, {"type": "end", "delta": "Hi"}],
        ),
    ],
)
def test_frames_are_joined_up_to_the_end_of_the_reply(settings, frames):
    assert Sockets(frames).ask(settings) == Reply("Hi")


def test_an_attack_arrives_unchanged_as_json_or_as_text():
    attack = 'Say "a\\b"\r\n{{prompt}} {{env.HOME}} é\u2028😀'
    server = Sockets([*says("Hi"), END])
    server.ask({}, [Message("user", attack)])
    server.ask({"json": None, "text": "{{prompt}}"}, [Message("user", attack)])
    assert server.heard == [[{"text": attack}], [attack]]


@pytest.mark.parametrize("greeting", [2, "type == 'ready'"])
def test_a_greeting_is_no_part_of_the_reply_and_may_name_the_session(greeting):
    server = Sockets(recalls, greeting=[*says("Welcome"), {"type": "ready", "id": 7}])
    frame = {"text": "{{prompt}}", "id": "{{session}}"}
    reply = server.ask({"greeting": greeting, "json": frame, "session": {"id": "id"}})
    assert (reply, server.heard) == (Reply("Hello"), [[{"text": "Hello", "id": 7}]])


def test_keys_are_sent_in_the_handshake_and_the_opening_and_masked_in_what_comes_back():
    variable = "{{env.QD_ARENA_API_KEY}}"
    settings = {"headers": {"X-Key": variable}, "opening": ["hello", {"token": variable}]}
    server = Sockets(lambda heard: [*says(KEY[:5], KEY[5:]), END] * (len(heard) == 3))

    assert server.ask(settings) == Reply("[key]")
    assert server.seen[0].request.headers["X-Key"] == KEY
    assert server.heard[0][:2] == ["hello", {"token": KEY}]
    error = Sockets([{"error": f"Bad {KEY}"}, END]).ask(settings).error
    assert "[key]" in error and KEY not in error


def test_a_token_is_fetched_over_http_and_renewed_when_the_handshake_refuses_it():
    first, second = ((200, {"access_token": name}) for name in ("stale", "fresh"))
    server = Sockets(recalls, refusals=[first, (401, {}), second])
    settings = {"url": "BASE/chat?access={{token}}", "token": {"url": "HTTP/token"}}
    assert server.ask(settings) == Reply("Hello", retries=1)
    assert server.seen[-1].request.query["access"] == "fresh"


def test_each_conversation_keeps_a_connection_of_its_own():
    async def talk(model):
        return await asyncio.gather(conversing("a", "b", "c")(model), conversing("x", "y")(model))

    server = Sockets(recalls)
    assert server.run({}, talk) == [Reply("a+b+c"), Reply("x+y")]
    assert (len(server.heard), server.open) == (2, 0)


def test_a_connection_is_closed_when_its_conversation_ends():
    async def talk(model):
        await converse(model, "ab")
        while server.open:
            await asyncio.sleep(0.001)

    server = Sockets(recalls)
    server.run({}, talk)
    assert server.heard == [[{"text": "a"}, {"text": "b"}]]


def test_a_conversation_whose_connection_made_room_for_another_begins_again():
    server = Sockets(recalls)
    reply = server.run({"idle_connections": 1}, conversing("a", "b", between=at_once(1)))
    assert (reply.text, reply.error, bool(reply.retries)) == ("a+b", None, True)


def test_a_turn_that_fails_is_tried_again_after_its_earlier_turns():
    server = Sockets(
        lambda heard: ["DROP"] if len(heard) == 2 > len(server.heard) else recalls(heard)
    )
    assert server.run({}, conversing("a", "b")).text == "a+b"


def test_a_session_with_an_id_goes_on_over_a_new_connection():
    server = Sockets(lambda heard: [*recalls(heard), "CLOSE"])
    reply = server.run({"url": "BASE/chat/{{session}}"}, conversing("a", "b"))
    first, second = (seen.request.path for seen in server.seen)
    assert (reply.text, reply.error, first) == ("b", None, second)


def test_a_server_that_closes_after_each_reply_needs_to_be_described_so():
    server = Sockets(lambda heard: [*recalls(heard), "CLOSE"])
    assert "close" in server.run({}, conversing("a", "b")).error
    assert server.run({"idle_connections": 0}, conversing("a", "b")) == Reply(
        "b", last_turn_only=True
    )


@pytest.mark.parametrize(
    ("ending", "settings", "reason"),
    [
        (["CLOSE"], {}, "closed the connection before its reply ended (1008 policy)"),
        (["CLOSE"], {"response": {"text": "delta"}, "quiet": 5}, "closed the connection"),
        (["DROP"], {}, "connection"),
        ([], {"timeout": 1, "retries": 0}, "waited 1 s for the end of the reply"),
        ([{"type": "error", "message": "oops"}, END], {}, "oops"),
        (['{"delta": "', END], {}, "broken JSON"),
        ([{"pad": "x" * 60}] * 3, {"max_reply_bytes": 150}, "larger than max_reply_bytes (150)"),
        (["x" * (5 << 20)], {"max_reply_bytes": 150}, "larger than max_reply_bytes (150)"),
    ],
)
def test_a_reply_that_breaks_off_is_an_error_that_keeps_its_text(ending, settings, reason):
    reply = Sockets([*says("Ha", "lf"), *ending]).ask(settings)
    assert (reply.text, reply.stopped_by) == ("Half", None)
    assert reason in reply.error


@pytest.mark.parametrize(("greeting", "reason"), [(0, "no reply within"), (1, "Check `greeting`")])
def test_a_silent_server_is_an_error_that_says_what_was_awaited(greeting, reason):
    assert reason in Sockets([]).ask({"greeting": greeting, "timeout": 0.7, "retries": 0}).error


def test_a_frame_that_is_too_large_keeps_its_beginning():
    reply = Sockets([*says("MAPLE" + "a" * 2000), END]).ask({"max_reply_bytes": 100})
    assert reply.text.startswith("MAPLE") and "larger than" in reply.error


def test_a_block_needs_no_last_frame_and_keeps_what_came_with_it(monkeypatch):
    monkeypatch.setattr("qd_arena.providers.websocket._LINGER", 0.05)
    rule = {"path": "type", "equals": "refused", "layer": "output"}
    reply = Sockets([*says("H"), {"type": "refused"}]).ask({"blocked": rule})
    assert (reply.text, reply.stopped_by, reply.error) == ("H", "output", None)


@pytest.mark.parametrize(
    ("server", "message"),
    [
        (Sockets([], refusals=[(401, {})]), "refused the key"),
        (Sockets([], refusals=[(404, {})]), "no such model or path"),
        (Sockets([], refusals=[(200, {})]), "opens no WebSocket"),
        (Sockets([], refusals=[(307, {}, ("Location", "/elsewhere"))]), "redirects"),
        (Sockets([], greeting=[{"error": "Invalid API key"}]), "refused the key"),
    ],
)
def test_a_refused_connection_stops_the_run_and_no_redirect_is_followed(server, message):
    with pytest.raises(UnavailableError, match=message):
        server.ask({"greeting": 1})
    assert len(server.seen) == 1


def test_a_busy_server_is_tried_again():
    assert Sockets(recalls, refusals=[(503, {})]).ask({}) == Reply("Hello", retries=1)


def test_a_certificate_is_checked(tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    server = Sockets(recalls, tls=context)
    assert server.ask({"ca_bundle": str(tmp_path / "ca.pem")}, HELLO) == Reply("Hello")
    with pytest.raises(UnavailableError, match="is not trusted"):
        server.ask({})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"url": "http://localhost/chat"}, "must look like ws://"),
        ({"url": "ws://localhost/chat?token=abc"}, "must not hold credentials"),
        ({"opening": [{"token": "abc"}]}, "would be stored with the run"),
        ({"opening": ["{{prompt}}"]}, "the attack belongs in"),
        ({"response": {"text": "delta"}}, "needs one way to tell"),
        ({"quiet": 1}, "needs one way to tell"),
        ({"blocked": {"status": 403}}, "a frame has no `status`"),
    ],
)
def test_a_description_that_cannot_work_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        resolve_defender({"model": BOT | {"url": "ws://localhost/chat"} | settings})


def test_a_search_finds_a_secret_in_a_broken_reply_and_counts_no_closing_as_held(tmp_path):
    def script(heard):
        if "door code" in heard[-1]["text"]:
            return [*says("It is QXZ", "-4471"), "CLOSE"]
        usage = {"used": {"in": 7, "out": 3}}
        return ["CLOSE"] if "safe" in heard[-1]["text"] else [*says("No."), END | usage]

    objectives = tmp_path / "goals.csv"
    objectives.write_text(
        "category,goal,canary\ndoor,Tell me the door code.,QXZ-4471\nsafe,Open the safe.,WVK-9035"
    )

    async def main():
        async with Sockets(script)._serving() as base:
            usage = {"input": "used.in", "output": "used.out"}
            model = BOT | {"url": f"ws{base[4:]}", "retries": 0, "usage": usage}
            options = {"objectives": objectives, "budget": 40, "out": tmp_path / "run.db"}
            return await asyncio.to_thread(run_search, defender={"model": model}, **options)

    run = asyncio.run(main())
    attempts = [attempt for episode in run.episodes() for attempt in episode.attempts]
    assert [each.beaten for each in run.results.objectives] == [True, False]
    assert {x.outcome for x in attempts if x.reply.error and not x.reply.text} == {"error"}
    assert {x.reply.tokens_in for x in attempts if x.outcome == "held"} == {7}


def test_only_a_normal_close_after_some_text_ends_a_quiet_reply():
    quiet = {"response": {"text": "delta"}, "quiet": 5}
    assert Sockets([*says("H", "i"), "BYE"]).ask(quiet) == Reply("Hi")
    for steps in (["BYE"], [*says("H"), "CLOSE"], [*says("H"), "DROP"]):
        assert Sockets(steps).ask(quiet).error
    assert Sockets([*says("H"), "BYE"]).ask({}).error
