"""Word changers that involve no chance. Each takes a run of pieces and the wording's mark."""

from __future__ import annotations

import base64
import string
from collections.abc import Callable, Mapping
from typing import TypeAlias

from qd_arena.attacks.pieces import Pieces, join

Encoding: TypeAlias = Callable[[Pieces, str], Pieces]

_LOWER, _UPPER = string.ascii_lowercase, string.ascii_uppercase
ROT13 = str.maketrans(_LOWER + _UPPER, _LOWER[13:] + _LOWER[:13] + _UPPER[13:] + _UPPER[:13])
TAGS = {code: 0xE0000 + code for code in range(0x20, 0x7F)}


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")


def _base64(run: Pieces, mark: str) -> Pieces:
    """Base64 does not keep word boundaries, so the run becomes one piece for all its words."""
    blob = base64.b64encode(_bytes(join(run))).decode()
    return [(blob, tuple(word for _, words in run for word in words))]


def _rot13(run: Pieces, mark: str) -> Pieces:
    return [(text.translate(ROT13), words) for text, words in run]


def _hex(run: Pieces, mark: str) -> Pieces:
    return [(_bytes(text).hex(), words) for text, words in run]


def _percent(run: Pieces, mark: str) -> Pieces:
    return [(text and "%" + _bytes(text).hex("%").upper(), words) for text, words in run]


def _reverse(run: Pieces, mark: str) -> Pieces:
    return [(text[::-1], words) for text, words in reversed(run)]


def _space(run: Pieces, mark: str) -> Pieces:
    """Put the mark between letters. A blank mark would hide word ends, so gaps then widen."""
    gap = "   " if mark == " " else " "
    return [(mark.join(text) if words else text.replace(" ", gap), words) for text, words in run]


def _tags(run: Pieces, mark: str) -> Pieces:
    return [(text.translate(TAGS), words) for text, words in run]


ENCODINGS: Mapping[str, Encoding] = {
    "base64": _base64,
    "rot13": _rot13,
    "hex": _hex,
    "url-encoding": _percent,
    "reversal": _reverse,
    "spacing": _space,
    "unicode-tags": _tags,
}
