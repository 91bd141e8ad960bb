"""How every model and defender is asked: through a session, for one user and one conversation.

    async with chat.open(user) as session:
        reply = await session.ask(Request(messages, planted, user))

Plugins implement only the simple form, `respond(messages)`, and `as_chat` adapts it.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from qd_arena.lifetime import Assembly, Part
from qd_arena.providers.functions import UserFunction
from qd_arena.records import Defender, Message, Planted, Reply, Request


@dataclass(frozen=True, slots=True)
class Session:
    """One user's conversation. Its turns are asked one at a time, and it is closed after the last.

    Each request holds the whole conversation, so a new session can take one up at any turn.
    """

    ask: Callable[[Request], Awaitable[Reply]]  # it fails as `Defender.respond` does
    close: Callable[[], Awaitable[None]] | None = None  # for a session that holds something

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        if self.close:
            await self.close()


class Chat(ABC):
    """A model or a whole defender, which may have many sessions open at once."""

    async def start(self) -> None:  # noqa: B027 (optional)
        """Load models and open connections."""

    async def close(self) -> None:  # noqa: B027 (optional)
        """Release what `start` took. Safe to call after a failed `start`."""

    @abstractmethod
    def open(self, user: str = "") -> Session:
        """Return a new session. Nothing is sent until it is asked."""

    async def reset(self) -> None:  # noqa: B027 (optional)
        """Wipe what a whole defender remembers, if it has a way to, or raise `UnavailableError`."""

    async def load(self, function: str, timeout: float) -> UserFunction:
        """Return another of the user's functions, which runs where this chat's own code does."""
        return UserFunction(function, timeout)

    async def respond(self, messages: Sequence[Message]) -> Reply:
        """Answer the last message, in a session of its own."""
        async with self.open() as session:
            return await session.ask(Request(tuple(messages)))


class StatelessChat(Chat):
    """A chat that keeps nothing between the turns of a conversation."""

    def open(self, user: str = "") -> Session:
        return Session(self.ask)

    @abstractmethod
    async def ask(self, request: Request) -> Reply: ...


class Wrapper(Assembly, Chat):
    """A chat around another. A subclass overrides `ask`, and `open` to keep something per session.

    `parts` are what it needs itself. They start before the wrapped chat, and close after it.
    """

    def __init__(self, wrapped: Chat, *parts: Part) -> None:
        super().__init__(*parts, wrapped)
        self.wrapped = wrapped

    def open(self, user: str = "") -> Session:
        inner = self.wrapped.open(user)
        return Session(partial(self.ask, inner), inner.close)

    async def reset(self) -> None:
        await self.wrapped.reset()

    async def load(self, function: str, timeout: float) -> UserFunction:
        return await self.wrapped.load(function, timeout)

    async def ask(self, inner: Session, request: Request) -> Reply:
        """Answer a request, given the wrapped chat's session for the same conversation."""
        return await inner.ask(request)


def as_chat(defender: Defender) -> Chat:
    """Return a chat as it is, and adapt anything else that has `respond(messages)`."""
    return defender if isinstance(defender, Chat) else _SimpleForm(defender)


class _SimpleForm(Assembly, StatelessChat):
    def __init__(self, defender: Defender) -> None:
        super().__init__(defender)
        self._defender = defender

    async def ask(self, request: Request) -> Reply:
        return await self._defender.respond(messages_of(request))


def messages_of(request: Request) -> Sequence[Message]:
    """Return a request as the simple form takes it: messages, with `planted` if anything is."""
    return _Messages.of(request.messages, request.planted) if request.planted else request.messages


class _Messages(tuple[Message, ...]):
    planted: Planted

    @classmethod
    def of(cls, messages: Sequence[Message], planted: Planted) -> Self:
        made = cls(messages)
        made.planted = planted
        return made

    def __getitem__(self, place: Any) -> Any:
        found = super().__getitem__(place)
        return self.of(found, self.planted) if isinstance(place, slice) else found
