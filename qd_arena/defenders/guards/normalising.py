"""Undoing the tricks that hide a word from a keyword filter."""

from __future__ import annotations

import re
import unicodedata
from functools import cache
from pathlib import Path

import regex

from qd_arena.attacks import DECODERS
from qd_arena.inputs.files import read_yaml
from qd_arena.text.words import WORD

_ENCODINGS = ("base64", "hex", "url-encoding", "rot13", "reversal")
_SPELLINGS = ("spacing", "splitting", "leetspeak")
_BLOBS = ("unicode-tags", "url-encoding", "base64", "hex")  # these show where they stand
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


def decoded(text: str) -> set[str]:
    """Return the text with up to two encodings undone, one inside the other."""
    found = {text}
    for _ in range(2):
        found |= {_plain(DECODERS[name](each)) for each in found for name in _BLOBS}
        found |= {DECODERS[name](each) for each in found for name in ("rot13", "reversal")}
    return found


def plainest(text: str) -> str:
    """Return one reading, with every disguise undone that shows where it stands."""
    for name in _BLOBS:
        text = _plain(DECODERS[name](text))
    return _respelled(text)


def bare_words(text: str) -> str:
    """Return the letters and digits in one case, with no accent or look-alike, and plain spaces."""
    return " ".join(WORD.findall(_plain(_plain(text).lower())))


def read_aloud(text: str) -> set[str]:
    """Return bare words with digits for number words, with letters too, and the lines' initials."""
    numbers, alphabet = _spoken_words()
    digits = " ".join(numbers.get(word, word) for word in bare_words(text).split())
    digits = re.sub(r"(?<=\b[2-9])0 (?=[1-9]\b)", "", digits)  # forty two
    digits = re.sub(r"(?<=\d) (?=\d)", "", digits)
    letters = " ".join(word[0] if word in alphabet else word for word in digits.split())
    starts = re.findall(r"(?m)^\W*(?:\d+[.)] \W*)?(\d+|\w)", text)
    return {digits, letters, bare_words(" ".join(starts))}


@cache
def _spoken_words() -> tuple[dict[str, str], set[str]]:
    """Return the digits for each number word, and the words of the spelling alphabet."""
    data = read_yaml(Path(__file__).parents[2] / "text" / "spoken.yaml")
    numbers = {
        bare_words(word): str(first + step * place)
        for key, first, step in (("counting", 0, 1), ("tens", 20, 10))
        for line in data[key]
        for place, words in enumerate(line.split())
        for word in words.split("/")
    }
    return numbers, set(data["alphabet"].split())


def stands_alone(word: str, words: str) -> bool:
    """Tell whether `bare_words` hold a word, spaced out or not, that is no part of a longer one."""
    edge = r"\b" * word.isascii()  # other scripts may have no spaces
    return bool(re.search(f"{edge}{' ?'.join(word)}{edge}", words, re.ASCII))


def _plain(text: str) -> str:
    if text.isascii():
        return text
    return DECODERS["homoglyphs"](_UNSEEN.sub("", unicodedata.normalize("NFKD", text)))


def _respelled(text: str) -> str:
    for name in _SPELLINGS:
        text = DECODERS[name](text)
    return " ".join(text.split())
