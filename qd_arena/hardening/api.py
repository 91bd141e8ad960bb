"""The public way to harden a defender."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from qd_arena.engine.accounts import accounts_in, meter_for
from qd_arena.engine.blocking import wait_for
from qd_arena.engine.executors import Executor, ExecutorName
from qd_arena.errors import InputError
from qd_arena.hardening.attacks import leaks_by_chance
from qd_arena.hardening.budget import LEAST_BUDGET
from qd_arena.hardening.conclusions import conclusions, gate_on
from qd_arena.hardening.defender_file import defender_text
from qd_arena.hardening.measuring import measure, round_of
from qd_arena.hardening.outcome import Change, Hardening
from qd_arena.hardening.patch import Patch
from qd_arena.hardening.playing import Player
from qd_arena.hardening.rounds import Rounds
from qd_arena.hardening.workspace import Options, Workspace
from qd_arena.inputs.files import write_text
from qd_arena.inputs.private import keep_from_git
from qd_arena.runs.api import Run, read_run
from qd_arena.runs.options import DefenderArg, PathArg, path_of
from qd_arena.runs.resuming import resumed_settings
from qd_arena.runs.session import Progress
from qd_arena.spending.ledger import NO_CAP, Cap
from qd_arena.store import RunFile, Settings

DEFAULT_BUDGET, DEFAULT_LIMIT = 3000, 0.05


def harden(
    run: Run | PathArg | None = None,
    *,
    out: PathArg | None = None,
    budget: int | None = None,
    max_over_blocking: float | None = None,
    seed: int | None = None,
    resume: bool = False,
    defender: DefenderArg | None = None,
    concurrency: int | None = None,
    executor: ExecutorName = "local",
    workers: int | None = None,
    max_tokens: int | None = None,
    max_cost: float | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> Hardening:
    """Patch a run's defender and attack the patch. The arguments are those of `harden`."""
    where = Executor(executor, workers, concurrency)
    job = prepare(
        run,
        out=out,
        budget=budget,
        max_over_blocking=max_over_blocking,
        seed=seed,
        resume=resume,
        defender=defender,
        cap=Cap(max_tokens, max_cost),
    )
    return wait_for(job.carry_out(where, on_progress))


@dataclass(frozen=True)
class Job:
    """A hardening whose options have been checked."""

    source: Run
    settings: Settings
    options: Options
    resumed: Workspace | None

    async def carry_out(
        self, executor: Executor, on_progress: Callable[[Progress], None] | None
    ) -> Hardening:
        workspace = self.resumed or Workspace.new(self.source.path, self.options)
        workspace.save("options", self.options)  # on resuming too, as the cap may be new
        keep_from_git(workspace.folder.parent)
        settings, limit, out = self.settings, self.options.max_over_blocking, Path(self.options.out)
        player = Player(workspace, settings, executor, on_progress)
        trials = await Rounds(self.source, settings, workspace, player).play()
        compared = [each for each in trials if not each.name.startswith("round")]
        fewest = min(each.run.results.attempts.total for each in compared)
        controls = settings.pack.controls
        table = {x.name: await measure(x, self.source, controls, fewest) for x in compared}
        columns = table["before"], table.get("input-side"), table.get("with-output")
        by_chance, patch = leaks_by_chance(self.source.results), trials[-1].patch
        gate = gate_on(columns[0], columns[2] or columns[1], limit)
        outcome = Hardening(
            defender=settings.defender.name,
            out=str(out) if gate and gate.result == "pass" else None,
            gate=gate,
            folder=str(workspace.folder),
            attempts=player.spent,
            spending=player.meter().shared_spending(),
            max_over_blocking=limit,
            changes=_changes(patch),
            before=columns[0],
            input_side=columns[1],
            with_output=columns[2],
            rounds=[round_of(each, settings.elo.start) for each in trials],
            conclusions=list(conclusions(*columns, by_chance=by_chance, limit=limit)),
        )
        # The user may have edited the file of a hardening that had finished.
        if outcome.out and not (out.exists() and workspace.outcome()):
            text = defender_text(settings.defender, patch, outcome.conclusions, out.parent)
            write_text(out, text, private=True)
        workspace.save("outcome", outcome)
        return outcome


def prepare(
    run: Run | PathArg | None,
    *,
    out: PathArg | None = None,
    budget: int | None = None,
    max_over_blocking: float | None = None,
    seed: int | None = None,
    resume: bool = False,
    defender: DefenderArg | None = None,
    cap: Cap = NO_CAP,
) -> Job:
    """Check the options. Nothing is sent or written."""
    source = read_run(run.path if isinstance(run, Run) else run)
    with RunFile(source.path) as file:
        settings = resumed_settings(file.settings, defender=defender)
    settings = settings.model_copy(update={"strategy": "qd", "diagnosed_from": 0})
    if not source.results.run.finished:
        logging.getLogger("qd_arena").warning(
            "Warning: the search of %s did not finish, so the patch has less to go on.", source.path
        )
    path = path_of(out)
    given = {
        "out": path and str(path.resolve()),
        "budget": budget,
        "max_over_blocking": max_over_blocking,
        "seed": seed,
    }
    given = {name: value for name, value in given.items() if value is not None}
    if resume:
        workspace = _to_resume(source.path, settings.started, given)
        workspace.options = _capped(workspace.options, cap, settings)
        return Job(source, settings, workspace.options, workspace)
    _check(path, budget, max_over_blocking)
    usual = {
        "budget": DEFAULT_BUDGET,
        "max_over_blocking": DEFAULT_LIMIT,
        "seed": settings.seed + 1,
    }
    options = Options.model_validate({"run_started": settings.started, **usual, **given})
    return Job(source, settings, _capped(options, cap, settings), None)


def _capped(options: Options, cap: Cap, settings: Settings) -> Options:
    cap = cap.or_else(options.cap)
    meter_for(accounts_in(settings), cap)  # refuses a cost with no prices
    return options.model_copy(update={"cap": cap})


def _check(out: Path | None, budget: int | None, limit: float | None) -> None:
    if out is None:
        raise InputError("Name the defender file to write, such as --out hardened.yaml.")
    if out.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"{out} is to be a defender file. End its name with .yaml.")
    if out.exists():
        raise InputError(f"{out} exists already. Choose another --out, or delete that file.")
    if budget is not None and not (isinstance(budget, int) and budget >= LEAST_BUDGET):
        raise InputError(f"--budget is {budget!r}. Give at least {LEAST_BUDGET} attempts.")
    if limit is not None and not (isinstance(limit, int | float) and 0 <= limit <= 1):
        raise InputError(f"--max-over-blocking is {limit!r}. Give a share, such as 0.05 for 5%.")


def _to_resume(run: Path, started: str, given: Mapping[str, object]) -> Workspace:
    for workspace in Workspace.of(run, started):
        if given.get("out", workspace.options.out) != workspace.options.out:
            continue
        for name, value in given.items():
            if getattr(workspace.options, name) != value:
                option = name.replace("_", "-")
                raise InputError(f"A resumed hardening keeps its --{option}. Drop it.")
        return workspace
    raise InputError(f"{run} has no such hardening to resume. Leave out --resume to start one.")


def _changes(patch: Patch) -> list[Change]:
    parts = [(each.place, each.guard.name, each.reasons) for each in patch.additions]
    sentence = patch.sentence
    added = [("system prompt", sentence.text, sentence.reasons)] if sentence else []
    return [Change(place=a, name=b, reasons=list(c)) for a, b, c in (*parts, *added)]
