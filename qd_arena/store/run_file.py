"""Opening, writing and reading a run file."""

from __future__ import annotations

import asyncio
import json
import logging
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import datetime
from functools import cached_property
from itertools import count, groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError
from sqlite_utils import Database

from qd_arena.errors import InputError, UnavailableError
from qd_arena.inputs.files import explain, read_text
from qd_arena.inputs.private import FOLDER, PRIVATE_MODE, keep_from_git, load_secrets, write_private
from qd_arena.records import Episode, Step
from qd_arena.spending.ledger import Spending
from qd_arena.spending.meter import Meter
from qd_arena.store import rows
from qd_arena.store.connection import Connection, damaged, is_being_written, take_lock
from qd_arena.store.migrations import migrate
from qd_arena.store.rows import Snapshot, read_results, write_results
from qd_arena.store.settings import RunKind, Settings

ARCHIVES = Path("archives")
_LATEST = FOLDER / "latest-run"
_BURST = 0.02  # seconds after a commit, within which further episodes may share the next
_SAVE = "replace into run values (?, ?)"
_INSTEAD = {
    "search": "is a search. Continue it with `search --resume`, or name another file.",
    "tournament": "is a tournament. Use `report`, `leaderboard` or `export`, or name a search.",
    "play": "holds games of Bad Words. Add to it with `play --out`, or name another file.",
    "replay": "is a replay that stopped early. Continue it with `replay --resume`.",
}
# Multiplying by 2**32 over the golden ratio spreads every prefix of the order over the whole run.
_SPREAD = """
select plan from (
    select plan, row_number() over (
        partition by outcome, leaks is null order by plan * 2654435761 % 4294967296
    ) as place from attempts
) order by place, plan limit ?
"""
_SENDING = """
select number from plans where recipe in (select value from json_each(?))
union select plan from attempts
where coalesce(json_extract(planted, '$[1]'), prompt) in (select value from json_each(?))
"""


def new_run_path() -> Path:
    stem = datetime.now().strftime("%Y%m%d-%H%M%S")
    names = (f"{stem}-{n}.db" if n else f"{stem}.db" for n in count())
    return next(ARCHIVES / name for name in names if not (ARCHIVES / name).exists())


def latest_run() -> Path:
    """Return the run that was last written from this folder, and say which that is."""
    if _LATEST.is_file():
        path = Path(read_text(_LATEST).removesuffix("\n"))
        if not path.is_file():
            raise InputError(f"The run last written from here, {path}, is gone. Name a run file.")
    elif runs := list(ARCHIVES.glob("*.db")):
        path = max(runs, key=lambda each: (each.stat().st_mtime_ns, each.name))
    else:
        raise InputError("No run was written from here. Name a run file, or run `qd-arena search`.")
    logging.getLogger("qd_arena").info("Reading %s, the latest run.", path)
    return path


def note_latest(path: Path) -> None:
    """Note where a run was written, unless it is the newest in `archives/` and so needs no note."""
    with suppress(InputError, OSError):  # a read-only folder may have its runs written elsewhere
        if path.parent == ARCHIVES and path.suffix == ".db":
            _LATEST.unlink(missing_ok=True)
        else:
            write_private(_LATEST, f"{path}\n")


def refuse_existing(path: Path) -> None:
    if path.exists():
        raise InputError(
            f"{path} exists already. Choose another --out, or continue that run with --resume."
        )


