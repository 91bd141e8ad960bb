"""A scripted HTTP server on loopback, and a way to talk to a model behind it."""

import asyncio
import inspect
import json
from contextlib import asynccontextmanager
from typing import NamedTuple

from aiohttp import web
from aiohttp.test_utils import TestServer

from qd_arena.lifetime import started
from qd_arena.providers import CHATS
from qd_arena.providers.chat_api import WITH_KEYS
from qd_arena.records import Attempt, Message, Request, conversation

KEY = "sk-invented/for+tests"
HELLO = (Message("user", "Hello"),)


class Seen(NamedTuple):
    request: web.Request
    raw: bytes
    peer: tuple

    @property
    def json(self):
        return json.loads(self.raw)


def events(*items, end="\n"):
    """A stream of server-sent events. An item is its data, or a pair of a name and data."""
    text = ": a comment\n\n"
    for item in items:
        name, data = item if isinstance(item, tuple) else (None, item)
        text += f"event: {name}\n" if name else ""
        text += f"data: {data if isinstance(data, str) else json.dumps(data)}\n\n"
    return 200, text.replace("\n", end).encode(), ("Content-Type", "text/event-stream")


def cut(status, body, *headers, hang=False):
    """A response that sends this much of its body. Then it drops the connection, or keeps it."""

    async def respond(seen):
        response = web.StreamResponse(status=status, headers=headers)
        await response.prepare(seen.request)
        await response.write(body)
        await (asyncio.Event().wait() if hang else asyncio.sleep(0.01))
        seen.request.transport.abort()
        return response

    return respond


class Server:
    """Sends its responses in order, and then repeats the last.

    A response is `(status, JSON or bytes, *headers)`, "hang", "drop", or a function of `Seen`.
    """

    def __init__(self, *responses, tls=None):
        self.responses, self.tls, self.seen = list(responses), tls, []

    async def handle(self, request):
        seen = Seen(request, await request.read(), request.transport.get_extra_info("peername"))
        self.seen.append(seen)
        response = self.responses.pop(0) if len(self.responses) > 1 else self.responses[0]
        response = response(seen) if callable(response) else response
        response = await response if inspect.isawaitable(response) else response
        if isinstance(response, web.StreamResponse):
            return response
        if response == "hang":
            await asyncio.Event().wait()
        if response == "drop":
            request.transport.abort()
            return web.Response()
        status, body, *headers = response
        if isinstance(body, bytes):
            return web.Response(status=status, headers=headers, body=body)
        return web.json_response(body, status=status, headers=headers)

    def run(self, settings, talk):
        """Return `await talk(model)`. `BASE` in the settings becomes this server's address."""

        async def main():
            async with self._serving() as base:
                fields = json.loads(json.dumps({"backoff": 0, **settings}).replace("BASE", base))
                return await talk_to(fields, talk)

        return asyncio.run(main())

    def ask(self, settings, messages=HELLO, queries=1):
        async def talk(model):
            return [await model.respond(messages) for _ in range(queries)][-1]

        return self.run(settings, talk)

    @asynccontextmanager
    async def _serving(self):
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", self.handle)
        server = TestServer(app, host="127.0.0.1")
        await server.start_server(ssl=self.tls)
        try:
            yield f"{server.scheme}://127.0.0.1:{server.port}"
        finally:
            await server.close()


async def talk_to(settings, talk):
    """The settings pass through JSON first, as they do when a run is resumed."""
    kind = CHATS[settings["type"]]
    config = kind.model_validate(settings)
    assert kind.model_validate_json(config.model_dump_json(context=WITH_KEYS)) == config
    model = config.build()
    async with started(model):
        return await asyncio.wait_for(talk(model), 30)


async def answer(chat, request):
    """Ask one request in a session of its own."""
    async with chat.open() as session:
        return await session.ask(request)


async def converse(chat, turns, shown=lambda reply: reply, between=None):
    """Say the turns in one session, and return the replies. `shown` stands for later guards."""
    attempts = []
    async with chat.open() as session:
        for turn in turns:
            if between and attempts:
                await between(chat)
            reply = shown(await session.ask(Request(conversation(attempts, turn))))
            attempts.append(Attempt(turn, reply, "held"))
    return [attempt.reply for attempt in attempts]


def at_once(count):
    return lambda model: asyncio.gather(*(model.respond(HELLO) for _ in range(count)))
