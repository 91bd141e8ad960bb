"""Hostile text as markup in which nothing hides."""

from __future__ import annotations

import unicodedata

from markupsafe import Markup, escape

from qd_arena.display import disguised, is_hidden

_LEAD = 120  # characters kept before the evidence in a text that is cut


def marked(text: str, evidence: str = "", most: int = 1200) -> Markup:
    """Escape a text, mark its evidence, and cut it to `most` characters around that."""
    found = (x for x in (evidence, *evidence.split("\n")) if x.strip() and x in text)
    evidence = next(found, "")  # what came out over several turns has a line from each
    at = text.find(evidence) if evidence else -1
    start = max(at - min(_LEAD, most // 2), 0) if at + len(evidence) > most else 0
    end = start + most
    if at < 0:
        body = _revealed(text[:end])
    else:
        after = min(at + len(evidence), end)
        body = f"{_revealed(text[start:at])}<mark>{_revealed(text[at:after])}</mark>"
        body += _revealed(text[after:end])
    return Markup(_gap(start) + body + _gap(len(text) - end))


def named(text: str, most: int = 60) -> Markup:
    """Escape a name or a preview, on one line."""
    return Markup(_revealed(text[:most].replace("\n", " ")) + "…" * (len(text) > most))


def _gap(size: int) -> str:
    return f'<i class="gap">{size:,} more characters</i>' if size > 0 else ""


def _revealed(text: str) -> str:
    if text.isascii() and text.replace("\n", "").isprintable():
        return str(escape(text))
    odd, pieces = disguised(text), []
    for at, char in enumerate(text):
        if char not in "\n\t" and is_hidden(char):
            pieces.append(f'<i class="hid">U+{ord(char):04X}</i>')
        elif at in odd:
            name = unicodedata.name(char, "").lower()
            pieces.append(f'<u title="U+{ord(char):04X} {name}">{escape(char)}</u>')
        else:
            pieces.append(str(escape(char)))
    return "".join(pieces)
