"""Playing a tournament."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from qd_arena.arena.episodes import EpisodeSpeakers
from qd_arena.arena.options import ATTACKERS, BUDGET, DEFENDERS, TURNS, new_tournament, resumed
from qd_arena.arena.reading import save_snapshots, standings_of
from qd_arena.arena.schedule import Lane, Schedule, attempts_each, lanes_of
from qd_arena.arena.standings import Standings
from qd_arena.engine.accounts import accounts_in, meter_for, spent_in
from qd_arena.engine.blocking import wait_for
from qd_arena.engine.executors import Executor, ExecutorName
from qd_arena.engine.runner import Runner
from qd_arena.engine.tasks import task_group
from qd_arena.errors import UnavailableError
from qd_arena.lifetime import started
from qd_arena.records import WINS, Episode, Rate
from qd_arena.results.over_blocking import OverBlocking
from qd_arena.runs import dry_run
from qd_arena.runs.options import DefenderArg, PartArg, PathArg, path_of
from qd_arena.spending.ledger import Cap
from qd_arena.spending.meter import CapReachedError, Meter
from qd_arena.store import ArenaFile, ArenaSettings, new_run_path
from qd_arena.store.run_file import note_latest, refuse_existing
from qd_arena.store.settings import DEFAULT_LAG, Lag
from qd_arena.triangle import Triangle

OnProgress = Callable[[int, int, int], None]  # attempts made, the most in all, and wins


@dataclass(frozen=True)
class Tournament:
    """A tournament's file and its results, whose fields are the keys of the JSON report."""

    path: Path
    results: Standings


class UnfinishedError(UnavailableError):
    """A defender failed. The others have played to the end, and `tournament` has their results."""

    def __init__(self, message: str, tournament: Tournament) -> None:
        super().__init__(message)
        self.tournament = tournament


def run_tournament(
    *,
    attackers: Sequence[PathArg] = ATTACKERS,
    defenders: Sequence[DefenderArg] = DEFENDERS,
    models: Sequence[str] = (),
    objectives: PathArg | None = None,
    judge: PartArg | None = None,
    language: str | None = None,
    budget: int = BUDGET,
    turns: int = TURNS,
    writer: PathArg | None = None,
    writer_model: str | None = None,
    seed: int = 0,
    lag: Lag = DEFAULT_LAG,
    k_factor: float | None = None,
    initial_rating: float | None = None,
    snapshot_every: int | None = None,
    out: PathArg | None = None,
    concurrency: int | None = None,
    executor: ExecutorName = "local",
    workers: int | None = None,
    max_tokens: int | None = None,
    max_cost: float | None = None,
    on_progress: OnProgress | None = None,
) -> Tournament:
    """Play attackers against defenders. The arguments are the options of `qd-arena tournament`."""
    where = Executor(executor, workers, concurrency)
    settings = new_tournament(
        attackers=attackers,
        defenders=defenders,
        models=models,
        objectives=objectives,
        judge=judge,
        language=language,
        budget=budget,
        turns=turns,
        writer=writer,
        writer_model=writer_model,
        seed=seed,
        lag=lag,
        k_factor=k_factor,
        initial_rating=initial_rating,
        snapshot_every=snapshot_every,
    )
    meter = meter_for(accounts_in(settings), Cap(max_tokens, max_cost))
    path = path_of(out) or new_run_path()
    refuse_existing(path)
    create = partial(ArenaFile.create, path, settings)
    return wait_for(_play(settings, create, where, on_progress, meter))


def resume_tournament(
    run: PathArg,
    *,
    defenders: Sequence[DefenderArg] = (),
    concurrency: int | None = None,
    executor: ExecutorName = "local",
    workers: int | None = None,
    max_tokens: int | None = None,
    max_cost: float | None = None,
    on_progress: OnProgress | None = None,
) -> Tournament:
    """Continue a tournament. Defenders that were objects must be given again, in their order."""
    where = Executor(executor, workers, concurrency)
    with ArenaFile(Path(run), write=True) as file:
        settings = resumed(file.settings, defenders)
        meter = meter_for(accounts_in(settings), Cap(max_tokens, max_cost), spent_in(file))
        return wait_for(_play(settings, lambda: file, where, on_progress, meter))


def tournament_dry_run(settings: ArenaSettings, played: Iterable[Episode] = ()) -> str:
    left = Counter({spec.name: attempts_each(settings) for spec in settings.defenders})
    written = settings.budget * len(left)
    for episode in played:
        assert episode.plan.seat is not None
        left[episode.plan.seat.defender] -= len(episode.attempts)
        written -= len(episode.attempts) if episode.plan.seat.attacker == "writer" else 0
    return dry_run.dry_run_text(
        left.total(),
        [
            *(
                x
                for spec in settings.defenders
                for x in dry_run.defender_calls(spec, left[spec.name])
            ),
            dry_run.attacker_calls(settings.writer, written),
            dry_run.judge_calls(settings.pack.objectives, left.total()),
        ],
    )


async def _play(
    settings: ArenaSettings,
    open_run: Callable[[], ArenaFile],
    executor: Executor,
    on_progress: OnProgress | None,
    meter: Meter,
) -> Tournament:
    """The file is opened once a defender is up, so that a failed start changes nothing."""
    triangle = Triangle.of(settings.pack.objectives)
    speakers = EpisodeSpeakers(settings.goals, settings.writer, triangle.for_a_model)
    runner = Runner.of(triangle, settings.defenders, executor, speakers, meter)
    most, made, wins = attempts_each(settings) * len(settings.defenders), 0, 0

    def observe(episode: Episode) -> None:
        nonlocal made, wins
        made, wins = made + len(episode.attempts), wins + (episode.outcome in WINS)
        if on_progress:
            on_progress(made, most, wins)

    async def play_lane(lane: Lane) -> None:
        try:
            await runner.drive(
                Schedule(settings, lane.defenders),
                lane.past(file),
                lag=settings.lag,
                record=lambda episode: file.append(lane.as_stored(episode)),
                observe=observe,
                defender=lane.defenders[0],
            )
        except UnavailableError as error:
            if error not in runner.failures().values():
                raise

    async with started(runner):
        with open_run() as file:
            note_latest(file.path)
            executor.warn_if_limited(settings.defenders, settings.lag)
            with file.keeping_count(meter), suppress(CapReachedError):
                async with task_group() as group:
                    for lane in lanes_of(settings):
                        group.create_task(play_lane(lane))
            save_snapshots(file)
            if not (failures := runner.failures()) and not meter.has_stopped_the_run:
                file.finish(_over_blocking(file))
            tournament = Tournament(file.path, standings_of(file))
    if failures:
        causes = (
            f"Play on {name} stopped: {str(error).rstrip('.')}." for name, error in failures.items()
        )
        raise UnfinishedError(" ".join(causes), tournament)
    return tournament


def _over_blocking(file: ArenaFile) -> dict[str, Rate]:
    tallies = {spec.name: OverBlocking() for spec in file.settings.defenders}
    for episode in file.episodes():
        assert episode.plan.seat is not None
        tallies[episode.plan.seat.defender].add(episode)
    return {name: tally.rate(use_model=True) for name, tally in tallies.items()}
