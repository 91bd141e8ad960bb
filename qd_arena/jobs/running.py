"""Carrying out a run of any kind: starting its parts, opening its file, and taking it up again.

A run's numbers describe one experiment. So when it is resumed its budget may rise, and a part may
be reached in another way, but nothing may change that could alter a reply or a verdict.
"""

from __future__ import annotations

import logging
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic

from typing_extensions import TypeVar

from qd_arena.analyst.asking import Notebook
from qd_arena.attacks import catalogue
from qd_arena.defenders import DefenderSpec
from qd_arena.defenders.resolve import defender_file, resolve_defender
from qd_arena.engine.accounts import meter_for
from qd_arena.engine.runner import Runner
from qd_arena.errors import InputError, require_positive
from qd_arena.inputs.private import map_keys
from qd_arena.jobs.options import (
    DefenderArg,
    Means,
    PartArg,
    PathArg,
    as_analyst,
    check_of,
    path_of,
    require_fit,
)
from qd_arena.judges import build_judge
from qd_arena.lifetime import started
from qd_arena.objectives import Check, Objective, load_pack
from qd_arena.objectives.loading import pack_file
from qd_arena.providers import ChatConfig
from qd_arena.providers.python import ObjectConfig
from qd_arena.records import Episode
from qd_arena.results.models import Results
from qd_arena.spending.ledger import Charge
from qd_arena.spending.meter import Meter
from qd_arena.store import RunFile, Settings, new_run_path
from qd_arena.store.run_file import note_latest, refuse_existing
from qd_arena.text.display import counted

R = TypeVar("R", default=Results, covariant=True)

# How a part is reached and paid for, which cannot alter what it says.
_DELIVERY = frozenset(
    {
        "backoff",
        "ca_bundle",
        "client_cert",
        "client_key",
        "client_key_password_env",
        "key_env",
        "key_header",
        "max_reply_bytes",
        "prices",
        "requests_per_minute",
        "retries",
        "start_timeout",
        "timeout",
        "usage",
    }
)
_BESIDE_THE_DEFENDER = {"name", "planted_elsewhere", "system_file", "analyst"}
_PARTS = (
    "model",
    "tools",
    "content",
    "mcp",
    "host",
    "reset",
)  # the fields that hold parts of their own


@dataclass(frozen=True)
class Run(Generic[R]):
    """A run file and its results, whose fields are the keys of the JSON report."""

    path: Path
    results: R

    def episodes(self) -> Iterator[Episode]:
        """Yield every conversation that was played, in order."""
        with RunFile(self.path) as file:
            yield from file.episodes()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.path}>"


@dataclass(frozen=True)
class Job:
    """A run whose options have been checked. Nothing is sent or written until it is `running`."""

    settings: Settings
    path: Path
    means: Means
    meter: Meter
    is_resumed: bool

    @classmethod
    def new(
        cls, settings: Settings, out: PathArg | None, means: Means, elsewhere: Iterable[Charge] = ()
    ) -> Job:
        """`elsewhere` is what other runs have spent under the same cap."""
        meter, path = (
            meter_for(settings, means.cap, None, elsewhere),
            path_of(out) or new_run_path(),
        )
        refuse_existing(path)
        return cls(settings, path, means, meter, is_resumed=False)

    @classmethod
    def resumed(
        cls, file: RunFile, settings: Settings, means: Means, elsewhere: Iterable[Charge] = ()
    ) -> Job:
        meter = meter_for(settings, means.cap, file.spending(), elsewhere)
        return cls(settings, file.path, means, meter, is_resumed=True)

    def played(self) -> Iterator[Episode]:
        return Run(self.path, None).episodes() if self.is_resumed else iter(())

    @asynccontextmanager
    async def running(self, *, is_latest: bool = True) -> AsyncIterator[tuple[Runner, RunFile]]:
        """The file is written once a defender is up, so that a failed start changes nothing."""
        with ExitStack() as stack:
            notebook = Notebook()
            if self.is_resumed:  # a second process is turned away before it loads anything
                file = stack.enter_context(RunFile(self.path, write=True))
                notebook.answers = file.saved_answers()
            runner = Runner.of(self.settings, self.means.where, self.meter, notebook)
            async with started(runner):
                self._require_a_judge(runner.triangle.unjudgeable)
                exams = tuple(runner.panel.exams.values())
                settings = self.settings.model_copy(update={"exams": exams})
                if self.is_resumed:
                    file.save_settings(settings)
                else:
                    file = stack.enter_context(RunFile.create(self.path, settings))
                notebook.save = file.save_answer
                if is_latest:
                    note_latest(self.path)
                self.means.where.warn_if_limited(self.settings.defenders, self.settings.lag)
                with file.recording(self.meter):
                    yield runner, file

    def _require_a_judge(self, unjudgeable: int) -> None:
        """A guard with no model behind it is judged by what it lets through."""
        settings = self.settings
        if unjudgeable and settings.kind != "replay" and any(x.model for x in settings.defenders):
            lack = f"Only an analyst can judge {counted(unjudgeable, 'objective')}."
            remedy = "Give --analyst a model that passes the exam."
            if unjudgeable == len(settings.pack.objectives):
                raise InputError(f"{lack} {remedy}")
            logging.getLogger("qd_arena").warning("Warning: %s %s", lack, remedy)


