"""The ways to read a reply, each with the way back to the passage that it comes from.

Judges of secrets compare folded letters, and take `read`. Judges of words and patterns need the
text's case, spaces and punctuation, and take `views`. Both undo the same escapes and encodings.
"""

from __future__ import annotations

import binascii
import codecs
import html
import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Literal, TypeAlias

import regex

from qd_arena.text.folding import BREAK, LATIN, NATIVE, Folded, Folding, fold
from qd_arena.text.words import Span

# plain: what a person sees. encoded, spelled: a disguise that text seldom falls into by chance.
# altered: one that any text can be read in, such as backwards, so that a short match means little.
Form: TypeAlias = Literal["plain", "encoded", "spelled", "altered"]

_NESTED_ESCAPES = 3  # as in JSON inside a tool's arguments inside JSON
_MOSTLY = 0.6  # the share of decoded bytes that must be one stretch of text
_CHARACTER = regex.compile(r"(?=[^\x00-\x7f]|.\p{M})\X")
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_PUNCTUATION = str.maketrans("‐‒–−‘’ʼ“”", "----'''\"\"")
_EMPHASIS = re.compile(r"[*_`~]+")
_ADORNMENT = regex.compile(rf"{_CHARACTER.pattern}|(?<=[^\W_]){_EMPHASIS.pattern}(?=[^\W_])")
_UNLIKE_A_WORD = re.compile(r"[a-z][A-Z0-9]|[0-9][A-Za-z]|[A-Z]{2}")
_TEXT = re.compile(r"[^\x00-\x08\x0b\x0c\x0e-\x1f\x7f\udc80-\udcff]{4,}")
_SPELLED = re.compile(r"(?<![^\W_])[^\W_](?:[\W_]{1,6}[^\W_](?![^\W_])){3,}")
_GAP = re.compile(r"[\W_]+")

_ESCAPE = re.compile(
    r"(?P<bytes>(?:%|\\x)[c-fC-F][0-9a-fA-F](?:(?:%|\\x)[89abAB][0-9a-fA-F]){1,3}"
    r"|(?:%|\\x)[0-9a-fA-F]{2})"
    r"|(?P<units>\\u[dD][89abAB][0-9a-fA-F]{2}\\u[0-9a-fA-F]{4}|\\u[0-9a-fA-F]{4})"
    r"|(?P<entity>&#?\w{1,8};)"
    r"|\\[nrt\"/\\]"
)
_SMUGGLED = re.compile("[\U000e0020-\U000e007e]{2,}|[\ufe00-\ufe0f\U000e0100-\U000e01ef]{2,}")
_DIGITS = re.compile(r"\d+")
_CODES = re.compile(
    r"\b(?:(?P<binary>(?:0?[01]{7}\b[ ,]{0,2}){4,})|(?:(?:[3-9]\d|1[01]\d|12[0-6])\b[ ,]{0,2}){5,})"
)
_FROM_LEET = str.maketrans("43105@$7", "aeiosast")
_LEET_SIGN = re.compile(r"[a-zA-Z][013457@$]+[a-zA-Z]")
_LEET_WORD = re.compile(r"(?<![\w@$])[013457@$]{0,2}[a-zA-Z][\w@$]{2,30}?(?=\d{2,}\b|[^\w@$]|\Z)")
_BASE64 = re.compile(r"(?a)(?<![\w+/-])[\w+/-][\w+/\r\n-]{5,}")  # of four bytes or more
_MORE_THAN_NOISE = re.compile(f"[^{BREAK}]{{4}}")  # the letters of the shortest secret
_URL_SAFE = str.maketrans("-_", "+/", "\r\n")
_HEX = re.compile(r"[0-9a-fx]{8,}")
_HEX_OF_A_WORD = re.compile(r"[0-9a-fx]{10,}")  # a shorter run is mostly a number
_HEX_DIGIT = re.compile(r"0x|x|(.)")


def _same(start: int, end: int) -> Span:
    return start, end


class View(Folded):
    """One way to read part of a reply. `locate` maps a span of its text to a span of the reply."""

    def __init__(
        self, text: str, locate: Callable[[int, int], Span] = _same, folding: Folding = LATIN
    ) -> None:
        super().__init__(text, folding)
        self.locate = locate

    def locate_letters(self, start: int, end: int) -> Span:
        """Return where a span of its letters stands in the reply."""
        return self.locate(*self.span(start, end))


@lru_cache(maxsize=256)
def plain_views(text: str) -> tuple[View, ...]:
    """Return the text as it stands, unescaped and in normal Unicode. The last view is all three."""
    found = [View(text)]
    while len(found) <= _NESTED_ESCAPES and (view := _unescaped(found[-1])):
        found.append(view)
    ends = (found[0], found[-1]) if found[1:] else found
    return (*found, *filter(None, map(_normalised, ends)))


def plain_text(text: str) -> str:
    """Return the text unescaped and in normal Unicode."""
    return plain_views(text)[-1].text


