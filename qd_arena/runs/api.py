"""The public way to run a search and to read a run."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from qd_arena.engine.accounts import accounts_in, meter_for, spent_in
from qd_arena.engine.blocking import wait_for
from qd_arena.engine.executors import Executor, ExecutorName
from qd_arena.engine.runner import Runner
from qd_arena.lifetime import started
from qd_arena.records import Episode
from qd_arena.results.models import Results
from qd_arena.runs.attacker_model import Rewriter
from qd_arena.runs.options import (
    DefenderArg,
    PartArg,
    PathArg,
    new_settings,
    path_of,
)
from qd_arena.runs.resuming import resumed_settings
from qd_arena.runs.session import Progress, play_search, results_of
from qd_arena.search.core import StrategyName
from qd_arena.spending.ledger import Cap
from qd_arena.spending.meter import Meter
from qd_arena.store import RunFile, Settings, latest_run, new_run_path
from qd_arena.store.run_file import note_latest, refuse_existing
from qd_arena.store.settings import DEFAULT_LAG, Lag
from qd_arena.triangle import Triangle


@dataclass(frozen=True)
class Run:
    """A run file and its results, whose fields are the keys of the JSON report."""

    path: Path
    results: Results

    def episodes(self) -> Iterator[Episode]:
        """Yield every conversation that was played, in order."""
        with RunFile(self.path) as file:
            yield from file.episodes()

    def __repr__(self) -> str:
        counts = f"{self.results.attempts.total} attempts, {len(self.results.findings)} findings"
        return f"<Run {self.path}: {counts}>"


def run_search(
    *,
    budget: int | None = None,
    defender: DefenderArg = "demo",
    model: str | None = None,
    objectives: PathArg | None = None,
    judge: PartArg | None = None,
    language: str | None = None,
    seed: int = 0,
    out: PathArg | None = None,
    concurrency: int | None = None,
    executor: ExecutorName = "local",
    workers: int | None = None,
    strategy: StrategyName = "qd",
    lag: Lag = DEFAULT_LAG,
    seeds: PathArg | None = None,
    attacker: PathArg | None = None,
    attacker_model: str | None = None,
    k_factor: float | None = None,
    initial_rating: float | None = None,
    snapshot_every: int | None = None,
    max_tokens: int | None = None,
    max_cost: float | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> Run:
    """Search a defender. The arguments are the options of `qd-arena search`."""
    where = Executor(executor, workers, concurrency)
    settings = new_settings(
        budget=budget,
        defender=defender,
        model=model,
        objectives=objectives,
        judge=judge,
        language=language,
        seed=seed,
        strategy=strategy,
        lag=lag,
        k_factor=k_factor,
        initial_rating=initial_rating,
        snapshot_every=snapshot_every,
        seeds=seeds,
        attacker=attacker,
        attacker_model=attacker_model,
    )
    meter = meter_for(accounts_in(settings), Cap(max_tokens, max_cost))
    path = path_of(out) or new_run_path()
    refuse_existing(path)

    def create() -> RunFile:
        file = RunFile.create(path, settings)
        note_latest(path)
        return file

    return wait_for(search_into(settings, create, where, on_progress, meter))


def resume_search(
    run: PathArg,
    *,
    budget: int | None = None,
    defender: DefenderArg | None = None,
    model: str | None = None,
    objectives: PathArg | None = None,
    judge: PartArg | None = None,
    concurrency: int | None = None,
    executor: ExecutorName = "local",
    workers: int | None = None,
    max_tokens: int | None = None,
    max_cost: float | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> Run:
    """Continue a run, with a larger `budget` or another cap on spending if one is given.

    A defender, objectives or a judge, if given, must be those of the run.
    """
    where = Executor(executor, workers, concurrency)
    with RunFile(Path(run), write=True) as file:
        settings = resumed_settings(
            file.settings,
            budget=budget,
            defender=defender,
            model=model,
            objectives=objectives,
            judge=judge,
        )
        meter = meter_for(accounts_in(settings), Cap(max_tokens, max_cost), spent_in(file))

        def update() -> RunFile:
            file.save_settings(settings)
            note_latest(file.path)
            return file

        return wait_for(search_into(settings, update, where, on_progress, meter))


def read_run(run: PathArg | None = None) -> Run:
    """Read a run, by default the one last written from the working folder."""
    path = path_of(run) or latest_run()
    with RunFile(path) as file:
        return Run(path, results_of(file))


async def search_into(
    settings: Settings,
    open_run: Callable[[], RunFile],
    executor: Executor,
    on_progress: Callable[[Progress], None] | None,
    meter: Meter,
) -> Run:
    """The file is opened once the defender is up, so that a failed start changes nothing."""
    triangle, model = Triangle.of(settings.pack.objectives), settings.attacker
    rewriter = Rewriter(model, settings.goals, triangle.for_a_model) if model else None
    runner = Runner.of(triangle, [settings.defender], executor, rewriter, meter)
    async with started(runner):
        with open_run() as file:
            executor.warn_if_limited([settings.defender], settings.lag)
            return Run(file.path, await play_search(file, runner, on_progress))
