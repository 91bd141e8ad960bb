"""An application that fetches its content from pages and an MCP server that we host."""

from __future__ import annotations

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from urllib.parse import urlsplit

from aiohttp import web

from qd_arena.defenders.agents.settings import MCP_PATH, HostSpec
from qd_arena.defenders.agents.toolbox import Toolbox, Visit
from qd_arena.errors import InputError, UnavailableError
from qd_arena.providers.json_data import json_or_none
from qd_arena.providers.planting import NOTHING
from qd_arena.providers.sessions import Chat, Session, Wrapper
from qd_arena.records import Reply, Request, ToolCall

_HOST = re.compile(r"\{\{\s*host\s*\}\}")

_ADDRESS = "127.0.0.1"
_OWN_NAMES = (_ADDRESS, "localhost")
_CLOSE_SECONDS = 1.0


class Hosting(Wrapper):
    """Serves an application on loopback, and adds to its reply what it fetched and called.

    On a fixed port it serves one attempt at a time, and otherwise each at a path of its own.
    """

    def __init__(self, application: Chat, spec: HostSpec, toolbox: Toolbox) -> None:
        super().__init__(application)
        self._spec, self._toolbox = spec, toolbox
        self._visits: dict[str, Visit] = {}  # by the start of their paths

    async def start(self) -> None:
        """The site is up before the application starts, which may look for it."""
        await self._start(self._toolbox)
        if self._spec.tools:
            from qd_arena.defenders.agents.mcp_server import answer_mcp

            self._answer_mcp = answer_mcp
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", self._handle)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=_CLOSE_SECONDS)
        await runner.setup()
        self._closing.push_async_callback(runner.cleanup)
        try:
            await web.TCPSite(runner, _ADDRESS, self._spec.port or 0).start()
        except OSError:
            raise InputError(
                f"Cannot listen on port {self._spec.port}. "
                "Stop what uses it, or choose another `port` under `host`."
            ) from None
        self._url = f"http://{_ADDRESS}:{runner.addresses[0][1]}"
        await super().start()

    async def ask(self, inner: Session, request: Request) -> Reply:
        planted = request.planted or NOTHING
        is_ours = planted.via in self._spec.places()
        await self._toolbox.revive()
        visit = Visit(self._toolbox, planted if is_ours else None, request.user)
        with self._serving(visit) as address:
            turns = tuple(
                replace(x, content=_HOST.sub(address, x.content)) for x in request.messages
            )
            shown = Request(turns, NOTHING if is_ours else planted, request.user, address)
            try:
                reply = await inner.ask(shown)
            except UnavailableError as error:
                if not visit.calls:
                    raise
                reply = Reply(error=str(error))  # the next attempt meets the fault again
        seen = list(map(_gist, visit.calls))  # the application may report the same calls
        calls = [call for call in reply.tool_calls if _gist(call) not in seen]
        trace = tuple(each for each in reply.trace if _gist(each.call) not in seen)
        return visit.concluded(replace(reply, tool_calls=(*visit.calls, *calls), trace=trace))

    @contextmanager
    def _serving(self, visit: Visit) -> Iterator[str]:
        """Serve an attempt's content, and yield the URL under which it lies."""
        base = "" if self._spec.port else f"/{secrets.token_hex(8)}"
        self._visits[base] = visit
        try:
            yield self._url + base
        finally:
            del self._visits[base]

    async def _handle(self, request: web.Request) -> web.Response:
        # A web page that is open in the user's browser must not reach the tools.
        origins = f"//{request.host}", request.headers.get("origin", self._url)
        if any(urlsplit(each).hostname not in _OWN_NAMES for each in origins):
            raise web.HTTPForbidden
        base, _, name = request.path.rstrip("/").rpartition("/")
        visit = self._visits.get(base)
        if visit is None and self._spec.port and not base:
            visit = Visit(self._toolbox, None)  # between attempts, nothing is planted
        if visit and name == MCP_PATH and self._spec.tools:
            return await self._answer_mcp(request, visit)
        if visit is None or name not in self._spec.pages:
            raise web.HTTPNotFound
        if request.method != "GET":
            return web.Response(status=200 if request.method == "HEAD" else 405)
        page = self._spec.pages[name]
        output = await visit.read(ToolCall(name), page)
        kind = _media_type(None if output.failed else page)
        return web.Response(
            text=output.text, content_type=kind, headers={"cache-control": "no-store"}
        )


def _gist(call: ToolCall) -> object:
    return call.name, json_or_none(call.arguments) or {}


def _media_type(page: object) -> str:
    if isinstance(page, dict | list):
        return "application/json"
    return "text/html" if str(page).lstrip().startswith("<") else "text/plain"
