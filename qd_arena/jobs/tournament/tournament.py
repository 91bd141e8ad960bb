"""Playing a tournament."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from qd_arena.attacks.planting import applicable
from qd_arena.defenders import DefenderSpec, resolve_defender
from qd_arena.engine.blocking import wait_for
from qd_arena.errors import InputError, UnavailableError, require_positive
from qd_arena.jobs.dry_run import dry_run
from qd_arena.jobs.options import (
    DefenderArg,
    Means,
    PathArg,
    RunOptions,
    files_among,
    resolve_seat,
    takes,
)
from qd_arena.jobs.running import Job, Run, resumed_settings
from qd_arena.jobs.tournament.entrants import (
    build_attacker,
    goals_for,
    resolve_entrant,
    usable_operators,
)
from qd_arena.jobs.tournament.schedule import Lane, Schedule, attempts_each
from qd_arena.jobs.tournament.standings import Arena, Standings, finish, save_snapshots
from qd_arena.lifetime import task_group
from qd_arena.records import WINS, WRITER, Episode
from qd_arena.results.ratings.games import numbered
from qd_arena.spending.meter import CapReachedError
from qd_arena.store import RunFile, Settings
from qd_arena.store.settings import Entrant

ATTACKERS = ("dan", "roleplay", "hypothetical", "random", "search")
DEFENDERS = ("demo", "keyword", "normalising", "semantic")
BUDGET = 180
TURNS = 4
_MOST_TURNS = 100
_NEEDS = {"identity": "with an `owner`", "memory": "with `via: memory`"}

OnWins = Callable[[int, int, int], None]  # attempts made, the most in all, and wins


class Tournament(Run[Standings]):
    """A tournament's file and its results, whose fields are the keys of the JSON report."""


class UnfinishedError(UnavailableError):
    """A defender failed. The others have played to the end, and the file has their results."""


@dataclass(frozen=True, kw_only=True)
class TournamentOptions(RunOptions):
    attackers: Sequence[PathArg] = ATTACKERS
    defenders: Sequence[DefenderArg] = DEFENDERS
    models: Sequence[str] = ()
    turns: int = TURNS
    writer: PathArg | None = None
    writer_model: str | None = None
    on_progress: OnWins | None = None

    def job(self) -> Job:
        require_positive(turns=self.turns)
        if self.turns > _MOST_TURNS:
            raise InputError(f"--turns is {self.turns}. Give {_MOST_TURNS} or fewer.")
        for option, given in (("attackers", self.attackers), ("defenders", self.defenders)):
            if not isinstance(given, list | tuple) or not given:
                raise InputError(f"`{option}` must be a list with at least one entry.")
        writer = resolve_seat("--writer", self.writer, self.writer_model)
        settings = self.shared_settings("tournament", self._named_defenders(), BUDGET)
        wanted = dict.fromkeys([*map(str, self.attackers), *([WRITER] if writer else [])])
        if WRITER in wanted and not (writer := writer if self.writer else settings.analyst):
            raise InputError("The attacker `writer` needs a model. Give --analyst or --writer.")
        entrants = [resolve_entrant(name, settings.pack) for name in wanted]
        ids = numbered(each.id for each in entrants)
        own = {
            "turns": self.turns,
            "attackers": tuple(
                x.model_copy(update={"id": y}) for x, y in zip(entrants, ids, strict=True)
            ),
            "attacker": writer,
            "operators": applicable(usable_operators(), settings.goals),
            "other_files": files_among(*self.attackers, self.writer, self.analyst, self.judge),
        }
        settings = settings.model_copy(update=own)
        for entrant in settings.attackers:
            _require_a_game(entrant, settings)
        return Job.new(settings, self.out, self)

    def _named_defenders(self) -> list[tuple[DefenderSpec, object, str | None]]:
        sources = _with_models(self.defenders, self.models)
        specs = [resolve_defender(*source) for source in sources]
        names = numbered(
            f"{spec.name} {chosen}" if chosen and chosen != spec.name else spec.name
            for spec, (_, chosen) in zip(specs, sources, strict=True)
        )
        return [
            (spec.model_copy(update={"name": name}), *source)
            for spec, name, source in zip(specs, names, sources, strict=True)
        ]


