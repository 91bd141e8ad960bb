"""The run file's tables. A change of format is a new migration at the end of this file."""

from __future__ import annotations

from sqlite_utils import Database, Migrations

APPLICATION_ID = 0x51444152  # "QDAR"
FORMAT = 3

migrations = Migrations("qd-arena")


@migrations()
def format_1(db: Database) -> None:
    # The settings, under `settings` or `arena`, and caches that can be rebuilt.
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


@migrations()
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


@migrations()
def format_3(db: Database) -> None:
    db.table("attempts").add_column("last_turn_only", bool)
    db.execute("pragma user_version = 3")
