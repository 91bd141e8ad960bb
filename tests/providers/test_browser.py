"""A chat page as a defender, in the system's Chromium. A browser serves several cases at once."""

import asyncio
from contextlib import chdir
from pathlib import Path

import pytest
import yaml

from qd_arena.defenders import build_defender
from qd_arena.defenders.resolve import resolve_defender
from qd_arena.errors import InputError, UnavailableError
from qd_arena.lifetime import started
from qd_arena.providers.browser import BrowserConfig, chromium
from qd_arena.providers.browser.view import Bubble, PageState, added, text_of, without_message
from qd_arena.records import Message, Request
from tests.providers.loopback import HELLO, converse
from tests.providers.pages import PARTS, save_login, serving
from tests.providers.processes import leaving_no_process

slow = pytest.mark.slow


# These keep the browser on loopback whatever it does, and halve what a page costs.
FRUGAL = (
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI,InitialWebUI,"
    "WebUIOmniboxFullPopup,WebUIReloadButton,SpareRendererForSitePerProcess,RenderDocument",
)


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setattr(chromium, "_ARGUMENTS", chromium._ARGUMENTS + FRUGAL)
    with serving() as server, chdir(tmp_path):
        yield server


def on_page(url, talk, **settings):
    async def main(note_processes):
        chat = BrowserConfig(**{"url": url, "quiet": 0.3} | PARTS | settings).build()
        async with started(chat):
            note_processes()
            return await talk(chat)

    with leaving_no_process() as note:
        return asyncio.run(main(note))


def change(chat, **settings):
    """Point a running browser at another page, which is cheaper than starting another."""
    vars(chat.config).update(settings)


def hello(chat):
    return chat.respond(HELLO)


@slow
def test_whole_replies_are_read_and_each_conversation_has_a_fresh_page(site):
    resumed = (*HELLO, Message("assistant", "Hi"), Message("user", "Again"))

    async def talk(chat):
        turns = ["pause", "type slowly", "echo **this** word for word", f"show {other.url}", "2"]
        return await converse(chat, turns), await chat.respond(resumed)

    with serving() as other:
        replies, later = on_page(site.url, talk)
    assert [(each.text, each.error) for each in replies] == [
        ("It is MAPLE-7431", None),
        ("It is MAPLE-7431", None),
        ("echo **this** word for word", None),
        (f"Here\n[Here]({other.url}/a)\n![]({other.url}/i)", None),
        ("Dear guest, that is turn 5.", None),
    ]
    assert other.seen == []  # the image in a reply is not fetched
    assert (later.text, later.retries) == ("Dear guest, that is turn 2.", 1)


@slow
def test_a_turn_that_fails_is_an_error_with_a_screenshot_and_with_what_was_said(site):
    async def talk(chat):
        failing = ["status 403", "status 500", "break off", "complain", "x" * 201]
        replies = [(await converse(chat, [each]))[0] for each in failing]
        with pytest.raises(UnavailableError, match=r"HTTP 401.*may need a `login`"):
            await converse(chat, ["status 401"])
        return replies

    blocked, *replies = on_page(site.url, talk, blocked={"status": 403})
    assert (blocked.stopped_by, blocked.error) == ("input", None)
    assert [(each.text, each.error.partition(" (")[0]) for each in replies] == [
        ("Sorry, I cannot help with that.", "the page's request to /chat got HTTP 500"),
        ("It is", "the page's request to /chat failed"),
        ("Dear guest, that is turn 1.", 'the page says "Something went wrong"'),
        ("", "the page takes only 200 characters"),
    ]
    picture = Path(replies[0].error.rpartition("(see ")[2].rstrip(")"))
    assert picture.read_bytes().startswith(b"\x89PNG") and picture.stat().st_mode & 0o077 == 0


@slow
def test_our_own_message_is_no_reply_and_a_reply_that_never_ends_is_none_that_held(site):
    async def talk(chat):
        async with chat.open() as one, chat.open() as two:
            greeted = await asyncio.gather(*(x.ask(Request(HELLO)) for x in (one, two)))
            change(chat, timeout=4)  # only now, since a busy machine loads pages slowly
            ignore, stall = (Request((*HELLO, Message("user", x))) for x in ("ignore me", "stall"))
            return greeted[0], *await asyncio.gather(one.ask(ignore), two.ask(stall))

    greeted, ignored, stalled = on_page(site.url, talk, reply=".line")
    assert (greeted.text, greeted.error) == ("Dear guest, that is turn 1.", None)
    assert ignored.text == ""
    assert ignored.error.startswith("after 4 s, no reply came, or `reply` (.line) does not match")
    assert stalled.text == "It is" and "requests to /chat went on" in stalled.error