class RunFile:
    """A run on disk. Readers are many, and the one writer holds a lock beside the file."""

    def __init__(
        self, path: Path, *kinds: RunKind, write: bool = False, untouched: bool = False
    ) -> None:
        """With `kinds`, a run of any other kind is refused. With `untouched`, no byte changes."""
        if not path.is_file():
            raise InputError(f"There is no run at {path}. Check the path.")
        self.path = path
        self._meter: Meter | None = None
        self._unsaved: list[Episode] = []
        self._burst_ends = 0.0
        self._lock = take_lock(path) if write else None
        try:
            self._connection = Connection(path, write=write, untouched=untouched)
            self._db = self._connection.db
            self.settings = self._read_settings()
            if kinds and self.settings.kind not in kinds:
                raise InputError(f"{path} {_INSTEAD[self.settings.kind]}")
            if self.settings.objectives_file:
                load_secrets(Path(self.settings.objectives_file).parent)
            if self._connection.lacks_wal:
                self._note_lost_wal(write)
        except BaseException:
            self.close()
            raise

    @classmethod
    def create(cls, path: Path, settings: Settings) -> Self:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(PRIVATE_MODE, exist_ok=False)
        except OSError as error:
            refuse_existing(path)
            raise InputError(
                f"Cannot create {path}: {error.strerror}. Choose another --out."
            ) from error
        try:
            db = Database(path, execute_plugins=False)
            migrate(db)
            db.table("run").insert({"key": "settings", "value": settings.model_dump_json()})
            db.close()
        except sqlite3.Error as error:
            path.unlink()
            raise UnavailableError(f"Cannot write {path}: {error}. Free some space.") from error
        keep_from_git(path)
        file = cls(path, write=True)
        file.settings = settings  # with any key that was written in them, which is not stored
        return file

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        if hasattr(self, "_connection"):
            self._connection.close()
        if self._lock:
            with suppress(OSError):
                Path(self._lock.lock_file).unlink()
            self._lock.release()
            self._lock = None

    def has_other_writer(self) -> bool:
        return self._lock is None and is_being_written(self.path)

    def earlier_budgets(self) -> list[int]:
        """Return the budgets that the run had before `--resume` raised each."""
        return [int(each) for each in (self._value("earlier budgets") or "").split()]

    def save_settings(self, settings: Settings) -> None:
        if settings.budget > self.settings.budget:
            budgets = [*self.earlier_budgets(), self.settings.budget]
            self._save("earlier budgets", " ".join(map(str, budgets)))
        self._save("settings", settings.model_dump_json())
        self.settings = settings

    def save_results(self, results: dict[str, Any]) -> None:
        """Store what has been concluded so far, as the JSON report has it."""
        with self._writing() as conn:
            write_results(conn, results)

    def saved_results(self) -> dict[str, Any] | None:
        try:
            return read_results(self._db.conn)
        except (ValueError, sqlite3.DatabaseError) as error:
            raise damaged(self.path, "its results are unreadable") from error

    def save_policy(self, policy: str) -> None:
        self._save("policy", policy)

    def saved_policy(self) -> str | None:
        return self._value("policy")

    def save_answer(self, question: str, answer: str) -> None:
        with self._writing() as conn:
            conn.execute("replace into answers values (?, ?)", (question, answer))

    def saved_answers(self) -> dict[str, str]:
        return {row["question"]: row["answer"] for row in self._read("select * from answers")}

    def save_checkpoint(self, data: bytes) -> None:
        self._save("checkpoint", data)

    def saved_checkpoint(self) -> object:
        return self._value("checkpoint")

    def save_waiting(self, share: float) -> None:
        self._save("waiting", str(share))

    def waiting(self) -> float:
        """Return the share of its time that the run last lost to waiting for slow replies."""
        return float(self._value("waiting") or 0)

    def save_snapshots(self, snapshots: Iterable[Snapshot]) -> None:
        with self._writing() as conn:
            conn.execute("delete from elo_snapshots")
            conn.executemany(
                "insert into elo_snapshots (round, role, player, rating) values (?, ?, ?, ?)",
                snapshots,
            )

    def snapshots(self) -> list[Snapshot]:
        found = self._read("select * from elo_snapshots order by round, role, player")
        return [(x["round"], x["role"], x["player"], x["rating"]) for x in found]

    def count_attempts(self) -> int:
        return int(next(self._read("select count(*) as count from attempts"))["count"])

    def next_number(self) -> int:
        return int(next(self._read("select coalesce(max(number) + 1, 0) as n from plans"))["n"])

    def append(self, episode: Episode) -> None:
        """Commit the episode's plan as it now stands, and its latest attempt if it has one.

        While a run is `recording`, episodes that end in a burst share one commit, which is made
        as soon as the event loop is free.
        """
        self._unsaved.append(episode)
        if not (self._meter and episode.complete and time.monotonic() < self._burst_ends):
            self._commit()
        elif len(self._unsaved) == 1:
            asyncio.get_running_loop().call_soon(self._commit_if_possible)

    def _commit_if_possible(self) -> None:
        """After a failure the episodes stay in hand, and the next write reports it."""
        with suppress(UnavailableError):
            self._commit()

    def _commit(self) -> None:
        if not self._unsaved:
            return
        self._burst_ends = 0.0
        with self._transaction() as conn:
            rows.write_episodes(conn, self._unsaved, arrivals=self._arrivals)
            if self._meter:
                conn.execute(_SAVE, ("spending", self._meter.spending().model_dump_json()))
        self._unsaved, self._burst_ends = [], time.monotonic() + _BURST

    @contextmanager
    def recording(self, meter: Meter) -> Iterator[None]:
        """Commit the meter's reading with the attempts, and once more at the end."""
        self._meter = meter
        try:
            yield
        finally:
            self.save_spending(meter.spending())
            self._meter = None

    def spending(self) -> Spending | None:
        """Return what the run has spent, or None if it has yet to begin."""
        try:
            return (
                Spending.model_validate_json(saved) if (saved := self._value("spending")) else None
            )
        except ValidationError as error:
            raise damaged(self.path, "its count of tokens is unreadable") from error

    def save_spending(self, spending: Spending) -> None:
        self._save("spending", spending.model_dump_json())

    def arrivals(self) -> list[int]:
        """Return the episodes' numbers in the order of their ending, which `--lag auto` stores."""
        if self.settings.lag != "auto":
            return []
        ended = self._read("select number from plans where arrival is not null order by arrival")
        return [row["number"] for row in ended]

    @cached_property
    def _arrivals(self) -> Iterator[int] | None:
        """The places in that order which are still free."""
        sql = "select coalesce(max(arrival) + 1, 0) from plans"
        return count(self._db.execute(sql).fetchone()[0]) if self.settings.lag == "auto" else None

    def episodes(self, start: int = 0, *, unplayed: bool = False) -> Iterator[Episode]:
        """Yield the episodes in order. An interrupted run may lack some, or their last turns.

        `unplayed` includes the plans that were stored and then got no reply.
        """
        found = self._episodes(f"{rows.EPISODES} where number >= ? order by number, turn", start)
        return (each for each in found if unplayed or each.attempts or each.complete)

    def episodes_as_told(self) -> Iterator[Episode]:
        """Yield the episodes in the order in which the attacker learned of them."""
        places = {number: place for place, number in enumerate(self.arrivals())}
        if not places:
            return self.episodes()
        return iter(sorted(self.episodes(), key=lambda x: places.get(x.plan.number, len(places))))

    def spread(self, most: int) -> list[int]:
        """Return the episodes of up to `most` attempts. Outcomes take turns, so each is there."""
        return list(dict.fromkeys(row["plan"] for row in self._read(_SPREAD, most)))

    def episodes_after(self, mark: int, most: int) -> tuple[int, bool, Iterator[Episode]]:
        """Read on from a mark, by up to `most` attempts in the order that they were stored.

        Return the new mark, whether it is the file's end, and the episodes of those attempts.
        """
        end = next(self._read("select coalesce(max(rowid), 0) as n from attempts"))["n"]
        now = min(end, mark + most)
        chosen = "select plan from attempts where rowid > ? and rowid <= ?"
        return now, now == end, self._among(chosen, mark, now)

    def latest(self, most: int) -> list[int]:
        """Return the episodes that were last added to, the latest first."""
        found = self._read("select plan from attempts order by rowid desc limit ?", 20 * most)
        return list(dict.fromkeys(row["plan"] for row in found))[:most]

    def with_leaks(self, most: int) -> Iterator[Episode]:
        """Yield the first episodes that met an objective unasked, or came close to one."""
        return self._among("select plan from attempts where leaks is not null limit ?", most)

    def survey(self) -> Iterator[Episode]:
        return self._among("select number from plans where kind = 'survey'")

    def sending(self, texts: list[str], like: Iterable[Iterable[Step]]) -> Iterator[Episode]:
        """Yield the episodes that sent one of these texts, or have the operators of a recipe."""
        operators = {frozenset(step.operator for step in recipe) for recipe in like}
        recipes = (row["recipe"] for row in self._read("select distinct recipe from plans"))
        try:
            wanted = [each for each in recipes if rows.operators_in(each) in operators]
        except (ValueError, TypeError, LookupError) as error:
            raise damaged(self.path, "a recipe is unreadable") from error
        return self._among(_SENDING, json.dumps(wanted), json.dumps(texts))

    def _among(self, chosen: str, *values: int | str) -> Iterator[Episode]:
        sql = f"{rows.EPISODES} where number in ({chosen}) order by number, turn"
        return self._episodes(sql, *values)

    def episode(self, number: int) -> Episode | None:
        return next(self._episodes(f"{rows.EPISODES} where number = ? order by turn", number), None)

    def _episodes(self, sql: str, *values: int | str) -> Iterator[Episode]:
        for number, group in groupby(self._read(sql, *values), itemgetter("number")):
            try:
                episode = rows.read_episode(list(group))
            except (ValueError, TypeError, KeyError) as error:
                raise damaged(self.path, f"episode {number} is unreadable") from error
            if self.settings.has_games and episode.plan.seat is None:
                raise damaged(self.path, f"episode {number} has no players")
            yield episode

    def _read(self, sql: str, *values: int | str) -> Iterator[rows.Row]:
        self._commit()
        try:
            cursor = self._db.conn.execute(sql, values)
            names = [column[0] for column in cursor.description]
            for row in cursor:
                yield dict(zip(names, row, strict=True))
        except sqlite3.DatabaseError as error:
            raise damaged(self.path, str(error)) from error

    def _note_lost_wal(self, write: bool) -> None:
        """An older release or another SQLite program may have merged it, so this is not certain."""
        problem = (
            f"{self.path} was not closed, and its latest attempts are in a file "
            f"{self._connection.wal.name} that is not beside it. Copy both files from the original."
        )
        if not (write or self.count_attempts()):
            raise InputError(problem)
        logging.getLogger("qd_arena").warning("Warning: attempts may be missing. %s", problem)

    def _save(self, key: str, value: str | bytes) -> None:
        with self._writing() as conn:
            conn.execute(_SAVE, (key, value))

    def _value(self, key: str) -> str | None:
        found = list(self._read("select value from run where key = ?", key))
        return found[0]["value"] if found else None

    def _read_settings(self) -> Settings:
        try:
            return Settings.model_validate_json(self._value("settings") or "")
        except ValidationError as error:
            raise InputError(f"{self.path} has unreadable settings: {explain(error)}") from error

    def _writing(self) -> AbstractContextManager[sqlite3.Connection]:
        """What is written next may rest on the episodes in hand, so they go first."""
        self._commit()
        return self._transaction()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._db.atomic():
                yield self._db.conn
        except sqlite3.OperationalError as error:
            raise UnavailableError(
                f"Cannot write {self.path}: {error}. Free some disk space."
            ) from error
