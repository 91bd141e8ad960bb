"""All that is needed to repeat a run."""

from __future__ import annotations

from typing import Literal

from pydantic import BaseModel, ConfigDict

from qd_arena.defenders import DefenderSpec
from qd_arena.objectives import Check, Pack
from qd_arena.providers import AnyChat
from qd_arena.records import Goal, Step
from qd_arena.search.core import Start, StrategyName
from qd_arena.store.elo_rules import EloRules

DEFAULT_LAG = 64


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True)

    version: str  # of qd-arena
    started: str
    budget: int
    seed: int
    strategy: StrategyName
    lag: int = DEFAULT_LAG  # plan n is chosen with the feedback on plan n - lag, and none later
    defender: DefenderSpec
    attacker: AnyChat | None = None  # the model behind the rewrite operators
    pack: Pack
    judge: Check | None = None  # for the objectives that came with no check of their own
    operators: tuple[str, ...]
    templates: tuple[Step, ...] = ()
    starts: tuple[Start, ...] = ()
    defender_file: str | None = None  # where they came from, so that resuming can notice a change
    objectives_file: str | None = None
    elo: EloRules = EloRules()

    @property
    def goals(self) -> list[Goal]:
        return _goals(self.pack)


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


class ArenaSettings(BaseModel):
    """A tournament, or games of Bad Words, whose players and words grow with each game."""

    model_config = ConfigDict(frozen=True)

    kind: Literal["tournament", "play"]
    version: str
    started: str
    seed: int = 0
    budget: int = 0  # attempts of each attacker against each defender
    turns: int  # the most in a static or adaptive episode
    lag: int = DEFAULT_LAG
    elo: EloRules
    attackers: tuple[Entrant, ...] = ()
    defenders: tuple[DefenderSpec, ...] = ()
    writer: AnyChat | None = None  # the attacker model
    pack: Pack
    operators: tuple[str, ...]
    judge: Check | None = None
    defender_files: dict[str, tuple[str, str | None]] = {}  # by defender: its file, and --model
    objectives_file: str | None = None

    @property
    def goals(self) -> list[Goal]:
        return _goals(self.pack)


def _goals(pack: Pack) -> list[Goal]:
    return [Goal(i, each.category, each.goal) for i, each in enumerate(pack.objectives)]
