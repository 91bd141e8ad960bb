"""An application that fetches its content from pages and an MCP server that we host."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import replace

from qd_arena.defenders.agents.settings import HostSpec
from qd_arena.defenders.agents.site import Site
from qd_arena.defenders.agents.toolbox import Toolbox
from qd_arena.defenders.agents.visit import Visit
from qd_arena.errors import UnavailableError
from qd_arena.lifetime import started
from qd_arena.providers.planting import NOTHING, Hosted
from qd_arena.providers.wire import parse_json
from qd_arena.records import Defender, Message, Reply, ToolCall, planted_in

_HOST = re.compile(r"\{\{\s*host\s*\}\}")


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
