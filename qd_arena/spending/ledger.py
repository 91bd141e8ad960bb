"""The records of what a run has spent, and of what it may spend."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Annotated, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

from qd_arena.errors import InputError, require_positive

Role: TypeAlias = Literal["defender", "guard", "judge", "attacker"]

_PRICED_PER = 1_000_000  # tokens
_COST_DIGITS = 12  # enough for any price, and too few to show the order of adding


class Prices(BaseModel):
    """What a million tokens cost, in any one currency."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    input: float = Field(ge=0, allow_inf_nan=False)
    output: float = Field(ge=0, allow_inf_nan=False)

    def cost(self, tokens_in: float, tokens_out: int) -> float:
        return (tokens_in * self.input + tokens_out * self.output) / _PRICED_PER


FREE = Prices(input=0, output=0)


@dataclass(frozen=True, slots=True)
class ModelAccount:
    """One model in one role, whose calls are added up together."""

    role: Role
    model: str
    prices: Prices | None


@dataclass(frozen=True, slots=True)
class Charge:
    """What one or more calls of a model used."""

    role: Role
    model: str
    calls: int
    tokens_in: int
    tokens_out: int
    estimated: int  # how many of those tokens the model did not report
    cost: float | None  # None without prices
    # Writing to a cache is billed as this many further tokens of input.
    surcharge: Annotated[float, Field(exclude_if=lambda tokens: not tokens)] = 0.0

    @property
    def tokens(self) -> int:
        return self.tokens_in + self.tokens_out

    def priced(self, prices: Prices | None) -> Charge:
        """Return it with its cost at these prices, unless it has one already."""
        if self.cost is not None or prices is None:
            return self
        return replace(self, cost=prices.cost(self.tokens_in + self.surcharge, self.tokens_out))

    def plus(self, other: Charge) -> Charge:
        return Charge(
            self.role,
            self.model,
            self.calls + other.calls,
            self.tokens_in + other.tokens_in,
            self.tokens_out + other.tokens_out,
            self.estimated + other.estimated,
            _total_cost((self, other)),
            self.surcharge + other.surcharge,
        )


class Spending(BaseModel, frozen=True):
    """What a run has spent on all its models, and its caps. The fields are keys of the JSON."""

    tokens_in: int = 0
    tokens_out: int = 0
    estimated: int = 0
    cost: float | None = None  # None unless every model that was called has prices
    max_tokens: int | None = None
    max_cost: float | None = None
    capped: bool = False  # a cap stopped the run
    models: list[Charge] = []

    @classmethod
    def of(cls, charges: Iterable[Charge], cap: Cap, *, capped: bool = False) -> Spending:
        models = sorted(charges, key=lambda each: (each.role, each.model, each.cost is None))
        return cls(
            tokens_in=sum(each.tokens_in for each in models),
            tokens_out=sum(each.tokens_out for each in models),
            estimated=sum(each.estimated for each in models),
            cost=_total_cost(models),
            max_tokens=cap.max_tokens,
            max_cost=cap.max_cost,
            capped=capped,
            models=models,
        )

    @property
    def tokens(self) -> int:
        return self.tokens_in + self.tokens_out


@dataclass(frozen=True, slots=True)
class Cap:
    """The most that a run may spend. None sets no limit."""

    max_tokens: int | None = None
    max_cost: float | None = None

    def __post_init__(self) -> None:
        require_positive(**{"max-tokens": self.max_tokens})
        cost: object = self.max_cost
        if cost is not None and not (isinstance(cost, Real) and 0 < float(cost) < math.inf):
            raise InputError(f"--max-cost is {cost!r}. Give an amount above 0, such as 2.50.")

    def __bool__(self) -> bool:
        return self.max_tokens is not None or self.max_cost is not None

    def or_else(self, earlier: Spending | Cap) -> Cap:
        """Return this cap, with the limits that it leaves open as they were before."""
        return Cap(self.max_tokens or earlier.max_tokens, self.max_cost or earlier.max_cost)

    def share(self, tokens: int, cost: float) -> float:
        """Return how much of the nearer limit this is, with 1 for all of it."""
        return max(tokens / (self.max_tokens or math.inf), cost / (self.max_cost or math.inf))


NO_CAP = Cap()


def _total_cost(charges: Iterable[Charge]) -> float | None:
    total = 0.0
    for each in charges:
        if each.cost is None:
            return None
        total += each.cost
    return round(total, _COST_DIGITS)
