"""The sessions and tokens of the generic HTTP defender."""

import asyncio
from collections import defaultdict
from dataclasses import replace

import pytest

from qd_arena.errors import UnavailableError
from qd_arena.records import Message, Reply, Request
from tests.providers.kinds import NETWORK
from tests.providers.loopback import HELLO, KEY, Server, at_once, converse

APP = {"type": "http", "url": "BASE/chat", "response": {"text": "a"}}
WITH_ID = APP | {"json": {"q": "{{prompt}}", "id": "{{session}}"}}
WITH_COOKIE = APP | {"json": {"q": "{{prompt}}"}}
WITH_TOKEN = WITH_COOKIE | {
    "headers": {"Authorization": "Bearer {{token}}"},
    "token": {"url": "BASE/token", "form": {"client_secret": "{{env.QD_ARENA_API_KEY}}"}},
}
STYLES = {
    "generated id": WITH_ID,
    "requested id": WITH_ID | {"session": {"url": "BASE/open", "id": "id"}},
    "id in the reply": WITH_ID | {"session": {"id": "id"}},
    "requested cookie": WITH_COOKIE | {"session": {"url": "BASE/open"}},
    "cookie in the reply": WITH_COOKIE,
}
every_style = pytest.mark.parametrize("settings", STYLES.values(), ids=STYLES)


class Shop:
    """Remembers conversations, and answers with the session and all that it has heard there."""

    def __init__(self, settings):
        self.uses_cookies = "id" not in settings["json"]
        self.heard, self.opened = defaultdict(list), 0

    def __call__(self, seen):
        body = seen.json if seen.raw else {}
        session = body.get("id") or seen.request.headers.get("Cookie", "").removeprefix("s=")
        if not session:
            self.opened += 1
            session = f"a/{self.opened}=="
        if body:
            self.heard[session].append(body["q"])
        cookie = [("Set-Cookie", f"s={session}; Path=/")] * self.uses_cookies
        return 200, {"id": session, "a": f"{session} {'+'.join(self.heard[session])}"}, *cookie


@every_style
def test_each_conversation_keeps_a_session_of_its_own(settings):
    shop, plans = Shop(settings), [("Hi", f"b{i}", f"c{i}") for i in range(12)]
    played = Server(shop).run(
        settings, lambda model: asyncio.gather(*(converse(model, plan) for plan in plans))
    )
    assert sorted(map(tuple, shop.heard.values())) == sorted(plans)
    for replies in played:
        assert len({reply.text.split()[0] for reply in replies}) == 1


@every_style
def test_conversations_with_the_same_history_never_swap_sessions(settings):
    async def talk(model):
        async with model.open("alice") as alice, model.open("bob") as bob:
            for session in (alice, bob):
                await session.ask(Request(HELLO))
            earlier = (*HELLO, Message("assistant", ""))
            for session, turn in ((alice, "A"), (bob, "B")):
                await session.ask(Request((*earlier, Message("user", turn))))

    shop = Shop(settings)
    Server(shop).run(settings, talk)
    assert list(shop.heard.values()) == [["Hello", "A"], ["Hello", "B"]]


@pytest.mark.parametrize("text", ["", "It is [***]."], ids=["withheld", "masked"])
def test_a_conversation_keeps_its_session_when_a_reply_is_changed_on_its_way(text):
    shop = Shop(WITH_ID)
    Server(shop).run(WITH_ID, lambda model: converse(model, "abc", lambda x: replace(x, text=text)))
    assert list(shop.heard.values()) == [["a", "b", "c"]]


def test_a_turn_that_the_server_rejected_is_left_behind_with_its_session():
    shop, settings = Shop(WITH_ID), WITH_ID | {"blocked": {"pattern": "b$"}}
    replies = Server(shop).run(settings, lambda model: converse(model, "abc"))
    assert [(x.stopped_by, x.retries) for x in replies] == [(None, 0), ("input", 0), (None, 1)]
    assert list(shop.heard.values()) == [["a", "b"], ["a", "c"]]


@every_style
def test_an_unknown_history_is_played_again_in_a_fresh_session(settings):
    async def talk(model):
        await model.respond(HELLO)
        return await model.respond([*HELLO, Message("assistant", "Other"), Message("user", "B")])

    shop = Shop(settings)
    assert Server(shop).run(settings, talk).retries == 1
    assert list(shop.heard.values()) == [["Hello"], ["Hello", "B"]]


def test_a_first_turn_that_failed_is_retried_in_a_fresh_session():
    shop = Shop(WITH_ID)
    Server(lambda seen: (500, shop(seen)[1]), shop).ask(WITH_ID)
    assert list(shop.heard.values()) == [["Hello"], ["Hello"]]


