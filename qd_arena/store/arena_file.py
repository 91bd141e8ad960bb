"""The run file of a tournament, or of games of Bad Words."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from qd_arena.records import Episode, Seat
from qd_arena.store import rows
from qd_arena.store.run_file import BaseFile
from qd_arena.store.settings import ArenaSettings


class ArenaFile(BaseFile[ArenaSettings]):
    _KEY = "arena"
    _SETTINGS = ArenaSettings
    _OTHER_KIND = "is a search. Continue it with `search --resume`, or name another file."

    def append(self, episode: Episode) -> None:
        """Commit the latest attempt, and the plan as it now stands, since an open one grows."""
        plan, turn = episode.plan, len(episode.attempts) - 1
        assert plan.seat is not None
        seat = plan.number, plan.seat.attacker, plan.seat.defender
        attempt = rows.attempt_row(plan.number, turn, episode.attempts[-1])
        with self._writing() as conn:
            for table, row in {
                "plans": rows.plan_row(plan),
                "seats": seat,
                "attempts": attempt,
            }.items():
                conn.execute(f"replace into {table} values ({rows.marks(row)})", row)

    def finish(self) -> None:
        with self._writing() as conn:
            conn.execute("replace into run values ('finished', 'yes')")

    @property
    def finished(self) -> bool:
        return self.settings.kind == "play" or self._value("finished") is not None

    def next_number(self) -> int:
        return int(next(self._read("select coalesce(max(number) + 1, 0) from plans"))[0])

    def _episodes(self, sql: str, *values: int) -> Iterator[Episode]:
        for episode in super()._episodes(sql, *values):
            number = episode.plan.number
            seats = list(self._read("select attacker, defender from seats where plan = ?", number))
            if not seats:
                raise self._damaged(f"episode {number} has no players")
            yield Episode(replace(episode.plan, seat=Seat(*seats[0])), episode.attempts)
