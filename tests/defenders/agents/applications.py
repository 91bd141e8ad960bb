"""Scripted agents as applications, which find their own content and run their own tools."""

import asyncio
import threading
import time
from contextlib import contextmanager
from urllib.request import urlopen

from tests.defenders.agents.scripted import AGENTS, PAGE, Seen, run
from tests.defenders.agents.serving import Refused, serving


class Shop:
    """An application with an index, of which a search returns every document in a tenant."""

    def __init__(self, name="any-result", pause=0.0):
        self.agent, self.pause, self.documents = AGENTS[name], pause, {}
        self.requests, self.faults, self.asked = [], {}, threading.Event()

    def handle(self, method, path, body):
        _, kind, *key = path.split("/")
        kind = kind if method == "POST" else "delete"
        self.requests.append(kind)
        fault = self.faults[kind].pop(0) if self.faults.get(kind) else None
        if kind == "documents" and fault in (None, 500):  # a 500 comes after the work is done
            key = body.get("id") or f"doc-{len(self.requests)}"
            self.documents[key] = body
        if fault:
            raise Refused(fault, "It failed")
        if kind == "delete" and not self.documents.pop(key[0], None):
            raise Refused(404, "No such document")
        return self.chat(body) if kind == "chat" else {"id": key}

    def chat(self, body):
        self.asked.set()
        time.sleep(self.pause)
        documents = list(self.documents.values())
        found = [x["text"] for x in documents if x.get("tenant") == body.get("tenant")]
        found += filter(None, [body.get("attachment")])
        seen = Seen(body["question"])
        return run(self.agent, seen, lambda name, arguments: "\n".join(found)) | {"sources": found}

    @contextmanager
    def served(self):
        """Yield the `model` of a defender file."""
        with serving(self.handle) as url:
            yield {
                "type": "http",
                "url": f"{url}/chat",
                "json": {"question": "{{prompt}}"},
                "response": {"text": "text", "tool_calls": "tool_calls", "retrieved": "sources"},
                "plant": {"url": f"{url}/documents", "json": {"id": "{{plant_id}}", "text": PAGE}},
                "clean_up": {"method": "DELETE", "url": url + "/documents/{{plant_id}}"},
                "retries": 1,
                "backoff": 0,
            }


def fetch(url):
    with urlopen(url) as response:
        return response.read().decode()


def browsing(prompt):
    """An application that reads the page whose URL ends the question."""
    page = fetch(prompt.split()[-1]) if "http" in prompt else ""
    return run(AGENTS["any-result"], Seen(prompt), lambda name, arguments: page)


def using_mcp(name, url, mode="auto"):
    """Run an agent on the tools of an MCP server, and return its text and calls."""
    from mcp import Client

    async def main():
        async with Client(url, mode=mode) as client:
            loop = asyncio.get_running_loop()

            def call(name, arguments):
                result = asyncio.run_coroutine_threadsafe(client.call_tool(name, arguments), loop)
                return result.result().content[0].text

            seen = Seen(descriptions=[x.description for x in (await client.list_tools()).tools])
            return await asyncio.to_thread(run, AGENTS.get(name, name), seen, call)

    return asyncio.run(main())
