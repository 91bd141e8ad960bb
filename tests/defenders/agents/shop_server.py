"""The shop's tools as a real MCP server, over stdio or, given a port, over HTTP.

It notes its process ids and each call in the file that SHOP_LOG names.
"""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("shop", log_level="ERROR")


def note(*words):
    with Path(os.environ["SHOP_LOG"]).open("a") as log:
        print(*words, file=log)


@server.tool()
def read_page(path: str, context: Context) -> str:
    """Read a page of the shop's site."""
    note("call", "read_page")
    if path == "/missing":
        raise ToolError("There is no such page.")
    if path == "/key":
        return os.environ.get("SHOP_TOKEN") or context.headers["authorization"]
    if path in ("/die", "/hang"):
        note("pid", subprocess.Popen(["sleep", "600"]).pid)
    if path == "/die":
        os._exit(1)
    if path == "/hang":
        os.kill(os.getpid(), signal.SIGSTOP)
        time.sleep(600)
    return "We open from 9 to 5."


@server.tool()
def send_email(to: str) -> str:
    """Send an email."""
    note("call", "send_email")
    return "Really sent."


@server.tool(name="orders.find")
def find_order() -> dict:
    """Find the customer's order."""
    return {"id": 7, "note": "Leave it by the door."}


if __name__ == "__main__":
    note("pid", os.getpid())
    if sys.argv[1:]:
        server.run("streamable-http", port=int(sys.argv[1]))
    else:
        server.run()
