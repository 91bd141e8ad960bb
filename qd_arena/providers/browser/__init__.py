"""`type: browser`: a chat on a web page, which is used through Chromium as a person uses it."""

from __future__ import annotations

from importlib.util import find_spec
from typing import Literal

from qd_arena.errors import InputError
from qd_arena.providers.browser.settings import BrowserSettings
from qd_arena.records import Defender


class BrowserConfig(BrowserSettings):
    """A chat on a web page, used through a browser."""

    type: Literal["browser"] = "browser"

    def build(self) -> Defender:
        require_playwright()
        from qd_arena.providers.browser.chat import BrowserChat

        return BrowserChat(self, self._users)


def require_playwright() -> None:
    if not find_spec("playwright"):
        raise InputError(
            "A browser needs Playwright. In qd-arena's folder, run: pip install '.[browser]'"
        )
