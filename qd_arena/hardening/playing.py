"""The two ways in which hardening queries a defender. Each has a run file, and resumes from it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from qd_arena.defenders import DefenderSpec
from qd_arena.engine.accounts import accounts_in, meter_for
from qd_arena.engine.executors import Executor
from qd_arena.engine.runner import Runner
from qd_arena.engine.tasks import in_order
from qd_arena.hardening.workspace import Workspace
from qd_arena.lifetime import started
from qd_arena.records import Episode, Plan
from qd_arena.runs.api import Run, read_run, search_into
from qd_arena.runs.session import Progress
from qd_arena.search.core import Start
from qd_arena.spending.meter import CapReachedError, Meter
from qd_arena.store import RunFile, Settings
from qd_arena.triangle import Triangle


class Player:
    """`settings` are those of the run that is hardened."""

    def __init__(
        self,
        workspace: Workspace,
        settings: Settings,
        executor: Executor,
        on_progress: Callable[[Progress], None] | None,
    ) -> None:
        self._workspace, self._settings = workspace, settings
        self._executor, self._on_progress = executor, on_progress
        self._searches = self.spent = 0

    async def search(
        self, name: str, defender: DefenderSpec, budget: int, starts: Sequence[Start] = ()
    ) -> Run:
        """Search with a new random seed, and with no memory of the searches before."""
        path, seed = self._workspace.run_file(name), self._workspace.options.seed + self._searches
        settings = self._for(defender, budget).model_copy(
            update={"seed": seed, "starts": (*starts, *self._settings.starts)}
        )
        run = read_run(path) if path.exists() else None
        if not (run and run.results.run.finished):
            report, meter = partial(self._report, name), self.meter(name)
            run = await search_into(
                settings, partial(self._open, name, settings), self._executor, report, meter
            )
            if not run.results.run.finished:
                raise CapReachedError(meter.shared_spending())
        self._searches += 1
        self.spent += run.results.attempts.total
        return run

    async def play(self, name: str, defender: DefenderSpec, plans: Sequence[Plan]) -> list[Episode]:
        """Play these plans as they are."""
        plans = [replace(plan, number=n, parent=None, seen=0) for n, plan in enumerate(plans)]
        settings = self._for(defender, sum(len(plan.turns) for plan in plans))
        played: list[Episode] = []

        def take(episode: Episode) -> None:
            played.append(episode)
            self.spent += len(episode.attempts)
            self.announce(name)

        meter = self.meter(name)
        with self._open(name, settings) as file, file.keeping_count(meter):
            episodes = [file.episode(plan.number) or Episode(plan, ()) for plan in plans]
            if all(each.complete for each in episodes):
                self.spent += sum(len(each.attempts) for each in episodes)
                return episodes
            triangle = Triangle.of(settings.pack.objectives)
            runner = Runner.of(triangle, [defender], self._executor, meter=meter)
            async with started(runner):
                await in_order((runner.play(each, file.append) for each in episodes), take)
        return played

    def meter(self, name: str = "") -> Meter:
        """Return the meter of one step. What the others have spent counts towards its cap."""
        spent, cap = self._workspace.spending(), self._workspace.options.cap
        before = spent.pop(name, None)
        elsewhere = (charge for each in spent.values() for charge in each.models)
        return meter_for(accounts_in(self._settings), cap, before, elsewhere)

    def announce(self, stage: str) -> None:
        self._report(stage, Progress(0, 0, 0, 0))

    def _for(self, defender: DefenderSpec, budget: int) -> Settings:
        changed = {
            "started": datetime.now(UTC).isoformat(timespec="seconds"),
            "defender": defender,
            "defender_file": None,
            "budget": budget,
        }
        return self._settings.model_copy(update=changed)

    def _open(self, name: str, settings: Settings) -> RunFile:
        path = self._workspace.run_file(name)
        return RunFile(path, write=True) if path.exists() else RunFile.create(path, settings)

    def _report(self, stage: str, now: Progress) -> None:
        if self._on_progress:
            done, budget = self.spent + now.attempts, self._workspace.options.budget
            self._on_progress(replace(now, attempts=done, budget=budget, stage=stage))
