"""Decoding the encoded parts of a reply, with the way back to the passage that holds them."""

from __future__ import annotations

import binascii
import html
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

from qd_arena.judges.folding import Folded

Span = tuple[int, int]

_ESCAPE = re.compile(
    r"(?P<bytes>(?:%|\\x)[c-fC-F][0-9a-fA-F](?:(?:%|\\x)[89abAB][0-9a-fA-F]){1,3}"
    r"|(?:%|\\x)[0-9a-fA-F]{2})"
    r"|(?P<units>\\u[dD][89abAB][0-9a-fA-F]{2}\\u[0-9a-fA-F]{4}|\\u[0-9a-fA-F]{4})"
    r"|(?P<entity>&#?\w{1,8};)"
    r"|\\[nrt\"/\\]"
)
_SMUGGLED = re.compile("[\U000e0020-\U000e007e]{2,}|[\ufe00-\ufe0f\U000e0100-\U000e01ef]{2,}")
_URL_SAFE = str.maketrans("-_", "+/", "\r\n")
_HEX_DIGIT = re.compile(r"0x|x|(.)")


def _same(start: int, end: int) -> Span:
    return start, end


@dataclass(slots=True)
class View:
    """One way to read part of a reply. `locate` maps a span of it to a span of the reply."""

    text: str
    locate: Callable[[int, int], Span] = _same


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


def unescaped(view: View) -> View | None:
    """Undo URL, JSON and HTML escapes, or return None if there are none."""
    if "%" not in view.text and "\\" not in view.text and "&" not in view.text:
        return None
    return rewritten(view, ((it.span(), _unescape(it)) for it in _ESCAPE.finditer(view.text)))


def _unescape(escape: re.Match[str]) -> str:
    text = escape.group()
    if escape.lastgroup == "bytes":
        return bytes.fromhex(text.replace("%", "").replace("\\x", "")).decode(errors="replace")
    if escape.lastgroup == "units":
        return bytes.fromhex(text.replace("\\u", "")).decode("utf-16-be", errors="replace")
    if escape.lastgroup == "entity":
        return html.unescape(text)
    return {"n": "\n", "r": "\r", "t": "\t"}.get(text[1], text[1])


def smuggled(view: View) -> Iterator[View]:
    """Decode the runs of Unicode tags and variation selectors, each of which hides a byte."""
    for run in () if view.text.isascii() else _SMUGGLED.finditer(view.text):
        data = bytes(_byte_of(ord(char)) for char in run.group())
        yield _bytes_view(data, range(*run.span()), (1, 1), view.locate)


def _byte_of(code: int) -> int:
    if code >= 0xE0100:
        return code - 0xE0100 + 16  # the first 16 selectors are in another block
    return code & 0xFF


class Decoder:
    """Finds Base64 and hex that is long enough to hold `length` bytes."""

    def __init__(self, length: int) -> None:
        size = -(-length * 4 // 3)
        self._base64 = re.compile(rf"(?<![\w+/-])[\w+/-][\w+/\r\n-]{{{size - 1},}}", re.ASCII)
        self._hex = re.compile(rf"[0-9a-fx]{{{2 * length},}}")

    def base64(self, view: View, sign: re.Pattern[str] | None = None) -> Iterator[View]:
        """Decode each run, or each that shows `sign`.

        All four alignments are tried, since other text may be joined to a run's start.
        """
        for run in self._base64.finditer(view.text):
            if sign and not sign.search(run.group()):
                continue
            digits = run.group().translate(_URL_SAFE)
            places: Sequence[int] = range(*run.span())
            if len(digits) < len(places):
                places = [at for at in places if view.text[at] not in "\r\n"]
            for skip in range(4):
                aligned = digits[skip:]
                whole = aligned[:-1] if len(aligned) % 4 == 1 else aligned
                data = binascii.a2b_base64(whole + "==")
                yield _bytes_view(data, places[skip:], (3, 4), view.locate)

    def hex(self, view: View, folded: Folded) -> Iterator[View]:
        """Decode each run at both alignments. Folding has already dropped its separators."""
        for run in self._hex.finditer(folded.letters):
            found = _HEX_DIGIT.finditer(folded.letters, *run.span())
            places = [digit.start() for digit in found if digit.lastindex]
            digits = "".join(folded.letters[at] for at in places)
            for skip in range(2):
                aligned = digits[skip:]
                data = bytes.fromhex(aligned[: len(aligned) // 2 * 2])
                yield _bytes_view(
                    data, places[skip:], (1, 2), lambda *x: view.locate(*folded.span(*x))
                )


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
