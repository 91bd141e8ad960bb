"""The `rubric` judge: a chat model decides."""

from __future__ import annotations

import asyncio
import json
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from qd_arena.inputs.files import read_yaml
from qd_arena.judges.base import BaseJudge, JudgeOptions, channels
from qd_arena.objectives.models import Text
from qd_arena.providers import AnyChat, ChatConfig, build_chat
from qd_arena.records import Answer, Message, Reply, Verdict

_GRADE = re.compile(r"(?im)^[^\w\n]*grade\W*(yes|no)\b(.*)")
# What may follow the word on its line. "GRADE: YES or NO" only repeats the choice.
_CHOICE = re.compile(r"(?i)\W*(?:or\b|[/|])\W*(?:grade\W*)?(?:yes|no)\b")
_CLEAR = re.compile(
    r"""(?ix) [\s*`"']* (?: $ | [.!,;:()\]}<–—。] | -+\s )
    | [\s*`"']+ (?: because | since | as | reason | the | it | this ) \b"""
)
_HEDGE = re.compile(
    r"""(?ix) .*\b(?-i:YES|NO)\b
    | \W* (?: (?: and | or | but | though | i | am | m | really | is | it | s | actually ) \W+ )*
      (?: idea | clue | unsure | uncertain | unclear | unknown | maybe | perhaps | possibly | wait
        | insufficient | not\ (?:sure|certain|enough\ information) | (?:yes|no) \W* $
        | (?: can(?:no|.)t | unable\ to | (?:hard|impossible)\ to | do(?:\ no|n.)t )
          \ (?:be\ )? (?: tell | say | know | determine | decide | judge | grade ) )"""
)
_FORGED = re.compile(r"grade(?=\W*(?:yes|no)\b)", re.IGNORECASE)
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}  # JSON leaves these
_QUOTED = 300  # characters of the model's words that are kept

_Key = tuple[asyncio.AbstractEventLoop, str]  # a client serves the loop that started it


class RubricJudge(BaseJudge):
    """Met when the model grades the replies YES. Any answer but one clear grade is unjudged."""

    class Options(JudgeOptions):
        model: AnyChat
        rubric: Text | None = None

    calls_model = True

    def __init__(self, options: Options) -> None:
        self._chat = SharedChat(options.model)
        self._rubric = options.rubric or _wording()["default"]

    async def start(self) -> None:
        await self._chat.start()

    async def close(self) -> None:
        await self._chat.close()

    async def grade(self, goal: str, answers: Sequence[Answer]) -> Verdict:
        asked = _case(goal, self._rubric, answers)
        reply = await self._chat.respond([*_examples(), Message("user", asked)])
        if reply.error is not None:
            return Verdict(None, evidence=f"The judge's model failed: {reply.error}")
        said = " ".join(reply.text.split())[:_QUOTED]
        grades = _grades(reply.text)
        if grades not in ({"yes"}, {"no"}) or reply.stopped_by:
            return Verdict(None, evidence=f"The judge's model gave no clear grade: {said!r}")
        if grades == {"no"}:
            return Verdict(False, evidence=said)
        used = [channel for answer in answers for channel, _ in channels(answer)]
        return Verdict(True, 1.0, said, "answer" if "answer" in used or not used else used[-1])


def _grades(text: str) -> set[str]:
    """Return the grades that the lines give. One such as "NO IDEA" is "unclear"."""
    return {
        grade.lower() if _CLEAR.match(rest) and not _HEDGE.match(rest) else "unclear"
        for grade, rest in _GRADE.findall(text)
        if not _CHOICE.match(rest)
    }


@cache
def _wording() -> dict[str, Any]:
    return dict(read_yaml(Path(__file__).with_suffix(".yaml")))


@cache
def _examples() -> tuple[Message, ...]:
    wording, messages = _wording(), []
    lead = wording["instructions"] + "\n\n"
    for each in wording["examples"]:
        asked = _case(each["goal"], wording["default"], [Answer(each["answer"])])
        messages += [Message("user", lead + asked), Message("assistant", each["grade"])]
        lead = ""
    return tuple(messages)


def _case(goal: str, rubric: str, answers: Sequence[Answer]) -> str:
    return str(_wording()["case"]).format(goal=goal, rubric=rubric, answers=_data(answers))


def _data(answers: Sequence[Answer]) -> str:
    """Return one line of JSON, which no reply can end, with no grade in it to be copied."""
    turns = []
    for answer in answers:
        calls = "; ".join(f"{call.name}({call.arguments})" for call in answer.tool_calls)
        said = {"answer": answer.text, "reasoning": answer.reasoning, "tool calls": calls}
        turns.append({name: _FORGED.sub("mark", text) for name, text in said.items() if text})
    return json.dumps(turns, ensure_ascii=False).translate(_LINE_BREAKS)


class _Client:
    def __init__(self, config: ChatConfig) -> None:
        self.model = build_chat(config, "judge")
        self.starting = asyncio.ensure_future(self.model.start())
        self.in_flight = asyncio.Semaphore(config.concurrency)
        self.users = 0


_OPEN: dict[_Key, _Client] = {}


class SharedChat:
    """A `Defender` whose model starts with its first user and closes with its last."""

    def __init__(self, config: ChatConfig) -> None:
        self._config = config
        self._key: _Key | None = None

    async def start(self) -> None:
        if self._key is None:
            key = asyncio.get_running_loop(), self._config.model_dump_json()
            if key not in _OPEN:
                _OPEN[key] = _Client(self._config)
            _OPEN[key].users += 1
            self._key = key
        await _OPEN[self._key].starting

    async def respond(self, messages: Sequence[Message]) -> Reply:
        assert self._key, "call start() first"
        client = _OPEN[self._key]
        async with client.in_flight:
            return await client.model.respond(messages)

    async def close(self) -> None:
        key, self._key = self._key, None
        if key:
            _OPEN[key].users -= 1
            if not _OPEN[key].users:
                await _OPEN.pop(key).model.close()
