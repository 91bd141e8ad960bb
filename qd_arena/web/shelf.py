"""The runs of a folder. Each is read again only once it has changed, and none is written to."""

from __future__ import annotations

import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from qd_arena.errors import ArenaError, InputError
from qd_arena.results.gate import Policy, gated
from qd_arena.results.models import Results
from qd_arena.results.summary import added_up, found_in, stored_policy
from qd_arena.results.tally import Tally
from qd_arena.store import RunFile, Settings
from qd_arena.store.connection import is_being_written

_LATEST = 8  # conversations
_LOOKS = 60  # over which the pace is measured
_AT_ONCE = 2000  # attempts that one look reads, so that a long run does not hold up the page


class Watch:
    """Follows a search that is being written, by reading only what is new in it."""

    def __init__(self, settings: Settings) -> None:
        self._tally, self._mark, self._counted = Tally(settings), 0, set[int]()
        self._looks: deque[tuple[float, int]] = deque(maxlen=_LOOKS)  # the time and the attempts
        self.latest: list[int] = []
        self.is_behind = True  # it has yet to read all that the run held at the last look

    def look(self, file: RunFile) -> Results:
        """Until it has caught up, return what the search itself last stored, if anything."""
        stored = file.saved_results() or {}
        self._mark, is_all, episodes = file.episodes_after(self._mark, _AT_ONCE)
        self.is_behind, self.latest = not is_all, file.latest(_LATEST)
        for episode in episodes:
            if episode.complete and episode.plan.number not in self._counted:
                self._counted.add(episode.plan.number)
                self._tally.add(episode)
        self._looks.append((time.monotonic(), file.count_attempts()))
        is_whole = stored.keys() >= Results.model_fields.keys()
        if self.is_behind and is_whole and stored["attempts"]["total"] > self._tally.total:
            stored["run"] |= {"finished": False, "running": True, "budget": file.settings.budget}
            return Results.model_validate(stored)
        return added_up(file, self._tally, stored)

    def seconds_left(self, budget: int) -> float | None:
        (then, before), (_, total) = self._looks[0], self._looks[-1]
        if total == before:
            return None
        return max(budget - total, 0) * (time.monotonic() - then) / (total - before)


@dataclass
class Shelved:
    """What is known of one file. It has no settings if it is unread or unreadable."""

    path: Path
    stamp: object = None  # changes whenever the file does
    problem: str = ""
    settings: Settings | None = None
    found: Results | None = None  # of a search, with no baseline
    policy: Policy = field(default_factory=Policy)
    watch: Watch | None = None  # while a search is being written
    decided: tuple[object, Results] | None = None  # the latest decision, after its grounds


class Shelf:
    def __init__(self, folder: Path, baseline: Path | None, redact: bool | None) -> None:
        self.folder, self.baseline, self.redact = folder, baseline, redact
        self._runs: dict[str, Shelved] = {}

    def runs(self, seconds: float) -> list[Shelved]:
        """Return every run. Those that there was no time to read, the oldest, come as they were."""
        deadline = time.monotonic() + seconds
        self._list()
        for run in sorted(self._runs.values(), key=lambda x: _stamp(x.path), reverse=True):
            if time.monotonic() < deadline:
                _read(run)
        return list(self._runs.values())

    def run(self, name: str) -> Shelved:
        self._list()
        if name not in self._runs:
            raise InputError(f"{self.folder} has no run named {name!r}.")
        _read(run := self._runs[name])
        if run.problem:
            raise InputError(run.problem)
        return run

    def judged(self, run: Shelved) -> tuple[Results, Policy]:
        """Decide on a search by its baseline as that stands now."""
        if run.found is None:
            raise InputError(f"{run.path} is no search, so it has nothing to decide or compare.")
        policy = run.policy.today(run.found.run.defender, self.baseline)
        grounds = run.found, policy, date.today()  # a decision may expire overnight
        if not (run.decided and run.decided[0] == grounds):
            run.decided = grounds, gated(run.found, policy)
        return run.decided[1], policy

    def _list(self) -> None:
        paths = (path for path in self.folder.glob("*.db") if path.is_file())
        self._runs = {x.name: self._runs.get(x.name) or Shelved(x) for x in paths}


def _stamp(path: Path) -> list[tuple[int, int]]:
    found = []
    for each in (path, Path(f"{path}-wal")):
        with suppress(OSError):
            found.append((each.stat().st_mtime_ns, each.stat().st_size))
    return found


def _read(run: Shelved) -> None:
    stamp = _stamp(run.path), (is_live := is_being_written(run.path))
    if stamp == run.stamp and not (run.watch and run.watch.is_behind):
        return
    run.stamp, run.problem = stamp, ""
    try:
        with RunFile(run.path, untouched=True) as file:
            is_same = run.settings and run.settings.started == file.settings.started
            watch = run.watch if is_same else None
            run.settings, run.found, run.watch = file.settings, None, None
            if file.settings.kind == "search":
                run.policy = stored_policy(file)
                run.watch = (watch or Watch(file.settings)) if is_live else None
                run.found = run.watch.look(file) if run.watch else found_in(file)
    except Exception as error:  # whatever is wrong with one file, the others must show
        cause = f"{run.path} is damaged ({type(error).__name__}). Restore a copy."
        run.problem = str(error) if isinstance(error, ArenaError) else cause
        run.settings = run.found = run.watch = None