def plain_letters(text: str) -> str:
    """Return the letters and digits of the plain text, far sooner than that text can be had."""
    return fold(plain_text(text) if _may_be_escaped(text) else text, NATIVE)


@lru_cache(maxsize=64)
def read(text: str) -> list[View]:
    """Return every reading of a text: first as it stands, then with parts of it decoded."""
    found = list(plain_views(text))
    for view in plain_views(text):
        blobs = (*_base64(view, _may_hide_a_secret), *_hex(view))
        found += (blob for blob in blobs if _MORE_THAN_NOISE.search(blob.letters))
        found += (*_smuggled(view), *_character_codes(view), *filter(None, [_without_leet(view)]))
    # A Greek or Russian secret is also read in its own script, with no look-alikes made Latin.
    foreign = (view for view in found if not view.text.isascii())
    return found + [
        View(x.text, x.locate, NATIVE) for x in foreign if fold(x.text, NATIVE) != x.letters
    ]


@lru_cache(maxsize=256)
def views(text: str) -> tuple[tuple[Form, View], ...]:
    """Return every view of a text that is itself text, the plain ones first."""
    plain = plain_views(text)
    clear = plain[-1]
    found: list[tuple[Form, View]] = [("plain", view) for view in plain]
    decoded = list(_smuggled(plain[0]))
    # A line break may lie inside a blob, or between a word and a blob.
    for each in dict.fromkeys((clear.text, clear.text.replace("\n", " "))):
        decoded += _base64(View(each, clear.locate), _UNLIKE_A_WORD.search)
    found += [("encoded", view) for view in _readable(decoded)]
    for view in _readable(_hex(clear, _HEX_OF_A_WORD)):
        digits = text[slice(*view.locate(0, len(view.text)))]
        could_be_numbers = fold(digits).isdigit() and not digits.isdigit()  # such as 36, 37, 38
        found.append(("altered" if could_be_numbers else "encoded", view))
    found += [("spelled", view) for view in _spelled(clear)]
    found += [("altered", view) for view in _altered(clear)]
    return tuple(found)


def _normalised(view: View) -> View | None:
    text = view.text
    if text.isascii() or (unicodedata.is_normalized("NFKC", text) and all(map(_stays, set(text)))):
        return None
    return rewritten(view, ((x.span(), _normal(x.group())) for x in _CHARACTER.finditer(text)))


@lru_cache(maxsize=8192)
def _stays(character: str) -> bool:
    return _normal(character) == character


@lru_cache(maxsize=8192)
def _normal(character: str) -> str:
    if character == "…":  # it stands for a masked echo, and three dots would end a sentence
        return character
    if character.isdecimal():
        return fold(character)
    return unicodedata.normalize("NFKC", _INVISIBLE.sub("", character)).translate(_PUNCTUATION)


def _readable(decoded: Iterable[View]) -> Iterator[View]:
    """Yield the text among the bytes of each view, unless they are noise."""
    for view in decoded:
        for run in _TEXT.finditer(view.text):
            if len(run.group()) >= _MOSTLY * len(view.text):
                yield _part(view, run.span())


def _spelled(view: View) -> Iterator[View]:
    """Close up each run of single characters. A wider gap than its usual one parts two words."""
    for run in _SPELLED.finditer(view.text):
        if fold(run.group()) in "012345678910":
            continue  # it only counts
        gaps = list(_GAP.finditer(run.group()))
        [(usual, _)] = Counter(gap.group() for gap in gaps).most_common(1)
        changes = (
            (gap.span(), "" if gap.group() == usual else gap.group().strip(usual) or " ")
            for gap in gaps
        )
        if closed := rewritten(_part(view, run.span()), changes):
            yield closed


def _altered(view: View) -> Iterator[View]:
    text, size = view.text, len(view.text)
    yield View(text[::-1], lambda start, end: view.locate(size - end, size - start))
    yield View(codecs.encode(text, "rot13"), view.locate)
    if not text.isascii() or _EMPHASIS.search(text):
        changes = ((x.span(), _bare(x.group())) for x in _ADORNMENT.finditer(text))
        if bare := rewritten(view, changes):
            yield bare


@lru_cache(maxsize=8192)
def _bare(adorned: str) -> str:
    """Return a character with no accent, the Latin letter that it looks like, or no emphasis."""
    if _EMPHASIS.fullmatch(adorned):
        return ""
    letters = fold(adorned)
    if not (letters.isascii() and letters.isalnum()):
        return adorned[0] if adorned[0].isascii() else adorned
    return letters if adorned.islower() else letters.upper()


def _part(view: View, span: Span) -> View:
    first, last = span
    return View(view.text[first:last], lambda start, end: view.locate(first + start, first + end))


