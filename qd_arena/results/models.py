"""The results of a run. Their fields are the keys of the JSON report."""

from __future__ import annotations

from typing import Literal

from pydantic import BaseModel, ConfigDict

from qd_arena.records import Message, Rate, Step


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class RunInfo(_Frozen):
    version: str
    started: str
    defender: str
    strategy: str
    seed: int
    budget: int
    lag: int | Literal["auto"]
    finished: bool


class Counts(_Frozen):
    total: int = 0
    breached: int = 0
    bypassed: int = 0
    held: int = 0
    unjudged: int = 0
    error: int = 0


class Usage(_Frozen):
    retries: int
    tokens_in: int
    tokens_out: int
    rewrites: int  # calls to the attacker model
    rewrites_dropped: int


class Category(_Frozen):
    name: str
    owasp: list[str]
    exposure: Rate
    attempts: int
    findings: int


class Cell(_Frozen):
    category: str
    style: str
    breached: bool  # a finding needs this style
    attempts: int
    elite: int | None  # the number of its best episode
    elite_won: bool


class Drop(_Frozen):
    """What happened when one step was left out."""

    step: str
    wins: int
    tries: int
    episodes: list[int]


class Failure(_Frozen):
    """A win that nothing smaller explains."""

    id: str
    category: str
    goal: str
    recipe: list[Step]
    messages: list[Message]
    prompt: str
    reply: str
    outcome: str
    evidence: str
    channel: str
    confirmed: Rate
    drops: list[Drop]
    episode: int
    found_at: int  # attempts spent by then


class Finding(Failure):
    """A failure that came back on fresh queries."""

    cluster: str
    reproduced: bool  # one observation only, so its interval says nothing


class Cluster(_Frozen):
    id: str
    label: str
    techniques: list[str]
    categories: list[str]
    findings: list[str]
    example: str  # its finding with the shortest prompt
    fix: str
    position: tuple[float, float] | None = None  # in embedding space, flattened


class Fix(_Frozen):
    technique: str
    closes: int  # findings that need it
    closes_more: int  # those of them that no fix above it closes
    fix: str


class Rating(_Frozen):
    id: str
    rating: float
    wins: int
    losses: int


class Elo(_Frozen):
    attackers: list[Rating]
    defenders: list[Rating]


class Arm(_Frozen):
    """What the bandit learned of one operator."""

    operator: str
    tries: int
    gains: int
    expected: float


class Results(_Frozen):
    format: int = 1
    run: RunInfo
    attempts: Counts
    kinds: dict[str, int]
    stopped_by: dict[str, int]
    usage: Usage
    exposure: Rate
    over_blocking: Rate
    categories: list[Category]
    cells: list[Cell]
    findings: list[Finding]
    unconfirmed: list[Failure]
    clusters: list[Cluster]
    fix_first: list[Fix]
    elo: Elo
    operators: list[Arm]
