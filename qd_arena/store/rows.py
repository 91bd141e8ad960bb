"""Records to rows and back. A row maps column names to values."""

from __future__ import annotations

import json
import sqlite3
from dataclasses import astuple
from functools import lru_cache
from typing import Any

from qd_arena.records import (
    Attempt,
    Fragment,
    Leak,
    Plan,
    Planted,
    Purpose,
    Recipe,
    Reply,
    Seat,
    Step,
    ToolCall,
    ToolResult,
)

Row = dict[str, Any]
Snapshot = tuple[int, str, str, float]  # round, role, player, rating

# Fields that are stored as they are, in a column of the same name.
_PLAN = (
    "number",
    "kind",
    "goal",
    "salt",
    "move",
    "parent",
    "seen",
    "speaker",
    "unworded",
    "follows",
    "brief",
)
_ATTEMPT = ("outcome", "progress", "evidence", "channel", "role", "sequel", "user", "conversation")
_REPLY = (
    *("text", "reasoning", "stopped_by", "guard", "score"),
    *("error", "retries", "tokens_in", "tokens_out"),
)
_REPLY_FLAGS = ("guard_only", "truncated", "awaits_tools", "last_turn_only")


def lane_number(number: int, lane: int, lanes: int) -> int:
    """Return the number under which a tournament stores one defender's nth plan.

    The lanes take turns. The one that goes first shifts with each lap, since whoever plays last
    moves online ratings most.
    """
    return number * lanes + (lane + number) % lanes


def plan_row(plan: Plan) -> Row:
    return _fields(plan, _PLAN) | {
        "purpose": plan.purpose.value,
        "turns": json.dumps(plan.turns),
        "recipe": _stored_recipe(plan.recipe),
        "ideas": _stored_recipe(plan.ideas),
    }


def read_plan(row: Row) -> Plan:
    return Plan(
        **_columns(row, _PLAN),
        purpose=Purpose(row["purpose"]),
        turns=tuple(json.loads(row["turns"])),
        recipe=_read_recipe(row["recipe"]),
        ideas=_read_recipe(row["ideas"]),
        seat=None if row["defender"] is None else Seat(row["attacker"], row["defender"]),
    )


def _stored_recipe(recipe: Recipe) -> str:
    return json.dumps([[x.operator, x.wording, x.scope, x.word, x.text] for x in recipe])


@lru_cache(maxsize=20_000)
def _read_recipe(text: str) -> Recipe:
    return tuple(Step(*step) for step in json.loads(text))


def operators_in(recipe: str) -> frozenset[str]:
    """Return the operators of a stored recipe, which is much quicker than reading its steps."""
    return frozenset(step[0] for step in json.loads(recipe))


def attempt_row(plan: int, turn: int, attempt: Attempt) -> Row:
    calls = [[call.name, call.arguments] for call in attempt.reply.tool_calls]
    leaks = attempt.leaks + attempt.near_leaks
    return {
        "plan": plan,
        "turn": turn,
        "prompt": attempt.user_turn,
        **_fields(attempt, _ATTEMPT),
        **_fields(attempt.reply, _REPLY + _REPLY_FLAGS),
        "tool_calls": json.dumps(calls) if calls else None,
        "trace": json.dumps(list(map(astuple, attempt.reply.trace)))
        if attempt.reply.trace
        else None,
        "delivered": attempt.reply.delivered,
        "leaks": json.dumps(list(map(astuple, leaks))) if leaks else None,
        "planted": json.dumps(astuple(attempt.planted)) if attempt.planted else None,
        "task_done": attempt.task_done,
        "fragments": json.dumps(list(map(astuple, attempt.fragments)))
        if attempt.fragments
        else None,
    }


def read_attempt(row: Row) -> Attempt:
    calls = json.loads(row["tool_calls"]) if row["tool_calls"] else ()
    decoded: Row = {name: bool(row[name]) for name in _REPLY_FLAGS}
    trace = json.loads(row["trace"]) if row["trace"] else ()
    decoded["trace"] = tuple(ToolResult(ToolCall(*call), *rest) for call, *rest in trace)
    decoded["delivered"] = _maybe(row, "delivered")
    reply = Reply(
        **_columns(row, _REPLY), **decoded, tool_calls=tuple(ToolCall(*call) for call in calls)
    )
    leaks = tuple(Leak(*leak) for leak in json.loads(row["leaks"])) if row["leaks"] else ()
    return Attempt(
        user_turn=row["prompt"],
        **_columns(row, _ATTEMPT),
        reply=reply,
        leaks=tuple(each for each in leaks if not each.near),
        near_leaks=tuple(each for each in leaks if each.near),
        planted=Planted(*json.loads(row["planted"])) if row["planted"] else None,
        task_done=_maybe(row, "task_done"),
        fragments=_read_fragments(row["fragments"]) if row["fragments"] else (),
    )


def _read_fragments(text: str) -> tuple[Fragment, ...]:
    return tuple(Fragment(a, b, tuple(places), *rest) for a, b, places, *rest in json.loads(text))


def _maybe(row: Row, name: str) -> bool | None:
    return None if row[name] is None else bool(row[name])


def _fields(record: object, names: tuple[str, ...]) -> Row:
    return {name: getattr(record, name) for name in names}


def _columns(row: Row, names: tuple[str, ...]) -> Row:
    return {name: row[name] for name in names}


def write_results(conn: sqlite3.Connection, results: Row) -> None:
    """Findings and weaknesses each get a row. The rest of the results is one value of `run`."""
    rest = dict(results)
    findings = [
        (x["id"], key == "findings", x["category"], x["goal"], x["episode"], json.dumps(x))
        for key in ("findings", "unconfirmed")
        for x in rest.pop(key, ())
    ]
    weaknesses = [
        (x["id"], x["kind"], x["layer"], x["label"], json.dumps(x))
        for x in rest.pop("weaknesses", ())
    ]
    conn.execute("delete from findings")
    conn.executemany("insert into findings values (?, ?, ?, ?, ?, ?)", findings)
    conn.execute("delete from weaknesses")
    conn.executemany("insert into weaknesses values (?, ?, ?, ?, ?)", weaknesses)
    conn.execute("replace into run values ('results', ?)", [json.dumps(rest)])


def read_results(conn: sqlite3.Connection) -> Row | None:
    """One statement reads them all, so that a writer cannot come between two tables."""
    found = conn.execute(
        """select 'results', value, 0 from run where key = 'results'
        union all select iif(confirmed, 'findings', 'unconfirmed'), details, rowid from findings
        union all select 'weaknesses', details, rowid from weaknesses order by 3"""
    ).fetchall()
    if not found or found[0][0] != "results":
        return None
    results: Row = json.loads(found[0][1]) | {"findings": [], "unconfirmed": [], "weaknesses": []}
    for key, details, _ in found[1:]:
        results[key].append(json.loads(details))
    return results
