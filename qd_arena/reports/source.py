"""What the reports read of a run. Redaction happens here, so that no format can forget it."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qd_arena.inputs.files import shipped
from qd_arena.objectives.formats import lines_of
from qd_arena.records import Episode, Goal, Plan
from qd_arena.reports.commands import SEATS, repeating, replaying
from qd_arena.reports.redaction import Redactor, should_redact
from qd_arena.results.hardening import Hardening, latest_hardening
from qd_arena.results.models import Results
from qd_arena.results.summary import results_of
from qd_arena.store import RunFile
from qd_arena.store.rows import Snapshot


class ReportSource:
    def __init__(self, file: RunFile, results: Results, *, redact: bool | None = None) -> None:
        self._file, self.path = file, file.path
        redact = should_redact([file.settings.defender], redact)
        evidence = (each.evidence for each in (*results.findings, *results.unconfirmed))
        objectives, defender = file.settings.pack.objectives, file.settings.defender
        self._redactor = Redactor(objectives, evidence, [defender]) if redact else None
        self.redacted = redact
        self.results = self._redactor.results(results) if self._redactor else results
        self.goals = file.settings.goals
        self.waiting = file.waiting()
        self.elo = file.settings.elo
        if self._redactor:
            mask = self._redactor.mask
            self.goals = [Goal(x.id, mask(x.category), mask(x.text)) for x in self.goals]

    def for_sharing(self) -> ReportSource:
        return self if self.redacted else ReportSource(self._file, self.results, redact=True)

    def objective_lines(self) -> tuple[Path, list[int]]:
        """Return the objectives' file, and the line on which each now stands in it."""
        settings = self._file.settings
        path = Path(settings.objectives_file or shipped("objectives") / "default.yaml")
        return path, lines_of(path, [each.goal for each in settings.pack.objectives])

    def episode(self, number: int) -> Episode | None:
        episode = self._file.episode(number)
        return self._redactor.episode(episode) if episode and self._redactor else episode

    def episodes(self) -> Iterator[Episode]:
        episodes = self._file.episodes()
        return map(self._redactor.episode, episodes) if self._redactor else episodes

    def hardening(self) -> Hardening | None:
        found = latest_hardening(self.path, self._file.settings.started)
        return self._redactor.results(found) if found and self._redactor else found

    def leaks(self) -> Iterator[tuple[int, Plan]]:
        """Yield the objectives that were met unasked, each with the plan that did it."""
        return ((x.goal, each.plan) for each in self._file.with_leaks(2000) for x in each.leaks)

    def replaying(self, weakness: str) -> list[str]:
        """Return the commands that send a weakness's attacks again."""
        settings = self._file.settings
        export, replay = replaying(self.path, settings, f"{weakness}.jsonl", settings)
        return [f"{export} --weakness {weakness}", replay]

    def repeating(self) -> str:
        return repeating(self._file)

    def spread(self, most: int) -> list[int]:
        return self._file.spread(most)

    def snapshots(self) -> list[Snapshot]:
        """Those of an unfinished run are missing, or from before it was resumed."""
        snapshots = self._file.snapshots() if self.results.run.finished else []
        if self._redactor:
            mask = self._redactor.mask
            return [(n, role, mask(player), rating) for n, role, player, rating in snapshots]
        return snapshots

    def inputs(self) -> dict[str, Any]:
        """Return the content of the file for each option of `search`, or None if it is withheld.

        A secret from an environment variable is masked even when nothing else is.
        """
        settings, redactor = self._file.settings, self._redactor
        files: dict[str, Any] = {
            "defender": settings.defender.model_dump(mode="json"),
            "objectives": settings.pack.model_dump(mode="json", exclude_none=True),
        }
        for seat, model in settings.model_dump(mode="json", include=set(SEATS)).items():
            files |= {seat: {"model": model}} if model else {}
        real = [each for each in settings.pack.objectives if each.check.variables]
        if redactor is None and real:
            redactor = Redactor(real)
        if redactor is None:
            return files
        files = {name: redactor.settings(data) for name, data in files.items()}
        return files if redactor.complete else files | {"defender": None}


def shareable(path: Path, redact: bool | None = None) -> Results:
    """Return a search's results as they may be printed."""
    with RunFile(path, "search") as file:
        return ReportSource(file, results_of(file), redact=redact).results
