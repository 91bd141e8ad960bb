"""The MCP server that we host for an application. It keeps no state between requests."""

from __future__ import annotations

import asyncio
import json
from collections.abc import MutableMapping
from typing import Any

from aiohttp import web
from mcp import types
from mcp.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from qd_arena.defenders.agents.toolbox import Visit
from qd_arena.records import ToolCall

_VISIT = "qd_arena.visit"  # the key in a request's ASGI scope


class McpServer:
    def __init__(self) -> None:
        server = Server("qd-arena", on_list_tools=_list_tools, on_call_tool=_call_tool)
        self._manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
        self._running, self._closing = asyncio.Event(), asyncio.Event()
        self._task: asyncio.Task[None] | None = None

    async def start(self) -> None:
        self._task = asyncio.create_task(self._run())
        await self._running.wait()

    async def close(self) -> None:
        self._closing.set()
        if self._task:
            await self._task

    async def _run(self) -> None:
        """The SDK must be entered and left in one task."""
        async with self._manager.run():
            self._running.set()
            await self._closing.wait()

    async def answer(self, request: web.Request, visit: Visit) -> web.Response:
        """Pass a request to the SDK, which speaks ASGI."""
        if request.method != "POST":  # there is no stream to open, and no session to end
            raise web.HTTPMethodNotAllowed(request.method, ["POST"])
        scope = {
            "type": "http",
            "method": request.method,
            "path": request.path,
            "query_string": b"",
            "headers": [(name.lower(), value) for name, value in request.raw_headers],
            _VISIT: visit,
        }
        inbox = asyncio.Queue[dict[str, Any]]()
        inbox.put_nowait({"type": "http.request", "body": await request.read()})
        head, body = dict[str, Any](), bytearray()

        async def send(message: MutableMapping[str, Any]) -> None:
            if message["type"] == "http.response.start":
                head.update(message)
            body.extend(message.get("body", b""))

        await self._manager.handle_request(scope, inbox.get, send)
        headers = {name.decode(): value.decode() for name, value in head["headers"]}
        return web.Response(status=head["status"], headers=headers, body=bytes(body))


async def _list_tools(context: Any, params: object) -> types.ListToolsResult:
    tools = [
        types.Tool(name=x.name, description=x.description, input_schema=dict(x.parameters))
        for x in context.request.scope[_VISIT].offer()
    ]
    return types.ListToolsResult(tools=tools)


async def _call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
    call = ToolCall(params.name, json.dumps(params.arguments or {}, ensure_ascii=False))
    output = await context.request.scope[_VISIT].call(call)
    return types.CallToolResult(
        content=[types.TextContent(text=output.text)], is_error=output.failed
    )
