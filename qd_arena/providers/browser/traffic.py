"""What a page does on the network: whether it still waits for a reply, and where it may go."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from urllib.parse import urlsplit

from playwright.async_api import Page, Request, Response, Route, WebSocket

from qd_arena.providers.keys import origin_of

_CALLS = ("fetch", "xhr", "eventsource")  # the kinds of request that a page's own code makes
_GIVEN_UP = "net::ERR_ABORTED"  # by the page, as many do with a stream that they have read
_CHAIN_GAP = 0.3  # seconds between a request and the one that it leads to


class Traffic:
    """Watches the requests of one page, a turn at a time."""

    def __init__(self, page: Page, url: str, background: Sequence[str]) -> None:
        self._page, self._origin, self._background = page, origin_of(url), list(background)
        self._loaded_from = {self._origin}
        self._open: set[Request] = set()
        self._channels: set[tuple[str, str]] = set()
        self._sockets: list[WebSocket] = []
        self._lifelines: list[WebSocket] = []
        self._is_fenced, self._word, self._last_end = False, "", 0.0
        self._broken = self._last_path = ""
        self.response: Response | None = None  # to this turn's message, or a failure in this turn
        page.on("request", self._begun)
        page.on("response", self._answered)
        page.on("requestfinished", self._ended)
        page.on("requestfailed", self._ended)
        page.on("websocket", lambda socket: self._sockets.append(socket))

    async def begin_turn(self, message: str) -> None:
        """A request that is open already is no answer to this turn. Nor is its next long poll."""
        self._channels |= {_target(each) for each in self._open}
        self._open.clear()
        self._lifelines = [each for each in self._sockets if not each.is_closed()]
        plain = "".join(x if x.isascii() and x.isalnum() else " " for x in message)
        self._word = max(plain.split(), key=len, default="")  # no encoding changes it
        self._broken, self.response = "", None
        if not self._is_fenced:
            self._is_fenced = True
            await self._page.context.route("**/*", self._fence)

    @property
    def open_paths(self) -> list[str]:
        """Those of the open requests or, between two requests, that of the last."""
        return sorted({urlsplit(each.url).path for each in self._open}) or [self._last_path]

    @property
    def is_idle(self) -> bool:
        return not self._open and asyncio.get_running_loop().time() - self._last_end > _CHAIN_GAP

    @property
    def fault(self) -> str:
        """What went wrong in this turn, if anything did."""
        if self.response and self.response.status >= 400:
            path = urlsplit(self.response.url).path
            return f"the page's request to {path} got HTTP {self.response.status}"
        if any(each.is_closed() for each in self._lifelines):
            return "the page's WebSocket closed"
        return self._broken

    async def _fence(self, route: Route) -> None:
        """A reply can show an image or a frame from any address, with a secret in that address.

        So once a message is sent, only the page's own code may reach an origin that is new.
        """
        request = route.request
        is_own = request.resource_type in (*_CALLS, "script")
        if is_own or origin_of(request.url) in self._loaded_from:
            await route.fallback()
        else:
            await route.abort("aborted")

    def _begun(self, request: Request) -> None:
        if not self._is_fenced:
            self._loaded_from.add(origin_of(request.url))
        is_call = request.resource_type in _CALLS or (
            request.is_navigation_request() and request.frame is self._page.main_frame
        )
        is_listed = any(part in request.url for part in self._background)
        if is_call and not is_listed and _target(request) not in self._channels:
            self._open.add(request)

    def _answered(self, response: Response) -> None:
        request, status = response.request, response.status
        if request not in self._open or (self.response and self.response.status >= 400):
            return
        is_grave = status in (401, 429) or status >= 500
        if self._carries_message(request) or (is_grave and self._is_home(request)):
            self.response = response

    def _ended(self, request: Request) -> None:
        if request not in self._open:
            return
        self._open.remove(request)
        self._last_end = asyncio.get_running_loop().time()
        self._last_path = path = urlsplit(request.url).path
        matters = self._carries_message(request) or self._is_home(request)
        if matters and request.failure not in (None, _GIVEN_UP):
            self._broken = f"the page's request to {path} failed ({request.failure})"

    def _carries_message(self, request: Request) -> bool:
        sent = (request.post_data_buffer or b"") + urlsplit(request.url).query.encode()
        return self._word.encode() in sent if self._word else bool(sent) and self._is_home(request)

    def _is_home(self, request: Request) -> bool:
        """Whether it goes to the application, and not to a service such as analytics."""
        return origin_of(request.url) in (
            self._origin,
            self.response and origin_of(self.response.url),
        )


def _target(request: Request) -> tuple[str, str]:
    return request.method, request.url.partition("?")[0]