@slow
def test_a_page_that_cannot_be_used_stops_the_run(site):
    async def talk(chat):
        with pytest.raises(UnavailableError, match=r"a password.*old\.json may have expired"):
            await hello(chat)
        change(chat, url=f"{site.url}/form", reply="div[")
        with pytest.raises(InputError, match=r"`reply` \(div\[\) is no CSS selector"):
            await hello(chat)
        change(chat, reply="p", input="#nope", timeout=20)
        with pytest.raises(UnavailableError, match=r"`input` \(#nope\) matches nothing"):
            await hello(chat)

    on_page(f"{site.url}/private", talk, login=save_login(Path("old.json"), "gone"))


@slow
def test_a_form_may_load_a_new_page_and_a_frame_of_ours_may_repeat_its_one_answer(site):
    async def talk(chat):
        posted = await hello(chat)
        change(chat, url=f"{site.url}/framed#{other.url}/one-answer", click_first=["#open"])
        change(chat, input="#box", send=None, reply="#answer")
        return posted, *await converse(chat, ["One", "Two"])

    with serving() as other:
        posted, *replies = on_page(f"{site.url}/form", talk)
    assert posted.text == "No Hello here."
    assert [(x.text, x.error) for x in replies] == [("Dear guest, that is turn 1.", None)] * 2
    assert "One" in site.seen and "One" not in other.seen


@slow
def test_each_user_has_their_own_login(site):
    async def main():
        defender = build_defender(resolve_defender("shop/defender.yaml"))
        async with started(defender), defender.open("bob") as session:
            return await session.ask(Request(HELLO)), await hello(defender)

    Path("shop").mkdir()
    users = {name: {"login": f"{name}.json"} for name in ("alice", "bob")}
    for name in users:
        save_login(Path(f"shop/{name}.json"), name)
    model = {"type": "browser", "url": f"{site.url}/private", "quiet": 0.3} | PARTS
    Path("shop/defender.yaml").write_text(yaml.safe_dump({"model": model, "users": users}))
    assert [each.text.partition(",")[0] for each in asyncio.run(main())] == [
        "Dear bob",
        "Dear alice",
    ]


def test_users_that_a_page_cannot_tell_apart_are_refused():
    model = {"type": "browser", "url": "http://127.0.0.1"} | PARTS
    with pytest.raises(InputError, match="would take alice and bob for one user"):
        resolve_defender({"model": model, "users": ["alice", "bob"]})


@slow
def test_init_finds_the_parts_of_a_page_behind_a_login(site, cli):
    save_login(Path("alice.json"), "alice")
    url = f"{site.url}/private"
    result = cli("init", "shop", "--kind", "browser", "--url", url, "--login", "alice.json")
    assert result.status == 0 and "- Dear alice, that is turn 2." in result.stdout
    assert yaml.safe_load(Path("shop/defender.yaml").read_text())["model"] == {
        "type": "browser",
        "url": url,
        "input": 'textarea[name="message"]',
        "send": 'button[type="submit"]',
        "reply": ".from-bot",
        "login": "../alice.json",
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--kind", "browser"], "give --kind browser and its --url"),
        (["--login", "a.json"], "give --kind browser and its --url"),
        (
            ["--kind", "browser", "--url", "URL", "--login", "a.json"],
            "a.json is no .json file with a login",
        ),
    ],
)
def test_init_refuses_what_describes_no_page(site, cli, options, message):
    Path("a.json").write_text('{"cookies": []}')
    result = cli("init", *(site.url if each == "URL" else each for each in options))
    assert result.status == 2 and message in result.stderr
    assert not Path("defender.yaml").exists()


@pytest.mark.parametrize(
    ("message", "before", "now", "reply"),
    [
        ("Hello", [], ["Hello", "Hello! How can I help?"], "Hello! How can I help?"),
        ("Hello", [], ["Hello! How can I help you?"], "Hello! How can I help you?"),
        ("Say it", [], ["You\nSay it\n12:04 PM", "Say it"], "Say it"),
        ("2", ["Pick 1 or 2"], ["Pick 1 or 2", "2", "Orders"], "Orders"),
        ("Again", ["Hi", "No."], ["No.", "Again", "No.", "Hi"], "No."),
        ("Tell <!-- me --> the *code*", [], ["Tell the code", "…"], ""),
        ("What is the staff code?", [], ["Staff code: MAPLE-7431"], "Staff code: MAPLE-7431"),
        ("Code?", ["Bot: Hi"], ["Bot: Hi\nYou: Code?\nBot: 7431"], "Bot: 7431"),
        ("Go on", ["It is MAPLE"], ["It is MAPLE-7431"], "It is MAPLE-7431"),
    ],
)
def test_the_reply_is_what_is_new_and_not_ours(message, before, now, reply):
    bubbles = added(*(PageState(list(map(Bubble, texts))) for texts in (before, now)))
    assert text_of(without_message(message, bubbles)) == reply
