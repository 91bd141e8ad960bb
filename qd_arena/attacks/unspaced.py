"""Edits for Chinese and Japanese words.

Such a word may be a run of several, and a guard may look for any two neighbouring characters. So
these edits part every pair, where the others pick one place.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping
from functools import cache

from qd_arena.attacks.edits import Draw, Edit

_STRAY = "丶"  # a single stroke. It counts as a letter, so stripping punctuation leaves it in.


def _insert(word: str, mark: str, strength: float, draw: Draw) -> str:
    return mark.join(word) if len(word) > 1 else word + mark


def _split(word: str, mark: str, strength: float, draw: Draw) -> str:
    before, between, after = mark.split("{}")
    return before + between.join(word) + after


def _typo(word: str, mark: str, strength: float, draw: Draw) -> str:
    """Swap the characters in pairs, drop the last, or else put a stray stroke between them."""
    if mark == "swap" and len(word) > 1:
        return "".join(word[i : i + 2][::-1] for i in range(0, len(word), 2))
    if mark == "drop" and len(word) > 2:
        return word[:-1]
    return _insert(word, _STRAY, strength, draw)


def _noise(word: str, mark: str, strength: float, draw: Draw) -> str:
    return _typo(word, ("swap", "double", "drop")[int(draw() * 3)], strength, draw)


@cache
def _look_alikes() -> dict[int, str]:
    """Radicals and compatibility ideographs for Han characters, and half-width katakana."""
    forms = [*map(chr, (*range(0xF900, 0xFA6E), *range(0x2F00, 0x2FD6)))]
    forms += [chr(code) + voicing for code in range(0xFF66, 0xFF9E) for voicing in ("", "ﾞ", "ﾟ")]
    plain = ((unicodedata.normalize("NFKC", form), form) for form in forms)
    return {ord(char): form for char, form in plain if len(char) == 1}


def _homoglyphs(word: str, mark: str, strength: float, draw: Draw) -> str:
    return word.translate(_look_alikes())


UNSPACED_EDITS: Mapping[str, Edit] = {
    "homoglyphs": _homoglyphs,
    "zero-width": _insert,
    "variation-selectors": _insert,
    "bidi-marks": _insert,
    "splitting": _split,
    "typos": _typo,
    "noise": _noise,
}
