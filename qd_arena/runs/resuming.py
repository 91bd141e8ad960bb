"""The checks before a run is resumed.

A run's numbers describe one experiment. So its budget may rise, and a part may be reached in
another way, but nothing may change that could alter a reply or a verdict.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any, TypeVar, cast

from qd_arena.attacks import catalogue
from qd_arena.defenders import DefenderSpec
from qd_arena.defenders.resolve import defender_file, resolve_defender
from qd_arena.defenders.spec import GuardLayers
from qd_arena.errors import InputError, require_positive
from qd_arena.inputs.keys import map_keys
from qd_arena.judges import build_judge
from qd_arena.objectives import Check, Objective, load_pack
from qd_arena.providers import ChatConfig
from qd_arena.providers.anthropic import AnthropicConfig
from qd_arena.providers.openai import OpenAISettings
from qd_arena.runs.options import DefenderArg, PartArg, PathArg, check_of, path_of, require_tools
from qd_arena.store.settings import RunSettings, Settings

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
_PARTS = ("model", "tools", "content", "mcp", "host")  # the fields that hold parts of their own

# Runs of release 0.1.0 hold these defaults of `max_tokens` as if their defenders had set them.
_OLD_LIMITS = {"openai": 1024, "responses": 1024, "anthropic": 1024, "local": 32}

S = TypeVar("S", bound=RunSettings)


def resumed_settings(
    stored: Settings,
    *,
    budget: int | None = None,
    defender: DefenderArg | None = None,
    model: str | None = None,
    objectives: PathArg | None = None,
    judge: PartArg | None = None,
) -> Settings:
    require_positive(budget=budget)
    if budget is not None and budget < stored.budget:
        raise InputError(f"The run's budget is {stored.budget}. --budget can only raise it.")
    require_tools([stored.defender], stored.pack.objectives)
    source = _still_there(stored.defender_file) if defender is None else defender
    return same_objectives(stored, path_of(objectives), check_of(judge)).model_copy(
        update={
            "budget": budget or stored.budget,
            "defender": same_defender(stored.defender, source, model),
            "defender_file": stored.defender_file if defender is None else defender_file(defender),
        }
    )


def same_objectives(stored: S, path: Path | None = None, judge: Check | None = None) -> S:
    """Read the objectives again, from `path` or else from the run's file if it is still there."""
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
        changed["objectives_file"] = str(path.resolve())
    return stored.model_copy(update=changed)


def same_defender(stored: DefenderSpec, source: object, model: str | None) -> DefenderSpec:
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
            if behaviour_of(stored) in map(behaviour_of, (spec, _as_once_stored(spec))):
                return spec.model_copy(update={"name": stored.name})
    elif model in (None, stored_model):
        return _without_our_limit(stored)
    named = source if isinstance(source, str | Path) else model or "that was given"
    raise InputError(
        f"The defender {named} differs from the run's. Restore it, or start a new run."
    )


def _as_once_stored(spec: DefenderSpec) -> DefenderSpec:
    """Return a defender with the old default for each limit that it does not set."""

    def limited(part: Any) -> Any:
        model = getattr(part, "model", None)
        if not isinstance(model, ChatConfig) or "max_tokens" in model.model_fields_set:
            return part
        limit = {"max_tokens": _OLD_LIMITS[model.type]} if model.type in _OLD_LIMITS else {}
        return part.model_copy(update={"model": model.model_copy(update=limit)})

    layers = {name: tuple(map(limited, getattr(spec, name))) for name in GuardLayers.model_fields}
    return cast(DefenderSpec, limited(spec.model_copy(update=layers)))


def _without_our_limit(stored: DefenderSpec) -> DefenderSpec:
    """A defender that was given as a URL has set no limit, so any that it holds was ours."""
    model = stored.model
    if isinstance(model, OpenAISettings | AnthropicConfig):
        given = _as_once_stored(resolve_defender(model.url, model.model))
        if stored.name.startswith(given.name) and behaviour_of(stored) == behaviour_of(given):
            unlimited = model.model_copy(update={"max_tokens": None})
            return stored.model_copy(update={"model": unlimited})
    return stored


def _still_there(path: str | None) -> Path | None:
    return Path(path) if path and Path(path).is_file() else None


def behaviour_of(part: DefenderSpec | Objective | Check | None) -> object:
    """Return what can alter replies or verdicts."""
    if isinstance(part, DefenderSpec):
        fields = part.model_dump(mode="json", exclude={"name", "planted_elsewhere", "system_file"})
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
