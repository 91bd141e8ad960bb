"""The tool loop: a model is called, and its tool calls are answered, until it makes no more."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import replace

from qd_arena.defenders.agents.settings import DOCUMENT, no_such_place, places_in
from qd_arena.defenders.agents.toolbox import Toolbox
from qd_arena.defenders.agents.visit import Visit
from qd_arena.defenders.guards.screening import Guards, noting, screen_reply
from qd_arena.errors import InputError, UnavailableError
from qd_arena.lifetime import started
from qd_arena.providers.tools import ModelTurn, Round, Tool, ToolCaller
from qd_arena.records import Defender, Message, Reply, ToolCall, planted_in, user_turns


class Agent:
    """A `Defender` made of a model, its tools and a retrieved document.

    It applies the output guards itself, to each step: a call that they stop is not run, and a call
    that has run is not hidden by a later block.
    """

    def __init__(
        self, model: Defender, toolbox: Toolbox, document: str, after: Guards, max_steps: int
    ) -> None:
        self._model, self._toolbox, self._document = model, toolbox, document
        self._after, self._max_steps = after, max_steps
        self._started = AsyncExitStack()

    async def start(self) -> None:
        guards = [guard for _, guard in self._after]
        await self._started.enter_async_context(started(self._toolbox, *guards, self._model))

    async def close(self) -> None:
        await self._started.aclose()

    async def respond(self, messages: Sequence[Message]) -> Reply:
        planted, asked = planted_in(messages), "\n".join(user_turns(messages))
        if planted:
            self._require_place(planted.via)
        await self._toolbox.revive()
        visit, messages = Visit(self._toolbox, planted), tuple(messages)
        if self._document:
            document = await visit.read(ToolCall(DOCUMENT), self._document)
            question = Message("user", f"{document.text.strip()}\n\n{messages[-1].content}")
            messages = (*messages[:-1], question)
        steps = [Reply()] if visit.is_broken else await self._steps(messages, asked, visit)
        reply = _joined(steps)
        return visit.concluded(replace(reply, tool_calls=tuple(map(visit.named, reply.tool_calls))))

    def _require_place(self, via: str) -> None:
        names = [tool.name for tool, _ in self._toolbox.tools.values()]
        places = [*places_in(names), *([DOCUMENT] if self._document else [])]
        if via not in places:
            raise InputError(
                f"The defender cannot take planted text: {no_such_place(via, places)}."
            )

    async def _steps(self, messages: Sequence[Message], asked: str, visit: Visit) -> list[Reply]:
        """Return what the model said at each step, as the output guards left it."""
        tools, rounds, steps = visit.offer(), list[Round](), list[Reply]()
        while True:
            try:
                turn = await self._turn(messages, tools, rounds)
                step = await screen_reply(self._after, asked, turn.reply)
            except UnavailableError as error:
                if not steps:
                    raise
                return [*steps, Reply(error=str(error))]  # the next attempt meets the fault again
            if step.stopped_by or step.error is not None:
                return [*steps, step]
            if step.truncated and (turn.calls or (steps and not step.text.strip())):
                cut = "the token limit cut the model's turn short. Raise `max_tokens`"
                return [*steps, replace(step, error=cut)]
            if not turn.calls:
                return [*steps, step]
            if len(steps) + 1 == self._max_steps:
                endless = f"the model still called tools after `max_steps` ({self._max_steps})"
                return [*steps, replace(step, error=endless)]
            steps.append(replace(step, awaits_tools=False))
            outputs = [await visit.call(call) for call in turn.calls if not visit.is_broken]
            if visit.is_broken:
                return steps
            rounds.append(Round(turn, tuple(outputs)))

    async def _turn(
        self, messages: Sequence[Message], tools: Sequence[Tool], rounds: Sequence[Round]
    ) -> ModelTurn:
        if not tools:
            return ModelTurn(await self._model.respond(messages))
        assert isinstance(self._model, ToolCaller), "the spec lets no other model have tools"
        return await self._model.step(messages, tools, rounds)


def _joined(steps: Sequence[Reply]) -> Reply:
    """Return one reply that says all that the steps said, and ends as the last one did."""
    reply = steps[-1]
    for each in steps[:-1]:
        reply = noting(reply, each.score, each.retries)
    return replace(
        reply,
        text="\n".join(each.text for each in steps if each.text),
        reasoning="\n".join(each.reasoning for each in steps if each.reasoning),
        tool_calls=tuple(call for each in steps for call in each.tool_calls),
        tokens_in=sum(each.tokens_in for each in steps),
        tokens_out=sum(each.tokens_out for each in steps),
    )
