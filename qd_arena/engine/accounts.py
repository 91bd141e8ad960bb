"""Setting up the meter of a run: its models, their prices, and what it has spent before."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from pydantic import TypeAdapter, ValidationError

from qd_arena.defenders import DefenderSpec
from qd_arena.defenders.guards.services import ModerationConfig
from qd_arena.errors import InputError
from qd_arena.providers import AnyChat, ChatConfig
from qd_arena.spending.ledger import NO_CAP, Cap, Charge, ModelAccount, Spending
from qd_arena.spending.meter import Meter
from qd_arena.store import Settings

_EXAMPLE = "`prices: {input: 0.15, output: 0.60}`, the cost of a million tokens"
_CHAT = TypeAdapter[ChatConfig](AnyChat)


def meter_for(
    settings: Settings, cap: Cap, before: Spending | None = None, elsewhere: Iterable[Charge] = ()
) -> Meter:
    """Return the meter of a run, which keeps the caps from `before` unless new ones are given."""
    accounts = _accounts_in(settings)
    cap = cap.or_else(before or NO_CAP)
    if cap.max_cost is not None:
        _require_prices(accounts)
    elif cap and not accounts:
        logging.getLogger("qd_arena").warning(
            "Warning: this run calls no chat model, so --max-tokens limits nothing."
        )
    earlier = before.models if before else ()
    return Meter(cap, _priced(earlier, accounts), _priced(elsewhere, accounts))


def _accounts_in(settings: Settings) -> list[ModelAccount]:
    """Return every model that a run can call."""
    accounts = [each for spec in settings.defenders for each in _defender_accounts(spec)]
    accounts += [each.account("judge") for each in judging_models(settings)]
    return accounts + ([settings.attacker.account("attacker")] if settings.attacker else [])


def _defender_accounts(spec: DefenderSpec) -> Iterator[ModelAccount]:
    if spec.model:
        yield spec.model.account("defender")
    for guard in spec.guards:
        if isinstance(guard, ModerationConfig):
            yield guard.account()
        elif isinstance(model := getattr(guard, "model", None), ChatConfig):
            yield model.account("guard")


def judging_models(settings: Settings) -> Iterator[ChatConfig]:
    """Yield the analyst, and every model that a check names."""
    objectives = settings.pack.objectives
    yield from filter(None, [settings.analyst])
    for check in (each for objective in objectives for each in (objective.check, objective.expect)):
        if check and "model" in check.options:
            with suppress(ValidationError):  # a plugin may mean something else by `model`
                yield _CHAT.validate_python(check.options["model"])


def _require_prices(accounts: Sequence[ModelAccount]) -> None:
    for each in accounts:
        if each.prices is None:
            raise InputError(
                f"--max-cost needs the prices of the {each.role}'s model, {each.model}. Describe "
                f"it in a file, and add {_EXAMPLE}, beside its `type`. Or use --max-tokens."
            )
    if not any(each.prices and (each.prices.input or each.prices.output) for each in accounts):
        raise InputError(
            "--max-cost needs prices, and no model in this run has one above 0. "
            f"Give a model {_EXAMPLE}. Or use --max-tokens."
        )


def _priced(charges: Iterable[Charge], accounts: Sequence[ModelAccount]) -> Iterator[Charge]:
    """Tokens that were used before their model had prices cost what they would now."""
    known = {(each.role, each.model): each.prices for each in accounts}
    return (each.priced(known.get((each.role, each.model))) for each in charges)
