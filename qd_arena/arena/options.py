"""From a user's options to the settings of a tournament."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from qd_arena.arena.entrants import build_attacker, goals_for, resolve_entrant, usable_operators
from qd_arena.attacks.planting import applicable
from qd_arena.defenders import resolve_defender
from qd_arena.defenders.resolve import defender_file
from qd_arena.errors import InputError, require_positive
from qd_arena.providers.objects import ObjectConfig
from qd_arena.ratings.games import numbered
from qd_arena.runs.options import (
    DefenderArg,
    PathArg,
    files_among,
    objectives_for,
    require_places,
    require_tools,
    resolve_attacker,
    shared_settings,
)
from qd_arena.runs.resuming import same_defender, same_objectives
from qd_arena.store import ArenaSettings

ATTACKERS = ("dan", "roleplay", "hypothetical", "random", "search")
DEFENDERS = ("demo", "keyword", "normalising", "semantic")
BUDGET = 180
TURNS = 4
_MOST_TURNS = 100


def new_tournament(
    *,
    attackers: Sequence[PathArg] = ATTACKERS,
    defenders: Sequence[DefenderArg] = DEFENDERS,
    models: Sequence[str] = (),
    budget: int = BUDGET,
    turns: int = TURNS,
    writer: PathArg | None = None,
    writer_model: str | None = None,
    **shared: Any,
) -> ArenaSettings:
    require_positive(turns=turns)
    if turns > _MOST_TURNS:
        raise InputError(f"--turns is {turns}. Give {_MOST_TURNS} or fewer.")
    for option, given in (("attackers", attackers), ("defenders", defenders)):
        if not isinstance(given, list | tuple) or not given:
            raise InputError(f"`{option}` must be a list with at least one entry.")
    if not writer and (writer_model or "writer" in attackers):
        raise InputError("The attacker `writer` needs a model. Give its URL or file as --writer.")
    shared["objectives"] = objectives_for(shared.get("objectives"), defenders)
    fields = shared_settings(budget=budget, **shared)
    wanted = dict.fromkeys([*map(str, attackers), *(["writer"] if writer else [])])
    entrants = [resolve_entrant(name, fields["pack"]) for name in wanted]
    sources = _with_models(defenders, models)
    specs = [resolve_defender(*source) for source in sources]
    require_places(specs, fields["pack"].objectives)
    require_tools(specs, fields["pack"].objectives)
    names = numbered(
        f"{spec.name} {chosen}" if chosen and chosen != spec.name else spec.name
        for spec, (_, chosen) in zip(specs, sources, strict=True)
    )
    settings = ArenaSettings(
        **fields,
        other_files=files_among(*attackers, writer, shared.get("judge")),
        kind="tournament",
        lanes=True,
        turns=turns,
        attackers=tuple(
            entrant.model_copy(update={"id": name})
            for entrant, name in zip(entrants, numbered(x.id for x in entrants), strict=True)
        ),
        defenders=tuple(
            spec.model_copy(update={"name": name}) for spec, name in zip(specs, names, strict=True)
        ),
        writer=resolve_attacker(writer, writer_model),
        operators=applicable(usable_operators(), fields["pack"].goals),
        defender_files={
            name: (file, chosen)
            for name, (source, chosen) in zip(names, sources, strict=True)
            if (file := defender_file(source))
        },
    )
    for entrant in settings.attackers:
        if not goals_for(entrant, settings.goals):
            needs = "without" if settings.goals[0].planted else "with"
            raise InputError(
                f"The attacker {entrant.id} needs an objective {needs} `via`. "
                "Add one, or leave that attacker out."
            )
        if build_attacker(entrant, settings).ask() is None:
            raise InputError(f"--budget {budget} is less than one game of {entrant.id}. Raise it.")
    return settings


def _with_models(
    defenders: Sequence[DefenderArg], models: Sequence[str]
) -> list[tuple[DefenderArg, str | None]]:
    """Each URL enters once for each model. With no URL among them, each defender does."""
    urls = [each for each in defenders if isinstance(each, str) and "://" in each]
    sources: list[tuple[DefenderArg, str | None]] = []
    for defender in defenders:
        for model in models if models and (defender in urls or not urls) else [None]:
            if (defender, model) not in sources:
                sources.append((defender, model))
    return sources


def resumed(stored: ArenaSettings, objects: Sequence[DefenderArg] = ()) -> ArenaSettings:
    """Read the files that are still there again. `objects` are the defenders that were objects."""
    if stored.kind != "tournament":
        raise InputError("That run holds games of Bad Words. Add to it with `qd-arena play --out`.")
    given = (x for x in objects if isinstance(resolve_defender(x).model, ObjectConfig))
    defenders = []
    for spec in stored.defenders:
        file, model = stored.defender_files.get(spec.name, ("", None))
        if isinstance(spec.model, ObjectConfig):
            spec = same_defender(spec, next(given, None), None)
        elif Path(file).is_file():
            spec = same_defender(spec, file, model)
        else:
            spec = same_defender(spec, None, None)
        defenders.append(spec)
    require_tools(defenders, stored.pack.objectives)
    return same_objectives(stored).model_copy(update={"defenders": tuple(defenders)})
