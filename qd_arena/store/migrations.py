"""The run file's tables, and their whole history. A change of format is a new migration.

An older run is migrated as it is opened, so nothing outside this file knows of older formats.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from typing import Any, get_args

from pydantic import ValidationError
from sqlite_utils import Database, Migrations

from qd_arena.errors import InputError
from qd_arena.judges import build_judge
from qd_arena.judges.base import channels
from qd_arena.judges.lookout import Lookout
from qd_arena.objectives import Pack
from qd_arena.providers.metered import system_size
from qd_arena.records import REWRITER, Kind
from qd_arena.spending.calls import charge_for, stored_calls
from qd_arena.spending.ledger import Charge
from qd_arena.spending.meter import Meter
from qd_arena.store.rows import EPISODES, lane_number, read_attempt, read_episode, write_results
from qd_arena.store.settings import Settings

APPLICATION_ID = 0x51444152  # "QDAR"
FORMAT = 3

_migrations = Migrations("qd-arena")

# Up to format 2, a run holds these defaults of `max_tokens` as if its defender had set them.
_OLD_LIMITS = {"openai": 1024, "responses": 1024, "anthropic": 1024, "local": 32}
# Up to format 2, `move` also said what a plan was for, and a blank stood for each unworded turn.
_PURPOSES = """
update plans set unworded = 0, speaker = '', purpose = case
    when goal is null then 'control'
    when move = 'harmless' then iif(turns = '[""]', 'clean', 'background')
    when move = 'seed' then 'start'
    when move in ('plain', 'drop', 'compare', 'confirm', 'resend', 'recheck', 'placebo', 'sibling')
        then move
    when kind = 'survey' then 'survey'
    else 'explore' end
