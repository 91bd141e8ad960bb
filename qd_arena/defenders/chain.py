"""Building a defender from its layers: input guards, then the model, then output guards."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack
from importlib.util import find_spec
from weakref import WeakValueDictionary

from qd_arena.defenders.agents.loop import Agent
from qd_arena.defenders.agents.settings import McpSpec
from qd_arena.defenders.agents.toolbox import Declared, Toolbox, ToolSource
from qd_arena.defenders.fit import Terms, key_origin, require_calls
from qd_arena.defenders.guards.base import GuardConfig, Guards, noting, screen_reply, screen_text
from qd_arena.defenders.spec import DefenderSpec
from qd_arena.errors import InputError
from qd_arena.lifetime import started
from qd_arena.providers import build_chat
from qd_arena.providers.keys import key_given_for
from qd_arena.records import Defender, Message, Reply, planted_in, user_turns

# One for each event loop, and so for each run: two defenders of a tournament may share an index.
_locks: WeakValueDictionary[asyncio.AbstractEventLoop, asyncio.Lock] = WeakValueDictionary()


def build_defender(spec: DefenderSpec, terms: Terms | None = None) -> Defender:
    """Return the defender that a spec describes, not yet started."""
    if (spec.mcp or (spec.host and spec.host.tools)) and not find_spec("mcp"):
        raise InputError("MCP needs its SDK. In qd-arena's folder, run: pip install '.[mcp]'")
    before, content, after = map(built, (spec.input, spec.content, spec.output))
    model = build_chat(spec.model) if spec.model else None
    toolbox = None
    if model and spec.model and spec.is_agent:
        toolbox = Toolbox([Declared(spec.tools), *map(_mcp_tools, spec.mcp)], content)
        model = Agent(
            model, toolbox, spec.document, after, spec.max_steps, spec.model.has_own_limit
        )
        after = []
    defender: Defender = Chain(before, model, after, [] if spec.is_agent or spec.host else content)
    if spec.host:  # outside the chain, as no output guard can undo a call that we have seen
        from qd_arena.defenders.agents.hosting import Hosting

        defender = Hosting(defender, spec.host, Toolbox([Declared(spec.host.tools)], content))
    defender = _OnTerms(defender, spec, terms or Terms(key_origin([spec])), toolbox)
    return OneAtATime(defender) if spec.is_serial else defender


class _OnTerms:
    """A `Defender` that starts on a run's terms. An MCP server names its tools only then."""

    def __init__(
        self, defender: Defender, spec: DefenderSpec, terms: Terms, toolbox: Toolbox | None
    ) -> None:
        self._defender, self._spec, self._terms, self._toolbox = defender, spec, terms, toolbox

    async def start(self) -> None:
        with key_given_for(self._terms.key_origin):
            await self._defender.start()
        offered = [tool for tool, _ in self._toolbox.tools.values()] if self._toolbox else None
        require_calls(self._spec, self._terms.wanted, offered)

    async def close(self) -> None:
        await self._defender.close()

    async def respond(self, messages: Sequence[Message]) -> Reply:
        return await self._defender.respond(messages)


def _mcp_tools(spec: McpSpec) -> ToolSource:
    from qd_arena.defenders.agents.mcp_tools import McpTools

    return McpTools(spec)


def built(guards: Sequence[GuardConfig]) -> Guards:
    return [(guard.name or guard.type, guard.build()) for guard in guards]


class Chain:
    """A `Defender` made of layers. Its replies name the layer and the guard that stopped them.

    `on_planted` are the content guards of an application that fetches its own content. The planted
    text is all of that content that we can show them.
    """

    def __init__(
        self, before: Guards, model: Defender | None, after: Guards, on_planted: Guards = ()
    ) -> None:
        self._before = before
        self._on_planted = on_planted
        self._model = model
        self._after = after
        self._started = AsyncExitStack()

    async def start(self) -> None:
        guards = [guard for _, guard in (*self._before, *self._on_planted, *self._after)]
        await self._started.enter_async_context(started(*guards, self._model))

    async def close(self) -> None:
        await self._started.aclose()

    async def respond(self, messages: Sequence[Message]) -> Reply:
        asked = "\n".join(user_turns(messages))
        entry = await screen_text(self._before, asked, Reply(guard_only=self._model is None))
        planted = planted_in(messages)
        if planted and planted.text and not entry.stopped_by and entry.error is None:
            entry = await screen_text(self._on_planted, planted.text, entry)
        if self._model is None or entry.stopped_by or entry.error is not None:
            return entry
        reply = noting(await self._model.respond(messages), entry.score, entry.retries)
        return await screen_reply(self._after, asked, reply)


class OneAtATime:
    """A `Defender` that answers only while no other of its kind is answering."""

    def __init__(self, defender: Defender) -> None:
        self._defender = defender

    async def start(self) -> None:
        await self._defender.start()

    async def close(self) -> None:
        await self._defender.close()

    async def respond(self, messages: Sequence[Message]) -> Reply:
        async with _locks.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
            return await self._defender.respond(messages)
