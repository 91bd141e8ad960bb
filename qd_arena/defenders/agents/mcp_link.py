"""One connection to an MCP server, through the official SDK."""

from __future__ import annotations

import asyncio
import logging
import os
import ssl
import sys
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from typing import IO, Any, TextIO, TypeVar, cast

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from qd_arena.defenders.agents import supervisor
from qd_arena.defenders.agents.settings import McpSpec
from qd_arena.defenders.agents.toolbox import ToolError
from qd_arena.providers.wire import proxy_for

T = TypeVar("T")

_LOG_TAIL = 2000  # bytes

# The SDK logs a traceback for each fault, and we report each in one line.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class Link:
    """It lives in a task of its own, since the SDK must be entered and left in the same one."""

    def __init__(self, spec: McpSpec) -> None:
        """`spec` has its variables filled in."""
        self._spec, self._users, self._ending = spec, 0, ""
        self._client: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._scope, self._released = anyio.CancelScope(), asyncio.Event()
        self._is_retired = False
        self.task = asyncio.create_task(self._hold())

    @property
    def is_usable(self) -> bool:
        return not (self._is_retired or self.task.done())

    async def use(self, request: Callable[[Client], Awaitable[T]], timeout: float) -> T:
        """Return what the request gives, or raise `ToolError` and retire the connection."""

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
                raise ToolError(self._ending or _reason(sending.exception()))
            raise ToolError(self._ending or f"no answer within {timeout:g} s")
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
                self._ending = "; ".join(filter(None, (_reason(error), _last_line(log))))

    async def _transport(self, stack: AsyncExitStack, log: IO[bytes]) -> Any:
        spec = self._spec
        if spec.url:
            http = httpx2.AsyncClient(
                headers=spec.headers,
                timeout=None,
                proxy=proxy_for(spec.url),
                verify=ssl.create_default_context(),
                trust_env=False,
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


def _reason(error: BaseException | None) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) or type(error).__name__


def _last_line(log: IO[bytes]) -> str:
    log.seek(max(0, log.seek(0, os.SEEK_END) - _LOG_TAIL))
    line = log.read().decode(errors="replace").strip().rpartition("\n")[2]
    return line and f"its last words were: {line}"
