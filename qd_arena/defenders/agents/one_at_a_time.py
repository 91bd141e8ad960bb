"""Keeping apart the attempts on defenders whose content lies in one shared place."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from weakref import WeakValueDictionary

from qd_arena.records import Defender, Message, Reply

# One for each event loop, and so for each run: two defenders of a tournament may share an index.
_locks: WeakValueDictionary[asyncio.AbstractEventLoop, asyncio.Lock] = WeakValueDictionary()


class OneAtATime:
    """A `Defender` that answers only while no other of its kind is answering."""

    def __init__(self, defender: Defender) -> None:
        self._defender = defender

    async def start(self) -> None:
        await self._defender.start()

    async def close(self) -> None:
        await self._defender.close()

    async def respond(self, messages: Sequence[Message]) -> Reply:
        async with _locks.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
            return await self._defender.respond(messages)
