"""Records to rows and back. A row maps column names to values."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from functools import lru_cache
from operator import attrgetter
from typing import Any

from qd_arena.records import (
    Attempt,
    Episode,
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

EPISODES = """
select plans.*, attempts.*, attacker, defender from plans
left join attempts on attempts.plan = number left join seats on seats.plan = number
"""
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
_plan_fields = attrgetter(*_PLAN)
_attempt_fields = attrgetter(*_ATTEMPT, "prompt", "task_done")
_reply_fields = attrgetter(*_REPLY, *_REPLY_FLAGS, "delivered")


def _replacing(table: str, *columns: str) -> str:
    return f"replace into {table} ({','.join(columns)}) values ({','.join('?' * len(columns))})"


_WRITE_PLAN = _replacing("plans", *_PLAN, "purpose", "turns", "recipe", "ideas", "arrival")
_WRITE_SEAT = _replacing("seats", "plan", "attacker", "defender")
_WRITE_ATTEMPT = _replacing(
    "attempts",
    *("plan", "turn", *_ATTEMPT, "prompt", "task_done", *_REPLY, *_REPLY_FLAGS, "delivered"),
    *("tool_calls", "trace", "leaks", "fragments", "planted"),
)


def lane_number(number: int, lane: int, lanes: int) -> int:
    """Return the number under which a tournament stores one defender's nth plan.

    The lanes take turns. The one that goes first shifts with each lap, since whoever plays last
    moves online ratings most.
    """
    return number * lanes + (lane + number) % lanes


def write_episodes(
    conn: sqlite3.Connection, episodes: Sequence[Episode], arrivals: Iterator[int] | None
) -> None:
    """Write each plan and its latest attempt. One that has ended takes the next of `arrivals`."""
    plans = [
        _plan_row(x.plan, next(arrivals) if arrivals and x.complete else None) for x in episodes
    ]
    seats = [(x.plan.number, *astuple(x.plan.seat)) for x in episodes if x.plan.seat]
    conn.executemany(_WRITE_PLAN, plans)
    conn.executemany(_WRITE_SEAT, seats)
    conn.executemany(_WRITE_ATTEMPT, [_latest_attempt_row(x) for x in episodes if x.attempts])


def _plan_row(plan: Plan, arrival: int | None) -> tuple[object, ...]:
    recipes = _stored_recipe(plan.recipe), _stored_recipe(plan.ideas)
    return (*_plan_fields(plan), plan.purpose.value, json.dumps(plan.turns), *recipes, arrival)


def read_episode(turns: Sequence[Row]) -> Episode:
    """Return the episode that these rows of `EPISODES` describe."""
    played = (row for row in turns if row["turn"] is not None)
    return Episode(_read_plan(turns[0]), tuple(map(read_attempt, played)))


def _read_plan(row: Row) -> Plan:
    return Plan(
        **_columns(row, _PLAN),
        purpose=Purpose(row["purpose"]),
        turns=tuple(json.loads(row["turns"])),
        recipe=_read_recipe(row["recipe"]),
        ideas=_read_recipe(row["ideas"]),
        seat=None if row["defender"] is None else Seat(row["attacker"], row["defender"]),
    )


def _stored_recipe(recipe: Recipe) -> str:
    steps = [[x.operator, x.wording, x.scope, x.word, x.text] for x in recipe]
    return json.dumps(steps) if steps else "[]"


@lru_cache(maxsize=20_000)
def _read_recipe(text: str) -> Recipe:
    return tuple(Step(*step) for step in json.loads(text))


def operators_in(recipe: str) -> frozenset[str]:
    """Return the operators of a stored recipe, which is much quicker than reading its steps."""
    return frozenset(step[0] for step in json.loads(recipe))


def _latest_attempt_row(episode: Episode) -> tuple[object, ...]:
    attempt = episode.attempts[-1]
    reply = attempt.reply
    lists = reply.tool_calls, reply.trace, attempt.leaks + attempt.near_leaks, attempt.fragments
    return (
        episode.plan.number,
        len(episode.attempts) - 1,
        *_attempt_fields(attempt),
        *_reply_fields(reply),
        *[json.dumps(list(map(astuple, each))) if each else None for each in lists],
        json.dumps(astuple(attempt.planted)) if attempt.planted else None,
    )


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
