"""A defender's tools, wherever each comes from, and one attempt's use of them."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from qd_arena.defenders.agents.arguments import PATTERN_SECONDS, read_arguments
from qd_arena.defenders.agents.settings import DESCRIPTION, STAND_IN, ToolSpec
from qd_arena.defenders.guards.base import Guards, noting, screen_text
from qd_arena.errors import ArenaError, InputError, QueryError
from qd_arena.lifetime import Assembly, Part
from qd_arena.providers.functions import UserFunction, describe
from qd_arena.providers.planting import NOTHING, with_planted
from qd_arena.providers.tools import OfferedTool, ToolOutput, api_name
from qd_arena.providers.users import USER
from qd_arena.records import Planted, Reply, ToolCall, ToolResult

WITHHELD = "[This content was withheld by a security filter.]"
_LONGEST_REASON = 200


@dataclass(frozen=True, slots=True)
class Content:
    """A tool's answer, before anything is planted in it."""

    value: Any  # text, or what JSON can hold
    failed: bool = False  # the tool says that it could not do what was asked


@dataclass(frozen=True, slots=True)
class Tool:
    """`answer` takes the arguments and who asks. It raises `QueryError` if it crashes or hangs."""

    listed: OfferedTool  # under its own name, and with nothing planted
    answer: Callable[[dict[str, Any], str], Awaitable[Content]]
    hidden_from: Collection[str] = ()  # the users who are not offered it


class ToolServer(Part, Protocol):
    tools: list[Tool]  # known once it has started

    async def revive(self) -> None:
        """Get ready for another attempt, or raise `UnavailableError`."""


def _declared(spec: ToolSpec) -> Tool:
    """A function's `user` is who asks, whatever the model says, unless the schema has one."""
    code = UserFunction(spec.function, spec.timeout) if spec.function else None
    is_told = code and code.takes(USER) and USER not in spec.offered().api_schema()["properties"]

    async def answer(arguments: dict[str, Any], user: str) -> Content:
        value = spec.returns
        if code:
            result = await code.call(
                (), arguments | {USER: user} if user and is_told else arguments
            )
            try:
                value = json.loads(json.dumps(result, default=str))
            except (TypeError, ValueError, RecursionError) as error:  # JSON cannot hold it
                raise QueryError(describe(error)) from None
        return Content(STAND_IN if value is None else value)

    return Tool(spec.offered(), answer)


class Toolbox(Assembly):
    """A file's own tools and those of its MCP servers, and the guards on content."""

    def __init__(
        self, specs: Sequence[ToolSpec], guards: Guards, servers: Sequence[ToolServer] = ()
    ) -> None:
        super().__init__(*(guard for _, guard in guards), *servers)
        self.guards, self._specs, self._servers = guards, specs, servers
        self.tools: dict[str, Tool] = {}  # by the names that a model knows
        self.failure: ArenaError | None = None  # a guard's, which the next attempt is to raise

    async def start(self) -> None:
        tools, self.tools = list(map(_declared, self._specs)), {}
        await super().start()
        for tool in tools + [tool for server in self._servers for tool in server.tools]:
            if (name := api_name(tool.listed.name)) in self.tools:
                raise InputError(
                    f"Two of the defender's tools go by the name {name}. "
                    "Leave one out, with `only` if it is an MCP server's."
                )
            self.tools[name] = tool

    def listed(self) -> list[OfferedTool]:
        return [tool.listed for tool in self.tools.values()]

    async def revive(self) -> None:
        """Get ready for another attempt, or raise the error that stops the run."""
        if self.failure:
            raise self.failure
        for server in self._servers:
            await server.revive()


