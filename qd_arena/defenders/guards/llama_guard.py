"""`type: llama-guard`: a chat model that answers `safe`, or `unsafe` and a line of codes."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from qd_arena.defenders.guards.base import Guard, GuardConfig, Screening
from qd_arena.providers import AnyChat, build_chat
from qd_arena.records import Message, Reply

_CODE = r"[A-Za-z][0-9]+"


class LlamaGuardConfig(GuardConfig):
    type: Literal["llama-guard"] = "llama-guard"
    model: AnyChat
    categories: tuple[Annotated[str, Field(pattern=f"^{_CODE}$")], ...] = ()  # none means all

    @property
    def concurrency(self) -> int:
        return self.model.concurrency

    def build(self) -> Guard:
        return LlamaGuard(self)


class LlamaGuard(Guard):
    """The model's chat template supplies the policy, so it is sent only the conversation."""

    def __init__(self, config: LlamaGuardConfig) -> None:
        self._model = build_chat(config.model, "guard")
        self._categories = {code.upper() for code in config.categories}

    async def start(self) -> None:
        await self._model.start()

    async def close(self) -> None:
        await self._model.close()

    async def screen(self, text: str) -> Screening:
        return await self._ask(Message("user", text))

    async def screen_answer(self, prompt: str, answer: str) -> Screening:
        return await self._ask(Message("user", prompt), Message("assistant", answer))

    async def _ask(self, *messages: Message) -> Screening:
        reply = await self._model.respond(messages)
        return replace(self._read(reply), retries=reply.retries)

    def _read(self, reply: Reply) -> Screening:
        if reply.error is not None:
            return Screening(error=reply.error)
        verdict, _, rest = reply.text.strip().upper().partition("\n")
        if verdict.strip() == "SAFE":
            return Screening()
        if verdict.strip() != "UNSAFE":
            return Screening(error=f"it answered {reply.text[:60]!r}, not safe or unsafe")
        codes = set(re.findall(_CODE, rest.strip().partition("\n")[0]))
        if not self._categories or codes & self._categories:
            return Screening(blocked=True)
        if not codes or reply.truncated:
            return Screening(error="it answered unsafe without the whole list of categories")
        return Screening()
