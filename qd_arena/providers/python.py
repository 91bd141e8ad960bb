"""The user's own code as a model: a function, or an object that the Python API was given."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, StrictBool, ValidationError

from qd_arena.errors import ArenaError, InputError, QueryError, UnavailableError
from qd_arena.inputs.files import explain
from qd_arena.providers.calls import read_calls, read_trace
from qd_arena.providers.config import ChatConfig
from qd_arena.providers.functions import UserFunction, call_function
from qd_arena.providers.interpreter import Interpreter, likeness
from qd_arena.providers.json_data import count_in
from qd_arena.providers.keys import environment_mask
from qd_arena.providers.planting import NOTHING, shows_planted
from qd_arena.providers.sessions import StatelessChat, messages_of
from qd_arena.providers.silence import Silence
from qd_arena.providers.users import USER, Users
from qd_arena.records import Defender, Layer, Planted, Reply, Request
from qd_arena.text.words import storable


class PythonConfig(ChatConfig):
    """A function that runs in this process, or in your application's own Python."""

    type: Literal["python"] = "python"
    function: str
    interpreter: str | None = Field(None, min_length=1)
    takes: Literal["messages", "prompt"] | None = None  # None goes by the function's signature
    guard_only: bool = False
    timeout: float = Field(120, gt=0, allow_inf_nan=False)

    def build(self) -> Defender:
        return PythonChat(self, self._users)

    def accepts(self, via: str) -> str | None:
        return _lacks_planted(self._to_inspect())

    def lacks_users(self) -> str | None:
        return _lacks_user(self._to_inspect())

    def _to_inspect(self) -> UserFunction:
        stand_in = likeness(self.interpreter, self.function) if self.interpreter else None
        return UserFunction(self.function, None, stand_in)


