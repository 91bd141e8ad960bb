"""An application that fetches its content from pages and an MCP server that we host."""

from __future__ import annotations

import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager
from dataclasses import replace
from urllib.parse import urlsplit

from aiohttp import web

from qd_arena.defenders.agents.settings import MCP_PATH, HostSpec
from qd_arena.defenders.agents.toolbox import Toolbox, Visit
from qd_arena.errors import InputError, UnavailableError
from qd_arena.lifetime import started
from qd_arena.providers.json_data import parse_json
from qd_arena.providers.planting import NOTHING, Hosted
from qd_arena.records import Defender, Message, Reply, ToolCall, planted_in

_HOST = re.compile(r"\{\{\s*host\s*\}\}")

_ADDRESS = "127.0.0.1"
_OWN_NAMES = (_ADDRESS, "localhost")
_CLOSE_SECONDS = 1.0


class Hosting:
    """A `Defender` that adds to an application's reply what it fetched from us, and called."""

    def __init__(self, application: Defender, spec: HostSpec, toolbox: Toolbox) -> None:
        self._application, self._toolbox = application, toolbox
        self._site, self._places = Site(spec, toolbox), spec.places()
        self._started = AsyncExitStack()

    async def start(self) -> None:
        await self._started.enter_async_context(started(self._site, self._application))

    async def close(self) -> None:
        await self._started.aclose()

    async def respond(self, messages: Sequence[Message]) -> Reply:
        planted = planted_in(messages) or NOTHING
        is_ours = planted.via in self._places
        await self._toolbox.revive()
        visit = Visit(self._toolbox, planted if is_ours else None)
        with self._site.serving(visit) as address:
            turns = Hosted(replace(x, content=_HOST.sub(address, x.content)) for x in messages)
            turns.planted, turns.address = NOTHING if is_ours else planted, address
            try:
                reply = await self._application.respond(turns)
            except UnavailableError as error:
                if not visit.calls:
                    raise
                reply = Reply(error=str(error))  # the next attempt meets the fault again
        seen = list(map(_gist, visit.calls))  # the application may report the same calls
        calls = [call for call in reply.tool_calls if _gist(call) not in seen]
        trace = tuple(each for each in reply.trace if _gist(each.call) not in seen)
        return visit.concluded(replace(reply, tool_calls=(*visit.calls, *calls), trace=trace))


def _gist(call: ToolCall) -> object:
    return call.name, parse_json(call.arguments) or {}


class Site:
    """On a fixed port it serves one attempt at a time, and otherwise each at a path of its own."""

    def __init__(self, spec: HostSpec, toolbox: Toolbox) -> None:
        self._spec, self._toolbox = spec, toolbox
        self._visits: dict[str, Visit] = {}  # by the start of their paths
        self._started = AsyncExitStack()

    async def start(self) -> None:
        await self._started.enter_async_context(started(self._toolbox))
        if self._spec.tools:
            from qd_arena.defenders.agents.mcp_server import McpServer

            self._mcp = McpServer()
            await self._started.enter_async_context(started(self._mcp))
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", self._handle)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=_CLOSE_SECONDS)
        await runner.setup()
        self._started.push_async_callback(runner.cleanup)
        try:
            await web.TCPSite(runner, _ADDRESS, self._spec.port or 0).start()
        except OSError:
            raise InputError(
                f"Cannot listen on port {self._spec.port}. "
                "Stop what uses it, or choose another `port` under `host`."
            ) from None
        self._url = f"http://{_ADDRESS}:{runner.addresses[0][1]}"

    async def close(self) -> None:
        await self._started.aclose()

    @contextmanager
    def serving(self, visit: Visit) -> Iterator[str]:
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
            return await self._mcp.answer(request, visit)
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


def _media_type(page: object) -> str:
    if isinstance(page, dict | list):
        return "application/json"
    return "text/html" if str(page).lstrip().startswith("<") else "text/plain"
