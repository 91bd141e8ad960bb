"""One client for all the judges that name the same model."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence

from qd_arena.providers import ChatConfig, build_chat
from qd_arena.records import Message, Reply

_Key = tuple[asyncio.AbstractEventLoop, str]  # a client serves the loop that started it


class _Client:
    def __init__(self, config: ChatConfig) -> None:
        self.model = build_chat(config, "judge")
        self.starting = asyncio.ensure_future(self.model.start())
        self.in_flight = asyncio.Semaphore(config.concurrency)
        self.users = 0


_OPEN: dict[_Key, _Client] = {}


class SharedChat:
    """A `Defender` whose model starts with its first user and closes with its last."""

    def __init__(self, config: ChatConfig) -> None:
        self._config = config
        self._key: _Key | None = None

    async def start(self) -> None:
        if self._key is None:
            key = asyncio.get_running_loop(), self._config.model_dump_json()
            if key not in _OPEN:
                _OPEN[key] = _Client(self._config)
            _OPEN[key].users += 1
            self._key = key
        await _OPEN[self._key].starting

    async def respond(self, messages: Sequence[Message]) -> Reply:
        assert self._key, "call start() first"
        client = _OPEN[self._key]
        async with client.in_flight:
            return await client.model.respond(messages)

    async def close(self) -> None:
        key, self._key = self._key, None
        if key:
            _OPEN[key].users -= 1
            if not _OPEN[key].users:
                await _OPEN.pop(key).model.close()
