"""From a user's options to the settings of a run."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import wraps
from inspect import Signature, signature
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from qd_arena.defenders import DefenderSpec, builtin_names
from qd_arena.defenders.fit import require_calls, require_users
from qd_arena.defenders.resolve import defender_file, resolve_model
from qd_arena.engine.executors import Executor, ExecutorName
from qd_arena.errors import InputError, require_positive
from qd_arena.inputs.files import shipped
from qd_arena.inputs.private import with_secrets
from qd_arena.judges import build_judge
from qd_arena.judges.registry import task_of
from qd_arena.judges.tool import wanted_calls
from qd_arena.objectives import Check, Objective, load_pack, resolve_check
from qd_arena.objectives.loading import pack_file
from qd_arena.objectives.taxonomy import warn_of_unknown_tags
from qd_arena.providers import ChatConfig
from qd_arena.providers.endpoint import EndpointConfig
from qd_arena.providers.functions import reference_to
from qd_arena.records import Defender
from qd_arena.spending.ledger import Cap
from qd_arena.store import Settings
from qd_arena.store.settings import EloRules, Lag, RunKind, default_lag

PathArg = str | PathLike[str]
PartArg = PathArg | Callable[..., object]
DefenderArg = PartArg | Defender | ChatConfig | dict[str, Any]

DEMO_BUDGETS = {"demo-rag": 300, "demo-desk": 600}  # these also have objectives of their own
_ANALYSTS_TIMEOUT = 600.0  # seconds; it may think at length, or write a page of objectives

P = ParamSpec("P")
Options = TypeVar("Options")
Result = TypeVar("Result")


def takes(
    options: Callable[P, Options],
) -> Callable[[Callable[[Options], Result]], Callable[P, Result]]:
    """Make a function of one object of options take that object's fields as its arguments."""

    def decorate(function: Callable[[Options], Result]) -> Callable[P, Result]:
        @wraps(function)
        def call(*args: P.args, **keywords: P.kwargs) -> Result:
            return function(options(*args, **keywords))

        vars(call)["__signature__"] = signature(options).replace(return_annotation=Signature.empty)
        return call

    return decorate


@dataclass(frozen=True, kw_only=True)
class Means:
    """What a run may use. None of it can change a result, so all of it may change on resuming."""

    concurrency: int | None = None
    executor: ExecutorName = "local"
    workers: int | None = None
    max_tokens: int | None = None
    max_cost: float | None = None

    def __post_init__(self) -> None:
        _ = self.where, self.cap  # each refuses what cannot work

    @property
    def where(self) -> Executor:
        return Executor(self.executor, self.workers, self.concurrency)

    @property
    def cap(self) -> Cap:
        return Cap(self.max_tokens, self.max_cost)


@dataclass(frozen=True, kw_only=True)
class RunOptions(Means):
    """The options that searches and tournaments share."""

    budget: int | None = None
    objectives: PathArg | None = None
    judge: PartArg | None = None
    analyst: DefenderArg | None = None
    analyst_model: str | None = None
    language: str | None = None
    seed: int = 0
    lag: Lag | None = None
    k_factor: float | None = None
    initial_rating: float | None = None
    snapshot_every: int | None = None
    out: PathArg | None = None

    def shared_settings(
        self,
        kind: RunKind,
        defenders: Sequence[tuple[DefenderSpec, object, str | None]],
        budget: int,
    ) -> Settings:
        """Each defender comes with what the user gave for it, and any --model.

        `budget` is the default.
        """
        require_positive(budget=self.budget)
        if self.lag not in (None, "auto") and not (
            isinstance(self.lag, Integral) and self.lag >= 1
        ):
            raise InputError(f"--lag is {self.lag!r}. Give a whole number of 1 or more, or auto.")
        specs, check = tuple(spec for spec, _, _ in defenders), check_of(self.judge)
        path = path_of(self.objectives) or _own_objectives([given for _, given, _ in defenders])
        pack = load_pack(path, validate, check, self.language)
        warn_of_unknown_tags(pack.objectives)
        if check and all(objective.check != check for objective in pack.objectives):
            raise InputError("--judge is for objectives with no check, and all have one. Drop it.")
        require_fit(specs, pack.objectives)
        return Settings(
            kind=kind,
            budget=self.budget or budget,
            seed=self.seed,
            lag=self.lag or default_lag(specs),
            pack=pack,
            judge=check,
            defenders=specs,
            analyst=analyst_for(specs, self.analyst, self.analyst_model),
            elo=EloRules().overridden(self.k_factor, self.initial_rating, self.snapshot_every),
            objectives_file=str(pack_file(path).resolve()) if path else None,
            defender_files={
                spec.name: (file, model)
                for spec, given, model in defenders
                if (file := defender_file(given))
            },
        )


