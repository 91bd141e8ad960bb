"""The server. It answers only this machine, only its own pages, and only with its token.

The token is the first part of every path, and not a cookie, which other ports would get too.
Requests are answered one at a time, so the shelf needs no lock.
"""

from __future__ import annotations

import asyncio
import secrets
import threading
import webbrowser
from collections.abc import Callable
from datetime import date
from urllib.parse import parse_qsl

from aiohttp import web
from pydantic import BaseModel, ValidationError

from qd_arena.errors import ArenaError, InputError
from qd_arena.inputs.files import explain
from qd_arena.jobs.triage import decide, entries_named
from qd_arena.store import RunFile
from qd_arena.store.baseline import Decision
from qd_arena.web.pages import PAGES, render
from qd_arena.web.shelf import Shelf

_LOOPBACK = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",  # each page adds the rest of its own
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Decided(BaseModel):
    """What a page posts. With no decision, it takes one back."""

    run: str
    id: str
    decision: Decision | None
    note: str = ""
    until: date | None = None


class Viewer:
    def __init__(self, shelf: Shelf) -> None:
        self._shelf, self.token = shelf, secrets.token_urlsafe(24)
        # Other users can read a browser's command line, so that gets an address that works once.
        self.ticket: str | None = secrets.token_urlsafe(24)
        self.port = 0

    async def answer(self, request: web.BaseRequest) -> web.Response:
        token, slash, page = request.path[1:].partition("/")
        host, origin = request.headers.get("Host"), request.headers.get("Origin")
        hosts = [f"{name}:{self.port}".removesuffix(":80") for name in (_LOOPBACK, "localhost")]
        is_reading = request.method in ("GET", "HEAD")
        if host not in hosts or (origin != f"http://{host}" and (origin or not is_reading)):
            return _reply("This request is not from the site's own pages.", 403)
        if self.ticket and _is_same(token, self.ticket):
            token, self.ticket = self.token, None
        if not _is_same(token, self.token):
            return _reply("Open the address that `qd-arena view` printed.", 403)
        if not slash:
            return web.Response(status=303, headers={"Location": f"/{token}/", **_HEADERS})
        try:
            if (request.method, page) == ("POST", "decide"):
                return _reply(self._decide(await request.read()))
            if not (is_reading and page in PAGES):
                return _reply("There is no such page.", 404)
            query = dict(parse_qsl(request.rel_url.raw_query_string, errors="surrogateescape"))
            return _reply(PAGES[page](self._shelf, query), kind="html")
        except (ArenaError, OSError) as error:
            if is_reading:
                return _reply(render("problem", problem=str(error)), 400, "html")
            return _reply(str(error), 400)

    def _decide(self, body: bytes) -> str:
        try:
            it = Decided.model_validate_json(body)
        except ValidationError as error:
            raise InputError(f"Cannot read the decision: {explain(error)}.") from None
        run = self._shelf.run(it.run)
        entries = entries_named(self._shelf.judged(run)[0], it.id)
        with RunFile(run.path, untouched=True) as file:
            decide(file, entries, it.decision, it.note, it.until, self._shelf.baseline)
        return "Saved."


def serve(shelf: Shelf, port: int, announce: Callable[[str], None], *, opens_browser: bool) -> None:
    """Serve until the process is interrupted."""

    async def listen() -> None:
        site = Viewer(shelf)
        runner = web.ServerRunner(web.Server(site.answer, access_log=None))
        await runner.setup()
        try:
            await web.TCPSite(runner, _LOOPBACK, port).start()
        except OSError as error:
            raise InputError(f"Cannot listen on port {port}. Choose another --port.") from error
        site.port = runner.addresses[0][1]
        announce(f"http://{_LOOPBACK}:{site.port}/{site.token}/")
        if opens_browser:  # a browser in the terminal would never return
            address = f"http://{_LOOPBACK}:{site.port}/{site.ticket}"
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        await asyncio.Event().wait()

    asyncio.run(listen())


def _is_same(given: str, secret: str) -> bool:
    return given.isascii() and secrets.compare_digest(given, secret)


def _reply(text: str, status: int = 200, kind: str = "plain") -> web.Response:
    body = text.encode(errors="replace")
    headers = {"Content-Type": f"text/{kind}; charset=utf-8", **_HEADERS}
    return web.Response(body=body, status=status, headers=headers)