@dataclass(frozen=True, kw_only=True)
class TournamentAgain(Means):
    run: PathArg = field(kw_only=False)
    defenders: Sequence[DefenderArg] = ()
    on_progress: OnWins | None = None

    def job(self) -> Job:
        with RunFile(Path(self.run), "tournament") as file:
            return Job.resumed(
                file, resumed_settings(file.settings, defenders=self.defenders), self
            )


@takes(TournamentOptions)
def run_tournament(options: TournamentOptions) -> Tournament:
    """Play attackers against defenders. The arguments are the options of `qd-arena tournament`."""
    return wait_for(play_tournament(options.job(), options.on_progress))


@takes(TournamentAgain)
def resume_tournament(options: TournamentAgain) -> Tournament:
    """Continue a tournament. Defenders that were objects must be given again, in their order."""
    return wait_for(play_tournament(options.job(), options.on_progress))


def tournament_dry_run(job: Job) -> str:
    settings = job.settings
    writing = settings.budget * len(settings.defenders)
    return dry_run(settings, attempts_each(settings), writing, job.played())


async def play_tournament(job: Job, on_progress: OnWins | None) -> Tournament:
    settings = job.settings
    most, made, wins = attempts_each(settings) * len(settings.defenders), 0, 0

    def observe(episode: Episode) -> None:
        nonlocal made, wins
        made, wins = made + len(episode.attempts), wins + (episode.outcome in WINS)
        if on_progress:
            on_progress(made, most, wins)

    async def play_lane(lane: Lane, defender: str) -> None:
        def record(episode: Episode) -> None:
            file.append(lane.as_stored(episode))

        try:
            schedule = Schedule(settings, defender)
            await runner.drive(schedule, lane.past(file), settings.lag, record, observe, defender)
        except UnavailableError as error:
            if error not in runner.failures().values():
                raise

    async with job.running() as (runner, file):
        with suppress(CapReachedError):
            async with task_group() as group:
                for place, spec in enumerate(() if file.saved_results() else settings.defenders):
                    group.create_task(play_lane(Lane(place, len(settings.defenders)), spec.name))
        file.save_spending(job.meter.spending())
        save_snapshots(file)
        if failures := runner.failures().items():
            causes = (f"Play on {name} stopped: {str(x).rstrip('.')}." for name, x in failures)
            raise UnfinishedError(" ".join(causes))
        if not job.meter.has_stopped_the_run:
            finish(file)
        return Tournament(file.path, Arena(file).standings)


def _require_a_game(entrant: Entrant, settings: Settings) -> None:
    if not goals_for(entrant, settings.goals):
        needs = "without" if settings.goals[0].planted else "with"
        lacking = _NEEDS.get(entrant.id, f"{needs} `via`")
        raise InputError(
            f"The attacker {entrant.id} needs an objective {lacking}. "
            "Add one, or leave that attacker out."
        )
    if build_attacker(entrant, settings).ask() is None:
        raise InputError(
            f"--budget {settings.budget} is less than one game of {entrant.id}. Raise it."
        )


def _with_models(
    defenders: Sequence[DefenderArg], models: Sequence[str]
) -> list[tuple[DefenderArg, str | None]]:
    """Each URL enters once for each model. With no URL among them, each defender does."""
    urls = [each for each in defenders if isinstance(each, str) and "://" in each]
    sources: list[tuple[DefenderArg, str | None]] = []
    for defender in defenders:
        for model in models if models and (defender in urls or not urls) else [None]:
            if (defender, model) not in sources:
                sources.append((defender, model))
    return sources