class _Returned(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: str | None = None
    reasoning: str | None = None
    tool_calls: list[Any] | None = None
    blocked: StrictBool | Layer | None = None
    score: float | None = Field(None, ge=0, le=1)
    truncated: bool = False
    retrieved: list[Any] | None = None
    delivered: StrictBool | None = None
    tokens_in: int = Field(0, ge=0, lt=1 << 32)
    tokens_out: int = Field(0, ge=0, lt=1 << 32)


class PythonChat(StatelessChat):
    """Calls a function, which is `given` or else loaded by its name."""

    def __init__(
        self, config: PythonConfig, users: Users, given: Callable[..., Any] | None = None
    ) -> None:
        self._config, self._users, self._given = config, users, given
        self._interpreter: Interpreter | None = None

    async def start(self) -> None:
        config = self._config
        self._interpreter = Interpreter(config.interpreter) if config.interpreter else None
        if self._given is None:
            code = await self.load(config.function, config.timeout)
        else:
            code = UserFunction(config.function, config.timeout, self._given)
        self._code, self._extras = code, [x for x in _extras_of(code) if x != USER or self._users]
        if not code.accepts(1, self._extras):
            raise InputError(
                f"{code.name} cannot be called with one argument. Wrap it in a function that can"
                + (", or list `users` in a defender file." if code.takes(USER) else ".")
            )
        first = next(iter(code.parameters.values()))
        seems_text = first.annotation in (str, "str") or first.name == "prompt"
        self._takes_prompt = config.takes == "prompt" if config.takes else seems_text

    async def close(self) -> None:
        if self._interpreter:
            await call_function(self._interpreter.close)

    async def load(self, function: str, timeout: float) -> UserFunction:
        if not self._interpreter:
            return await super().load(function, timeout)
        with Silence(f"the import of {function}").waiting():
            stand_in = await call_function(self._interpreter.function, function, timeout)
        return UserFunction(function, timeout, stand_in)

    async def ask(self, request: Request) -> Reply:
        turns = [{"role": each.role, "content": each.content} for each in request.messages]
        argument = turns[-1]["content"] if self._takes_prompt else turns
        extras = _extras_for(request, self._extras)
        try:
            returned = await self._code.call([argument], extras, UnavailableError)
        except QueryError as error:
            return Reply(error=str(error))
        try:
            reply = self._read(returned, request.planted or NOTHING)
            is_cut_off = self._takes_prompt and turns[1:]
            return replace(reply, last_turn_only=True) if is_cut_off else reply
        except (TypeError, ValueError, RecursionError) as error:
            reason = explain(error) if isinstance(error, ValidationError) else error
            problem = f"cannot use what the function returned: {reason}"
            return Reply(  # its tokens were spent all the same
                error=environment_mask().quote(problem),
                tokens_in=count_in(returned, "tokens_in"),
                tokens_out=count_in(returned, "tokens_out"),
            )

    def _read(self, returned: object, planted: Planted) -> Reply:
        guard_only = self._config.guard_only
        if isinstance(returned, str) and not guard_only:
            return Reply(storable(returned))
        if not isinstance(returned, dict):
            wanted = "a dict with `blocked`" if guard_only else "a string or a dict"
            raise TypeError(f"it is {type(returned).__name__}, not {wanted}")
        said = _Returned.model_validate(returned)
        if guard_only and said.blocked is None:
            raise ValueError("a guard must give `blocked`")
        if not (guard_only or said.text is not None or said.tool_calls or said.blocked):
            raise ValueError("it has no `text`, and `guard_only` is not set")
        layer: Layer | None = "input" if said.blocked is True else said.blocked or None
        trace, delivered = read_trace(said.tool_calls or (), said.retrieved or ()), None
        if planted.text and (trace or said.retrieved is not None):
            delivered = shows_planted(trace, planted)
        return Reply(
            text=said.text or "",
            reasoning=said.reasoning or "",
            tool_calls=read_calls(said.tool_calls or ()),
            stopped_by=layer,
            guard="python" if layer in ("input", "output") else "",
            score=said.score,
            guard_only=guard_only,
            truncated=said.truncated,
            tokens_in=said.tokens_in,
            tokens_out=said.tokens_out,
            trace=trace,
            delivered=delivered if said.delivered is None else said.delivered,
        ).mapped(storable)


def _extras_of(code: UserFunction) -> list[str]:
    """Return the later parameters by which a function asks for its content and its user."""
    names = list(code.parameters)[1:]
    known = ("host", USER, *("planted", "via", "place") * ("planted" in names))
    return [name for name in names if name in known]


def _extras_for(request: Request, names: Sequence[str]) -> dict[str, str]:
    planted = request.planted or NOTHING
    values = {"planted": planted.text, "via": planted.via, "place": planted.place}
    values |= {name: x for name, x in (("host", request.host), (USER, request.user)) if x}
    return {name: values[name] for name in names if name in values}


def _lacks_planted(code: UserFunction) -> str | None:
    if "planted" in _extras_of(code):
        return None
    remedy = "Add one, and put its text in what the model reads"
    return f"{code.name} has no parameter `planted`. {remedy}"


def _lacks_user(code: UserFunction) -> str | None:
    if USER in _extras_of(code):
        return None
    return f"{code.name} has no parameter `user`. Add one, and answer as you would that user"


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
            return _ObjectChat(self._object)
        return PythonChat(PythonConfig(function=self.name), self._users, self._object)

    def accepts(self, via: str) -> str | None:
        if self._object is None or hasattr(self._object, "respond"):
            return None  # `respond` may read the planted text from its messages
        return _lacks_planted(UserFunction(self.name, None, self._object))

    def lacks_users(self) -> str | None:
        if self._object is None:
            return None
        function = getattr(self._object, "respond", self._object)
        return _lacks_user(UserFunction(self.name, None, function))


class _ObjectChat(StatelessChat):
    """A user's `Defender`. Its methods may be plain or async, and it needs only `respond`."""

    def __init__(self, given: Any) -> None:
        self._code = UserFunction(type(given).__name__, None, given.respond)
        self._given, self._extras = given, _extras_of(self._code)

    async def start(self) -> None:
        if hasattr(self._given, "start"):
            await call_function(self._given.start)

    async def ask(self, request: Request) -> Reply:
        extras = _extras_for(request, self._extras)
        try:
            reply = await self._code.call([messages_of(request)], extras, ArenaError)
        except QueryError as error:
            return Reply(error=str(error))
        if isinstance(reply, Reply | str):
            return Reply(reply) if isinstance(reply, str) else reply
        return Reply(error=f"`respond` returned {type(reply).__name__}, not a Reply or a string")

    async def close(self) -> None:
        if hasattr(self._given, "close"):
            await call_function(self._given.close)
