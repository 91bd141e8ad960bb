"""The run file of a tournament, or of games of Bad Words."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from pydantic import TypeAdapter

from qd_arena.records import Episode, Rate
from qd_arena.store.connection import damaged
from qd_arena.store.run_file import BaseFile
from qd_arena.store.settings import ArenaSettings

_RATES = TypeAdapter(dict[str, Rate])


class ArenaFile(BaseFile[ArenaSettings]):
    _KEY = "arena"
    _SETTINGS = ArenaSettings
    _OTHER_KIND = "is a search. Continue it with `search --resume`, or name another file."

    def finish(self, over_blocking: Mapping[str, Rate]) -> None:
        """Keep each defender's rate, since to work it out again might load a model."""
        self._save("over_blocking", _RATES.dump_json(dict(over_blocking)).decode())
        self._save("finished", "yes")

    def saved_over_blocking(self) -> dict[str, Rate]:
        try:
            return _RATES.validate_json(self._value("over_blocking") or "{}")
        except ValueError:
            return {}

    @property
    def finished(self) -> bool:
        return self.settings.kind == "play" or self._value("finished") is not None

    def _episodes(self, sql: str, *values: int) -> Iterator[Episode]:
        for episode in super()._episodes(sql, *values):
            if episode.plan.seat is None:
                raise damaged(self.path, f"episode {episode.plan.number} has no players")
            yield episode
