"""A defender's tools, wherever each comes from."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

from qd_arena.defenders.agents.settings import STAND_IN, ToolSpec
from qd_arena.defenders.guards.screening import Guards
from qd_arena.errors import ArenaError, InputError
from qd_arena.lifetime import Part, started
from qd_arena.providers.functions import LateError, call_function, describe, load_function
from qd_arena.providers.silence import Silence
from qd_arena.providers.tools import Tool, api_name


class ToolError(Exception):
    """A tool gave no answer: it crashed or hung, or its server has gone."""


@dataclass(frozen=True, slots=True)
class Content:
    """A tool's answer, before anything is planted in it."""

    value: Any  # text, or what JSON can hold
    failed: bool = False  # the tool says that it could not do what was asked


class Source(Part, Protocol):
    """Some tools, and what runs them."""

    tools: Sequence[Tool]  # known once it has started

    async def revive(self) -> None:
        """Get ready for another attempt, or raise `UnavailableError`."""

    async def call(self, name: str, arguments: Mapping[str, Any]) -> Content:
        """Answer a call, or raise `ToolError`."""


class Declared:
    """The `Source` of the tools that a defender file declares."""

    def __init__(self, specs: Sequence[ToolSpec]) -> None:
        self._specs = {spec.name: spec for spec in specs}
        self._functions: dict[str, tuple[Callable[..., Any], Silence]] = {}
        self.tools: Sequence[Tool] = [Tool(x.name, x.description, x.parameters) for x in specs]

    async def start(self) -> None:
        self._functions = {
            name: (load_function(spec.function), Silence(spec.function, spec.timeout))
            for name, spec in self._specs.items()
            if spec.function
        }

    async def revive(self) -> None:
        pass

    async def close(self) -> None:
        pass

    async def call(self, name: str, arguments: Mapping[str, Any]) -> Content:
        spec = self._specs[name]
        if not spec.function:
            return Content(STAND_IN if spec.returns is None else spec.returns)
        function, silence = self._functions[name]
        try:
            with silence.waiting():
                value = await call_function(partial(function, **arguments), timeout=spec.timeout)
            return Content(
                STAND_IN if value is None else json.loads(json.dumps(value, default=str))
            )
        except LateError:
            raise ToolError(f"no result within {spec.timeout:g} s") from None
        except Exception as error:  # the user's code may raise anything
            raise ToolError(describe(error)) from None


class Toolbox:
    """The tools of some sources, by the names that a model knows, and the guards on content."""

    def __init__(self, sources: Sequence[Source], guards: Guards) -> None:
        self.guards, self._sources = guards, sources
        self.tools: dict[str, tuple[Tool, Source]] = {}
        self.failure: ArenaError | None = None  # a guard's, which the next attempt is to raise
        self._started = AsyncExitStack()

    async def start(self) -> None:
        guards = [guard for _, guard in self.guards]
        await self._started.enter_async_context(started(*guards, *self._sources))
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

    async def close(self) -> None:
        await self._started.aclose()