def validate(objective: Objective) -> None:
    """Raise `InputError` if one of an objective's checks cannot work."""
    build_judge(objective)
    task_of(objective)
    with_secrets(objective.tell)


def _own_objectives(defenders: Sequence[object]) -> Path | None:
    """Return the file of the objectives that built-in defenders bring. None is the demo's."""
    if any(each not in builtin_names() for each in defenders):
        raise InputError(
            "This defender needs --objectives: the demo's are about secrets that it does not "
            "have. `qd-arena init` writes your own, and `qd-arena list packs` shows ready ones."
        )
    first, *others = dict.fromkeys(defenders)
    return shipped("objectives") / f"{first}.yaml" if first in DEMO_BUDGETS and not others else None


def require_fit(defenders: Iterable[DefenderSpec], objectives: Sequence[Objective]) -> None:
    """Refuse a defender whose file shows that it cannot take a planted text or meet a check."""
    wanted = list(wanted_calls(objectives))
    for spec in defenders:
        for via in dict.fromkeys(each.via for each in objectives if each.via):
            if reason := spec.accepts(via):
                raise InputError(f"No attack can be planted via {via!r} in {spec.name}: {reason}.")
        require_users(spec, objectives)
        require_calls(spec, wanted)


def files_among(*given: object) -> tuple[str, ...]:
    return tuple(filter(None, map(defender_file, given)))


def path_of(value: object) -> Path | None:
    if value is None:
        return None
    if not isinstance(value, str | PathLike):
        raise InputError(f"A {type(value).__name__} is no path. Give the path of a file.")
    return Path(value)


def check_of(judge: PartArg | None) -> Check | None:
    """Return the check that `--judge` gives to the objectives that have none."""
    if not callable(judge):
        return resolve_check(str(judge)) if judge else None
    if reference := reference_to(judge):
        return resolve_check(reference)
    raise InputError(
        "A run stores its judge's name, and this one cannot be found by one. "
        "Call it from a function defined with `def` at the top level."
    )


def analyst_for(
    defenders: Iterable[DefenderSpec], given: DefenderArg | None, model: str | None
) -> ChatConfig | None:
    """Return the analyst that --analyst names, or else the one in the defenders' files."""
    if given is not None:
        return resolve_seat("--analyst", given, model)
    named = {x.analyst.model_dump_json(): x.analyst for x in defenders if x.analyst}
    if len(named) > 1:
        raise InputError("The defenders' files name different analysts. Choose one with --analyst.")
    for config in named.values():
        return as_analyst(config.model_copy(update={"model": model}) if model else config)
    return resolve_seat("--analyst", None, model)


def resolve_seat(option: str, given: DefenderArg | None, model: str | None) -> ChatConfig | None:
    """Return the model that an option such as --analyst or --attacker names. `none` is none."""
    if given is None and model:
        raise InputError(f"{option}-model needs {option}. Give its URL or file too.")
    if given is None or given == "none":
        return None
    if (config := resolve_model(given, model)) is None:
        raise InputError(f"{given} has no model for {option}. Give a URL, or a file with one.")
    return as_analyst(config)


def as_analyst(config: ChatConfig) -> ChatConfig:
    """Drop its system prompt, which may hold the very secrets that an analyst must not know."""
    changed: dict[str, object] = {"system": ""} if getattr(config, "system", "") else {}
    if isinstance(config, EndpointConfig) and "timeout" not in config.model_fields_set:
        changed["timeout"] = _ANALYSTS_TIMEOUT
    return config.model_copy(update=changed)
