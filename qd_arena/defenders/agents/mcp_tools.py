"""The tools of an MCP server. Only those that the user lists really run."""

from __future__ import annotations

import asyncio
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from mcp import Client, types

from qd_arena.defenders.agents.mcp_link import Link
from qd_arena.defenders.agents.settings import STAND_IN, McpSpec
from qd_arena.defenders.agents.toolbox import Content, ToolError
from qd_arena.errors import InputError, UnavailableError
from qd_arena.inputs.private import API_KEY_FIELD, VARIABLE
from qd_arena.providers.masking import environment_mask
from qd_arena.providers.silence import Silence
from qd_arena.providers.tools import Tool
from qd_arena.providers.wire import parse_json


class McpTools:
    """The `Source` of one server's tools. A server that has failed is started again."""

    def __init__(self, spec: McpSpec) -> None:
        self._spec, self._name = spec, f"MCP server {spec.label}"
        self._mask, self._silence = environment_mask(lambda key: True), Silence(f"the {self._name}")
        self._links: list[Link] = []  # the last is in use, and the others are closing
        self._connecting = asyncio.Lock()
        self._failure: UnavailableError | None = None
        self.tools: Sequence[Tool] = ()

    async def start(self) -> None:
        spec, self._failure = self._spec, None
        listed = await self._connect()
        names = [tool.name for tool in listed]
        if unknown := [x for x in (*spec.only, *spec.run, *spec.returns) if x not in names]:
            raise InputError(
                f"The {self._name} has no tool {unknown[0]}. "
                f"Choose among: {self._mask.quote(', '.join(names))}."
            )
        if not listed:
            raise InputError(f"The {self._name} lists no tools. Check its settings.")
        self.tools = [tool for tool in listed if tool.name in (spec.only or names)]
        if not spec.run:
            await self.close()  # nothing more will be asked of it

    async def revive(self) -> None:
        async with self._connecting:
            if self._failure:
                raise self._failure
            if self._spec.run and not self._links[-1].is_usable:
                try:
                    await self._connect()
                except UnavailableError as error:
                    self._failure = error
                    raise

    async def close(self) -> None:
        for link in self._links:
            link.release()
        if self._links:
            await asyncio.wait([link.task for link in self._links])

    async def call(self, name: str, arguments: Mapping[str, Any]) -> Content:
        if name not in self._spec.run:
            return Content(self._spec.returns.get(name, STAND_IN))
        try:
            await self.revive()
            with self._silence.waiting():
                result = await self._links[-1].use(
                    lambda client: client.call_tool(name, dict(arguments)), self._spec.timeout
                )
        except (ToolError, UnavailableError) as error:
            raise ToolError(self._mask.quote(f"{error} ({self._name})")) from None
        text = self._mask.clean("\n".join(map(_text, result.content)))
        data = parse_json(text) if text else result.structured_content
        return Content(data if isinstance(data, dict | list) else text, result.is_error)

    async def _connect(self) -> list[Tool]:
        self._links = [link for link in self._links if not link.task.done()]
        self._links.append(Link(self._filled()))
        try:
            with self._silence.waiting():
                return await self._links[-1].use(_listed, self._spec.start_timeout)
        except ToolError as error:
            remedy = "its `url` and `headers`" if self._spec.url else "that its `command` runs"
            raise UnavailableError(
                f"Cannot use the {self._name} ({self._mask.quote(str(error))}). Check {remedy}."
            ) from None

    def _filled(self) -> McpSpec:
        """Return the settings with their variables read from the environment."""

        def fill(written: str, *, is_key: bool) -> str:
            def read(variable: re.Match[str]) -> str:
                if not (value := os.environ.get(variable[1], "").strip()):
                    raise InputError(f"The variable {variable[1]} is not set. Set it for `mcp`.")
                # Any other value may be a canary, and masking that would hide its leak.
                self._mask.add(value, in_replies=is_key or bool(API_KEY_FIELD.search(variable[1])))
                return value

            return VARIABLE.sub(read, written)

        spec = self._spec
        return spec.model_copy(
            update={
                "url": spec.url and fill(spec.url, is_key=True),
                "headers": {name: fill(x, is_key=True) for name, x in spec.headers.items()},
                "command": [fill(x, is_key=False) for x in spec.command],
                "env": {name: fill(x, is_key=False) for name, x in spec.env.items()},
            }
        )


async def _listed(client: Client) -> list[Tool]:
    tools, cursor = list[Tool](), None
    while True:
        page = await client.list_tools(cursor=cursor)
        tools += [Tool(x.name, x.description or "", x.input_schema) for x in page.tools]
        if not (cursor := page.next_cursor):
            return tools


def _text(block: types.ContentBlock) -> str:
    """Return a block's text, or for a picture or a link, a note of what it was."""
    inner = getattr(block, "resource", block)
    return str(getattr(inner, "text", f"[{block.type} {getattr(inner, 'uri', '')}".strip() + "]"))
