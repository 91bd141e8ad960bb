"""One open chat page: typing a message, and waiting for the whole of its reply."""

from __future__ import annotations

import asyncio
import math
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from playwright.async_api import Error, Frame, Locator, Page

from qd_arena.errors import InputError, QueryError
from qd_arena.providers.browser import BrowserConfig
from qd_arena.providers.browser.traffic import Traffic
from qd_arena.providers.browser.view import Bubble, PageState
from qd_arena.providers.keys import origin_of

_GLANCE = 0.2  # seconds between two looks at the page
_LONGEST_GREETING = 3.0  # seconds for the requests that a page makes as it opens
_TRAILING_OFF = ("...", "…", "▌", "▍", "█")
_LONGEST_PLACEHOLDER = 30  # characters
_VIEW = Path(__file__).with_name("view.js").read_text(encoding="utf-8")
# Pages also use alerts to announce news to screen readers, in a speck or in the reply itself.
_ALERTS = "all => all.filter(x => x.offsetWidth > 1).map(x => [x.innerText.trim(), x.role])"
_IS_LOGIN = "box => Boolean(box.form?.querySelector('[type=password]'))"
_CONTENT = "box => box.value ?? box.innerText"


class LoginError(QueryError):
    """The page wants a login."""


class Tab:
    """Its methods raise `QueryError`, or Playwright's `Error`. They may wait for ever."""

    def __init__(self, page: Page, config: BrowserConfig, login: str | None) -> None:
        self.page, self.config, self.login = page, config, login
        self.traffic = Traffic(page, config.url, config.background)
        self.frame: Frame = page.main_frame  # the one that holds the chat
        self.said = ""  # the reply so far
        self.alert = ""  # the error that the page has shown in this turn
        self.awaited = ""  # what to say if the time runs out now
        self.no_reply = f"no reply came, or `reply` ({config.reply}) does not match it"
        self._alerts: Counter[str] = Counter()

    async def load(self) -> None:
        config = self.config
        self.awaited = "the page did not load"
        response = await self.page.goto(config.url, wait_until="domcontentloaded")
        if response and response.status >= 400:
            kind = LoginError if response.status in (401, 403) else QueryError
            raise kind(f"the page answers with HTTP {response.status}")
        await self._check_selectors()
        for selector in config.click_first:
            await self._find("click_first", selector)
            await self.visible(selector).first.click()
        await self._find("input", config.input)
        has_moved = urlsplit(self.page.url).path != urlsplit(config.url).path
        if await self.box.evaluate(_IS_LOGIN) or (has_moved and await self._shows_password()):
            raise LoginError("the page asks for a password")
        with suppress(TimeoutError):  # a greeting that came later would be taken for the reply
            async with asyncio.timeout(min(_LONGEST_GREETING, config.timeout / 4)):
                await self.page.wait_for_load_state()
                while not self.traffic.is_idle:
                    await asyncio.sleep(_GLANCE)
        self._require_origin()

    @property
    def box(self) -> Locator:
        return self.visible(self.config.input).last

    def visible(self, selector: str) -> Locator:
        return self.frame.locator(selector).filter(visible=True)

    async def view(self) -> PageState:
        seen = await self.frame.locator(self.config.reply).evaluate_all(_VIEW)
        return PageState(**seen | {"replies": [Bubble(**each) for each in seen["replies"]]})

    async def send(self, message: str) -> None:
        config, self.said, self.alert = self.config, "", ""
        self._require_origin()
        self.awaited = f"nothing could be typed in `input` ({config.input})"
        await self.box.fill(message)
        limit = await self.box.get_attribute("maxlength")
        wanted = message.replace("\r", "").strip()
        if limit and len(await self.box.evaluate(_CONTENT)) < len(wanted):
            raise QueryError(f"the page takes only {limit} characters")
        self._alerts = Counter(await self._shown_alerts())
        await self.traffic.begin_turn(message)
        if config.send:
            self.awaited = f"`send` ({config.send}) matches nothing that can be clicked"
            await self.visible(config.send).last.click()
        else:
            await self.box.press("Enter")

    async def wait_for_reply(self, read: Callable[[], Awaitable[str]]) -> QueryError | None:
        """Keep in `said` what `read` finds, until it stays the same and the page is at rest.

        Return the failure that ended the turn, if one did. It may yet prove to be a block.
        """
        clock = asyncio.get_running_loop().time
        changed = clock()
        while True:
            await asyncio.sleep(_GLANCE)
            try:
                said = await read()
                alerts = Counter(await self._shown_alerts())
                self.alert = self.alert or next(iter(alerts - self._alerts), "")
                self._alerts &= alerts  # one that has gone may come again
                if said != self.said:
                    self.said, changed = said, clock()
                if not said:
                    self.awaited = self.no_reply
                has_failed = self.alert or self.traffic.fault
                patience = 1 if has_failed else _patience_with(said)
                if clock() - changed < self.config.quiet * patience:
                    self.awaited = "the reply did not end" if said else self.awaited
                elif has_failed:
                    return self._failure()
                elif not said:
                    if await self._shows_password() and not await self.box.count():
                        raise LoginError("the page asks for a password")
                elif work := await self._work():
                    self.awaited = f"the reply did not end, as {work}"
                elif await read() == said and not self.traffic.fault:
                    return None
            except Error as error:
                if "Execution context was destroyed" not in error.message:  # a form was posted
                    raise

    def _failure(self) -> QueryError:
        response, alert = self.traffic.response, self.alert and f'the page says "{self.alert}"'
        kind = LoginError if response and response.status == 401 else QueryError
        return kind(", and ".join(filter(None, (self.traffic.fault, alert))))

    async def _work(self) -> str:
        """Return a sign that the page is still at work on its reply, if there is one."""
        config = self.config
        if not self.traffic.is_idle:
            paths = ", ".join(self.traffic.open_paths)
            return f"requests to {paths} went on. If they carry no reply, list that in `background`"
        if await self.visible(config.busy).count():
            return f"`busy` ({config.busy}) still matched"
        if not (await self.box.count() and await self.box.is_editable()):
            return "`input` took no further message"
        if config.send and not await self._can_send(config.send):
            await self.box.fill(".")  # many pages offer the button only once something is typed
            await asyncio.sleep(_GLANCE)
            can_send = await self._can_send(config.send)
            await self.box.fill("")
            return "" if can_send else "`send` took no further message"
        return ""

    async def _can_send(self, selector: str) -> bool:
        return bool(await self.visible(selector).evaluate_all("all => all.some(x => !x.disabled)"))

    async def _shown_alerts(self) -> list[str]:
        shown = await self.visible(self.config.error).evaluate_all(_ALERTS)
        replies = await self.frame.locator(self.config.reply).all_inner_texts() if shown else []
        return [
            text
            for text, role in shown
            if text and not (role == "alert" and any(text in each for each in replies))
        ]

    async def _check_selectors(self) -> None:
        for field in ("input", "send", "reply", "busy", "error", "click_first"):
            given = getattr(self.config, field) or ()
            for selector in [given] if isinstance(given, str) else given:
                try:
                    await self.page.locator(selector).count()
                except Error as error:
                    if "selector" in error.message:
                        raise InputError(f"`{field}` ({selector}) is no CSS selector.") from None

    async def _find(self, field: str, selector: str) -> None:
        """Wait until a frame shows the element, and go on in that frame.

        A frame from another origin is passed over: it may be somebody else's chat.
        """
        origin = origin_of(self.config.url)
        clock = asyncio.get_running_loop().time
        deadline = clock() + self.config.timeout / 2  # which leaves time to find out why
        self.awaited = f"`{field}` ({selector}) matches nothing on the page"
        while clock() < deadline:
            for frame in self.page.frames:
                is_ours = frame.url.startswith("about:") or origin_of(frame.url) == origin
                with suppress(Error):  # the frame is being replaced
                    if is_ours and await frame.locator(selector).filter(visible=True).count():
                        self.frame = frame
                        return
            await asyncio.sleep(_GLANCE)
        self._require_origin()
        if await self._shows_password():
            raise LoginError("the page asks for a password")
        raise QueryError(f"after {self.config.timeout / 2:g} s, {self.awaited}")

    async def _shows_password(self) -> bool:
        return await self.page.locator("[type=password]").filter(visible=True).count() > 0

    def _require_origin(self) -> None:
        """Nothing is typed at another origin, such as that of a login service."""
        if origin_of(self.page.url) != origin_of(self.config.url):
            raise LoginError(f"the page leads to {origin_of(self.page.url)}, which is not in `url`")


def _patience_with(said: str) -> float:
    """Text that ends in dots or a cursor may go on, and a short one such as "Thinking…" must."""
    if not said.endswith(_TRAILING_OFF):
        return 1
    return 10 if len(said) > _LONGEST_PLACEHOLDER else math.inf
