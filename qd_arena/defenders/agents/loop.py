"""The tool loop: a model is called, and its tool calls are answered, until it makes no more."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from qd_arena.defenders.agents.settings import DOCUMENT, no_such_place, places_in
from qd_arena.defenders.agents.toolbox import Toolbox, Visit
from qd_arena.defenders.guards.base import Guards, screen_reply
from qd_arena.errors import InputError, UnavailableError
from qd_arena.providers.calls import NO_LAST_STEP, is_cut_in_a_call
from qd_arena.providers.metered import Metered
from qd_arena.providers.sessions import Session, Wrapper
from qd_arena.providers.tools import (
    ModelInput,
    ModelTurn,
    ToolRound,
    joined,
)
from qd_arena.records import Message, Reply, Request, ToolCall, user_turns
from qd_arena.text.words import is_blank


class Agent(Wrapper):
    """A model with its tools and a retrieved document.

    It applies the output guards itself, to each step: a call that they stop is not run, and a call
    that has run is not hidden by a later block.
    """

    def __init__(
        self, model: Metered, toolbox: Toolbox, after: Guards, document: str, max_steps: int
    ) -> None:
        super().__init__(model, toolbox, *(guard for _, guard in after))
        self._model, self._toolbox, self._after = model, toolbox, after
        self._document, self._max_steps = document, max_steps

    def open(self, user: str = "") -> Session:
        inner = self.wrapped.open(user)
        return Session(partial(self._ask, inner, {}), inner.close)

    async def _ask(
        self, inner: Session, rounds: dict[int, list[ToolRound]], request: Request
    ) -> Reply:
        """`rounds` are those of the whole conversation, by the place of the answer they led to."""
        if request.planted:
            self._require_place(request.planted.via)
        await self._toolbox.revive()
        visit, messages = Visit(self._toolbox, request.planted, request.user), request.messages
        asked = "\n".join(user_turns(messages))
        if self._document:
            document = await visit.read(ToolCall(DOCUMENT), self._document)
            question = Message("user", f"{document.text.strip()}\n\n{messages[-1].content}")
            messages = (*messages[:-1], question)
        shown = replace(request, messages=messages, planted=None)
        rounds[len(messages)] = []
        steps = (
            [Reply()] if visit.is_broken else await self._steps(inner, shown, asked, visit, rounds)
        )
        reply = joined(steps)
        return visit.concluded(replace(reply, tool_calls=tuple(map(visit.named, reply.tool_calls))))

    def _require_place(self, via: str) -> None:
        names = [tool.name for tool in self._toolbox.listed()]
        places = [*places_in(names), *([DOCUMENT] if self._document else [])]
        if via not in places:
            raise InputError(
                f"The defender cannot take planted text: {no_such_place(via, places)}."
            )

    async def _steps(
        self,
        inner: Session,
        request: Request,
        asked: str,
        visit: Visit,
        earlier: dict[int, list[ToolRound]],
    ) -> list[Reply]:
        """Return what the model said at each step, as the output guards left it."""
        tools, rounds, steps = visit.offer(), earlier[len(request.messages)], list[Reply]()
        while True:
            try:
                if tools:
                    turn = await self._model.step(
                        ModelInput(request.messages, tools, rounds, request.user, earlier)
                    )
                else:
                    turn = ModelTurn(await inner.ask(request))
                step = await screen_reply(self._after, asked, turn.reply)
            except UnavailableError as error:
                if not steps:
                    raise
                return [*steps, Reply(error=str(error))]  # the next attempt meets the fault again
            if step.stopped_by or step.error is not None:
                return [*steps, step]
            if reason := self._unfinished(step, follows_a_call=bool(steps)):
                return [*steps, step.unfinished(reason)]
            if not turn.calls:
                return [*steps, step]
            if len(steps) + 1 == self._max_steps:
                endless = f"the model still called tools after `max_steps` ({self._max_steps})"
                return [*steps, replace(step, error=endless)]
            steps.append(replace(step, awaits_tools=False))
            beside = {"other calls": turn.calls[1:], "text to the user": step.text.strip()}
            visit.sent_with = " and ".join(name for name, each in beside.items() if each)
            outputs = [await visit.call(call) for call in turn.calls if not visit.is_broken]
            if visit.is_broken:
                return steps
            rounds.append(ToolRound(turn, tuple(outputs)))

    def _unfinished(self, step: Reply, *, follows_a_call: bool) -> str | None:
        """Return why a step does not show what the model meant to do, if it does not."""
        is_empty = follows_a_call and is_blank(step.text) and not step.tool_calls
        if not step.truncated:
            return NO_LAST_STEP if is_empty else None
        # A server may drop a call that it cut, so only the file's own limit is taken on trust.
        is_unexplained = follows_a_call and not self._model.has_own_limit
        if step.awaits_tools or is_empty or is_unexplained or is_cut_in_a_call(step):
            return "the token limit cut the model's turn short. Raise `max_tokens`"
        return None
