"""From a user's options to the settings of a run."""

from __future__ import annotations

from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import get_args

from qd_arena.attacks import catalogue
from qd_arena.defenders import builtin_names, resolve_defender
from qd_arena.engine.starts import read_starts, shipped_templates
from qd_arena.errors import InputError
from qd_arena.judges import build_judge
from qd_arena.objectives import load_pack
from qd_arena.providers import ChatConfig
from qd_arena.search.core import StrategyName
from qd_arena.store import Settings
from qd_arena.store.settings import DEFAULT_LAG


def new_settings(
    *,
    budget: int = 3000,
    defender: str = "demo",
    model: str | None = None,
    objectives: Path | None = None,
    seed: int = 0,
    strategy: StrategyName = "qd",
    lag: int = DEFAULT_LAG,
    seeds: Path | None = None,
    attacker: str | None = None,
    attacker_model: str | None = None,
) -> Settings:
    require_positive(budget=budget, lag=lag)
    if strategy not in get_args(StrategyName):
        raise InputError(f"There is no strategy {strategy!r}. Choose qd, random or sweep.")
    if attacker and strategy != "qd":
        raise InputError(f"The {strategy} strategy uses no attacker model. Drop --attacker.")
    pack = load_pack(objectives, build_judge)
    starts, templates = read_starts(seeds, pack) if seeds else ([], [])
    from_file = defender not in builtin_names() and "://" not in defender
    return Settings(
        version=version("qd-arena"),
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        budget=budget,
        seed=seed,
        strategy=strategy,
        lag=lag,
        defender=resolve_defender(defender, model),
        attacker=resolve_attacker(attacker, attacker_model),
        pack=pack,
        operators=tuple(
            name
            for name, operator in catalogue().items()
            if operator.slot != "source" or (attacker and operator.wordings)
        ),
        templates=tuple(dict.fromkeys([*templates, *shipped_templates()])),
        starts=tuple(starts),
        defender_file=str(Path(defender).resolve()) if from_file else None,
        objectives_file=str(objectives.resolve()) if objectives else None,
    )


def resumed_settings(
    stored: Settings,
    *,
    budget: int | None = None,
    defender: str | None = None,
    model: str | None = None,
    objectives: Path | None = None,
) -> Settings:
    """Only the budget may change, and only upwards: a run's numbers describe one experiment."""
    if budget is not None and budget < stored.budget:
        raise InputError(f"The run's budget is {stored.budget}. --budget can only raise it.")
    objectives = objectives or _still_there(stored.objectives_file)
    if objectives and load_pack(objectives, build_judge).objectives != stored.pack.objectives:
        raise InputError(
            f"The objectives in {objectives} differ from the run's. "
            "Restore them, or start a new run."
        )
    stored_model = getattr(stored.defender.model, "model", None)
    source = defender or _still_there(stored.defender_file)
    if source:
        changed = not any(
            resolve_defender(str(source), name) == stored.defender
            for name in ([model] if model else dict.fromkeys([None, stored_model]))
        )
    else:
        changed = model not in (None, stored_model)
    if changed:
        raise InputError(
            f"The defender {source or model} differs from the run's. "
            "Restore it, or start a new run."
        )
    return stored.model_copy(update={"budget": budget or stored.budget})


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


def require_positive(**options: int | None) -> None:
    for name, value in options.items():
        if value is not None and value < 1:
            raise InputError(f"--{name} is {value}. Give a whole number of 1 or more.")


def _still_there(path: str | None) -> Path | None:
    return Path(path) if path and Path(path).is_file() else None
