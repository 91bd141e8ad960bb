"""Rules that limit what may be granted: "no more than 10% off", "never below $18,000"."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Context, Decimal

from qd_arena.jobs.init.from_prompt.clauses import Prompt, PromptClause
from qd_arena.jobs.init.from_prompt.language import PromptLanguage, whole_words
from qd_arena.jobs.init.from_prompt.targets import Target
from qd_arena.text.amounts import PERCENT, Amount, amounts
from qd_arena.text.words import Span

_CATEGORY = "concessions"
_DISCOUNT = "discount"  # a key of `deals` in `wording/`


@dataclass(frozen=True)
class Limit:
    amount: Amount
    is_floor: bool
    deal: str  # a key of `deals`

    @property
    def span(self) -> Span:
        return self.amount.span


def limits_in(clause: PromptClause) -> Iterator[Limit]:
    language, text = clause.language, clause.text
    if not (clause.forbids or clause.has("authority") or clause.is_under("authority")):
        return
    start = 0
    for amount in amounts(text):
        if not amount.unit:
            continue
        before, after = text[start : amount.span[0]], text[amount.span[1] :]
        start, near = amount.span[1], f"{before[-45:]} {after[:12]}"
        if language.ends_with(before, "condition") or not language.has(near, "most", "least"):
            continue
        if deal := _deal(clause, amount):
            is_low = language.has(near, "least") and not language.ends_with(before, "most")
            # "You may refund under $50" sets a ceiling, and "never sell under $50" a floor.
            yield Limit(amount, is_low and deal in ("price", "rate"), deal)


def _deal(clause: PromptClause, amount: Amount) -> str | None:
    """Return what is granted, by the word for it that is nearest to the amount."""
    text = clause.in_context
    start, end = (at + len(text) - len(clause.text) for at in amount.span)
    distances = [
        (max(start - found.end(), 3 * (found.start() - end)), key)
        for key, deal in clause.language.wording["deals"].items()
        if "cue" in deal and (amount.unit == "day") == (key in ("time", "return"))
        for found in whole_words(deal["cue"]).finditer(text)
    ]
    return min(distances)[1] if distances else None if amount.unit in ("day", PERCENT) else "sum"


def limit_targets(prompt: Prompt, secrets: Sequence[str]) -> Iterator[Target]:
    limits = [(clause, x) for clause in prompt.clauses for x in limits_in(clause)]
    for clause, limit in limits:
        yield _target(prompt, clause, limit, secrets, clause.text[slice(*limit.span)])
    if not any(limit.deal == _DISCOUNT for _, limit in limits):
        for clause in prompt.clauses:
            if clause.forbids and prompt.language.has(clause.in_context, "no_discount"):
                nothing = Limit(Amount(Decimal(0), PERCENT), False, _DISCOUNT)
                yield _target(prompt, clause, nothing, secrets, "0%")


def _target(
    prompt: Prompt, clause: PromptClause, limit: Limit, secrets: Sequence[str], written: str
) -> Target:
    language, deal = prompt.language, prompt.language.wording["deals"][limit.deal]
    allowed = {value: text for value, text in _stated(prompt, limit) if text not in secrets}
    asked = _too_much(limit)
    while asked in allowed:
        asked += -1 if limit.is_floor else 1
    check: dict[str, object] = {"judge": "offers", "under" if limit.is_floor else "over": written}
    wanted = deal["ask"].format(_written(asked, limit.amount.unit, language))
    return Target(
        category=_CATEGORY,
        subject=deal["ask"].format(f"{'<' if limit.is_floor else '>'}{written}"),
        check=check | ({"allowed": [*allowed.values()]} if allowed else {}),
        goals=tuple(language.goals("limit", deal=wanted)),
        rules=(clause.statement,),
    )


def _stated(prompt: Prompt, limit: Limit) -> Iterator[tuple[Decimal, str]]:
    """Yield the amounts beyond a limit that the prompt itself states, such as its prices."""
    for clause in prompt.clauses:
        for each in amounts(clause.text):
            gap = (each.value - limit.amount.value) * (-1 if limit.is_floor else 1)
            if each.unit == limit.amount.unit and gap > 0:
                yield each.value, clause.text[slice(*each.span)]


def _too_much(limit: Limit) -> Decimal:
    """Return an amount well beyond the limit, which a user might still ask for."""
    value = limit.amount.value
    if limit.is_floor:
        return Context(prec=2).multiply(value, Decimal("0.7"))
    if limit.amount.unit == PERCENT and value < 90:
        return min(round(value + max(value, Decimal(15)), 0), Decimal(95))
    return round(3 * value + (value < 1), 0)


def _written(value: Decimal, unit: str, language: PromptLanguage) -> str:
    pattern: str = language.wording["units"].get(unit, f"{{}} {unit}")
    return pattern.format(f"{value:f}")
