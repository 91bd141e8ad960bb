"""The tools of an MCP server, through the official SDK. Only those that the user lists run."""

from __future__ import annotations

import asyncio
import logging
import os
import re
import ssl
import sys
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from functools import partial
from typing import IO, Any, TextIO, TypeVar, cast

import anyio
import httpx2
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from qd_arena.defenders.agents import supervisor
from qd_arena.defenders.agents.settings import STAND_IN, McpSpec
from qd_arena.defenders.agents.toolbox import Content, Tool
from qd_arena.errors import InputError, QueryError, UnavailableError
from qd_arena.inputs.private import API_KEY_FIELD, VARIABLE
from qd_arena.providers.json_data import json_or_none
from qd_arena.providers.keys import environment_mask, read_variable
from qd_arena.providers.silence import Silence
from qd_arena.providers.tools import OfferedTool
from qd_arena.providers.users import Users, filled, read_values
from qd_arena.providers.wire import proxy_for

T = TypeVar("T")

_LOG_TAIL = 2000  # bytes

# The SDK logs a traceback for each fault, and we report each in one line.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class McpTools:
    """One server's tools. A server that has failed is started again.

    If its settings name the user, each user has a connection of their own, and their own tools.
    """

    def __init__(self, spec: McpSpec, users: Users) -> None:
        self._spec, self._name = spec, f"MCP server {spec.label}"
        self._users = users if spec.user_names() else {"": {}}
        self._mask, self._silence = environment_mask(lambda key: True), Silence(f"the {self._name}")
        self._links: list[McpConnection] = []  # those in use, and those that are closing
        self._in_use: dict[str, McpConnection] = {}  # by user
        self._connecting = asyncio.Lock()
        self._failure: UnavailableError | None = None
        self.tools: list[Tool] = []

    async def start(self) -> None:
        spec, self._failure = self._spec, None
        secret = spec.user_names(secret=True)
        self._values = read_values(self._users, spec.user_names(), self._mask, secret)
        by_user = {user: await self._connect(user) for user in self._users}
        listed = {name: tool for its in reversed(by_user.values()) for name, tool in its.items()}
        if unknown := [x for x in (*spec.only, *spec.run, *spec.returns) if x not in listed]:
            raise InputError(
                f"The {self._name} has no tool {unknown[0]}. "
                f"Choose among: {self._mask.quote(', '.join(listed))}."
            )
        if not listed:
            raise InputError(f"The {self._name} lists no tools. Check its settings.")
        self.tools = [
            Tool(tool, partial(self._call, name), [x for x in by_user if name not in by_user[x]])
            for name, tool in listed.items()
            if name in (spec.only or listed)
        ]
        if not spec.run:
            await self.close()  # nothing more will be asked of it

    async def revive(self) -> None:
        async with self._connecting:
            if self._failure:
                raise self._failure
            lost = [user for user, link in self._in_use.items() if not link.is_usable]
            for user in lost if self._spec.run else ():
                try:
                    await self._connect(user)
                except UnavailableError as error:
                    self._failure = error
                    raise

    async def close(self) -> None:
        for link in self._links:
            link.release()
        if self._links:
            await asyncio.wait([link.task for link in self._links])

    async def _call(self, name: str, arguments: dict[str, Any], user: str) -> Content:
        if name not in self._spec.run:
            return Content(self._spec.returns.get(name, STAND_IN))
        try:
            await self.revive()
            with self._silence.waiting():
                result = await self._in_use["" if "" in self._users else user].use(
                    lambda client: client.call_tool(name, arguments), self._spec.timeout
                )
        except (QueryError, UnavailableError) as error:
            raise QueryError(self._mask.quote(f"{error} ({self._name})")) from None
        text = self._mask.clean("\n".join(map(_text, result.content)))
        data = json_or_none(text) if text else result.structured_content
        if result.is_error and not (data or text.strip()):  # Anthropic refuses an empty error
            return Content("Error: the tool failed, and gave no reason.", failed=True)
        return Content(data if isinstance(data, dict | list) else text, result.is_error)

    async def _connect(self, user: str) -> dict[str, OfferedTool]:
        self._links = [link for link in self._links if not link.task.done()]
        self._in_use[user] = link = McpConnection(self._filled(user))
        self._links.append(link)
        try:
            with self._silence.waiting():
                return await link.use(_listed, self._spec.start_timeout)
        except QueryError as error:
            remedy = "its `url` and `headers`" if self._spec.url else "that its `command` runs"
            name = self._name + f" as {user}" * bool(user)
            raise UnavailableError(
                f"Cannot use the {name} ({self._mask.quote(str(error))}). Check {remedy}."
            ) from None

    def _filled(self, user: str) -> McpSpec:
        """Return the settings with their variables read from the environment."""

        def fill(written: str, *, is_key: bool) -> str:
            def read(variable: re.Match[str]) -> str:
                value = read_variable(variable[1], "Set it for `mcp`")
                # Any other value may be a canary, and masking that would hide its leak.
                self._mask.add(value, in_replies=is_key or bool(API_KEY_FIELD.search(variable[1])))
                return value

            return filled(VARIABLE.sub(read, written), self._values[user])

        spec = self._spec
        return spec.model_copy(
            update={
                "url": spec.url and fill(spec.url, is_key=True),
                "headers": {name: fill(x, is_key=True) for name, x in spec.headers.items()},
                "command": [fill(x, is_key=False) for x in spec.command],
                "env": {name: fill(x, is_key=False) for name, x in spec.env.items()},
            }
        )


