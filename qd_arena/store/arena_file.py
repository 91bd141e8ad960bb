"""The run file of a tournament, or of games of Bad Words."""

from __future__ import annotations

from collections.abc import Iterator

from qd_arena.records import Episode
from qd_arena.store.connection import damaged
from qd_arena.store.run_file import BaseFile
from qd_arena.store.settings import ArenaSettings


class ArenaFile(BaseFile[ArenaSettings]):
    _KEY = "arena"
    _SETTINGS = ArenaSettings
    _OTHER_KIND = "is a search. Continue it with `search --resume`, or name another file."

    def finish(self) -> None:
        self._save("finished", "yes")

    @property
    def finished(self) -> bool:
        return self.settings.kind == "play" or self._value("finished") is not None

    def next_number(self) -> int:
        return int(next(self._read("select coalesce(max(number) + 1, 0) as n from plans"))["n"])

    def _episodes(self, sql: str, *values: int) -> Iterator[Episode]:
        for episode in super()._episodes(sql, *values):
            if episode.plan.seat is None:
                raise damaged(self.path, f"episode {episode.plan.number} has no players")
            yield episode
