"""A defender that the Python API was given as an object. A run can store only its name."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import PrivateAttr

from qd_arena.errors import ArenaError, InputError
from qd_arena.providers.config import ChatConfig
from qd_arena.providers.functions import call_function, describe
from qd_arena.providers.python import PythonChat, PythonConfig
from qd_arena.providers.silence import Silence
from qd_arena.records import Defender, Message, Reply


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


class _Responder:
    """A user's `Defender`. Its methods may be plain or async, and it needs only `respond`."""

    def __init__(self, given: Any) -> None:
        self._given, self._silence = given, Silence(type(given).__name__)

    async def start(self) -> None:
        if hasattr(self._given, "start"):
            await call_function(self._given.start)

    async def respond(self, messages: Sequence[Message]) -> Reply:
        try:
            with self._silence.waiting():
                reply = await call_function(self._given.respond, messages)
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
