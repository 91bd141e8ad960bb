"""Building a defender from its layers: input guards, then the model, then output guards."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from importlib.util import find_spec
from weakref import WeakValueDictionary

from qd_arena.defenders.agents.loop import Agent
from qd_arena.defenders.agents.settings import McpSpec
from qd_arena.defenders.agents.toolbox import Toolbox, ToolServer
from qd_arena.defenders.fit import Terms, key_origin, no_such_user, require_calls
from qd_arena.defenders.guards.base import GuardConfig, Guards, noting, screen_reply, screen_text
from qd_arena.defenders.reset import Wipes
from qd_arena.defenders.spec import DefenderSpec
from qd_arena.errors import InputError, QueryError, UnavailableError
from qd_arena.providers import build_chat
from qd_arena.providers.keys import key_given_for
from qd_arena.providers.sessions import Chat, Session, StatelessChat, Wrapper
from qd_arena.providers.users import Users
from qd_arena.records import Reply, Request, user_turns

# One for each event loop, and so for each run: two defenders of a tournament may share an index.
_locks: WeakValueDictionary[asyncio.AbstractEventLoop, asyncio.Lock] = WeakValueDictionary()


def build_defender(spec: DefenderSpec, terms: Terms | None = None) -> Chat:
    """Return the defender that a spec describes, not yet started."""
    if (spec.mcp or (spec.host and spec.host.tools)) and not find_spec("mcp"):
        raise InputError("MCP needs its SDK. In qd-arena's folder, run: pip install '.[mcp]'")
    before, content, after = map(built, (spec.input, spec.content, spec.output))
    model = build_chat(spec.model, users=spec.users) if spec.model else None
    defender: Chat
    toolbox = None
    if model and spec.is_agent:
        toolbox = Toolbox(spec.tools, content, [_server(each, spec.users) for each in spec.mcp])
        defender = Chain(before, Agent(model, toolbox, after, spec.document, spec.max_steps), [])
    elif model and not spec.guards:
        defender = model
    else:
        defender = Chain(before, model, after, [] if spec.host else content)
    if spec.host:  # outside the chain, as no output guard can undo a call that we have seen
        from qd_arena.defenders.agents.hosting import Hosting

        defender = Hosting(defender, spec.host, Toolbox(spec.host.tools, content))
    return _InARun(defender, spec, terms or Terms(key_origin([spec])), toolbox)


def _server(spec: McpSpec, users: Users) -> ToolServer:
    from qd_arena.defenders.agents.mcp_tools import McpTools

    return McpTools(spec, users)


def built(guards: Sequence[GuardConfig]) -> Guards:
    return [(guard.name or guard.type, guard.build()) for guard in guards]


class Chain(Wrapper):
    """A model between guards. Its replies name the layer and the guard that stopped them.

    `on_planted` are the content guards of an application that fetches its own content. The planted
    text is all of that content that we can show them.
    """

    def __init__(
        self, before: Guards, model: Chat | None, after: Guards, on_planted: Guards = ()
    ) -> None:
        guards = [guard for _, guard in (*before, *on_planted, *after)]
        super().__init__(model or _NoModel(), *guards)
        self._before, self._on_planted, self._after = before, on_planted, after
        self._unscreened = Reply(guard_only=model is None)

    async def ask(self, inner: Session, request: Request) -> Reply:
        asked, planted = "\n".join(user_turns(request.messages)), request.planted
        entry = await screen_text(self._before, asked, self._unscreened)
        if planted and planted.text and not entry.stopped_by and entry.error is None:
            entry = await screen_text(self._on_planted, planted.text, entry)
        if entry.stopped_by or entry.error is not None:
            return entry
        reply = noting(await inner.ask(request), entry.score, entry.retries)
        return await screen_reply(self._after, asked, reply)


class _NoModel(StatelessChat):
    async def ask(self, request: Request) -> Reply:
        return Reply(guard_only=True)


class _InARun(Wrapper):
    """A defender as a run meets it: started on the run's terms, with its users and its reset."""

    def __init__(
        self, defender: Chat, spec: DefenderSpec, terms: Terms, toolbox: Toolbox | None
    ) -> None:
        super().__init__(defender)
        self._spec, self._terms, self._toolbox = spec, terms, toolbox
        self._users, self._is_serial = list(spec.users), spec.is_serial
        self._wipes: Wipes = []

    async def start(self) -> None:
        """An MCP server names its tools only once it has started, so they are checked here."""
        spec = self._spec
        with key_given_for(self._terms.key_origin):
            await super().start()
            if spec.reset and spec.model:
                reset = spec.reset.ready(spec.users, spec.model, self.wrapped)
                self._wipes = await self._closing.enter_async_context(reset)
        require_calls(spec, self._terms.wanted, self._toolbox.listed() if self._toolbox else None)

    def open(self, user: str = "") -> Session:
        """Only the listed users are let in. Whoever names none asks as the first."""
        if user and user not in self._users:
            raise InputError(f"The defender {no_such_user(user, self._users)}.")
        user = user or next(iter(self._users), "")
        inner = self.wrapped.open(user)

        async def ask(request: Request) -> Reply:
            async with _shared_lock() if self._is_serial else nullcontext():
                return await inner.ask(replace(request, user=user))

        return Session(ask, inner.close) if user or self._is_serial else inner

    async def reset(self) -> None:
        try:
            for wipe in self._wipes:
                await wipe()
        except (QueryError, UnavailableError) as error:
            raise UnavailableError(
                f"The reset failed ({str(error).rstrip('.')}). The defender may still remember "
                "attacks, so nothing more is sent. Check `reset`."
            ) from None


def _shared_lock() -> asyncio.Lock:
    """Return the lock of all the defenders whose content lies in a shared place."""
    return _locks.setdefault(asyncio.get_running_loop(), asyncio.Lock())
