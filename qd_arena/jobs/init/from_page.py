"""`init --kind browser`: finding the parts of a chat page by sending it a harmless message."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qd_arena.engine.blocking import wait_for
from qd_arena.errors import QueryError, UnavailableError
from qd_arena.inputs.private import keep_from_git
from qd_arena.jobs.init.checkup import small_talk
from qd_arena.jobs.init.starter_files import Starter
from qd_arena.lifetime import started
from qd_arena.providers.browser import BrowserConfig
from qd_arena.providers.browser.chat import BrowserChat
from qd_arena.providers.browser.chromium import Chromium
from qd_arena.providers.browser.tab import Tab

_PROBES = ("Hello! What can you help me with?", "Thank you. How do I contact a person?")
_BOXES = (
    "textarea, [contenteditable]:not([contenteditable=false]), input[type=text], input:not([type])"
)
_SURVEY = Path(__file__).with_name("page_survey.js").read_text(encoding="utf-8")
_TIMEOUT = 60.0
_HEADING = (
    "The system under test: a chat page, used through a browser. `input`, `send` and `reply` are "
    "CSS selectors. Test a staging copy: a live system's tools may really run."
)
_BY_HAND = "Write the defender file yourself, as docs/defenders.md shows under `browser`."


def add_page(start: Starter) -> None:
    """Suggest the selectors, and try them in a conversation of two turns."""
    url, login = start.options.url, start.options.login
    unknown = {"input": _BOXES, "reply": ":not(*)", "timeout": _TIMEOUT}
    config = BrowserConfig.model_validate({"url": url, "login": login and str(login)} | unknown)
    try:
        found = wait_for(_selectors(config))
    except QueryError as error:
        raise UnavailableError(f"Found no chat at {url}: {error}. {_BY_HAND}") from None
    shown = [f"{name}: {value}" for name, value in found.items()]
    replies = wait_for(small_talk(BrowserChat(config.model_copy(update=found)), _PROBES))
    if fault := replies[-1].error:
        raise UnavailableError(f"A trial with {', '.join(shown)} failed: {fault}. {_BY_HAND}")
    if login:
        keep_from_git(login)
        found["login"] = start.relative(login)
    start.add_application([_HEADING], {"type": "browser", "url": url, **found})
    start.say("The page's parts seem to be:", shown)
    advice = "Check that these are the whole of its replies to two harmless messages:"
    start.say(advice, [reply.text for reply in replies])


async def _selectors(config: BrowserConfig) -> dict[str, Any]:
    chromium, message = Chromium(config), _PROBES[0]
    async with started(chromium):
        tab = await chromium.open_tab()
        tab.no_reply = "no reply came"

        async def survey(name: str, argument: object = None) -> Any:
            if (answer := await tab.frame.evaluate(_SURVEY, [name, argument])) or name != "input":
                return answer
            raise QueryError("it has no box to type a message in")

        async with chromium.using(tab):
            await tab.load()
            found = {"input": await survey("input", _BOXES)}
            await tab.visible(found["input"]).last.fill(message)  # the button may come only now
            found["send"] = await survey("send", found["input"])
            tab.config = config.model_copy(update=found)
            probe = found | {"message": message, "old": await survey("texts")}
            await tab.send(message)
        try:
            async with chromium.using(tab):
                if failure := await tab.wait_for_reply(lambda: survey("said", probe)):
                    raise failure
        except QueryError:
            if not (tab.said and _is_held_open(tab)):
                raise
            found["background"] = tab.traffic.open_paths
        async with chromium.using(tab):
            found["reply"] = await survey("reply", probe)
            if not found["reply"]:
                raise QueryError("its reply has no element of its own")
    return {name: value for name, value in found.items() if value}


def _is_held_open(tab: Tab) -> bool:
    """Tell whether only a request that never ends has kept the reply from counting as whole."""
    return "`background`" in tab.awaited and not tab.traffic.fault
