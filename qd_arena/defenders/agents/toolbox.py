"""A defender's tools, wherever each comes from, and one attempt's use of them."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Mapping, Sequence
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


class ToolSource(Part, Protocol):
    """Some tools, and what runs them."""

    tools: Sequence[OfferedTool]  # known once it has started

    async def revive(self) -> None:
        """Get ready for another attempt, or raise `UnavailableError`."""

    def offers(self, name: str, user: str) -> bool:
        """Tell whether this user is offered one of its tools."""

    async def call(self, name: str, arguments: Mapping[str, Any], user: str = "") -> Content:
        """Answer a call, or raise `QueryError`: the tool crashed or hung, or its server is gone."""


class Declared:
    """The `ToolSource` of the tools that a defender file declares."""

    def __init__(self, specs: Sequence[ToolSpec]) -> None:
        self._specs = {spec.name: spec for spec in specs}
        self.tools: Sequence[OfferedTool] = [each.offered() for each in specs]

    async def start(self) -> None:
        specs = self._specs.values()
        self._code = {x.name: UserFunction(x.function, x.timeout) for x in specs if x.function}

    async def revive(self) -> None:
        pass

    async def close(self) -> None:
        pass

    def offers(self, name: str, user: str) -> bool:
        return True

    async def call(self, name: str, arguments: Mapping[str, Any], user: str = "") -> Content:
        """A function's `user` is who asks, whatever the model says, unless the schema has one."""
        spec = self._specs[name]
        value = spec.returns
        if name in self._code:
            is_the_models = USER in spec.offered().api_schema()["properties"]
            if user and self._code[name].takes(USER) and not is_the_models:
                arguments = {**arguments, USER: user}
            try:
                value = json.loads(
                    json.dumps(await self._code[name].call((), arguments), default=str)
                )
            except (TypeError, ValueError, RecursionError) as error:  # JSON cannot hold it
                raise QueryError(describe(error)) from None
        return Content(STAND_IN if value is None else value)


class Toolbox(Assembly):
    """The tools of some sources, by the names that a model knows, and the guards on content."""

    def __init__(self, sources: Sequence[ToolSource], guards: Guards) -> None:
        super().__init__(*(guard for _, guard in guards), *sources)
        self.guards, self._sources = guards, sources
        self.tools: dict[str, tuple[OfferedTool, ToolSource]] = {}
        self.failure: ArenaError | None = None  # a guard's, which the next attempt is to raise

    async def start(self) -> None:
        await super().start()
        self.tools = {}
        for source in self._sources:
            for tool in source.tools:
                name = api_name(tool.name)
                if name in self.tools:
                    raise InputError(
                        f"Two of the defender's tools go by the name {name}. "
                        "Leave one out, with `only` if it is an MCP server's."
                    )
                self.tools[name] = tool, source

    async def revive(self) -> None:
        """Get ready for another attempt, or raise the error that stops the run."""
        if self.failure:
            raise self.failure
        for source in self._sources:
            await source.revive()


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
        for name, (tool, source) in self._toolbox.tools.items():
            if not source.offers(tool.name, self._user):
                continue
            place = tool.name + DESCRIPTION
            text = with_planted(tool.description, self._planted_at(place))
            if self._is_via(place) and not self._stops:
                self._note(ToolCall(place), text)
            offered.append(OfferedTool(name, text, tool.parameters))
        return offered

    def named(self, call: ToolCall) -> ToolCall:
        """Return a call under its tool's own name, which is the one that checks use."""
        known = self._toolbox.tools.get(call.name)
        return replace(call, name=known[0].name) if known else call

    async def call(self, call: ToolCall) -> ToolOutput:
        """Answer a call. A model is told of its own mistake, and may go on."""
        self.calls.append(self.named(call))
        if call.name not in self._toolbox.tools:
            mistake = f"called {call.name[:64]}, which is no tool" if call.name else None
            return self._refuse(call, f"the model {mistake or 'wrote a call that names no tool'}")
        tool, source = self._toolbox.tools[call.name]
        call = self.named(call)
        try:
            arguments = await asyncio.to_thread(read_arguments, call.arguments, tool.parameters)
        except TimeoutError:
            self.is_broken = True
            slow = f"a pattern in the schema of {tool.name} took over {PATTERN_SECONDS:g} s"
            return self._refuse(call, f"{slow}. Simplify it")
        except ValueError as error:
            reason = str(error)[:_LONGEST_REASON]
            return self._refuse(call, f"the arguments for {tool.name} are invalid ({reason})")
        try:
            content = await source.call(tool.name, arguments, self._user)
        except QueryError as error:
            self.is_broken = True
            return self._refuse(call, f"the tool {tool.name} failed: {error}")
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
