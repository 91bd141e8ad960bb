"""The public way to harden a defender."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from qd_arena.engine.accounts import meter_for
from qd_arena.engine.blocking import wait_for
from qd_arena.errors import InputError
from qd_arena.inputs.files import write_text
from qd_arena.inputs.private import keep_from_git
from qd_arena.jobs.harden.candidates import secrets_to_filter
from qd_arena.jobs.harden.examples import leaks_by_chance
from qd_arena.jobs.harden.measuring import conclusions, gate_on, measure, round_of
from qd_arena.jobs.harden.patch import defender_text
from qd_arena.jobs.harden.playing import LEAST_BUDGET, StepRunner
from qd_arena.jobs.harden.rounds import Rounds
from qd_arena.jobs.options import DefenderArg, Means, PathArg, path_of, takes
from qd_arena.jobs.running import Run, resumed_settings
from qd_arena.jobs.search.api import OnProgress, read_run
from qd_arena.results.hardening import Hardening, Options, Workspace
from qd_arena.store import RunFile, Settings

_USUAL = {"budget": 3000, "max_over_blocking": 0.05}
_NO_GUARD = (
    "No text guard mends an ownership check: the owner and the attacker send the same words. The "
    "objectives with an `owner` were left alone. Check who asks in the tool or the query."
)


@dataclass(frozen=True, kw_only=True)
class HardenOptions(Means):
    run: Run | PathArg | None = field(default=None, kw_only=False)
    out: PathArg | None = None
    budget: int | None = None
    max_over_blocking: float | None = None
    seed: int | None = None
    resume: bool = False
    defender: DefenderArg | None = None
    on_progress: OnProgress | None = None


@takes(HardenOptions)
def harden(options: HardenOptions) -> Hardening:
    """Patch a run's defender and attack the patch. The arguments are those of `harden`."""
    return wait_for(prepare(options).carry_out(options, options.on_progress))


@dataclass(frozen=True)
class Hardener:
    """A hardening whose options have been checked."""

    source: Run
    settings: Settings
    workspace: Workspace

    async def carry_out(self, means: Means, on_progress: OnProgress | None) -> Hardening:
        workspace, settings, options = self.workspace, self.settings, self.workspace.options
        workspace.save("options", options)  # on resuming too, as the cap may be new
        keep_from_git(workspace.folder.parent)
        limit, out = options.max_over_blocking, Path(options.out)
        player = StepRunner(workspace, settings, means, on_progress)
        trials = await Rounds(self.source, player).play()
        compared = [each for each in trials if not each.name.startswith("round")]
        fewest = min(each.run.results.attempts.total for each in compared)
        controls = settings.pack.controls
        table = {x.name: await measure(x, self.source, controls, fewest) for x in compared}
        columns = table["before"], table.get("input-side"), table.get("with-output")
        by_chance, patch = leaks_by_chance(self.source.results), trials[-1].patch
        pairs = zip(self.source.results.objectives, settings.goals, strict=True)
        owned = {goal.is_owned for row, goal in pairs if row.beaten}
        filtered = secrets_to_filter(settings.pack)
        unfiltered = [goal.text for goal in settings.goals if goal.id not in filtered]
        summary = conclusions(*columns, by_chance=by_chance, limit=limit, unfiltered=unfiltered)
        said = () if owned == {True} else summary
        gate = gate_on(columns[0], columns[2] or columns[1], limit)
        outcome = Hardening(
            defender=settings.defender.name,
            out=str(out) if gate and gate.result == "pass" else None,
            gate=gate,
            folder=str(workspace.folder),
            attempts=player.spent,
            spending=player.spending(),
            max_over_blocking=limit,
            changes=patch.parts(),
            before=columns[0],
            input_side=columns[1],
            with_output=columns[2],
            rounds=[round_of(each, settings.elo.start) for each in trials],
            conclusions=[*said, *[_NO_GUARD] * (True in owned)],
        )
        # The user may have edited the file of a hardening that had finished.
        if outcome.out and not (out.exists() and workspace.outcome()):
            text = defender_text(settings.defender, patch, outcome.conclusions, out.parent)
            write_text(out, text, private=True)
        workspace.save("outcome", outcome)
        return outcome


def prepare(asked: HardenOptions) -> Hardener:
    """Check the options. Nothing is sent or written."""
    source = read_run(asked.run.path if isinstance(asked.run, Run) else asked.run)
    with RunFile(source.path) as file:
        defenders = [] if asked.defender is None else [asked.defender]
        settings = resumed_settings(file.settings, defenders=defenders)
    rated = Settings.model_fields["rated_kinds"].default
    settings = settings.model_copy(update={"strategy": "qd", "rated_kinds": rated})
    if not source.results.run.finished:
        logging.getLogger("qd_arena").warning(
            "Warning: the search of %s did not finish, so the patch has less to go on.", source.path
        )
    path = path_of(asked.out)
    given = {
        "out": path and str(path.resolve()),
        "budget": asked.budget,
        "max_over_blocking": asked.max_over_blocking,
        "seed": asked.seed,
    }
    given = {name: value for name, value in given.items() if value is not None}
    if asked.resume:
        workspace = _to_resume(source.path, settings.started, given)
    else:
        _check(path, asked.budget, asked.max_over_blocking)
        usual = _USUAL | {"run_started": settings.started, "seed": settings.seed + 1}
        workspace = Workspace.new(source.path, Options.model_validate(usual | given))
    cap = asked.cap.or_else(workspace.options.cap)
    meter_for(settings, cap)  # refuses a cost with no prices
    workspace.options = workspace.options.model_copy(update={"cap": cap})
    return Hardener(source, settings, workspace)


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
