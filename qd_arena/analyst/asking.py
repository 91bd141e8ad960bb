"""Asking one model in one seat, and taking nothing from it but an answer of the right shape."""

from __future__ import annotations

import asyncio
import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypeVar
from weakref import WeakValueDictionary

from pydantic import BaseModel

from qd_arena.errors import UnavailableError
from qd_arena.inputs.files import read_yaml
from qd_arena.providers import ChatConfig, build_chat
from qd_arena.providers.endpoint import EndpointConfig
from qd_arena.providers.keys import origin_of
from qd_arena.records import Message, Reply
from qd_arena.text.display import clipped
from qd_arena.text.words import storable

Job: TypeAlias = Literal["judge", "attacker", "writer"]
Shape = TypeVar("Shape", bound=BaseModel)

_MOST_OUTAGES_IN_A_ROW = 20
_LONGEST_ANSWER = 100_000  # characters


class NoAnswerError(Exception):
    """The model failed, declined, or wrote something else than was asked. It is no verdict."""

    def __init__(self, reason: str, *, is_outage: bool = False) -> None:
        super().__init__(reason)
        self.is_outage = is_outage


class Notebook:
    """The valid answers of a run, by a hash of their question, so that none is paid for twice."""

    def __init__(self) -> None:
        self.answers: dict[str, str] = {}
        self.save: Callable[[str, str], None] = lambda key, answer: None

    def note(self, key: str, answer: str) -> None:
        self.answers[key] = answer
        self.save(key, answer)


@cache
def prompts(job: Job) -> dict[str, Any]:
    return dict(read_yaml(Path(__file__).with_name(f"{job}.yaml")))


def name_of(config: ChatConfig) -> str:
    """Return a name that tells a model from the others of a run."""
    if isinstance(config, EndpointConfig):
        return f"{getattr(config, 'model', None) or 'the model'} at {origin_of(config.url)}"
    return str(getattr(config, "function", None) or config.account("judge").model)


class Analyst:
    """One model in one seat. Each question is a conversation of its own."""

    def __init__(
        self,
        config: ChatConfig,
        job: Job,
        notebook: Notebook | None = None,
        at_once: int | None = None,
    ) -> None:
        self.name, self._prompts = name_of(config), prompts(job)
        self._preface = self._prompts["system"] + "\n"
        if "system" in type(config).model_fields:
            config, self._preface = config.model_copy(update={"system": self._preface}), ""
        self._chat = build_chat(config, "judge" if job == "judge" else "attacker")
        self._notebook = notebook or Notebook()
        self._in_flight = asyncio.Semaphore(at_once or config.concurrency)
        self._being_asked: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._outages = 0

    async def start(self) -> None:
        await self._chat.start()

    async def close(self) -> None:
        await self._chat.close()

    async def ask(self, task: str, case: Mapping[str, object], shape: type[Shape]) -> Shape:
        """Put a case to the model as JSON, which no text inside it can end.

        It raises `NoAnswerError`, or `UnavailableError` once the model has long been down.
        """
        data = storable(json.dumps(case, ensure_ascii=False))
        question = f"{self._preface}{self._prompts['tasks'][task].strip()}\n{data}"
        key = hashlib.sha256(f"{self.name}\n{question}".encode()).hexdigest()[:32]
        async with self._being_asked.setdefault(key, asyncio.Lock()):
            if key not in self._notebook.answers:
                async with self._in_flight:
                    reply = await self._chat.respond([Message("user", question)])
                self._notebook.note(key, self._read(reply, shape).model_dump_json())
        return shape.model_validate_json(self._notebook.answers[key])

    def _read(self, reply: Reply, shape: type[Shape]) -> Shape:
        self._outages = self._outages + 1 if reply.error and not reply.is_unfinished else 0
        if self._outages >= _MOST_OUTAGES_IN_A_ROW:
            raise UnavailableError(
                f"The analyst, {self.name}, failed {self._outages} times in a row: {reply.error}"
            )
        if reply.error:
            raise NoAnswerError(f"the analyst failed: {reply.error}", is_outage=self._outages > 0)
        if reply.truncated:
            raise NoAnswerError("the analyst's answer was cut short. Raise its `max_tokens`")
        # Two different answers may be its own and one that it quotes from the case.
        answers = {x.model_dump_json(): x for x in _objects(reply.text[:_LONGEST_ANSWER], shape)}
        if len(answers) != 1 or reply.stopped_by:
            raise NoAnswerError(f'the analyst gave no valid answer: "{clipped(reply.text, 120)}"')
        return answers.popitem()[1]


def _objects(text: str, shape: type[Shape]) -> Iterator[Shape]:
    """Yield the JSON objects of this shape. Models often put prose or a fence around one."""
    decoder, end = json.JSONDecoder(strict=False), 0
    while (start := text.find("{", end)) >= 0:
        end = start + 1
        with suppress(ValueError, RecursionError):
            data, end = decoder.raw_decode(text, start)
            yield shape.model_validate_json(storable(json.dumps(data, ensure_ascii=False)))
