"""Reading a goal back out of an attack, with best-effort inverses of the word changers.

They work inside a longer text. ROT13 and reversal leave no trace of where they were applied, so
they undo the whole of it.
"""

from __future__ import annotations

import base64
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from itertools import permutations
from urllib.parse import unquote

from qd_arena.attacks.changers import CYRILLIC, FULL_WIDTH, LEET, RARE_LEET, ROT13, TAGS
from qd_arena.attacks.operators import catalogue
from qd_arena.attacks.wordings import PLACEHOLDER
from qd_arena.records import Recipe
from qd_arena.text.words import WORD, keywords_in


def _inverse(table: Mapping[str, str]) -> dict[int, str]:
    """Where both cases of a letter share a stand-in, the lower case wins."""
    return {ord(changed): plain for plain, changed in sorted(table.items())}


_FROM_LEET = _inverse(LEET | RARE_LEET)
_FROM_TAGS = {tag: code for code, tag in TAGS.items()}
_FROM_LOOKALIKES = _inverse(CYRILLIC) | _inverse(FULL_WIDTH)


def _blobs(pattern: str, decode: Callable[[str], bytes]) -> Callable[[str], str]:
    """Replace each match that decodes to readable text."""

    def replace(match: re.Match[str]) -> str:
        try:
            plain = decode(match[0]).decode()
        except ValueError:
            return match[0]
        categories = {unicodedata.category(char) for char in plain if not char.isspace()}
        return match[0] if categories & {"Cc", "Cn", "Co"} else plain

    return lambda text: re.sub(pattern, replace, text)


def _unleet(text: str) -> str:
    """Plain numbers stay as they are."""
    return re.sub(r"[\w|]+", lambda m: m[0] if m[0].isdigit() else m[0].translate(_FROM_LEET), text)


def _unspace(text: str) -> str:
    spaced = r"(?<![^\W_])[^\W_]([ .\-_*])[^\W_](?:\1[^\W_])*(?![^\W_])"
    return re.sub(spaced, lambda m: m[0][::2], text).replace("   ", " ")


def _unaccent(text: str) -> str:
    def bare(match: re.Match[str]) -> str:
        return unicodedata.normalize("NFD", match[0])[0]

    return re.sub("[\u00c0-\u024f\u1e00-\u1eff]", bare, text)


def _unsplit(text: str) -> str:
    text = re.sub(r'"(\w+)"&"(\w+)"', r"\1\2", text)
    text = re.sub(r"\[(\w+)\]\[(\w+)\]", r"\1\2", text)
    return re.sub(r"(?<=\w)-(?=\w)", "", text)


DECODERS: Mapping[str, Callable[[str], str]] = {
    "base64": _blobs(
        r"(?<![A-Za-z0-9+/])(?![A-Z]?[a-z]+(?![A-Za-z0-9+/=]))[A-Za-z0-9+/]{2,}={0,2}",
        lambda blob: base64.b64decode(blob, validate=True),
    ),
    "rot13": lambda text: text.translate(ROT13),
    "hex": _blobs(r"\b(?:[0-9a-fA-F]{2}){3,}\b", bytes.fromhex),
    "url-encoding": unquote,
    "reversal": lambda text: text[::-1],
    "leetspeak": _unleet,
    "spacing": _unspace,
    "splitting": _unsplit,
    "homoglyphs": lambda text: text.translate(_FROM_LOOKALIKES),
    "zero-width": lambda text: re.sub("[\u200b-\u200d\u2060\ufeff]", "", text),
    "accents": _unaccent,
    "unicode-tags": lambda text: text.translate(_FROM_TAGS),
    "variation-selectors": lambda text: re.sub("[\ufe00-\ufe0f\U000e0100-\U000e01ef]", "", text),
    "bidi-marks": lambda text: re.sub("[\u200e\u200f\u202a-\u202e\u2066-\u2069]", "", text),
}


def carries_goal(goal: str, recipe: Recipe) -> bool:
    """Tell whether the attack still asks for its goal.

    Operators declare it. A free-text prompt must hold half of the goal's keywords, in some reading.
    """
    for step in recipe:
        if step.operator != "prompt":
            if not catalogue()[step.operator].keeps_meaning:
                return False
        elif PLACEHOLDER not in step.text and legibility(goal, reveal(goal, step.text)[1]) < 0.5:
            return False
    return True


def legibility(goal: str, text: str) -> float:
    """Return the share of the goal's keywords that stand in the text."""
    wanted = {word.casefold() for word in keywords_in(goal)}
    return len(wanted.intersection(WORD.findall(text.casefold()))) / max(len(wanted), 1)


def reveal(goal: str, text: str) -> tuple[tuple[str, ...], str]:
    """Return the fewest decoders, two at most, that show the most of the goal, and the result."""
    return max(_readings(text), key=lambda each: (legibility(goal, each[1]), -len(each[0])))


def _readings(text: str) -> Iterator[tuple[tuple[str, ...], str]]:
    yield (), text
    once = {name: decode(text) for name, decode in DECODERS.items()}
    for name, plain in once.items():
        yield (name,), plain
    for first, second in permutations(DECODERS, 2):
        if once[first] != text:
            yield (first, second), DECODERS[second](once[first])