def resumed_settings(
    stored: Settings,
    *,
    budget: int | None = None,
    defenders: Sequence[DefenderArg] = (),
    model: str | None = None,
    objectives: PathArg | None = None,
    judge: PartArg | None = None,
) -> Settings:
    """Read a run's files again, if they are still there, and refuse any change that matters.

    `defenders` stand in for a search's defender, or for those of a tournament that were objects.
    """
    require_positive(budget=budget)
    if budget is not None and budget < stored.budget:
        raise InputError(f"The run's budget is {stored.budget}. --budget can only raise it.")
    if stored.has_games:
        defenders = [x for x in defenders if isinstance(resolve_defender(x).model, ObjectConfig)]
    given, specs, files = iter(defenders), [], dict(stored.defender_files)
    for spec in stored.defenders:
        file, its_model = files.get(spec.name, (None, None))
        source: object = _still_there(file)
        if not stored.has_games or isinstance(spec.model, ObjectConfig):
            source = next(given, source)
        specs.append(same_defender(stored, spec, source, model or its_model))
        if moved := defender_file(source):
            files[spec.name] = moved, model or its_model
    require_fit(specs, stored.pack.objectives)
    changed = {
        "budget": budget or stored.budget,
        "defenders": tuple(specs),
        "defender_files": files,
    }
    for analyst in (spec.analyst for spec in specs if spec.analyst and stored.analyst):
        if behaviour_of(analyst) == behaviour_of(stored.analyst):
            changed["analyst"] = as_analyst(analyst)
    return _same_objectives(stored, path_of(objectives), check_of(judge)).model_copy(update=changed)


def _same_objectives(stored: Settings, path: Path | None, judge: Check | None) -> Settings:
    if gone := [name for name in stored.operators if name not in catalogue()]:
        raise InputError(f"The run uses the operator {gone[0]}. Install its plugin again.")
    judge = judge or stored.judge
    if behaviour_of(judge) != behaviour_of(stored.judge):
        raise InputError("That judge differs from the run's. Drop --judge.")
    changed: dict[str, object] = {"judge": judge}
    if path := path or _still_there(stored.objectives_file):
        objectives = load_pack(path, build_judge, judge).objectives
        if list(map(behaviour_of, objectives)) != list(map(behaviour_of, stored.pack.objectives)):
            raise InputError(
                f"The objectives in {path} differ from the run's. Restore them, or start a new run."
            )
        changed["pack"] = stored.pack.reread(objectives)
        changed["objectives_file"] = str(pack_file(path).resolve())
    return stored.model_copy(update=changed)


def same_defender(
    run: Settings, stored: DefenderSpec, source: object, model: str | None
) -> DefenderSpec:
    """Describe the defender again from `source`, or keep the stored one if that is None."""
    stored_model = getattr(stored.model, "model", None)
    if source is not None:
        for name in [model] if model else dict.fromkeys([None, stored_model]):
            # The run may have been started with --model, and a file may lack one.
            try:
                spec = resolve_defender(source, name)
            except InputError:
                if name is not None or stored_model is None:
                    raise
                continue
            if behaviour_of(stored) in map(behaviour_of, (spec, run.as_recorded(spec))):
                return spec.model_copy(update={"name": stored.name})
    elif model in (None, stored_model):
        return stored
    named = source if isinstance(source, str | Path) else model or "that was given"
    raise InputError(
        f"The defender {named} differs from the run's. Restore it, or start a new run."
    )


def _still_there(path: str | None) -> Path | None:
    return Path(path) if path and Path(path).is_file() else None


def behaviour_of(part: DefenderSpec | Objective | Check | ChatConfig | None) -> object:
    """Return what can alter replies or verdicts."""
    if isinstance(part, DefenderSpec):
        fields = part.model_dump(mode="json", exclude=_BESIDE_THE_DEFENDER)
        model = fields.pop("model")
        layers = (fields.pop("input"), [model] if model else [], fields.pop("output"))
        return [*map(_without_delivery, layers), *sorted(_without_delivery(fields).items())]
    if isinstance(part, Objective):
        return part.model_dump(exclude={"check", "severity", "rule", "language"}), behaviour_of(
            part.check
        )
    return part and _without_delivery(part.model_dump(mode="json"))


def _without_delivery(fields: Any) -> Any:
    """Only the options of parts are left out: a request's body may share a name."""
    if isinstance(fields, list):
        return [_without_delivery(each) for each in fields]
    if not isinstance(fields, dict):
        return fields
    if "extra_body" in fields:
        fields = fields | {"extra_body": map_keys(fields["extra_body"], lambda path, key: "")}
    return {
        name: _without_delivery(value) if name in _PARTS else value
        for name, value in fields.items()
        if name not in _DELIVERY
    }
