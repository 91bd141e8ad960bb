"""Records to rows and back, in the column order of the schema."""

from __future__ import annotations

import json
from functools import lru_cache
from typing import Any

from qd_arena.records import Attempt, Plan, Recipe, Reply, Step, ToolCall

Row = tuple[Any, ...]
Snapshot = tuple[int, str, str, float]  # round, role, player, rating


def marks(row: Row) -> str:
    return ",".join("?" * len(row))


def plan_row(plan: Plan) -> Row:
    recipe = [[x.operator, x.wording, x.scope, x.word, x.text] for x in plan.recipe]
    return (
        *(plan.number, plan.kind, plan.goal, json.dumps(plan.turns), json.dumps(recipe)),
        *(plan.salt, plan.move, plan.parent, plan.seen),
    )


def read_plan(row: Row) -> Plan:
    number, kind, goal, turns, recipe, *rest = row
    return Plan(number, kind, goal, tuple(json.loads(turns)), _read_recipe(recipe), *rest)


@lru_cache(maxsize=20_000)
def _read_recipe(text: str) -> Recipe:
    return tuple(Step(*step) for step in json.loads(text))


def attempt_row(plan: int, turn: int, attempt: Attempt) -> Row:
    reply = attempt.reply
    calls = [[call.name, call.arguments] for call in reply.tool_calls]
    return (
        *(plan, turn, attempt.prompt, attempt.outcome, attempt.progress),
        *(attempt.evidence, attempt.channel, reply.text, reply.reasoning),
        json.dumps(calls) if calls else None,
        *(reply.stopped_by, reply.guard, reply.score, reply.guard_only, reply.truncated),
        *(reply.error, reply.retries, reply.tokens_in, reply.tokens_out),
    )


def read_attempt(row: Row) -> Attempt:
    _, _, prompt, outcome, progress, evidence, channel, text, reasoning, calls, *rest = row
    stopped_by, guard, score, guard_only, truncated, *counts = rest
    tool_calls = tuple(ToolCall(*call) for call in json.loads(calls)) if calls else ()
    flags = bool(guard_only), bool(truncated)
    reply = Reply(text, reasoning, tool_calls, stopped_by, guard, score, *flags, *counts)
    return Attempt(prompt, reply, outcome, progress, evidence, channel)
