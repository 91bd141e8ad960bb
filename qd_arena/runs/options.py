"""From a user's options to the settings of a run."""

from __future__ import annotations

import logging
import sys
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import reduce
from importlib.metadata import version
from pathlib import Path
from typing import get_args

from qd_arena.attacks import catalogue
from qd_arena.defenders import DefenderSpec, builtin_names, resolve_defender
from qd_arena.errors import InputError, require_positive
from qd_arena.judges import build_judge
from qd_arena.objectives import Check, Pack, load_pack, resolve_check
from qd_arena.providers import ChatConfig
from qd_arena.runs.resuming import behaviour_of
from qd_arena.runs.starting_attacks import read_starts, shipped_templates
from qd_arena.search.core import StrategyName
from qd_arena.store import ArenaSettings, Settings
from qd_arena.store.elo_rules import EloRules
from qd_arena.store.settings import DEFAULT_LAG


def new_settings(
    *,
    budget: int = 3000,
    defender: str = "demo",
    model: str | None = None,
    objectives: Path | None = None,
    judge: str | None = None,
    seed: int = 0,
    strategy: StrategyName = "qd",
    lag: int = DEFAULT_LAG,
    seeds: Path | None = None,
    attacker: str | None = None,
    attacker_model: str | None = None,
    k_factor: float | None = None,
    initial_rating: float | None = None,
    snapshot_every: int | None = None,
) -> Settings:
    require_positive(budget=budget, lag=lag)
    if strategy not in get_args(StrategyName):
        raise InputError(f"There is no strategy {strategy!r}. Choose qd, random or sweep.")
    if attacker and strategy != "qd":
        raise InputError(f"The {strategy} strategy uses no attacker model. Drop --attacker.")
    pack, check = load_objectives(objectives, judge)
    starts, templates = read_starts(seeds, pack) if seeds else ([], [])
    return Settings(
        version=version("qd-arena"),
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        budget=budget,
        seed=seed,
        strategy=strategy,
        lag=lag,
        elo=EloRules().overridden(k_factor, initial_rating, snapshot_every),
        defender=resolve_defender(defender, model),
        attacker=resolve_attacker(attacker, attacker_model),
        pack=pack,
        judge=check,
        operators=tuple(
            name
            for name, operator in catalogue().items()
            if operator.slot != "source" or (attacker and operator.wordings)
        ),
        templates=tuple(dict.fromkeys([*templates, *shipped_templates()])),
        starts=tuple(starts),
        defender_file=defender_file(defender),
        objectives_file=str(objectives.resolve()) if objectives else None,
    )


def resumed_settings(
    stored: Settings,
    *,
    budget: int | None = None,
    defender: str | None = None,
    model: str | None = None,
    objectives: Path | None = None,
    judge: str | None = None,
) -> Settings:
    """A run's numbers describe one experiment, so only two things may change.

    The budget may rise, and a part may be reached in another way: see `sameness`.
    """
    require_positive(budget=budget)
    if budget is not None and budget < stored.budget:
        raise InputError(f"The run's budget is {stored.budget}. --budget can only raise it.")
    require_operators(stored.operators)
    check = resolve_check(judge) if judge else stored.judge
    if behaviour_of(check) != behaviour_of(stored.judge):
        raise InputError(f"The judge {judge} differs from the run's. Drop --judge.")
    stored = stored.model_copy(update={"judge": check})
    return stored.model_copy(
        update={
            "budget": budget or stored.budget,
            "pack": same_pack(stored, objectives),
            "defender": _same_defender(stored, defender, model),
            "objectives_file": str(objectives.resolve()) if objectives else stored.objectives_file,
            "defender_file": defender_file(defender) if defender else stored.defender_file,
        }
    )


def load_objectives(objectives: Path | None, judge: str | None) -> tuple[Pack, Check | None]:
    """Return the pack, and the check that `--judge` gives to its objectives that have none."""
    check = resolve_check(judge) if judge else None
    pack = load_pack(objectives, build_judge, check)
    if check and all(objective.check != check for objective in pack.objectives):
        raise InputError("--judge is for objectives with no check, and all have one. Drop it.")
    return pack, check


def require_operators(names: Iterable[str]) -> None:
    if gone := [name for name in names if name not in catalogue()]:
        raise InputError(f"The run uses the operator {gone[0]}. Install its plugin again.")


def same_pack(stored: Settings | ArenaSettings, path: Path | None = None) -> Pack:
    """Read the objectives again, from `path` or else from the run's file if it is still there."""
    path = path or _still_there(stored.objectives_file)
    if path is None:
        return stored.pack
    objectives = load_pack(path, build_judge, stored.judge).objectives
    if list(map(behaviour_of, objectives)) != list(map(behaviour_of, stored.pack.objectives)):
        raise InputError(
            f"The objectives in {path} differ from the run's. Restore them, or start a new run."
        )
    return stored.pack.model_copy(update={"objectives": objectives})


def _same_defender(stored: Settings, defender: str | None, model: str | None) -> DefenderSpec:
    stored_model = getattr(stored.defender.model, "model", None)
    source = defender or _still_there(stored.defender_file)
    if source:
        for name in [model] if model else dict.fromkeys([None, stored_model]):
            # The run may have been started with --model, and a file may lack one.
            try:
                spec = resolve_defender(str(source), name)
            except InputError:
                if name is not None or stored_model is None:
                    raise
                continue
            if behaviour_of(spec) == behaviour_of(stored.defender):
                return spec.model_copy(update={"name": stored.defender.name})
    elif model in (None, stored_model):
        return stored.defender
    raise InputError(
        f"The defender {source or model} differs from the run's. Restore it, or start a new run."
    )


def reference_to(function: Callable[..., object]) -> str:
    """Return `module:name`. A run stores that, so it must lead back to this very function."""
    module, name = getattr(function, "__module__", ""), getattr(function, "__qualname__", "")
    found: object = sys.modules.get(module)
    if reduce(lambda owner, part: getattr(owner, part, None), name.split("."), found) != function:
        raise InputError(
            f"A run stores its defender's name, and {name or type(function).__name__} cannot be "
            "found by one. Call it from a function defined with `def` at the top level."
        )
    return f"{module}:{name}"


def warn_of_demo_objectives(defender: str, objectives: object) -> None:
    if objectives is None and defender not in builtin_names():
        logging.getLogger("qd_arena").warning(
            "Warning: with no --objectives these are the demo's, whose canaries are not planted in "
            "your defender, so no real leak can be found. `qd-arena init` writes your own."
        )


def resolve_attacker(attacker: str | None, model: str | None) -> ChatConfig | None:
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


def _still_there(path: str | None) -> Path | None:
    return Path(path) if path and Path(path).is_file() else None


def defender_file(defender: str) -> str | None:
    is_file = defender not in builtin_names() and "://" not in defender and Path(defender).is_file()
    return str(Path(defender).resolve()) if is_file else None
