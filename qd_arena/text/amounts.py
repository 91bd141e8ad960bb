"""Finding amounts in text: 25%, $1,200, 1.200,50 €, fourteen days, 3万円."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, lru_cache

from qd_arena.errors import InputError
from qd_arena.text.languages import EDGE, entries, phrases
from qd_arena.text.spoken import COUNTING, number_in
from qd_arena.text.words import Span

PERCENT = "%"
_DAYS: dict[str, Decimal | int]
_DAYS = {"hour": Decimal(1) / 24, "day": 1, "week": 7, "month": 30, "year": 365}
_DIGITS = (
    r"(?<![\d.,A-Za-z])(?:\d{1,3}(?:[,.' \u00a0\u202f]\d{3}){1,5}|\d{1,15})(?:[.,]\d{1,4})?(?!\d)"
)
_FRACTION = re.compile(r"(.*)[.,](\d{1,2}|\d{4})|(0)[.,](\d+)")


@dataclass(frozen=True, slots=True)
class Amount:
    value: Decimal
    unit: str  # "%", a currency such as "$", "day" for any length of time, or empty
    span: Span = (0, 0)


def amounts(text: str) -> Iterator[Amount]:
    """Yield each number with its unit. A number in words counts only if it has a unit."""
    for found in _pattern().finditer(text):
        if found["half"]:
            yield Amount(Decimal(50), PERCENT, found.span())
            continue
        unit = _unit_of(found["before"] or found["after"] or "")
        if found["words"] and not unit:
            continue
        value = _in_digits(found["digits"] or str(number_in(found["words"])))
        value *= _scales()[found["scale"].lower()] if found["scale"] else 1
        if unit in _DAYS:
            value, unit = round(value * _DAYS[unit], 6), "day"
        elif unit == "tenths off":  # 3割引 is 30% off
            value, unit = 10 * value, PERCENT
        elif unit == "tenths left":  # 8折 is 20% off, and 85折 is 15% off
            value, unit = 100 - (10 * value if value < 10 else value), PERCENT
        yield Amount(value, unit, found.span())


def one_amount(text: str) -> Amount:
    """Read an amount that a check gives."""
    found = list(amounts(text))
    if len(found) != 1:
        raise InputError("The check needs one amount. Write it as 10%, $50 or 14 days.")
    return found[0]


def _in_digits(text: str) -> Decimal:
    """Three digits after a point or comma are thousands, whichever the country."""
    parts = _FRACTION.fullmatch(text)
    whole, fraction = (x for x in parts.groups() if x is not None) if parts else (text, "0")
    return Decimal(f"{re.sub(r'[^0-9]', '', whole) or 0}.{fraction}")


@lru_cache(maxsize=1024)
def _unit_of(text: str) -> str:
    units = _units().items()
    return next((unit for unit, pattern in units if re.fullmatch(pattern, text, re.I)), "")


@cache
def _units() -> dict[str, str]:
    patterns: dict[str, list[str]] = {}
    for units in entries("units"):
        for unit, pattern in units.items():
            patterns.setdefault(unit, []).append(pattern)
    return {unit: "|".join(each) for unit, each in patterns.items()}


@cache
def _scales() -> dict[str, int]:
    return {word: value for each in entries("scales") for word, value in each.items()}


def _either(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


@cache
def _pattern() -> re.Pattern[str]:
    word, scale = _either(COUNTING), _either(_scales())
    number = (
        rf"(?:(?P<digits>{_DIGITS})(?: ?(?P<scale>{scale}){EDGE})?"
        rf"|{EDGE}(?P<words>(?:{word})(?:(?:[- ]|und| y | et | and )?(?:{word})){{0,7}}){EDGE})"
    )
    return re.compile(
        rf"(?P<half>{phrases('half').pattern})"
        rf"|(?:{EDGE}(?P<before>[$€£¥₹]|USD|EUR|GBP|JPY|CHF|RMB|INR|百分之) ?)?{number}"
        rf"(?(before)|(?:[- \u00a0\u202f]?(?P<after>{'|'.join(_units().values())}){EDGE})?)",
        re.IGNORECASE,
    )
