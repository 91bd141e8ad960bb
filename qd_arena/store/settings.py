"""All that is needed to repeat a run, of whatever kind."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib import metadata
from typing import Any, Literal, TypeAlias, cast

from pydantic import BaseModel, ConfigDict, Field

from qd_arena.analyst.exam import Exam
from qd_arena.defenders.spec import GUARD_PLACES, DefenderSpec
from qd_arena.errors import InputError
from qd_arena.objectives import Check, Pack
from qd_arena.providers import AnyChat, ChatConfig
from qd_arena.records import Goal, Kind, Step
from qd_arena.search.core import Start, StrategyName

RunKind: TypeAlias = Literal["search", "tournament", "play", "replay"]
# Plan n is chosen with the feedback on plan n - lag and none later, or with all that has arrived.
Lag = int | Literal["auto"]
FIXED_LAG = 64
BUDGET = 3000  # of a search, by default

_LARGEST = 1e6


def default_lag(defenders: Iterable[DefenderSpec]) -> Lag:
    return "auto" if any(each.is_on_the_network for each in defenders) else FIXED_LAG


@dataclass(frozen=True)
class EloRules:
    k: float = 32.0
    start: float = 1200.0
    snapshot_every: int = 10  # rounds

    def overridden(
        self, k: float | None = None, start: float | None = None, snapshot_every: int | None = None
    ) -> EloRules:
        """An option comes before its environment variable, and that before these rules."""
        if snapshot_every is not None and snapshot_every < 1:
            raise InputError(
                f"--snapshot-every is {snapshot_every}. Give a whole number of 1 or more."
            )
        return replace(
            self,
            k=_number(k, "--k-factor", "ELO_K_FACTOR", self.k, 0),
            start=_number(start, "--initial-rating", "ELO_INITIAL_RATING", self.start, -_LARGEST),
            snapshot_every=snapshot_every or self.snapshot_every,
        )


def _number(given: float | None, option: str, variable: str, default: float, floor: float) -> float:
    text = os.environ.get(variable, "").strip() if given is None else str(given)
    try:
        if floor < (value := float(text or default)) < _LARGEST:
            return value
    except ValueError:
        pass
    raise InputError(
        f"{variable if given is None else option} is {text[:40]!r}. "
        f"Give a number above {floor:,.0f} and below {_LARGEST:,.0f}."
    )


class Entrant(BaseModel):
    """An attacker in a tournament."""

    model_config = ConfigDict(frozen=True)

    id: str
    kind: Literal[
        "template", "random", "style", "seeds", "static", "adaptive", "writer", "search", "person"
    ]
    name: str
    steps: tuple[Step, ...] = ()  # a template's wordings, or the prompts that a search may use
    starts: tuple[Start, ...] = ()  # the attacks of a seed file

    @property
    def adaptive(self) -> bool:
        """Its attacks depend on the replies, so defenders do not meet the same ones."""
        return self.kind in ("adaptive", "writer", "search", "person")


class Settings(BaseModel):
    """A run pairs attackers with defenders. In a replay the attacks are frozen."""

    model_config = ConfigDict(frozen=True)

    kind: RunKind
    version: str = Field(default_factory=lambda: metadata.version("qd-arena"))
    started: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    budget: int = 0  # attempts; in a tournament, of each attacker against each defender
    seed: int = 0  # the random seed
    lag: Lag = FIXED_LAG
    pack: Pack
    judge: Check | None = None  # for the objectives that came with no check of their own
    defenders: tuple[DefenderSpec, ...] = ()
    analyst: AnyChat | None = None
    exams: tuple[Exam, ...] = ()  # of that, and of any other model in one of its seats
    attacker: AnyChat | None = None  # the analyst as attacker
    operators: tuple[str, ...] = ()
    elo: EloRules = EloRules()

    # Where they came from, so that resuming notices a change and no output replaces them.
    objectives_file: str | None = None
    defender_files: dict[str, tuple[str, str | None]] = {}  # by name: the file, and --model
    other_files: tuple[str, ...] = ()
    # By type of model: the `max_tokens` that `defenders` hold where their files gave none.
    unset_limits: dict[str, int] = {}

    # Of a search.
    strategy: StrategyName = "qd"
    templates: tuple[Step, ...] = ()
    starts: tuple[Start, ...] = ()
    rated_kinds: tuple[Kind, ...] = ("survey", "search")  # follow-ups only repeat wins

    # Of a tournament, and of Bad Words, whose players and words grow with each game.
    attackers: tuple[Entrant, ...] = ()
    turns: int = 1  # the most in a static or adaptive episode
    rated_as_played: bool = False  # or else each pairing's games are spread over the whole run

    # Of a replay.
    seeds: tuple[str, ...] = ()  # their ids

    def as_recorded(self, spec: DefenderSpec) -> DefenderSpec:
        """Return a defender file's description as this run would hold it, to compare the two."""

        def limited(part: Any) -> Any:
            model = getattr(part, "model", None)
            if not isinstance(model, ChatConfig) or "max_tokens" in model.model_fields_set:
                return part
            limit = self.unset_limits.get(model.type)
            model = model.model_copy(update={"max_tokens": limit} if limit else {})
            return part.model_copy(update={"model": model})

        layers = {str(x): tuple(map(limited, getattr(spec, x))) for x in GUARD_PLACES}
        return cast(DefenderSpec, limited(spec.model_copy(update=layers)))

    @property
    def goals(self) -> list[Goal]:
        return self.pack.goals

    @property
    def has_games(self) -> bool:
        """Whether named attackers play in it, so that every plan has a seat."""
        return self.kind in ("tournament", "play")

    @property
    def defender(self) -> DefenderSpec:
        """The one defender of a search or a replay."""
        return self.defenders[0]
