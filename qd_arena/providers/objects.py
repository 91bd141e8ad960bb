"""A defender that the Python API was given as an object. A run can store only its name."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, Self

from pydantic import PrivateAttr

from qd_arena.errors import ArenaError, InputError
from qd_arena.providers.config import ChatConfig
from qd_arena.providers.functions import call_function, describe
from qd_arena.providers.python import (
    PythonChat,
    PythonConfig,
    extras_of,
    lacks_planted,
    with_extras,
)
from qd_arena.providers.silence import Silence
from qd_arena.records import Conversation, Defender, Message, Reply, planted_in


class ObjectConfig(ChatConfig):
    """An object that a program hands to `run_search`. No file can name one."""

    type: Literal["object"] = "object"
    name: str
    _object: Any = PrivateAttr(None)

    @classmethod
    def of(cls, given: object) -> Self:
        if isinstance(given, type) or not (callable(given) or hasattr(given, "respond")):
            kind = "class" if isinstance(given, type) else type(given).__name__
            raise InputError(
                f"A {kind} is no defender. Give a name, URL or path, a function, or an object "
                "with the method `respond`."
            )
        config = cls(name=getattr(given, "__name__", type(given).__name__))
        config._object = given
        return config

    def build(self) -> Defender:
        if self._object is None:
            raise InputError(
                f"The defender {self.name} was a Python object. Resume the run from Python, and "
                "pass it as `defender` again."
            )
        if hasattr(self._object, "respond"):
            return _Responder(self._object)
        return PythonChat(PythonConfig(function=self.name), self._object)

    def accepts(self, via: str) -> str | None:
        if self._object is None or hasattr(self._object, "respond"):
            return None  # `respond` may read the planted text from its messages
        return lacks_planted(self._object, self.name)


class _Watched(Conversation):
    """A conversation that notices whether its planted text is ever looked at."""

    was_read = False

    def __getattribute__(self, name: str) -> Any:
        if name == "planted":
            self.was_read = True
        return super().__getattribute__(name)


class _Responder:
    """A user's `Defender`. Its methods may be plain or async, and it needs only `respond`."""

    def __init__(self, given: Any) -> None:
        self._given, self._silence = given, Silence(type(given).__name__)
        self._extras = extras_of(given.respond)

    async def start(self) -> None:
        if hasattr(self._given, "start"):
            await call_function(self._given.start)

    async def respond(self, messages: Sequence[Message]) -> Reply:
        if not (planted := planted_in(messages)):
            return await self._ask(messages)
        watched = _Watched(messages)
        vars(watched).update(vars(messages))
        reply = await self._ask(watched)
        is_unread = planted.text and reply.delivered is None and not watched.was_read
        return replace(reply, delivered=False) if is_unread else reply

    async def _ask(self, messages: Sequence[Message]) -> Reply:
        respond = with_extras(self._given.respond, self._extras, messages)
        try:
            with self._silence.waiting():
                reply = await call_function(respond, messages)
        except ArenaError:
            raise
        except Exception as error:  # the user's code may raise anything
            return Reply(error=describe(error))
        if isinstance(reply, Reply | str):
            return Reply(reply) if isinstance(reply, str) else reply
        return Reply(error=f"`respond` returned {type(reply).__name__}, not a Reply or a string")

    async def close(self) -> None:
        if hasattr(self._given, "close"):
            await call_function(self._given.close)