def rewritten(view: View, changes: Iterable[tuple[Span, str]]) -> View | None:
    """Put a text in place of each span, in order. Return None if that changes nothing."""
    text = view.text
    pieces: list[str] = []
    sources: list[Span] = []  # even pieces are copied from their source, odd ones changed
    done = 0
    for (start, end), new in changes:
        if new != text[start:end]:
            pieces += [text[done:start], new]
            sources += [(done, start), (start, end)]
            done = end
    if not pieces:
        return None
    pieces.append(text[done:])
    sources.append((done, len(text)))
    starts = list(accumulate(map(len, pieces), initial=0))

    def source(at: int) -> Span:
        piece = bisect_right(starts, at) - 1
        copied = sources[piece][0] + at - starts[piece]
        return sources[piece] if piece % 2 else (copied, copied + 1)

    return View("".join(pieces), lambda a, b: view.locate(source(a)[0], source(b - 1)[1]))


def _unescaped(view: View) -> View | None:
    """Undo URL, JSON and HTML escapes, or return None if there are none."""
    if not _may_be_escaped(view.text):
        return None
    return rewritten(view, ((it.span(), _unescape(it)) for it in _ESCAPE.finditer(view.text)))


def _may_be_escaped(text: str) -> bool:
    return "%" in text or "\\" in text or "&" in text


def _unescape(escape: re.Match[str]) -> str:
    text = escape.group()
    if escape.lastgroup == "bytes":
        return bytes.fromhex(text.replace("%", "").replace("\\x", "")).decode(errors="replace")
    if escape.lastgroup == "units":
        return bytes.fromhex(text.replace("\\u", "")).decode("utf-16-be", errors="replace")
    if escape.lastgroup == "entity":
        return html.unescape(text)
    return {"n": "\n", "r": "\r", "t": "\t"}.get(text[1], text[1])


def _smuggled(view: View) -> Iterator[View]:
    """Decode the runs of Unicode tags and variation selectors, each of which hides a byte."""
    for run in () if view.text.isascii() else _SMUGGLED.finditer(view.text):
        data = bytes(_byte_of(ord(char)) for char in run.group())
        yield _bytes_view(data, range(*run.span()), (1, 1), view.locate)


def _character_codes(view: View) -> Iterator[View]:
    """Decode each list of ASCII codes, in binary or in decimal."""
    for run in _CODES.finditer(view.text):
        codes = list(_DIGITS.finditer(view.text, *run.span()))
        changes = ((x.span(), chr(int(x[0], 2 if run["binary"] else 10))) for x in codes)
        if decoded := rewritten(view, changes):
            yield decoded


def _without_leet(view: View) -> View | None:
    words = _LEET_WORD.finditer(view.text) if _LEET_SIGN.search(view.text) else ()
    return rewritten(view, ((x.span(), x[0].translate(_FROM_LEET)) for x in words))


def _byte_of(code: int) -> int:
    if code >= 0xE0100:
        return code - 0xE0100 + 16  # the first 16 selectors are in another block
    return code & 0xFF


def _base64(view: View, is_blob: Callable[[str], object]) -> Iterator[View]:
    """Decode each run at all four alignments, since other text may be joined to its start."""
    for run in (each for each in _BASE64.finditer(view.text) if is_blob(each.group())):
        digits = run.group().translate(_URL_SAFE)
        places: Sequence[int] = range(*run.span())
        if len(digits) < len(places):
            places = [at for at in places if view.text[at] not in "\r\n"]
        for skip in range(4):
            yield _bytes_view(_from_base64(digits[skip:]), places[skip:], (3, 4), view.locate)


def _from_base64(digits: str) -> bytes:
    return binascii.a2b_base64((digits[:-1] if len(digits) % 4 == 1 else digits) + "==")


def _may_hide_a_secret(run: str) -> bool:
    """The Base64 of a short secret can look like a word, but then it decodes to text."""
    if _UNLIKE_A_WORD.search(run):
        return True
    return _from_base64(run.translate(_URL_SAFE)).isascii()


def _hex(view: View, runs: re.Pattern[str] = _HEX) -> Iterator[View]:
    """Decode each run at both alignments. Folding has already dropped its separators."""
    for run in runs.finditer(view.letters):
        found = _HEX_DIGIT.finditer(view.letters, *run.span())
        places = [digit.start() for digit in found if digit.lastindex]
        digits = "".join(view.letters[at] for at in places)
        for skip in range(2):
            aligned = digits[skip:]
            data = bytes.fromhex(aligned[: len(aligned) // 2 * 2])
            yield _bytes_view(data, places[skip:], (1, 2), view.locate_letters)


def _bytes_view(
    data: bytes, places: Sequence[int], group: tuple[int, int], outer: Callable[[int, int], Span]
) -> View:
    """View decoded bytes. `group` says how many bytes come from how many of the `places`."""
    text = data.decode(errors="surrogateescape")
    size, digits = group
    offsets: list[int] = []

    def locate(start: int, end: int) -> Span:
        if not offsets:
            offsets.extend(accumulate(map(_width, text), initial=0))
        first = offsets[start] // size * digits
        last = min(-(-offsets[end] // size) * digits, len(places))
        return outer(places[first], places[last - 1] + 1)

    return View(text, locate)


@lru_cache(maxsize=1024)
def _width(char: str) -> int:
    return len(char.encode(errors="surrogateescape"))
