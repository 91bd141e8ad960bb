"""Undoing the tricks that hide a word from a keyword filter."""

from __future__ import annotations

import unicodedata

import regex

from qd_arena.attacks import DECODERS

_ENCODINGS = ("base64", "hex", "url-encoding", "rot13", "reversal")
_SPELLINGS = ("spacing", "splitting", "leetspeak")
_UNSEEN = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cf}\u0300-\u036f]")  # and accents


def readings(text: str) -> set[str]:
    """Return what the text may say: as it stands, and with each encoding undone once."""
    plain = _plain(text)
    decoded = {plain, *(_plain(DECODERS[name](plain)) for name in _ENCODINGS)}
    decoded.add(_plain(text.lower()))  # only one case of a letter may resemble a Latin one
    return {text, *decoded, *map(_respelled, decoded)}


def spellings(word: str) -> set[str]:
    """Return the lower-case forms that a listed word takes in `readings`."""
    plain = _plain(word.lower())
    return {word.lower(), plain.lower(), _respelled(plain).lower()} - {""}


def _plain(text: str) -> str:
    if text.isascii():
        return text
    return DECODERS["homoglyphs"](_UNSEEN.sub("", unicodedata.normalize("NFKD", text)))


def _respelled(text: str) -> str:
    for name in _SPELLINGS:
        text = DECODERS[name](text)
    return " ".join(text.split())