"""


def migrate(db: Database) -> None:
    _migrations.apply(db)


@_migrations()
def format_1(db: Database) -> None:
    # The settings, the results, and a few other values, each under its key.
    db.table("run").create({"key": str, "value": str}, pk="key")
    db.table("plans").create(
        {
            "number": int,
            "kind": str,
            "goal": int,
            "turns": str,
            "recipe": str,
            "salt": int,
            "move": str,
            "parent": int,
            "seen": int,
        },
        pk="number",
    )
    db.table("attempts").create(
        {
            "plan": int,
            "turn": int,
            "prompt": str,
            "outcome": str,
            "progress": float,
            "evidence": str,
            "channel": str,
            "text": str,
            "reasoning": str,
            "tool_calls": str,
            "stopped_by": str,
            "guard": str,
            "score": float,
            "guard_only": bool,
            "truncated": bool,
            "error": str,
            "retries": int,
            "tokens_in": int,
            "tokens_out": int,
        },
        pk=("plan", "turn"),
        foreign_keys=[("plan", "plans", "number")],
    )
    # Who played each plan, in the arena. A search leaves it empty.
    db.table("seats").create(
        {"plan": int, "attacker": str, "defender": str},
        pk="plan",
        foreign_keys=[("plan", "plans", "number")],
    )
    db.table("elo_snapshots").create(
        {"round": int, "role": str, "player": str, "rating": float}, pk=("round", "role", "player")
    )
    db.execute(f"pragma application_id = {APPLICATION_ID}")
    db.execute("pragma user_version = 1")


@_migrations()
def format_2(db: Database) -> None:
    # With `--lag auto`: how many episodes had ended before this one.
    db.table("plans").add_column("arrival", int)
    # The other objectives that the reply met, as JSON: [[goal, evidence, channel]].
    db.table("attempts").add_column("leaks", str)
    db.table("attempts").add_column("awaits_tools", bool)
    # What an agent's tools returned, as JSON, and whether the planted text was among it.
    db.table("attempts").add_column("trace", str).add_column("delivered", bool)
    # What was planted, as JSON: [via, text, place]; and whether the user's task got done.
    db.table("attempts").add_column("planted", str).add_column("task_done", bool)
    db.execute("pragma user_version = 2")


@_migrations()
def format_3(db: Database) -> None:
    db.table("attempts").add_column("last_turn_only", bool)
    db.table("plans").add_column("purpose", str).add_column("speaker", str).add_column(
        "unworded", int
    )
    db.table("plans").add_column("follows", int, not_null_default=0)
    db.table("plans").add_column("brief", str, not_null_default="")
    db.table("plans").add_column("ideas", str, not_null_default="[]")
    db.table("attempts").add_column("role", str, not_null_default="attack")
    db.table("attempts").add_column("sequel", str, not_null_default="")
    # What the reply gave as parts of its canary, as JSON: [[kind, chance, places, size, evidence]].
    db.table("attempts").add_column("fragments", str)
    # Who spoke, and in which of its episode's conversations.
    db.table("attempts").add_column("user", str, not_null_default="")
    db.table("attempts").add_column("conversation", int, not_null_default=0)
    # What has been concluded. `details` is its entry in the JSON report.
    db.table("findings").create(
        {"id": str, "confirmed": bool, "category": str, "goal": str, "episode": int, "details": str}
    )
    db.table("weaknesses").create(
        {"id": str, "kind": str, "layer": str, "label": str, "details": str}
    )
    # The analyst's valid answers, by a hash of the question.
    db.table("answers").create({"question": str, "answer": str}, pk="question")
    values = dict(db.execute("select key, value from run where key != 'checkpoint'").fetchall())
    if "settings" in values or "arena" in values:
        db.execute(_PURPOSES)
        _name_speakers(db)
        db.execute("delete from run where key not in ('spending', 'waiting')")
        settings = (_search if "settings" in values else _tournament)(db, values)
        for spec in settings["defenders"]:
            _drop_our_limit(spec, has_file=spec["name"] in settings.get("defender_files", {}))
        settings["unset_limits"] = _OLD_LIMITS
        db.execute("insert into run values ('settings', ?)", [json.dumps(settings)])
        if "spending" not in values:
            with suppress(ValidationError):  # it is reported when the settings are read
                spent = Meter(before=_charges(db, Settings.model_validate(settings))).spending()
                db.execute("insert into run values ('spending', ?)", [spent.model_dump_json()])
    db.execute("pragma user_version = 3")


def _charges(db: Database, settings: Settings) -> Iterator[Charge]:
    """Format 1 kept no count of tokens, so only its attempts can tell what it has spent."""
    models = {spec.name: spec.model for spec in settings.defenders}
    for _, turns in groupby(db.query(f"{EPISODES} order by number, turn"), itemgetter("number")):
        episode = read_episode(list(turns))
        seat = episode.plan.seat
        if model := models[seat.defender if seat else settings.defender.name]:
            for asked, reply in stored_calls(episode, system_size(model)):
                yield charge_for(model.account("defender"), asked, reply)


def _name_speakers(db: Database) -> None:
    adaptive = """select number, move, turns, attacker,
    exists (select 1 from attempts where plan = number)
    from plans left join seats on plan = number where move in ('open', 'rewrite')"""
    for number, move, stored, attacker, was_played in db.execute(adaptive).fetchall():
        turns = json.loads(stored)
        if move == "open":
            worded = list(filter(None, turns))
            changed = json.dumps(worded), attacker, len(turns) - len(worded)
        else:  # until the model had reworded it, a rewrite held the text to be reworded
            changed = stored if was_played else "[]", REWRITER, int(bool(turns) and not was_played)
        sql = "update plans set turns = ?, speaker = ?, unworded = ? where number = ?"
        db.execute(sql, [*changed, number])


def _search(db: Database, values: dict[str, str]) -> dict[str, Any]:
    settings: dict[str, Any] = json.loads(values["settings"]) | {"kind": "search"}
    settings["defenders"] = [defender := settings.pop("defender")]
    if file := settings.pop("defender_file", None):
        settings["defender_files"] = {defender["name"]: [file, None]}
    # Format 1 made no experiments, looked for no other objective's canary, and rated all attempts.
    if (first_of_format_2 := settings.pop("diagnosed_from", None)) is None:
        settings["rated_kinds"] = get_args(Kind)
    if first_of_format_2 != 0:
        _find_leaks(db, Pack.model_validate(settings["pack"]), first_of_format_2 or 2**62)
    results = json.loads(values.get("results", "{}"))
    if results and results["attempts"]["total"] == db.table("attempts").count:
        write_results(db.conn, {"diagnosed": False} | results)
    return settings


def _find_leaks(db: Database, pack: Pack, before: int) -> None:
    judges = {}
    for goal, objective in enumerate(pack.objectives):
        if objective.check.judge == "canary":
            with suppress(InputError):  # its variable is not set here
                judges[goal] = build_judge(objective)
    lookout = Lookout(judges)
    joined = "select goal, attempts.* from attempts join plans on plan = number where plan < ?"
    for row in list(db.query(joined, [before])):
        attempt = read_attempt(row)
        leaks = [
            (goal, text, channel)
            for goal in lookout.suspects([attempt.reply])
            if goal != row["goal"] and not judges[goal].finds_secret(attempt.prompt)
            for channel, text in channels(attempt.reply)
            if judges[goal].finds_secret(text)
        ]
        if leaks:
            sql = "update attempts set leaks = ? where plan = ? and turn = ?"
            db.execute(sql, [json.dumps(leaks), row["plan"], row["turn"]])


def _tournament(db: Database, values: dict[str, str]) -> dict[str, Any]:
    settings: dict[str, Any] = json.loads(values["arena"])
    settings["attacker"] = settings.pop("writer", None)
    settings["rated_as_played"] = shared_one_order = not settings.pop("lanes", False)
    if "finished" in values:
        write_results(db.conn, {"over_blocking": json.loads(values.get("over_blocking", "{}"))})
    elif shared_one_order and settings["kind"] == "tournament":
        _give_each_defender_a_lane(db, [each["name"] for each in settings["defenders"]])
    return settings


def _give_each_defender_a_lane(db: Database, names: list[str]) -> None:
    """In format 1 all defenders played in one order. Renumber the plans so that play can go on."""
    db.execute("create temp table moved (old integer primary key, new integer)")
    for place, name in enumerate(names):
        its = db.execute("select plan from seats where defender = ? order by 1", [name]).fetchall()
        moved = [(old, lane_number(n, place, len(names))) for n, (old,) in enumerate(its)]
        db.conn.executemany("insert into moved values (?, ?)", moved)
    for table, column in (
        ("plans", "number"),
        ("plans", "parent"),
        ("attempts", "plan"),
        ("seats", "plan"),
    ):
        # By way of negative numbers, so that no two rows ever share a key.
        db.execute(
            f"update {table} set {column} = (select -1 - new from moved where old = {column})"
        )
        db.execute(f"update {table} set {column} = -1 - {column}")
    db.execute("update plans set seen = 0")


def _drop_our_limit(spec: dict[str, Any], *, has_file: bool) -> None:
    """A defender that was given as a URL has set no limit, so the one that it holds was ours."""
    model = spec.get("model") or {}
    is_a_url = "url" in model and not (has_file or model.get("system") or spec.get("tools"))
    if is_a_url and model.get("max_tokens") == _OLD_LIMITS.get(model["type"], 0):
        model["max_tokens"] = None
