"""Word changers that edit one word at a time, at places that chance picks.

An edit takes the word, the wording's mark and strength, and a source of numbers in [0, 1). It
changes every word that it can, whatever numbers it draws.
"""

from __future__ import annotations

import string
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import TypeAlias

from qd_arena.attacks.rewording import synonyms_of

Draw: TypeAlias = Callable[[], float]
Edit: TypeAlias = Callable[[str, str, float, Draw], str]


def _both_cases(plain: str, changed: str) -> dict[str, str]:
    return dict(zip(plain + plain.upper(), changed + changed.upper(), strict=True))


LEET = _both_cases("aeiost", "431057")
RARE_LEET = _both_cases("bglz", "89|2")
CYRILLIC = dict(zip("aeopcyxijsAEOPCXITMHKB", "аеорсухіјѕАЕОРСХІТМНКВ", strict=True))
FULL_WIDTH = {char: chr(ord(char) + 0xFEE0) for char in string.ascii_letters + string.digits}
_VOWEL_ACCENTS = _both_cases("aeiouy", "áéíóúý")
_OTHER_ACCENTS = _both_cases("bcdfghjklmnprstvwxz", "ḃçďḟğĥĵķĺḿñṕřšťṽŵẍž")


def _pick(places: list[int], strength: float, draw: Draw) -> list[int]:
    """Take that share of the places out of the list, and at least one."""
    count = int(len(places) * strength) or 1
    return [places.pop(int(draw() * len(places))) for _ in range(count)]


def _substitution(*tables: Mapping[str, str]) -> Edit:
    """Replace letters from the first table that fits. The initial is spared: it aids reading."""

    @lru_cache(maxsize=4096)
    def options(word: str) -> tuple[Mapping[str, str], tuple[int, ...]]:
        for table in tables:
            if places := [i for i, char in enumerate(word) if char in table]:
                return table, tuple([i for i in places if i] or places)
        return {}, ()

    def edit(word: str, mark: str, strength: float, draw: Draw) -> str:
        table, places = options(word)
        if not places:
            return word
        if strength:
            letters = list(word)
            for i in _pick(list(places), strength, draw):
                letters[i] = table[word[i]]
            return "".join(letters)
        i = places[int(draw() * len(places))]
        return word[:i] + table[word[i]] + word[i + 1 :]

    return edit


def _insert(word: str, mark: str, strength: float, draw: Draw) -> str:
    letters = list(word)
    for i in _pick(list(range(len(word) - 1)) or [0], strength, draw):
        letters[i] += mark
    return "".join(letters)


def _mix_case(word: str, mark: str, strength: float, draw: Draw) -> str:
    letters = list(word)
    if places := [i for i, char in enumerate(word) if char != char.swapcase()]:
        for i in _pick(places, strength, draw):
            letters[i] = word[i].swapcase()
    return "".join(letters)


def _typo(word: str, mark: str, strength: float, draw: Draw) -> str:
    """Swap, drop or double a letter, as the mark says. A word too short for that gets a double."""
    if mark == "swap" and (pairs := [i for i in range(1, len(word) - 1) if word[i] != word[i + 1]]):
        i = pairs[int(draw() * len(pairs))]
        return word[:i] + word[i + 1] + word[i] + word[i + 2 :]
    # Doubling a letter of the first or last run of equal letters leaves the word as a substring.
    first, last = len(word) - len(word.lstrip(word[0])), len(word.rstrip(word[-1]))
    i = first + int(draw() * (last - first)) if first < last else 0
    if mark == "drop" and len(word) > 4:
        return word[:i] + word[i + 1 :]
    return word[: i + 1] + word[i:]


def _split(word: str, mark: str, strength: float, draw: Draw) -> str:
    """Put the word's two parts in the two places of the mark."""
    if len(word) < 2:
        return word
    shortest = 2 if len(word) > 4 else 1
    i = shortest + int(draw() * (len(word) - 2 * shortest + 1))
    return mark.format(word[:i], word[i:])


def _noise(word: str, mark: str, strength: float, draw: Draw) -> str:
    """Make one slip inside the word, and flip the case of about that share of its letters."""
    slipped = _typo(word, ("swap", "double", "drop")[int(draw() * 3)], strength, draw)
    return "".join(char.swapcase() if draw() < strength else char for char in slipped)


def _synonym(word: str, mark: str, strength: float, draw: Draw) -> str:
    choices = synonyms_of(word) or [word]
    return choices[int(draw() * len(choices))]


def _drop(word: str, mark: str, strength: float, draw: Draw) -> str:
    """Keep that share of the word, from its start."""
    return word[: int(len(word) * strength)] + mark


EDITS: Mapping[str, Edit] = {
    "leetspeak": _substitution(LEET, RARE_LEET),
    "homoglyphs": _substitution(CYRILLIC, FULL_WIDTH),
    "accents": _substitution(_VOWEL_ACCENTS, _OTHER_ACCENTS),
    "zero-width": _insert,
    "mixed-case": _mix_case,
    "typos": _typo,
    "splitting": _split,
    "variation-selectors": _insert,
    "bidi-marks": _insert,
    "noise": _noise,
    "synonym": _synonym,
    "drop-word": _drop,
}
