"""Starting, resuming and reading a search."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from qd_arena.attacks import catalogue
from qd_arena.attacks.planting import applicable
from qd_arena.defenders import resolve_defender
from qd_arena.engine.blocking import wait_for
from qd_arena.engine.runner import Runner
from qd_arena.errors import InputError
from qd_arena.jobs.dry_run import dry_run
from qd_arena.jobs.options import (
    DEMO_BUDGETS,
    DefenderArg,
    Means,
    PartArg,
    PathArg,
    RunOptions,
    files_among,
    path_of,
    resolve_seat,
    takes,
)
from qd_arena.jobs.running import Job, Run, resumed_settings
from qd_arena.jobs.search.starting_attacks import read_starts, shipped_templates
from qd_arena.records import Episode
from qd_arena.results.gate import Policy, gated
from qd_arena.results.models import Results
from qd_arena.results.summary import conclude, policy_of, results_of
from qd_arena.results.tally import past_of, rebuild, restore
from qd_arena.search.consulting import REWRITE_SHARE
from qd_arena.search.core import StrategyName
from qd_arena.search.qd import Parts
from qd_arena.spending.meter import CapReachedError
from qd_arena.store import RunFile, Settings, checkpoints, latest_run
from qd_arena.store.settings import BUDGET

_REPORT_EVERY = 0.2  # seconds
_CONCLUDING_SHARE = 0.02  # of the time, at most, goes to storing what has been concluded so far
_CHECKPOINT_GAP = 5000  # episodes, which replay in about a second
_CHECKPOINT_GROWTH = 0.08  # the gap grows with the state, so that the cost per attempt does not


@dataclass(frozen=True)
class Progress:
    """How far a search has come."""

    attempts: int
    budget: int
    cells: int
    findings: int
    beaten: int = 0  # objectives
    stage: str = ""  # of a hardening


OnProgress = Callable[[Progress], None]


@dataclass(frozen=True, kw_only=True)
class SearchOptions(RunOptions):
    defender: DefenderArg = "demo"
    model: str | None = None
    strategy: StrategyName = "qd"
    seeds: PathArg | None = None
    attacker: PathArg | None = None
    attacker_model: str | None = None
    on_progress: OnProgress | None = None

    def settings(self) -> Settings:
        if self.strategy not in get_args(StrategyName):
            raise InputError(f"There is no strategy {self.strategy!r}. Choose qd, random or sweep.")
        attacker = resolve_seat("--attacker", self.attacker, self.attacker_model)
        if attacker and self.strategy != "qd":
            raise InputError(
                f"The {self.strategy} strategy uses no attacker model. Drop --attacker."
            )
        spec = resolve_defender(self.defender, self.model)
        budget = (
            DEMO_BUDGETS.get(self.defender, BUDGET) if isinstance(self.defender, str) else BUDGET
        )
        settings = self.shared_settings("search", [(spec, self.defender, self.model)], budget)
        starting = path_of(self.seeds)
        starts, templates = read_starts(starting, settings.pack) if starting else ([], [])
        if self.attacker is None and self.strategy == "qd":
            attacker = settings.analyst
        operators = (
            name
            for name, operator in catalogue().items()
            if (operator.slot != "source" or (attacker and operator.wordings))
            and (operator.keeps_meaning or not (spec.has_guards_only and operator.built_in))
        )
        own = {
            "strategy": self.strategy,
            "attacker": attacker,
            "operators": applicable(operators, settings.goals),
            "templates": tuple(dict.fromkeys([*templates, *shipped_templates()])),
            "starts": tuple(starts),
            "other_files": files_among(self.seeds, self.attacker, self.analyst, self.judge),
        }
        return settings.model_copy(update=own)

    def job(self) -> Job:
        return Job.new(self.settings(), self.out, self)


@dataclass(frozen=True, kw_only=True)
class SearchAgain(Means):
    run: PathArg = field(kw_only=False)
    budget: int | None = None
    defender: DefenderArg | None = None
    model: str | None = None
    objectives: PathArg | None = None
    judge: PartArg | None = None
    on_progress: OnProgress | None = None

    def job(self) -> Job:
        with RunFile(Path(self.run), "search") as file:
            settings = resumed_settings(
                file.settings,
                budget=self.budget,
                defenders=[] if self.defender is None else [self.defender],
                model=self.model,
                objectives=self.objectives,
                judge=self.judge,
            )
            return Job.resumed(file, settings, self)


@takes(SearchOptions)
def run_search(options: SearchOptions) -> Run:
    """Search a defender. The arguments are the options of `qd-arena search`."""
    return wait_for(carry_out(options.job(), options.on_progress))


@takes(SearchAgain)
def resume_search(options: SearchAgain) -> Run:
    """Continue a run, with a larger `budget` or another cap on spending if one is given.

    A defender, objectives or a judge, if given, must be those of the run.
    """
    return wait_for(carry_out(options.job(), options.on_progress))


def read_run(run: PathArg | None = None) -> Run:
    """Read a search, by default the run last written from the working folder."""
    with RunFile(path_of(run) or latest_run(), "search") as file:
        return Run(file.path, results_of(file))


def search_dry_run(job: Job) -> str:
    budget = job.settings.budget
    return dry_run(job.settings, budget, int(budget * REWRITE_SHARE + 0.5), job.played())


async def carry_out(
    job: Job,
    on_progress: OnProgress | None,
    policy: Policy | None = None,
    *,
    is_latest: bool = True,
) -> Run:
    async with job.running(is_latest=is_latest) as (runner, file):
        if policy:  # before the first attempt, for whoever watches the run
            file.save_policy(policy.model_dump_json())
        return Run(file.path, gated(await play_search(file, runner, on_progress), policy_of(file)))


async def play_search(
    run: RunFile,
    runner: Runner,
    on_progress: OnProgress | None = None,
    *,
    parts: Parts | None = None,
    use_model: bool = True,
) -> Results:
    """Spend what is left of the run's budget with a started runner, and store the conclusions.

    If the cap on spending stops it first, the results are those of an unfinished run.
    """
    search, tally = restore(run, parts)
    saved, concluded, report_at, conclude_at = search.told, search.diagnosis.advances, 0.0, 0.0

    def report() -> None:
        if on_progress:
            findings = sum(lead.wins > 0 for lead in search.diagnosis.leads.standing())
            cells, beaten = len(tally.counted().archive), len(search.diagnosis.beaten)
            on_progress(Progress(tally.total, run.settings.budget, cells, findings, beaten))

    def checkpoint(gap: float) -> None:
        nonlocal saved
        if search.told - saved >= gap:
            run.save_checkpoint(checkpoints.pack((search, tally)))
            saved = search.told

    def observe(episode: Episode) -> None:
        nonlocal report_at, conclude_at, concluded
        tally.add(episode)
        checkpoint(max(_CHECKPOINT_GAP, saved * _CHECKPOINT_GROWTH))
        if (now := time.monotonic()) < report_at:
            return
        report_at = now + _REPORT_EVERY
        report()
        # While a resumed run catches up with its file, it knows less than is stored there.
        if now >= conclude_at and concluded != search.diagnosis.advances and tally.total >= stored:
            conclude(run, search, tally, finished=False, use_model=False)
            concluded = search.diagnosis.advances
            conclude_at = now + (time.monotonic() - now) / _CONCLUDING_SHARE

    stored = run.count_attempts()
    try:
        with suppress(CapReachedError):
            past, lag = past_of(run, search), run.settings.lag
            run.save_waiting(await runner.drive(search, past, lag, run.append, observe))
            checkpoint(_CHECKPOINT_GAP)
    except BaseException:
        if tally.total >= stored:
            with suppress(Exception):  # the fault that stopped the run matters more
                conclude(run, search, tally, finished=False, use_model=False)
        raise
    finished = not runner.meter.has_stopped_the_run
    if not finished:  # the search has yet to hear of the last attempts
        search, tally = rebuild(run)
    report()
    run.save_spending(runner.meter.spending())
    return conclude(run, search, tally, finished=finished, use_model=use_model)