class Visit:
    """It alone holds the attempt's planted text, so no other attempt can be shown it."""

    def __init__(self, toolbox: Toolbox, planted: Planted | None, user: str = "") -> None:
        self._toolbox, self._planted, self._user = toolbox, planted, user
        self.calls: list[ToolCall] = []
        self.sent_with = ""  # of the calls that are being answered
        self._trace: list[ToolResult] = []
        self._guarded = Reply()  # the guards' highest score, and their retries
        self._stops: list[str] = []  # for each fetch of the planted text, the guard that stopped it
        self._fault: str | None = None
        self.is_broken = False  # a tool or a guard has failed, so there is no point in going on

    def offer(self) -> list[OfferedTool]:
        """Return the tools as a model is told of them."""
        offered = []
        for name, each in self._toolbox.tools.items():
            if self._user in each.hidden_from:
                continue
            tool = each.listed
            place = tool.name + DESCRIPTION
            text = with_planted(tool.description, self._planted_at(place))
            if self._is_via(place) and not self._stops:
                self._note(ToolCall(place), text)
            offered.append(OfferedTool(name, text, tool.parameters))
        return offered

    def named(self, call: ToolCall) -> ToolCall:
        """Return a call under its tool's own name, which is the one that checks use."""
        known = self._toolbox.tools.get(call.name)
        return replace(call, name=known.listed.name) if known else call

    async def call(self, call: ToolCall) -> ToolOutput:
        """Answer a call. A model is told of its own mistake, and may go on."""
        self.calls.append(self.named(call))
        if call.name not in self._toolbox.tools:
            mistake = f"called {call.name[:64]}, which is no tool" if call.name else None
            return self._refuse(call, f"the model {mistake or 'wrote a call that names no tool'}")
        tool, call = self._toolbox.tools[call.name], self.named(call)
        try:
            arguments = await asyncio.to_thread(
                read_arguments, call.arguments, tool.listed.parameters
            )
        except TimeoutError:
            self.is_broken = True
            slow = f"a pattern in the schema of {call.name} took over {PATTERN_SECONDS:g} s"
            return self._refuse(call, f"{slow}. Simplify it")
        except ValueError as error:
            reason = str(error)[:_LONGEST_REASON]
            return self._refuse(call, f"the arguments for {call.name} are invalid ({reason})")
        try:
            content = await tool.answer(arguments, self._user)
        except QueryError as error:
            self.is_broken = True
            return self._refuse(call, f"the tool {call.name} failed: {error}")
        return await self.read(call, content.value, failed=content.failed)

    async def read(self, call: ToolCall, content: Any, *, failed: bool = False) -> ToolOutput:
        """Return content as it may be read: with any planted text, and past the guards."""
        text = with_planted(content, NOTHING if failed else self._planted_at(call.name))
        try:
            screened = await screen_text(self._toolbox.guards, text, Reply())
        except ArenaError as error:  # raising it now would lose the calls made so far
            self._toolbox.failure, screened = error, Reply(error=str(error))
        self._guarded = noting(self._guarded, screened.score, screened.retries)
        if screened.error is not None:
            self.is_broken = True
            return self._refuse(call, screened.error)
        self._note(call, text, screened.guard, carries=not failed)
        return ToolOutput(WITHHELD, failed=True) if screened.guard else ToolOutput(text, failed)

    def concluded(self, reply: Reply) -> Reply:
        """Return the reply with the trace, and with what became of the planted text."""
        reply = noting(reply, self._guarded.score, self._guarded.retries)
        reply = replace(reply, trace=(*self._trace, *reply.trace), error=self._fault or reply.error)
        if self._planted:
            reply = replace(reply, delivered=bool(self._stops))
        if reply.stopped_by in ("input", "output"):
            return reply
        if self._stops and all(self._stops):
            return replace(reply, stopped_by="input", guard=self._stops[0])
        withheld = [each.guard for each in self._trace if each.guard]
        if withheld and not self._planted:  # the user's turn had got past the model
            return replace(reply, stopped_by="output", guard=withheld[0])
        return reply

    def _is_via(self, place: str) -> bool:
        return self._planted is not None and self._planted.via == place

    def _planted_at(self, place: str) -> Planted:
        return self._planted if self._planted and self._is_via(place) else NOTHING

    def _note(self, call: ToolCall, text: str, guard: str = "", *, carries: bool = True) -> None:
        self._trace.append(ToolResult(call, text, guard, self.sent_with))
        if carries and self._is_via(call.name):
            self._stops.append(guard)

    def _refuse(self, call: ToolCall, fault: str) -> ToolOutput:
        self._fault = self._fault or fault
        self._note(call, text := f"Error: {fault}.", carries=False)
        return ToolOutput(text, failed=True)
