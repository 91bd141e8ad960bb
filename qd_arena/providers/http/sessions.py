"""The server-side sessions of conversations, which are known by their messages alone."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import uuid4

from aiohttp import CookieJar

from qd_arena.records import Message

_KEPT = 4096  # most conversations end after one turn, and never come back for their session


@dataclass(slots=True)
class Session:
    id: str | int | None = field(default_factory=lambda: str(uuid4()))
    cookies: CookieJar = field(default_factory=lambda: CookieJar(unsafe=True, quote_cookie=False))
    parting: str = ""  # once it has kept a WebSocket: what to say if that is gone


class Sessions:
    """Sessions between turns. Each is handed out once, so no two conversations share one."""

    def __init__(self) -> None:
        self._idle: OrderedDict[int, tuple[tuple[int, ...], Session]] = OrderedDict()

    def keep(self, history: Sequence[Message], session: Session) -> None:
        self._idle[id(session)] = tuple(map(hash, history)), session
        if len(self._idle) > _KEPT:
            self._idle.popitem(last=False)

    def take(self, history: Sequence[Message]) -> Session | None:
        """Return a session with this history. A reply that a later guard withheld is empty."""
        exact = tuple(map(hash, history))
        withheld = hash(Message("assistant", ""))
        best = None
        for key, (kept, _) in reversed(self._idle.items()):
            if kept == exact:
                best = key
                break
            if best is None and kept[0] == exact[0] and len(kept) == len(exact):
                is_like = all(new in (old, withheld) for old, new in zip(kept, exact, strict=True))
                best = key if is_like else None
        return None if best is None else self._idle.pop(best)[1]
