"""A defender that knows users: who may ask it, and how its memory of them is wiped."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, TypeAlias

from pydantic import BeforeValidator, Field

from qd_arena.errors import InputError, QueryError, UnavailableError
from qd_arena.lifetime import Assembly
from qd_arena.providers.http.template import Section
from qd_arena.providers.sessions import Chat, Session, Wrapper
from qd_arena.providers.users import Users
from qd_arena.records import Reply, Request


class ResetFunction(Section):
    """A function that wipes the memory. If it takes `user`, it is called for each of them."""

    function: str = Field(min_length=1)
    timeout: float = Field(120, gt=0, allow_inf_nan=False)

    @property
    def target(self) -> str:
        return self.function


def _one_kind(data: object) -> object:
    if isinstance(data, str):
        raise ValueError("must be {function: app.py:reset}, or a request with a `url`")
    return data


ResetSpec: TypeAlias = Annotated[ResetFunction, BeforeValidator(_one_kind)]


class Accounts(Wrapper):
    """Lets in only the listed users. Whoever names none asks as the first."""

    def __init__(self, defender: Chat, users: Users, reset: Reset | None) -> None:
        super().__init__(defender)
        self._users, self._reset = list(users), reset

    async def start(self) -> None:
        await super().start()
        await self._start(*filter(None, [self._reset]))

    def open(self, user: str = "") -> Session:
        if user and user not in self._users:
            raise InputError(f"The defender {no_such_user(user, self._users)}.")
        user = user or next(iter(self._users), "")
        inner = self.wrapped.open(user)

        async def ask(request: Request) -> Reply:
            return await inner.ask(replace(request, user=user))

        return Session(ask, inner.close)

    async def reset(self) -> None:
        try:
            if self._reset:
                await self._reset.run()
        except (QueryError, UnavailableError) as error:
            raise UnavailableError(
                f"The reset failed ({str(error).rstrip('.')}). The defender may still remember "
                "attacks, so nothing more is sent. Check `reset`."
            ) from None


def no_such_user(user: str, users: Sequence[str]) -> str:
    """Return the end of a sentence about a defender."""
    if not users:
        return f"has no `users`, and so no user {user}. List them in its file (see docs/users.md)"
    return f"has no user {user}. Name one of {', '.join(users)}, or add them under `users`"


class Reset(Assembly):
    """Wipes a defender's memory, or raises `QueryError`."""

    def __init__(self, spec: ResetSpec, users: Users, model: Chat) -> None:
        super().__init__()
        self._spec, self._users, self._model = spec, users, model

    async def start(self) -> None:
        self._code = await self._model.load(self._spec.function, self._spec.timeout)

    async def run(self) -> None:
        is_for_each = self._users and self._code.takes("user")
        for keywords in [{"user": name} for name in self._users] if is_for_each else [{}]:
            await self._code.call((), keywords)