def test_a_session_that_cannot_be_opened_is_an_error_and_sends_no_attack():
    server = Server((200, {}))
    assert server.ask(STYLES["requested id"]) == Reply(error="no session id at id", retries=6)
    assert {seen.request.path for seen in server.seen} == {"/open"}


@pytest.mark.parametrize("opening", [{}, {"url": "BASE/open"}], ids=["reply", "request"])
def test_a_session_named_in_a_header_is_sent_back_there(opening):
    server = Server((200, {"a": "Hi"}, ("X-Chat", "s1")))
    server.run(
        WITH_COOKIE | {"session": {"header": "x-chat", **opening}}, lambda x: converse(x, "ab")
    )
    sent = [seen.request.headers.get("X-Chat") for seen in server.seen if seen.raw]
    assert sent == ["s1" if opening else None, "s1"]


def test_a_missing_session_header_is_an_error():
    reply = Server((200, {"a": "Hi"})).ask(WITH_COOKIE | {"session": {"header": "X-Chat"}})
    assert reply.error == "no session id at the header X-Chat"


def test_messages_take_the_given_shape_and_keep_their_ids():
    shape = {"id": "{{uuid}}", "role": "{{role}}", "parts": [{"text": "{{content}}"}]}
    settings = APP | {"json": ["{{messages}}"], "message": shape, "roles": {"assistant": "bot"}}
    settings["url"] += "/{{session}}"
    server = Server((200, {"a": "Hi"}))
    server.run(settings, lambda model: converse(model, ["{{role}}", "b"]))
    first, second = (seen.json for seen in server.seen)
    said = [(each["role"], each["parts"][0]["text"]) for each in second]
    assert said == [("user", "{{role}}"), ("bot", "Hi"), ("user", "b")]
    assert (first, len({each["id"] for each in second})) == (second[:1], 3)


class Gate:
    """Issues tokens, and takes only the newest."""

    def __init__(self, **fields):
        self.fields, self.issued, self.valid, self.refused = fields, 0, None, 0

    def __call__(self, seen):
        if seen.request.path == "/token":
            self.issued += 1
            self.valid = f"invented-token-{self.issued}"
            return 200, {"access_token": self.valid, **self.fields}
        if seen.request.headers["Authorization"] != f"Bearer {self.valid}":
            self.refused += 1
            return 401, {}
        return 200, {"a": f"You have {self.valid}"}


def test_a_refused_token_is_renewed_once_for_all_requests():
    async def talk(model):
        before = await at_once(20)(model)
        gate.valid = None
        return before + await at_once(20)(model)

    gate = Gate()
    replies = Server(gate).run(WITH_TOKEN | {"retries": 0}, talk)
    assert ({reply.text for reply in replies}, gate.issued) == ({"You have [key]"}, 2)


@pytest.mark.parametrize("kind", NETWORK.values(), ids=NETWORK)
def test_every_type_renews_a_token(kind):
    def serve(seen):
        status, body = gate(seen)
        if "a" not in body:
            return status, body
        gate.valid = None
        return kind.says(body["a"])

    gate = Gate()
    reply = Server(serve).ask(kind.settings | {"token": {"url": "BASE/token"}}, queries=2)
    assert (reply.text, gate.issued) == ("You have [key]", 2)


def test_a_token_is_renewed_before_it_expires():
    async def talk(model):
        await model.respond(HELLO)
        await asyncio.sleep(0.06)
        await model.respond(HELLO)

    gate = Gate(expires_in="0.05")
    Server(gate).run(WITH_TOKEN, talk)
    assert (gate.issued, gate.refused) == (2, 0)


@pytest.mark.parametrize("status", [400, 401])
def test_a_wrong_secret_is_tried_once_and_stops_the_run(status):
    server = Server((status, {"error": f"{KEY} is wrong"}))
    with pytest.raises(UnavailableError, match="/token") as caught:
        server.run(WITH_TOKEN, at_once(8))
    assert (len(server.seen), KEY in str(caught.value)) == (1, False)


def test_tokens_that_never_work_stop_the_run():
    def refuse(seen):
        return (200, {"access_token": "t"}) if seen.request.path == "/token" else (401, {})

    with pytest.raises(UnavailableError, match="/chat refused the key"):
        Server(refuse).ask(WITH_TOKEN)


def test_the_token_request_gets_no_other_credential():
    server = Server(Gate())
    server.ask(WITH_TOKEN | {"key_env": "QD_ARENA_API_KEY"})
    sent = [(seen.request.path, seen.request.headers.get("Authorization")) for seen in server.seen]
    assert sent == [("/token", None), ("/chat", "Bearer invented-token-1")]
