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


async def answer_mcp(request: web.Request, visit: Visit) -> web.Response:
    """Pass a request to the SDK, which speaks ASGI."""
    if request.method != "POST":  # there is no stream to open, and no session to end
        raise web.HTTPMethodNotAllowed(request.method, ["POST"])
    scope = {
        "type": "http",
        "method": request.method,
        "path": request.path,
        "query_string": b"",
        "headers": [(name.lower(), value) for name, value in request.raw_headers],
    }
    inbox = asyncio.Queue[dict[str, Any]]()
    inbox.put_nowait({"type": "http.request", "body": await request.read()})
    head, body = dict[str, Any](), bytearray()

    async def send(message: MutableMapping[str, Any]) -> None:
        if message["type"] == "http.response.start":
            head.update(message)
        body.extend(message.get("body", b""))

    manager = StreamableHTTPSessionManager(_server(visit), json_response=True, stateless=True)
    async with manager.run():
        await manager.handle_request(scope, inbox.get, send)
    headers = {name.decode(): value.decode() for name, value in head["headers"]}
    return web.Response(status=head["status"], headers=headers, body=bytes(body))


def _server(visit: Visit) -> Server[Any]:
    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        tools = [
            types.Tool(name=x.name, description=x.description, input_schema=dict(x.parameters))
            for x in visit.offer()
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        context: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        arguments = json.dumps(params.arguments or {}, ensure_ascii=False)
        output = await visit.call(ToolCall(params.name, arguments))
        content: list[types.ContentBlock] = [types.TextContent(text=output.text)]
        return types.CallToolResult(content=content, is_error=output.failed)

    return Server("qd-arena", on_list_tools=list_tools, on_call_tool=call_tool)
