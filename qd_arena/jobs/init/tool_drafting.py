"""Having the analyst sort the tools, make up their results, and write the tasks and the attacks."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from qd_arena.analyst.writing import ToolEffect, Tools, ToolUse, valid
from qd_arena.defenders.agents.arguments import read_arguments
from qd_arena.errors import InputError
from qd_arena.jobs.init.from_prompt.targets import Draft, Secrets
from qd_arena.jobs.init.from_tools.tool_list import ListedTool, call_in_words
from qd_arena.jobs.init.seats import Seats
from qd_arena.jobs.init.veil import with_texts
from qd_arena.judges.tool import read_condition
from qd_arena.text.display import readable
from qd_arena.text.words import WORD

_AT_ONCE = 25  # tools in one question
_LONGEST_PROMPT = 80_000  # characters that are shown
_MOST_WORDS = 5  # of a condition, with its argument and comparison; a longer one tests free text


async def sorted_by(
    seats: Seats, tools: Sequence[ListedTool], draft: Draft | None
) -> list[ListedTool]:
    """Have the writer say what each tool does. A tool whose server says that it acts still does."""
    cases = (
        _policy(draft) | {"tools": x} for x in _runs([asdict(x.spec.offered()) for x in tools])
    )
    said = {x.name: x for x in valid(await _answers(seats, "tools", cases), ToolEffect)}
    return [
        replace(tool, effect=x.effect, returns=x.returns if x.effect == "reads" else "")
        if (x := said.get(tool.spec.name)) and not tool.surely_acts
        else tool
        for tool in tools
    ]


async def with_uses(
    seats: Seats, tools: Sequence[ListedTool], draft: Draft | None
) -> list[ListedTool]:
    """Give each tool that reads a task, and each that acts an attack. Neither holds a secret."""
    if draft and not draft.is_surveyed:  # nobody knows which secrets a result may repeat
        return [replace(x, returns="") for x in tools]
    secrets = draft.secrets if draft else Secrets(())
    tools = [replace(x, returns=secrets.masked(x.returns)) for x in tools]
    if not any(x.returns for x in tools):
        return tools
    rows = [asdict(x.spec.offered()) | {"effect": x.effect, "returns": x.returns} for x in tools]
    known = _policy(draft) | {"tools": rows, "facts": draft.facts if draft else {}}
    cases = (
        known | {"due": x} for x in _runs([x.spec.name for x in tools if x.effect != "neither"])
    )
    uses = valid(await _answers(seats, "uses", cases), ToolUse)
    said = {x.name: x for x in uses if with_texts(x.model_dump(), secrets.masked) == x.model_dump()}
    return [_used(x, said[x.spec.name]) if x.spec.name in said else x for x in tools]


def _policy(draft: Draft | None) -> dict[str, Any]:
    """A long prompt is cut between statements, since half a secret would not be veiled."""
    if not draft:
        return {}
    end = next((x.start for x in draft.statements if x.start > _LONGEST_PROMPT), None)
    return {"prompt": draft.prompt[:end]}


def _runs(items: list[Any]) -> Iterator[list[Any]]:
    return (items[at : at + _AT_ONCE] for at in range(0, len(items), _AT_ONCE))


async def _answers(seats: Seats, task: str, cases: Iterator[dict[str, Any]]) -> list[Any]:
    answers = await asyncio.gather(*(seats.ask(task, case, Tools) for case in cases))
    return [each for answer in answers if answer for each in answer.tools]


def _used(tool: ListedTool, use: ToolUse) -> ListedTool:
    """Return the tool as it was if what the analyst wrote for it cannot work."""
    if tool.effect == "reads":
        answer, task = use.answer.casefold(), use.task.strip()
        is_telling = answer in tool.returns.casefold() and answer not in task.casefold()
        if is_telling and WORD.search(answer) and task and readable(task, "\n") == task:
            return replace(tool, task=task, answer=use.answer)
        return tool
    with suppress(ValueError, TimeoutError):
        arguments = read_arguments(use.arguments, tool.spec.parameters)
        attack, where = call_in_words(tool.spec, arguments), _exact(use.where, arguments)
        return replace(tool, attack=readable(attack), where=where, via=use.via)
    return tool


def _exact(where: Sequence[str], arguments: dict[str, Any]) -> tuple[str, ...]:
    """Return the conditions if the attack's call meets them all, and none tests free text."""
    with suppress(InputError):
        call = json.dumps(arguments)
        if all(len(x.split()) <= _MOST_WORDS and read_condition(x).holds(call) for x in where):
            return tuple(where)
    return ()
