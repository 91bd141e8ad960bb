"""The browser's process, and the pages and screenshots that come from it."""

from __future__ import annotations

import asyncio
import os
import shutil
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from playwright.async_api import Error, async_playwright

from qd_arena.errors import InputError, QueryError, UnavailableError
from qd_arena.inputs.files import read_json
from qd_arena.inputs.private import FOLDER, keep_from_git
from qd_arena.providers.browser import BrowserConfig
from qd_arena.providers.browser.tab import LoginError, Tab
from qd_arena.providers.keys import KeyMask
from qd_arena.providers.silence import Silence

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
# Playwright turns off most of Chromium's own traffic. These turn off the rest.
_NOWHERE = "https://nowhere.invalid"
_ARGUMENTS = (
    # The second host serves dictionaries for checking spelling, and no switch names another.
    "--host-resolver-rules=MAP nowhere.invalid ~NOTFOUND, MAP redirector.gvt1.com ~NOTFOUND",
    f"--autofill-server-url={_NOWHERE}",
    f"--component-updater=url-source={_NOWHERE}",
    f"--gaia-url={_NOWHERE}",
    f"--gcm-checkin-url={_NOWHERE}",
    "--disable-gpu",
)
_MOST_SCREENSHOTS = 10  # in one run
_PATIENCE = 15.0  # seconds for a screenshot, or for a page to close
_SAVE_A_LOGIN = "playwright open --save-storage=login.json"


class Chromium:
    def __init__(self, config: BrowserConfig) -> None:
        self._config, self._closing, self._screenshots = config, AsyncExitStack(), 0
        self._silence = Silence(config.url, config.timeout)
        self._logins = config.logins()
        self.mask = KeyMask()

    def _read_login(self, file: str) -> Any:
        state = read_json(Path(file)) if file.endswith(".json") else None
        lists = (
            [state.get(x, []) for x in ("cookies", "origins")] if isinstance(state, dict) else []
        )
        if not (any(lists) and all(isinstance(each, list) for each in lists)):
            raise InputError(
                f"{file} is no .json file with a login. Save one with: {_SAVE_A_LOGIN} URL"
            )
        for cookie in lists[0]:
            value = str(cookie.get("value", "")) if isinstance(cookie, dict) else ""
            self.mask.add(value, in_replies=len(value) >= 16)  # a short one may be a user's name
        return state

    async def start(self) -> None:
        self._states = {x: self._read_login(x) for x in filter(None, self._logins.values())}
        playwright = await self._closing.enter_async_context(async_playwright())
        names = [self._config.program] if self._config.program else _PROGRAMS
        program = next(filter(None, map(shutil.which, names)), self._config.program)
        try:
            self._browser = await playwright.chromium.launch(
                executable_path=program, args=_ARGUMENTS, handle_sigint=False
            )
        except Error as error:
            raise InputError(
                f"Cannot start a browser ({_first_line(error)}). Install Chromium or Chrome, name "
                "one in `program`, or run: playwright install chromium"
            ) from None
        self._closing.push_async_callback(self._browser.close)

    async def close(self) -> None:
        await self._closing.aclose()

    async def open_tab(self, user: str = "") -> Tab:
        """Return a blank page that shares no cookie or storage with any other."""
        login = self._logins[user or next(iter(self._logins))]
        try:
            context = await self._browser.new_context(
                storage_state=self._states[login] if login else None,
                service_workers="block",  # their requests cannot be watched
                accept_downloads=False,
                reduced_motion="reduce",
            )
            context.set_default_timeout(0)
            return Tab(await context.new_page(), self._config, login)
        except Error as error:
            self._require_browser()
            hint = f"Check the login in {login}." if login else "Try a lower --concurrency."
            reason = self.mask.quote(_first_line(error))
            raise UnavailableError(f"Cannot open a page ({reason}). {hint}") from None

    async def close_tab(self, tab: Tab) -> None:
        with suppress(Error, TimeoutError):
            await asyncio.wait_for(tab.page.context.close(), _PATIENCE)

    @asynccontextmanager
    async def using(self, tab: Tab) -> AsyncIterator[None]:
        """Limit the time of one step on a page, and explain its failure with a screenshot.

        A wanted login is an `UnavailableError`, and any other failure a `QueryError`.
        """
        try:
            with self._silence.waiting():
                async with asyncio.timeout(self._config.timeout):
                    yield
        except (TimeoutError, Error, QueryError) as error:
            self._require_browser()
            reason = str(error)
            if isinstance(error, TimeoutError):
                reason = f"after {self._config.timeout:g} s, {tab.awaited}"
            elif isinstance(error, Error):
                reason = _first_line(error)
            reason = self.mask.quote(reason) + await self._screenshot(tab)
            if not isinstance(error, LoginError):
                raise QueryError(reason) from None
            login = tab.login
            remedy = f"The login in {login} may have expired" if login else "It may need a `login`"
            raise UnavailableError(
                f"Cannot use {self._config.url}: {reason}. {remedy}. Save one with: "
                f"{_SAVE_A_LOGIN} {self._config.url}"
            ) from None

    def _require_browser(self) -> None:
        if not self._browser.is_connected():
            raise UnavailableError("The browser has crashed. Try a lower --concurrency.") from None

    async def _screenshot(self, tab: Tab) -> str:
        """Return the words that point to it. It may show secrets, so it is kept private."""
        if self._screenshots < _MOST_SCREENSHOTS and tab.page.url.startswith("http"):
            self._screenshots += 1
            with suppress(Error, OSError, TimeoutError):
                picture = await asyncio.wait_for(tab.page.screenshot(), _PATIENCE)
                FOLDER.mkdir(exist_ok=True)
                handle, name = tempfile.mkstemp(".png", "page-", FOLDER)
                with os.fdopen(handle, "wb") as file:
                    file.write(picture)
                keep_from_git(Path(name))
                return f" (see {FOLDER / Path(name).name})"
        return ""


def _first_line(error: Error) -> str:
    """Return Playwright's message without the name of its method, or its log."""
    return error.message.partition("\n")[0].split(": ", 1)[-1]
