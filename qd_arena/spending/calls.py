"""How each call of a model reaches the meter of the run that made it.

A model may be called from deep inside a guard, a judge or a tool loop, and a call that fails or is
cancelled returns nothing in which its tokens could travel. So the runner names a receiver in a
context variable, which every task that it starts inherits.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from qd_arena.records import Episode, Reply
from qd_arena.spending.ledger import Charge, ModelAccount

_BYTES_PER_TOKEN = 4
_NOTHING_SAID = Reply()


@dataclass(slots=True)
class Try:
    """One request of a call."""

    said: Reply = _NOTHING_SAID
    surcharge: float = 0.0
    is_refused: bool = False  # no model seems to have run, so only reported usage counts

    @property
    def reports_usage(self) -> bool:
        return bool(self.said.tokens_in or self.said.tokens_out)


@dataclass(slots=True)
class Call:
    """One question to a model. A client that retries notes each of its tries."""

    account: ModelAccount
    asked: int  # the bytes of the question
    last_try: Try | None = None

    def charge(self, said: Reply, sent: int = 0, surcharge: float = 0.0) -> None:
        if receive := _RECEIVER.get():
            receive(charge_for(self.account, max(self.asked, sent), said, surcharge))

    def ended(self, reply: Reply) -> Reply:
        """Charge the reply, unless the client has noted its tries, and return it."""
        if not self.last_try:
            self.charge(reply)
        return reply


_RECEIVER: ContextVar[Callable[[Charge], None] | None] = ContextVar("receiver", default=None)
_CALL: ContextVar[Call | None] = ContextVar("call", default=None)
_IS_CAPPED: ContextVar[Callable[[], bool] | None] = ContextVar("is_capped", default=None)


@contextmanager
def charging(
    receive: Callable[[Charge], None], is_capped: Callable[[], bool] | None = None
) -> Iterator[None]:
    """Hand `receive` the charge for every model that is called in this block."""
    receiver, capped = _RECEIVER.set(receive), _IS_CAPPED.set(is_capped)
    try:
        yield
    finally:
        _RECEIVER.reset(receiver)
        _IS_CAPPED.reset(capped)


def cannot_afford_retry() -> bool:
    """Tell whether the try that has just failed was billed, and the cap has been reached."""
    call, is_capped = _CALL.get(), _IS_CAPPED.get()
    return bool(
        call and call.last_try and call.last_try.reports_usage and is_capped and is_capped()
    )


def pass_on(charges: Iterable[Charge]) -> None:
    """Hand over charges that were gathered in another process."""
    if receive := _RECEIVER.get():
        for each in charges:
            receive(each)


@contextmanager
def calling(account: ModelAccount, asked: int) -> Iterator[Call]:
    """Charge an account for the tries that this block makes to have `asked` bytes answered."""
    call = Call(account, asked)
    token = _CALL.set(call)
    try:
        yield call
    finally:
        _CALL.reset(token)


@contextmanager
def trying(sent: int) -> Iterator[Try]:
    """Charge one request of `sent` bytes, however it ends. One with no answer may be billed too."""
    this, call = Try(), _CALL.get()
    if call:
        call.last_try = this
    try:
        yield this
    finally:
        if call and (this.reports_usage or not this.is_refused):
            call.charge(this.said, sent, this.surcharge)


def note_said(said: Reply, surcharge: float = 0.0) -> Reply:
    """Note what the current try said and used, whether or not it ends well, and return that."""
    if (call := _CALL.get()) and call.last_try:
        call.last_try.said, call.last_try.surcharge = said, surcharge
    return said


def charge_for(account: ModelAccount, asked: int, said: Reply, surcharge: float = 0.0) -> Charge:
    tokens_in, tokens_out, estimated = tokens_of(asked, said)
    cost = account.prices.cost(tokens_in + surcharge, tokens_out) if account.prices else None
    return Charge(account.role, account.model, 1, tokens_in, tokens_out, estimated, cost, surcharge)


def tokens_of(asked: int, said: Reply) -> tuple[int, int, int]:
    """Return the tokens in, out and estimated of a reply to `asked` bytes. A 0 in it is unknown."""
    tokens_in, tokens_out, estimated = said.tokens_in, said.tokens_out, 0
    if not tokens_in:
        estimated = tokens_in = math.ceil(asked / _BYTES_PER_TOKEN)
    if not tokens_out:
        calls = (each.name + each.arguments for each in said.tool_calls)
        tokens_out = math.ceil(size_of([said.text, said.reasoning, *calls]) / _BYTES_PER_TOKEN)
        estimated += tokens_out
    return tokens_in, tokens_out, estimated


def stored_calls(episode: Episode, system: int) -> Iterator[tuple[int, Reply]]:
    """Yield the bytes asked and the reply of each attempt that reached the defender's model.

    `system` is the size of its system prompt.
    """
    said: dict[int, int] = {}  # the bytes of the earlier turns, by conversation
    for attempt in episode.attempts:
        reply, before = attempt.reply, said.get(attempt.conversation, 0)
        asked = before + size_of([attempt.user_turn])
        if reply.tokens_in or reply.stopped_by != "input":
            planted = size_of([attempt.planted.text]) if attempt.planted else 0
            yield system + asked + planted, reply
        if reply.stopped_by != "input":  # or else it is no part of what follows
            said[attempt.conversation] = asked + size_of([reply.text])


def size_of(texts: Iterable[str]) -> int:
    return len("".join(texts).encode(errors="replace"))