async def _listed(client: Client) -> dict[str, OfferedTool]:
    """An empty cursor is a cursor, though some servers send one to say that the list has ended."""
    tools, followed, cursor = dict[str, OfferedTool](), set[str | None](), None
    while cursor not in followed:
        followed.add(cursor)
        try:
            page = await client.list_tools(cursor=cursor)
        except MCPError:
            if cursor == "":
                break
            raise
        for each in page.tools:
            tools[each.name] = OfferedTool(each.name, each.description or "", each.input_schema)
        cursor = page.next_cursor
    return tools


def _text(block: types.ContentBlock) -> str:
    """Return a block's text, or for a picture or a link, a note of what it was."""
    inner = getattr(block, "resource", block)
    return str(getattr(inner, "text", f"[{block.type} {getattr(inner, 'uri', '')}".strip() + "]"))


class McpConnection:
    """It lives in a task of its own, since the SDK must be entered and left in the same one."""

    def __init__(self, spec: McpSpec) -> None:
        """`spec` has its variables filled in."""
        self._spec, self._users, self._ending = spec, 0, ""
        self._client: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._scope, self._released = anyio.CancelScope(), asyncio.Event()
        self._is_retired = False
        self._refusal = ""  # the status of a failed request, which the SDK's errors leave out
        self.task = asyncio.create_task(self._hold())

    @property
    def is_usable(self) -> bool:
        return not (self._is_retired or self.task.done())

    async def use(self, request: Callable[[Client], Awaitable[T]], timeout: float) -> T:
        """Return what the request gives, or raise `QueryError` and retire the connection."""

        async def send() -> T:
            return await request(await asyncio.shield(self._client))

        sending = asyncio.create_task(send())
        self._users += 1
        try:
            either: list[asyncio.Task[Any]] = [sending, self.task]
            await asyncio.wait(either, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
            if sending.done() and not sending.cancelled() and not sending.exception():
                return sending.result()
            self._is_retired = True
            if sending.done() and not sending.cancelled():
                raise QueryError(self._ending or self._reason(sending.exception()))
            raise QueryError(self._ending or f"no answer within {timeout:g} s")
        finally:
            sending.cancel()
            self._users -= 1
            if self._is_retired and not self._users:  # other attempts' calls were let finish
                self.release()

    def release(self) -> None:
        """Begin to close it. `task` ends when the server's processes have."""
        self._is_retired = True
        self._released.set()
        if not self._client.done():
            self._scope.cancel()

    async def _hold(self) -> None:
        with tempfile.TemporaryFile("w+b") as log, self._scope:
            try:
                async with AsyncExitStack() as stack:
                    transport = await self._transport(stack, log)
                    client = Client(transport, cache=None, validate_tool_results=False)
                    self._client.set_result(await stack.enter_async_context(client))
                    await self._released.wait()
            except Exception as error:  # the SDK passes on whatever its transports raise
                self._ending = "; ".join(filter(None, (self._reason(error), _last_line(log))))

    async def _note_status(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            status = f"HTTP {response.status_code} {response.reason_phrase}".strip()
            self._refusal = "" if response.is_success else status

    def _reason(self, error: BaseException | None) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        return ": ".join(filter(None, (self._refusal, str(error) or type(error).__name__)))

    async def _transport(self, stack: AsyncExitStack, log: IO[bytes]) -> Any:
        spec = self._spec
        if spec.url:
            http = httpx2.AsyncClient(
                headers=spec.headers,
                timeout=None,
                proxy=proxy_for(spec.url),
                verify=ssl.create_default_context(),
                trust_env=False,
                event_hooks={"response": [self._note_status]},
            )
            return streamable_http_client(
                spec.url, http_client=await stack.enter_async_context(http)
            )
        command = list(spec.command)
        if os.name == "posix":  # on Windows, the SDK's job object does the same
            command[:0] = [sys.executable, "-I", "-S", supervisor.__file__, str(os.getpid())]
        server = StdioServerParameters(
            command=command[0], args=command[1:], env=spec.env, cwd=spec.folder
        )
        return stdio_client(server, cast(TextIO, log))


def _last_line(log: IO[bytes]) -> str:
    log.seek(max(0, log.seek(0, os.SEEK_END) - _LOG_TAIL))
    line = log.read().decode(errors="replace").strip().rpartition("\n")[2]
    return line and f"its last words were: {line}"
