"""Users' and models' text as markup. An attack shows its tricks, and other text reads as it is.

`exactText` in `static/page.js` turns this markup back into the text, character for character.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from itertools import groupby, pairwise

from markupsafe import Markup, escape

from qd_arena.text.display import disguised, is_hidden, visible

LONGEST = 60_000  # characters of one text that a page holds
_LEAD = 120  # characters that stay in view on either side of the evidence
_LEAST_FOLDED = 80  # characters, below which a button would take more room than they do
_CONTROLS = "\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff"  # HTML cannot hold these as text
_STEERING = "\u202a-\u202e\u2066-\u2069"  # these set the direction of the text after them
_CONTROL_RUN = re.compile(f"([{_CONTROLS}]+)")
_SPELLED_AS_NUMBER = re.compile(f"[\r{_STEERING}]")
_UNSAFE = re.compile(f"[\r{_CONTROLS}{_STEERING}]")
_ENDS_ISOLATION = re.compile("[\u2066-\u2069]")
_LINE_BREAK = re.compile("[\r\n\u2028\u2029]+")

Span = tuple[int, int]


def marked(text: str, evidence: str = "", most: int = 1200) -> Markup:
    """Escape an attack, and mark its hidden and look-alike characters and its evidence.

    Of more than `most` characters, both ends and the evidence stay in view and the rest is folded.
    """
    return _quoted(text, evidence, most, _revealed)


def shown(text: str, evidence: str = "", most: int = 1200) -> Markup:
    """As `marked`, for a reply: only the evidence is marked. Put it in a block of its own."""
    return _quoted(text, evidence, most, _as_it_is)


def named(text: str, most: int = 120) -> Markup:
    """Escape a name on one line, isolated so that it cannot reorder the words around it."""
    line = _LINE_BREAK.sub(" ", _ENDS_ISOLATION.sub("", ends(text, most)))
    return Markup(f"<bdi>{_as_it_is(line)}</bdi>")


def advice(text: str) -> Markup:
    """Escape a sentence of ours, and set the commands that it quotes as code."""
    return Markup(re.sub(r"`([a-z][a-z -]*)`", r"<code>\1</code>", str(named(text, 600))))


def ends(text: str, most: int = 120) -> str:
    """Cut a long name in the middle, since names that are alike mostly differ at one end."""
    return text if len(text) <= most else f"{text[: most - most // 3]}…{text[-(most // 3) :]}"


def previewed(attack: str, most: int = 80) -> Markup:
    """Escape the start of an attack on one line."""
    line = _revealed(attack[:most].replace("\n", " "))
    return Markup(f"<bdi>{line}{'…' * (len(attack) > most)}</bdi>")


def harmless(text: str) -> str:
    """Spell out what would steer a terminal or the page, in text that cannot be isolated."""
    return _UNSAFE.sub(lambda found: visible(found[0]), text)


def _quoted(text: str, evidence: str, most: int, spell: Callable[[str], str]) -> Markup:
    start, end = _place_of(evidence, text)

    def stretch(low: int, high: int) -> str:
        left, right = (min(max(at, low), high) for at in (start, end))
        proof = text[left:right]
        # A secret that was smuggled out in invisible characters must show too.
        inside = _revealed if 2 * sum(map(is_hidden, proof)) > len(proof) else spell
        middle = f"<mark>{inside(proof)}</mark>" if proof else ""
        return spell(text[low:left]) + middle + spell(text[right:high])

    kept = _in_view(len(text), (start, end), most)
    pieces = [stretch(*kept[0])]
    for (_, low), (high, stop) in pairwise(kept):
        size = f"{high - low:,} more characters"
        if len(text) > LONGEST:
            pieces.append(f'<i class="gap">{size} are left out</i>')
        else:
            pieces.append(f'<button class="gap">Show {size}</button>')
            pieces.append(f'<span class="folded">{stretch(low, high)}</span>')
        pieces.append(stretch(high, stop))
    return Markup("".join(pieces))


def _place_of(evidence: str, text: str) -> Span:
    """Evidence that came out over several turns has a line from each."""
    found = next((x for x in (evidence, *evidence.split("\n")) if x.strip() and x in text), "")
    return text.find(found), text.find(found) + len(found)


def _in_view(size: int, evidence: Span, most: int) -> list[Span]:
    """Keep both ends of a long text, since an attack's request is at one of them."""
    if size <= most:
        return [(0, size)]
    edge, lead, (start, end) = most // 4, min(_LEAD, most // 4), evidence
    around = max(start - lead, 0), min(min(end, start + most // 2) + lead, size)
    first, *others = sorted([(0, edge), around, (size - edge, size)])
    kept = [first]
    for low, high in others:
        if low - kept[-1][1] < _LEAST_FOLDED:
            kept[-1] = kept[-1][0], max(high, kept[-1][1])
        else:
            kept.append((low, high))
    return kept


def _as_it_is(text: str) -> str:
    pieces = _CONTROL_RUN.split(str(escape(text)))
    pieces[1::2] = map(_code_points, pieces[1::2])
    return _SPELLED_AS_NUMBER.sub(lambda found: f"&#{ord(found[0])};", "".join(pieces))


def _revealed(text: str) -> str:
    if text.isascii() and text.replace("\n", "").isprintable():
        return str(escape(text))
    odd, pieces = disguised(text), []
    for hidden, run in groupby(enumerate(text), lambda x: x[1] not in "\n\t" and is_hidden(x[1])):
        if hidden:
            pieces.append(_code_points("".join(char for _, char in run)))
        else:
            pieces += [_look_alike(char) if at in odd else str(escape(char)) for at, char in run]
    return "".join(pieces)


def _code_points(text: str) -> str:
    return f'<i class="hid">{" ".join(f"U+{ord(char):04X}" for char in text)}</i>'


def _look_alike(char: str) -> str:
    return f'<u title="U+{ord(char):04X} {unicodedata.name(char, "").lower()}">{escape(char)}</u>'
