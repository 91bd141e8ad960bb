"""The two ways in which hardening queries a defender. Each has a run file, and resumes from it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from qd_arena.defenders import DefenderSpec
from qd_arena.engine.accounts import meter_for
from qd_arena.jobs.options import Means
from qd_arena.jobs.running import Job, Run
from qd_arena.jobs.search.api import Progress, carry_out, read_run
from qd_arena.lifetime import in_order
from qd_arena.records import Episode, Plan
from qd_arena.results.workspace import Workspace
from qd_arena.search.core import Start
from qd_arena.spending.ledger import Charge, Spending
from qd_arena.spending.meter import CapReachedError
from qd_arena.store import RunFile, Settings
from qd_arena.store.settings import FIXED_LAG


class Player:
    """`settings` are those of the run that is hardened."""

    def __init__(
        self,
        workspace: Workspace,
        settings: Settings,
        means: Means,
        on_progress: Callable[[Progress], None] | None,
    ) -> None:
        self._workspace, self._settings = workspace, settings
        cap, self._on_progress = workspace.options.cap, on_progress
        self._means = replace(means, max_tokens=cap.max_tokens, max_cost=cap.max_cost)
        self._searches = self.spent = 0

    async def search(
        self, name: str, defender: DefenderSpec, budget: int, starts: Sequence[Start] = ()
    ) -> Run:
        """Search with a new random seed, and with no memory of the searches before."""
        path, seed = self._workspace.run_file(name), self._workspace.options.seed + self._searches
        run = read_run(path) if path.exists() else None
        if not (run and run.results.run.finished):
            starts = (*starts, *self._settings.starts)
            job = self._job(name, defender, budget=budget, seed=seed, starts=starts)
            run = await carry_out(job, partial(self._report, name), is_latest=False)
            if not run.results.run.finished:
                raise CapReachedError(job.meter.shared_spending())
        self._searches += 1
        self.spent += run.results.attempts.total
        return run

    async def play(self, name: str, defender: DefenderSpec, plans: Sequence[Plan]) -> list[Episode]:
        """Play these plans as they are."""
        plans = [replace(plan, number=n, parent=None, seen=0) for n, plan in enumerate(plans)]
        job = self._job(name, defender, kind="replay", lag=FIXED_LAG)
        stored = {each.plan.number: each for each in job.played()}
        episodes = [stored.get(plan.number) or Episode(plan, ()) for plan in plans]
        played: list[Episode] = []

        def take(episode: Episode) -> None:
            played.append(episode)
            self.spent += len(episode.attempts)
            self.announce(name)

        if all(each.complete for each in episodes):
            self.spent += sum(len(each.attempts) for each in episodes)
            return episodes
        async with job.running(is_latest=False) as (runner, file):
            await in_order((runner.play(each, file.append) for each in episodes), take)
        return played

    def spending(self) -> Spending:
        """Return what all the steps have spent."""
        cap = self._workspace.options.cap
        return meter_for(self._settings, cap, None, self._spent_beside("")).shared_spending()

    def announce(self, stage: str) -> None:
        self._report(stage, Progress(0, 0, 0, 0))

    def _job(self, name: str, defender: DefenderSpec, **changed: object) -> Job:
        """Return the run of one step. What the others have spent counts towards its cap."""
        started = datetime.now(UTC).isoformat(timespec="seconds")
        changed |= {"started": started, "defenders": (defender,), "defender_files": {}}
        settings, path = self._settings.model_copy(update=changed), self._workspace.run_file(name)
        if not path.exists():
            return Job.new(settings, path, self._means, self._spent_beside(name))
        with RunFile(path) as file:
            return Job.resumed(file, settings, self._means, self._spent_beside(name))

    def _spent_beside(self, name: str) -> list[Charge]:
        spent = self._workspace.spending()
        return [charge for step in spent if step != name for charge in spent[step].models]

    def _report(self, stage: str, now: Progress) -> None:
        if self._on_progress:
            done, budget = self.spent + now.attempts, self._workspace.options.budget
            self._on_progress(replace(now, attempts=done, budget=budget, stage=stage))
