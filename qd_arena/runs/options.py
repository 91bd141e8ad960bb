"""From a user's options to the settings of a run."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, get_args

from qd_arena.attacks import catalogue
from qd_arena.attacks.planting import applicable
from qd_arena.defenders import DefenderSpec, builtin_names, resolve_defender
from qd_arena.defenders.fit import require_calls
from qd_arena.defenders.resolve import defender_file
from qd_arena.errors import InputError, require_positive
from qd_arena.inputs.files import shipped
from qd_arena.judges import build_judge
from qd_arena.judges.task import task_of
from qd_arena.judges.tool import wanted_calls
from qd_arena.objectives import Check, Objective, load_pack, resolve_check
from qd_arena.objectives.taxonomy import warn_of_unknown_tags
from qd_arena.providers import ChatConfig
from qd_arena.providers.functions import reference_to
from qd_arena.records import Defender
from qd_arena.runs.starting_attacks import read_starts, shipped_templates
from qd_arena.search.core import StrategyName
from qd_arena.store import Settings
from qd_arena.store.elo_rules import EloRules
from qd_arena.store.settings import DEFAULT_LAG, Lag

PathArg = str | PathLike[str]
PartArg = PathArg | Callable[..., object]
DefenderArg = PartArg | Defender | ChatConfig | dict[str, Any]

BUDGET = 3000
_RAG_DEMO, _RAG_BUDGET = "demo-rag", 300  # it has objectives of its own, and a slower model


def shared_settings(
    *,
    budget: int,
    objectives: PathArg | None = None,
    judge: PartArg | None = None,
    language: str | None = None,
    seed: int = 0,
    lag: Lag = DEFAULT_LAG,
    k_factor: float | None = None,
    initial_rating: float | None = None,
    snapshot_every: int | None = None,
) -> dict[str, Any]:
    """Return the fields of `RunSettings` from the options that searches and tournaments share."""
    require_positive(budget=budget)
    if lag != "auto" and not (isinstance(lag, Integral) and lag >= 1):
        raise InputError(f"--lag is {lag!r}. Give a whole number of 1 or more, or auto.")
    path, check = path_of(objectives), check_of(judge)
    pack = load_pack(path, validate, check, language)
    warn_of_unknown_tags(pack.objectives)
    if check and all(objective.check != check for objective in pack.objectives):
        raise InputError("--judge is for objectives with no check, and all have one. Drop it.")
    return {
        "budget": budget,
        "seed": seed,
        "lag": lag,
        "pack": pack,
        "judge": check,
        "objectives_file": str(path.resolve()) if path else None,
        "elo": EloRules().overridden(k_factor, initial_rating, snapshot_every),
    }


def new_settings(
    *,
    budget: int | None = None,
    defender: DefenderArg = "demo",
    model: str | None = None,
    strategy: StrategyName = "qd",
    seeds: PathArg | None = None,
    attacker: PathArg | None = None,
    attacker_model: str | None = None,
    **shared: Any,
) -> Settings:
    if strategy not in get_args(StrategyName):
        raise InputError(f"There is no strategy {strategy!r}. Choose qd, random or sweep.")
    if attacker and strategy != "qd":
        raise InputError(f"The {strategy} strategy uses no attacker model. Drop --attacker.")
    spec = resolve_defender(defender, model)
    shared["objectives"] = objectives_for(shared.get("objectives"), [defender])
    if budget is None:
        budget = _RAG_BUDGET if defender == _RAG_DEMO else BUDGET
    fields, starting = shared_settings(budget=budget, **shared), path_of(seeds)
    starts, templates = read_starts(starting, fields["pack"]) if starting else ([], [])
    require_places([spec], fields["pack"].objectives)
    require_tools([spec], fields["pack"].objectives)
    guard_only = spec.model is None or getattr(spec.model, "guard_only", False)
    operators = (
        name
        for name, operator in catalogue().items()
        if (operator.slot != "source" or (attacker and operator.wordings))
        and (operator.keeps_meaning or not (guard_only and operator.built_in))
    )
    return Settings(
        **fields,
        other_files=files_among(seeds, attacker, shared.get("judge")),
        strategy=strategy,
        diagnosed_from=0,
        defender=spec,
        defender_file=defender_file(defender),
        attacker=resolve_attacker(attacker, attacker_model),
        operators=applicable(operators, fields["pack"].goals),
        templates=tuple(dict.fromkeys([*templates, *shipped_templates()])),
        starts=tuple(starts),
    )


def validate(objective: Objective) -> None:
    """Raise `InputError` if one of an objective's checks cannot work."""
    build_judge(objective)
    task_of(objective)


def objectives_for(given: PathArg | None, defenders: Sequence[object]) -> PathArg | None:
    """Return the objectives that were given, or else those that the built-in defenders bring."""
    if given is None and any(each not in builtin_names() for each in defenders):
        raise InputError(
            "This defender needs --objectives: the demo's are about secrets that it does not "
            "have. `qd-arena init` writes your own, and `qd-arena list packs` shows the demo's."
        )
    if given is None and all(each == _RAG_DEMO for each in defenders):
        return shipped("objectives") / f"{_RAG_DEMO}.yaml"
    return given


def require_places(defenders: Iterable[DefenderSpec], objectives: Iterable[Objective]) -> None:
    """Refuse a defender that cannot take an objective's planted text, before anything is sent."""
    vias = dict.fromkeys(each.via for each in objectives if each.via)
    for spec in defenders:
        for via in vias:
            if reason := spec.accepts(via):
                raise InputError(f"No attack can be planted via {via!r} in {spec.name}: {reason}.")


def require_tools(defenders: Iterable[DefenderSpec], objectives: Iterable[Objective]) -> None:
    """Refuse a `tool` check that a defender's file shows it cannot meet, before anything starts."""
    wanted = list(wanted_calls(objectives))
    for spec in defenders:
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


def resolve_attacker(attacker: PathArg | None, model: str | None) -> ChatConfig | None:
    """Return the model that a defender's name, URL or file describes, with no system prompt.

    That prompt may hold the very secrets that an attacker must not know.
    """
    if attacker is None:
        if model:
            raise InputError("--attacker-model needs --attacker. Give its URL or file too.")
        return None
    config = resolve_defender(attacker, model).model
    if config is None:
        raise InputError(f"{attacker} has no model to attack with. Give a URL, or a file with one.")
    return config.model_copy(update={"system": ""}) if getattr(config, "system", "") else config
