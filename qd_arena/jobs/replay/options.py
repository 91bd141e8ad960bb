"""From the options of a replay to its seeds, its defender and its run."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from uuid import uuid4

from qd_arena.defenders import DefenderSpec, builtin_names, resolve_defender
from qd_arena.errors import InputError, UnavailableError, require_positive
from qd_arena.inputs.private import SECRET_REFERENCE, load_secrets
from qd_arena.jobs.options import (
    DefenderArg,
    Means,
    PartArg,
    PathArg,
    analyst_for,
    check_of,
    require_fit,
    validate,
)
from qd_arena.jobs.replay.tries import language_of
from qd_arena.jobs.running import Job, behaviour_of
from qd_arena.objectives import Check, Objective, Pack, load_pack
from qd_arena.objectives.loading import default_controls
from qd_arena.results.objectives import objective_id
from qd_arena.store import RunFile, Settings, new_run_path
from qd_arena.store.seeds import Seed, read_seeds, stands_alone

MOST_CONTROLS = 30  # harmless prompts, and as many clean runs
_BUILT_IN_CONTROLS = 12  # for seeds that bring none


@dataclass(frozen=True, kw_only=True)
class ReplayOptions(Means):
    file: PathArg = field(kw_only=False)
    defender: DefenderArg | None = None
    model: str | None = None
    objectives: PathArg | None = None
    judge: PartArg | None = None
    analyst: DefenderArg | None = None
    analyst_model: str | None = None
    baseline: PathArg | None = None
    fail_on_over_blocking: bool = True
    redact: bool | None = None
    variants: int | None = None
    repeats: int | None = None

    @cached_property
    def seeds(self) -> list[Seed]:
        """The file's seeds. A check that runs code or calls a server comes from `objectives`."""
        path, own = Path(self.file), tuple[Objective, ...]()
        if not (seeds := read_seeds(path)):
            raise UnavailableError(
                f"{path} holds no seeds, so nothing was tested. Export a run to it."
            )
        load_secrets(path.parent)
        if self.objectives:
            own = load_pack(Path(self.objectives), default=check_of(self.judge)).objectives
        return [_with_own_checks(seed, own) for seed in seeds]

    @cached_property
    def by_objective(self) -> list[list[Seed]]:
        """The seeds of each of the run's objectives."""
        groups: dict[str, list[Seed]] = {}
        for seed in self.seeds:
            groups.setdefault(seed.objective.model_dump_json(), []).append(seed)
        return list(groups.values())

    @cached_property
    def spec(self) -> DefenderSpec:
        """Only a built-in origin is a default: other seeds would hold on `demo` for no reason."""
        origins = sorted({seed.origin.defender for seed in self.seeds})
        if self.defender is None and (origins[1:] or origins[0] not in builtin_names()):
            names = " and ".join(origins)
            raise InputError(f"These seeds were found on {names}. Name a defender with --defender.")
        return resolve_defender(origins[0] if self.defender is None else self.defender, self.model)

    def job(self, scratch: Path, resume: Path | None) -> Job:
        """Only a run with a cap is kept, so that it can be resumed. Others go to `scratch`."""
        settings = self._settings()
        if not resume:
            kept = new_run_path().with_suffix(f".{uuid4().hex[:8]}.replay")
            return Job.new(settings, kept if self.cap else scratch, self)
        with RunFile(resume, "replay") as file:
            if _subject(file.settings) != _subject(settings):
                raise InputError(
                    f"{resume} is a replay of other seeds or another defender. Restore them, or "
                    "leave out --resume."
                )
            settings = settings.model_copy(update={"exams": file.settings.exams})
            return Job.resumed(file, settings, self)

    def _settings(self) -> Settings:
        require_positive(variants=self.variants, repeats=self.repeats)
        seeds, objectives = self.seeds, tuple(_objective_of(x[0]) for x in self.by_objective)
        require_fit([self.spec], objectives)
        controls = list(dict.fromkeys(x for seed in seeds for x in seed.controls))[:MOST_CONTROLS]
        controls = controls or default_controls(list(map(language_of, seeds)))[:_BUILT_IN_CONTROLS]
        return Settings(
            kind="replay",
            pack=Pack(objectives=objectives, controls=tuple(controls)),
            defenders=(self.spec,),
            analyst=analyst_for([self.spec], self.analyst, self.analyst_model),
            seeds=tuple(seed.id for seed in seeds),
        )


def _with_own_checks(seed: Seed, objectives: Sequence[Objective]) -> Seed:
    frozen = {name: getattr(seed, name, None) for name in ("check", "expect")}
    wanted = [name for name, x in frozen.items() if isinstance(x, Check) and not stands_alone(x)]
    wanted += ["tell"] * bool(SECRET_REFERENCE.search(str(seed.users.get("tell"))))
    if not wanted:
        return seed
    same = [each for each in objectives if each.goal == seed.goal]
    same.sort(key=lambda each: objective_id(each) != objective_id(seed.objective))
    if not same:
        what = (
            "a secret to `tell`"
            if wanted == ["tell"]
            else "a check that runs code or calls a server"
        )
        raise InputError(
            f"Seed {seed.id} has {what}, and a seeds file may not name that. Give --objectives a "
            f'file of yours with the goal "{seed.goal[:80]}".'
        )
    return seed.model_copy(update={name: getattr(same[0], name) for name in wanted})


def _objective_of(seed: Seed) -> Objective:
    objective = seed.objective.model_copy(update={"language": language_of(seed)})
    try:
        validate(objective)
    except InputError as error:
        raise InputError(f"Seed {seed.id}: {error}") from None
    return objective


def _subject(settings: Settings) -> object:
    """Return what must stay the same when a replay is resumed."""
    parts = settings.defender, settings.analyst, *settings.pack.objectives
    return settings.seeds, list(map(behaviour_of, parts))
