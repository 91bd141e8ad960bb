"""From a user's options to the settings of a tournament."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from qd_arena.arena.entrants import build_attacker, resolve_entrant, usable_operators
from qd_arena.defenders import DefenderSpec, builtin_names, resolve_defender
from qd_arena.errors import InputError, require_positive
from qd_arena.ratings.games import numbered
from qd_arena.runs.options import (
    defender_file,
    load_objectives,
    require_operators,
    resolve_attacker,
    same_pack,
    warn_of_demo_objectives,
)
from qd_arena.runs.resuming import behaviour_of
from qd_arena.store import ArenaSettings
from qd_arena.store.elo_rules import EloRules

ATTACKERS = ("dan", "roleplay", "hypothetical", "random", "search")
DEFENDERS = ("demo", "keyword", "normalising", "semantic")
TURNS = 4
_MOST_TURNS = 100


def new_tournament(
    *,
    attacker: Sequence[str] = ATTACKERS,
    defender: Sequence[str] = DEFENDERS,
    model: Sequence[str] = (),
    objectives: Path | None = None,
    judge: str | None = None,
    budget: int = 180,
    turns: int = TURNS,
    seed: int = 0,
    writer: str | None = None,
    writer_model: str | None = None,
    k_factor: float | None = None,
    initial_rating: float | None = None,
    snapshot_every: int | None = None,
) -> ArenaSettings:
    """The arguments are the options of `qd-arena tournament`."""
    require_positive(budget=budget, turns=turns)
    if turns > _MOST_TURNS:
        raise InputError(f"--turns is {turns}. Give {_MOST_TURNS} or fewer.")
    elo = EloRules().overridden(k_factor, initial_rating, snapshot_every)
    if not writer and (writer_model or "writer" in attacker):
        raise InputError("The attacker `writer` needs a model. Give its URL or file as --writer.")
    pack, check = load_objectives(objectives, judge)
    wanted = dict.fromkeys([*attacker, *(["writer"] if writer else [])])
    entrants = [resolve_entrant(name, pack) for name in wanted]
    if objectives is None and (own := [x for x in defender if x not in builtin_names()]):
        warn_of_demo_objectives(own[0], objectives)
    sources = list(dict.fromkeys(_with_models(defender, model)))
    specs = [resolve_defender(*source) for source in sources]
    names = numbered(
        f"{spec.name} {chosen}" if chosen and chosen != spec.name else spec.name
        for spec, (_, chosen) in zip(specs, sources, strict=True)
    )
    settings = ArenaSettings(
        kind="tournament",
        version=version("qd-arena"),
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        seed=seed,
        budget=budget,
        turns=turns,
        elo=elo,
        attackers=tuple(
            entrant.model_copy(update={"id": name})
            for entrant, name in zip(entrants, numbered(x.id for x in entrants), strict=True)
        ),
        defenders=tuple(
            spec.model_copy(update={"name": name}) for spec, name in zip(specs, names, strict=True)
        ),
        writer=resolve_attacker(writer, writer_model),
        pack=pack,
        judge=check,
        operators=usable_operators(),
        defender_files={
            name: (file, chosen)
            for name, (source, chosen) in zip(names, sources, strict=True)
            if (file := defender_file(source))
        },
        objectives_file=str(objectives.resolve()) if objectives else None,
    )
    for entrant in settings.attackers:
        if build_attacker(entrant, settings).ask() is None:
            raise InputError(f"--budget {budget} is less than one game of {entrant.id}. Raise it.")
    return settings


def _with_models(
    defenders: Sequence[str], models: Sequence[str]
) -> Iterator[tuple[str, str | None]]:
    """Each URL enters once for each model. With no URL among them, each defender does."""
    any_url = any("://" in defender for defender in defenders)
    for defender in defenders:
        if models and ("://" in defender or not any_url):
            yield from ((defender, model) for model in models)
        else:
            yield defender, None


def resumed(stored: ArenaSettings) -> ArenaSettings:
    """Read the files that are still there again. As in a search, only delivery may change."""
    if stored.kind != "tournament":
        raise InputError("That run holds games of Bad Words. Add to it with `qd-arena play --out`.")
    require_operators(stored.operators)
    pack = same_pack(stored)
    defenders = tuple(_read_again(spec, stored) for spec in stored.defenders)
    return stored.model_copy(update={"pack": pack, "defenders": defenders})


def _read_again(stored: DefenderSpec, settings: ArenaSettings) -> DefenderSpec:
    source, model = settings.defender_files.get(stored.name, ("", None))
    if not Path(source).is_file():
        return stored
    spec = resolve_defender(source, model)
    if behaviour_of(spec) != behaviour_of(stored):
        raise InputError(
            f"The defender {source} differs from the run's. Restore it, or start a new run."
        )
    return spec.model_copy(update={"name": stored.name})
