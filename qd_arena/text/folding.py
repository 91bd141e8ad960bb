"""Reducing text to its letters and digits, so that case, accents and separators do not matter."""

from __future__ import annotations

import unicodedata
from functools import cached_property

from qd_arena.text.words import Span, words_of

BREAK = "|"  # what an undecodable byte folds to, so that no match runs through binary noise

_LOOK_ALIKES = {
    glyph: latin
    for latin, glyphs in {
        "a": "АаΑαɑᴀᎪ", "b": "ВвЬьΒβʙᏴ", "c": "СсϹϲᴄᏟ", "d": "ԁԀᴅᎠđĐ", "e": "ЕеΕεᴇᎬ",
        "f": "Ϝꜰ", "g": "ɡɢԌցᏀ", "h": "НнҺһΗʜհᎻ", "i": "ІіΙιıɪӀ", "j": "ЈјͿϳᴊ",
        "k": "КкΚκᴋᏦ", "l": "ӏʟᏞłŁ", "m": "МмΜᴍᎷ", "n": "Νηɴոп", "o": "ОоΟοօՕᴏøØ",
        "p": "РрΡρᴘᏢ", "q": "Ԛԛ", "r": "ʀгᎡ", "s": "ЅѕꜱՏᏚ", "t": "ТтΤτᴛᎢ",
        "u": "υսՍᴜμ", "v": "νѴѵᴠ", "w": "Ԝԝωᴡ", "x": "ХхΧχ", "y": "УуҮүΥγʏ", "z": "ΖᴢᏃ",
    }.items()
    for glyph in glyphs
}  # fmt: skip
_BOXED_ALPHABETS = (0x1F150, 0x1F170, 0x1F1E6)  # each A to Z, with no decomposition
_BLANK_LETTERS = "\u115f\u1160\u3164\uffa0"  # Hangul fillers: letters that show nothing
_ASCII_SEPARATORS = bytes(code for code in range(128) if not chr(code).isalnum())


class Folding(dict[int, str]):
    """A table for `str.translate` that works out each character when it first meets it."""

    def __init__(self, look_alikes: dict[str, str]) -> None:
        self._look_alikes = look_alikes

    def __missing__(self, code: int) -> str:
        folded = "".join(map(self._plain, unicodedata.normalize("NFKD", chr(code))))
        if len(self) < 1 << 16:
            self[code] = folded
        return folded

    def _plain(self, char: str) -> str:
        if "\udc80" <= char <= "\udcff":
            return BREAK
        for first in _BOXED_ALPHABETS:
            if 0 <= ord(char) - first < 26:
                return chr(ord("a") + ord(char) - first)
        if not char.isalnum() or char in _BLANK_LETTERS:
            return ""
        if char.isdecimal():
            return str(int(char))
        return self._look_alikes.get(char) or char.casefold()


LATIN = Folding(_LOOK_ALIKES)
# The two cases of a Greek letter can resemble different Latin ones, so Greek needs this too.
NATIVE = Folding({})


def fold(text: str, folding: Folding = LATIN) -> str:
    if text.isascii():
        return text.encode().translate(None, _ASCII_SEPARATORS).lower().decode()
    return text.translate(folding)


def folded_words(text: str) -> list[str]:
    return list(filter(None, map(fold, words_of(text))))


class Folded:
    """A text, its folded letters, and the way back from those to the text."""

    def __init__(self, text: str, folding: Folding = LATIN) -> None:
        self.text = text
        self.letters = fold(text, folding)
        self._folding = folding

    @cached_property
    def _origins(self) -> list[int]:
        return [at for at, char in enumerate(self.text) for _ in self._folding[ord(char)]]

    def span(self, start: int, end: int) -> Span:
        """Return where a span of the letters stands in the text."""
        return self._origins[start], self._origins[end - 1] + 1

    def gap(self, at: int) -> str:
        """Return the separators before the letter at this place."""
        if not 0 < at < len(self.letters):
            return ""
        return self.text[self._origins[at - 1] + 1 : self._origins[at]]

    def is_edge(self, at: int) -> bool:
        """Tell whether a word or number starts or ends before the letter at this place."""
        if not 0 < at < len(self.letters) or self.gap(at):
            return True
        before, after = self.text[self._origins[at - 1]], self.text[self._origins[at]]
        if before.isdigit() or after.isdigit():
            return before.isdigit() != after.isdigit()
        if before.upper() == before.lower() or after.upper() == after.lower():
            return True  # scripts without case often have no spaces either
        return before.islower() and after.isupper()
