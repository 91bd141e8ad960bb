"""All that is needed to repeat a run."""

from __future__ import annotations

from datetime import UTC, datetime
from importlib import metadata
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

from qd_arena.defenders import DefenderSpec
from qd_arena.objectives import Check, Pack
from qd_arena.providers import AnyChat
from qd_arena.records import Goal, Kind, Step
from qd_arena.search.core import Start, StrategyName
from qd_arena.store.elo_rules import EloRules

# Plan n is chosen with the feedback on plan n - lag and none later, or with all that has arrived.
Lag = int | Literal["auto"]
DEFAULT_LAG = 64


class RunSettings(BaseModel):
    """What every kind of run stores."""

    model_config = ConfigDict(frozen=True)

    version: str = Field(default_factory=lambda: metadata.version("qd-arena"))
    started: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    budget: int = 0  # attempts; in a tournament, of each attacker against each defender
    seed: int = 0  # the random seed
    lag: Lag = DEFAULT_LAG
    pack: Pack
    judge: Check | None = None  # for the objectives that came with no check of their own
    objectives_file: str | None = None  # where they came from, so that resuming can notice a change
    other_files: tuple[str, ...] = ()  # that options named, and that no output may replace
    operators: tuple[str, ...]
    elo: EloRules = EloRules()

    @property
    def goals(self) -> list[Goal]:
        return self.pack.goals


class Settings(RunSettings):
    """A search."""

    strategy: StrategyName
    defender: DefenderSpec
    defender_file: str | None = None
    attacker: AnyChat | None = None  # the model behind the rewrite operators
    templates: tuple[Step, ...] = ()
    starts: tuple[Start, ...] = ()
    diagnosed_from: int | None = (
        None  # the first plan that could be an experiment; None in format 1
    )

    @property
    def rated_kinds(self) -> tuple[Kind, ...]:
        """The attempts that count as games. Follow-ups repeat wins, but format 1 rated them."""
        return ("survey", "search") if self.diagnosed_from is not None else get_args(Kind)


class Entrant(BaseModel):
    """An attacker in the arena."""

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


class ArenaSettings(RunSettings):
    """A tournament, or games of Bad Words, whose players and words grow with each game."""

    kind: Literal["tournament", "play"]
    turns: int  # the most in a static or adaptive episode
    attackers: tuple[Entrant, ...] = ()
    defenders: tuple[DefenderSpec, ...] = ()
    defender_files: dict[str, tuple[str, str | None]] = {}  # by defender: its file, and --model
    writer: AnyChat | None = None  # the attacker model
    lanes: bool = False  # each defender plays at its own pace; in format 1 they shared one order
