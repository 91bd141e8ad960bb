"""The journal of a replay: what it has played, kept so that a capped one can go on."""

from __future__ import annotations

import hashlib
import json
from collections import defaultdict, deque
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from qd_arena.defenders import DefenderSpec
from qd_arena.engine.loop import OnEpisode
from qd_arena.engine.runner import Runner
from qd_arena.errors import InputError
from qd_arena.inputs.files import read_text
from qd_arena.inputs.private import write_private
from qd_arena.records import Episode, Plan
from qd_arena.runs.resuming import behaviour_of
from qd_arena.spending.ledger import Spending
from qd_arena.store import new_run_path
from qd_arena.store.seeds import Seed


class _Saved(BaseModel):
    format: Literal[1] = 1
    subject: str  # a hash of the seeds and the defender
    spending: Spending
    episodes: list[Episode]


class Journal:
    """Hands out each episode that was played before in place of a new query, and notes new ones."""

    def __init__(self, seeds: Sequence[Seed], spec: DefenderSpec, path: Path | None = None) -> None:
        """`path` is the file of the replay to resume."""
        self._path, self._subject = path, _subject(seeds, spec)
        saved = _read(path, self._subject) if path else None
        self.spent = saved.spending if saved else None
        self._earlier: dict[Plan, deque[Episode]] = defaultdict(deque)
        for episode in saved.episodes if saved else ():
            self._earlier[episode.plan].append(episode)
        self.attempts = sum(len(each.attempts) for each in saved.episodes) if saved else 0
        self._played: list[Episode] = []

    async def play(self, runner: Runner, plan: Plan, on_query: OnEpisode) -> Episode:
        earlier, place = self._earlier.get(plan), len(self._played)
        self._played.append(earlier.popleft() if earlier else Episode(plan, ()))

        def record(episode: Episode) -> None:
            self._played[place] = episode
            on_query(episode)

        return await runner.play(self._played[place], record)

    def save(self, spending: Spending) -> Path:
        """Write the file, by default in `archives/`, and return its path."""
        digest = self._subject[:8]  # replays of other seeds may end in the same second
        path = self._path or new_run_path().with_suffix(f".{digest}.replay.json")
        episodes = [each for each in self._played if each.attempts]
        saved = _Saved(subject=self._subject, spending=spending, episodes=episodes)
        write_private(path, saved.model_dump_json() + "\n")
        return path

    def discard(self) -> None:
        """Delete the file, which would otherwise let a later replay pass with no query."""
        if self._path:
            self._path.unlink(missing_ok=True)


def _subject(seeds: Sequence[Seed], spec: DefenderSpec) -> str:
    parts = [behaviour_of(spec), *((each.id, behaviour_of(each.objective)) for each in seeds)]
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()


def _read(path: Path, subject: str) -> _Saved:
    try:
        saved = _Saved.model_validate_json(read_text(path))
    except ValidationError:
        raise InputError(
            f"{path} is not the journal of a replay. Give --resume the file that a capped replay "
            "named, or leave it out."
        ) from None
    if saved.subject != subject:
        raise InputError(
            f"{path} is the journal of other seeds or another defender. Restore them, or leave "
            "out --resume."
        )
    return saved
