"""The steps of a hardening, and their shares of its budget. Each step is a run of its own."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from qd_arena.defenders import DefenderSpec
from qd_arena.engine.accounts import meter_for
from qd_arena.jobs.dry_run import dry_run
from qd_arena.jobs.options import Means
from qd_arena.jobs.running import Job, Run
from qd_arena.jobs.search.api import Progress, carry_out, read_run
from qd_arena.lifetime import in_order
from qd_arena.records import AGAIN, Episode, Plan
from qd_arena.results.hardening import Workspace
from qd_arena.search.consulting import REWRITE_SHARE
from qd_arena.search.core import Start
from qd_arena.spending.ledger import Charge, Spending
from qd_arena.spending.meter import CapReachedError
from qd_arena.store import RunFile, Settings
from qd_arena.store.settings import FIXED_LAG
from qd_arena.text.display import WIDTH, counted


class StepRunner:
    """`settings` are those of the run that is hardened."""

    def __init__(
        self,
        workspace: Workspace,
        settings: Settings,
        means: Means,
        on_progress: Callable[[Progress], None] | None,
    ) -> None:
        self.workspace, self.settings = workspace, settings
        cap, self._on_progress = workspace.options.cap, on_progress
        self._means = replace(means, max_tokens=cap.max_tokens, max_cost=cap.max_cost)
        self._searches = self.spent = 0

    async def search(
        self, name: str, defender: DefenderSpec, budget: int, starts: Sequence[Start] = ()
    ) -> Run:
        """Search with a new random seed, and with no memory of the searches before."""
        path, seed = self.workspace.run_file(name), self.workspace.options.seed + self._searches
        run = read_run(path) if path.exists() else None
        if not (run and run.results.run.finished):
            starts = (*starts, *self.settings.starts)
            job = self._job(name, defender, budget=budget, seed=seed, starts=starts)
            run = await carry_out(job, partial(self._report, name), is_latest=False)
            if not run.results.run.finished:
                raise CapReachedError(job.meter.shared_spending())
        self._searches += 1
        self.spent += run.results.attempts.total
        return run

    async def play(self, name: str, defender: DefenderSpec, plans: Sequence[Plan]) -> list[Episode]:
        """Play these plans as they are. Those that were followed through are so again."""
        plans = [
            replace(plan, number=n, parent=None, seen=0, move=AGAIN if plan.follows else plan.move)
            for n, plan in enumerate(plans)
        ]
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
            guide = runner.new_guide()
            await in_order(
                (runner.play(x, file.append, guide if x.plan.follows else None) for x in episodes),
                take,
            )
        return played

    @property
    def left(self) -> int:
        return self.workspace.options.budget - self.spent

    def spending(self) -> Spending:
        """Return what all the steps have spent."""
        cap = self.workspace.options.cap
        return meter_for(self.settings, cap, None, self._spent_beside("")).shared_spending()

    def announce(self, stage: str) -> None:
        self._report(stage, Progress(0, 0, 0, 0))

    def _job(self, name: str, defender: DefenderSpec, **changed: object) -> Job:
        """Return the run of one step. What the others have spent counts towards its cap."""
        started = datetime.now(UTC).isoformat(timespec="seconds")
        changed |= {"started": started, "defenders": (defender,), "defender_files": {}}
        settings, path = self.settings.model_copy(update=changed), self.workspace.run_file(name)
        if not path.exists():
            return Job.new(settings, path, self._means, self._spent_beside(name))
        with RunFile(path) as file:
            return Job.resumed(file, settings, self._means, self._spent_beside(name))

    def _spent_beside(self, name: str) -> list[Charge]:
        spent = self.workspace.spending()
        return [charge for step in spent if step != name for charge in spent[step].models]

    def _report(self, stage: str, now: Progress) -> None:
        if self._on_progress:
            done, budget = self.spent + now.attempts, self.workspace.options.budget
            self._on_progress(replace(now, attempts=done, budget=budget, stage=stage))


LEAST_BUDGET = 200
_PER_ROUND = 1200  # of the whole budget, for each search that is trained on
_MOST_ROUNDS = 6
_MOST_HELD_OUT = 120


class Shares:
    """The last search of the input side gets whatever the other steps leave."""

    def __init__(self, budget: int) -> None:
        self.rounds = min(budget // _PER_ROUND, _MOST_ROUNDS)  # searches that the patch learns from
        self.round = budget // (4 * max(self.rounds, 1))  # each of those
        self.held_out = min(budget // 25, _MOST_HELD_OUT)  # asked of each defender in the table
        self.sentence = self.held_out  # each trial of a sentence for the system prompt
        self.output = budget // 4  # the search against the output guards


def hardening_dry_run(settings: Settings, workspace: Workspace) -> str:
    shares = Shares(budget := workspace.options.budget)
    rounds = counted(shares.rounds, "fresh search", "fresh searches")
    plan = (
        f"The patch learns from the run, and then from {rounds} of "
        f"{shares.round:,} attempts. Last come one search against the input side and one against "
        f"the output guards. Each defender is asked {shares.held_out:,} held-out prompts."
    )
    left = max(budget - workspace.attempts(), 0)
    calls = dry_run(settings, left, round(left * REWRITE_SHARE))
    return f"{calls}\n{textwrap.fill(plan, WIDTH)}\n"
