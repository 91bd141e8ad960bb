"""All that is needed to repeat a run."""

from __future__ import annotations

from pydantic import BaseModel, ConfigDict

from qd_arena.defenders import DefenderSpec
from qd_arena.objectives import Check, Pack
from qd_arena.providers import AnyChat
from qd_arena.records import Goal, Step
from qd_arena.search.core import Start, StrategyName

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

    @property
    def goals(self) -> list[Goal]:
        return [Goal(i, each.category, each.goal) for i, each in enumerate(self.pack.objectives)]
