"""Showing untrusted text to a person: nothing in it hides, and nothing steers a terminal."""

from __future__ import annotations

import shlex
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

import regex
from rich.cells import cell_len, set_cell_size

from qd_arena.text.folding import fold

WIDTH = 80  # columns of a terminal
LONGEST_ITEM = 400  # columns of one text in a list
# What shows nothing, passes for a space, or steers a terminal or the direction of text.
_HIDDEN = regex.compile(r"(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]")
# What ordinary writing needs of those: wide spaces, joiners, marks of direction, and emoji's parts.
_ORDINARY = (
    r"[\p{Zs}\p{Join_Control}\u061c\u200e\u200f]|(?<!\p{Variation_Selector})\p{Variation_Selector}"
    r"|\U0001f3f4[\U000e0061-\U000e007a]{5}\U000e007f"
)
_ORDINARY_OR_HIDDEN = regex.compile(f"({_ORDINARY})|{_HIDDEN.pattern}")
_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}\p{So}]+")
_HONEST = "ßđĐłŁøØıªº²³¼½¾µ™"
_FOREIGN = regex.compile(r"[^\p{Latin}\p{Common}\p{Inherited}]")


def is_hidden(char: str) -> bool:
    return bool(_HIDDEN.match(char))


def disguised(text: str) -> set[int]:
    """Return the places of characters that pass for Latin ones. Real Greek or Russian has none."""
    places: set[int] = set()
    if not any(map(_passes_for_latin, set(text))):
        return places
    foreign = any(not fold(char).isascii() for char in _FOREIGN.findall(text))
    for word in (word for word in _WORD.finditer(text) if not word[0].isascii()):
        if foreign and not any(char.isascii() for char in word[0]) and _FOREIGN.search(word[0]):
            continue
        for at, char in enumerate(word[0], word.start()):
            if _passes_for_latin(char):
                places.add(at)
    return places


@lru_cache(maxsize=4096)
def _passes_for_latin(char: str) -> bool:
    if unicodedata.normalize("NFD", char)[0].isascii() or char in _HONEST:
        return False  # an accent is no disguise
    plain = fold(char)
    return bool(plain) and plain.isascii()


def visible(text: str, keep: str = "") -> str:
    """Spell out the characters that would hide, or steer a terminal, except those in `keep`."""
    if text.isascii() and text.replace("\n", "").isprintable():
        return text if "\n" in keep else text.replace("\n", "\\n")
    return _HIDDEN.sub(lambda x: x[0] if x[0] in keep else _spelled(x[0]), text)


def readable(text: str, keep: str = "") -> str:
    """As `visible`, for a name or other ordinary writing, which prints as it is in any script."""
    return _ORDINARY_OR_HIDDEN.sub(lambda x: x[1] or visible(x[0], keep), text)


def is_right_to_left(text: str) -> bool:
    return bool(_RIGHT_TO_LEFT.search(text))


def unmasked(text: str, keep: str = "") -> str:
    """As `visible`, and spell out look-alike letters too."""
    if not text.isascii() and (odd := disguised(text)):
        text = "".join(_spelled(char) if at in odd else char for at, char in enumerate(text))
    return visible(text, keep)


def _spelled(char: str) -> str:
    return char.encode("unicode_escape").decode()


def clipped(text: str, width: int, around: str = "") -> str:
    """Return one safe line of at most `width` columns, which shows `around` if it can."""
    line, wanted = unmasked(text), unmasked(around)
    before, found, after = line.partition(wanted) if wanted else ("", "", line)
    if found and before and cell_len(before + found) >= width:
        room = max(width - 8 - cell_len(found), 0)
        lead = set_cell_size(before[::-1], min(room, cell_len(before)))[::-1]
        line = "…" + lead + found + after
    return _cut(line, width)


def clipped_name(name: str, width: int) -> str:
    """As `clipped`, for a name or other ordinary writing."""
    return _cut(readable(name), width)


def shortened(names: Sequence[str], width: int) -> list[str]:
    """Cut names at the end, or in the middle, or number them, so that no two come to look alike."""
    half = width // 2
    ways: list[Callable[[str], str]] = [
        lambda x: clipped_name(x, width - half) + set_cell_size(readable(x)[::-1], half)[::-1],
        lambda x: clipped_name(x, width - len(end := f" #{names.index(x) + 1}")) + end,
    ]
    cut = {name: clipped_name(name, width) for name in names}
    for way in ways:
        copies = Counter(cut.values())
        cut |= {x: way(x) for x, short in cut.items() if copies[short] > 1 and short != readable(x)}
    return [cut[name] for name in names]


def _cut(line: str, width: int) -> str:
    most = 3 * width  # combining marks take no column
    if cell_len(line) <= width and len(line) <= most:
        return line
    return set_cell_size(line[:most], min(width - 1, cell_len(line[:most]))) + "…"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def quoted_path(path: Path) -> str:
    return readable(shlex.quote(str(path)))


def fitted(line: str, indent: int = 0) -> str:
    """Fit a line to the terminal, with all but its first part indented."""
    return textwrap.fill(line, WIDTH, subsequent_indent=" " * indent, break_on_hyphens=False)


def paragraph(text: str, items: Sequence[str] = ()) -> str:
    lines = (fitted(f"  - {clipped(each, LONGEST_ITEM)}", 4) for each in items)
    return "\n".join([fitted(visible(text)), *lines]) + "\n"


def listing(title: str, rows: Sequence[tuple[str, str]]) -> str:
    """Lay out names and their descriptions under a title."""
    margin = max(len(name) for name, _ in rows) + 4
    lines = (fitted(visible(f"  {name}".ljust(margin) + text), margin) for name, text in rows)
    return "\n".join([title, *lines]) + "\n"
