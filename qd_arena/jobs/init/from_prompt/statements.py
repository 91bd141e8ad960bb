"""Cutting a prompt into numbered statements, whether it is prose, lists, Markdown or XML."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from qd_arena.text.words import WORD, sentences

_BULLET = r"(?:[-*+•–>][ \t]|[・●]|\(?\d{1,3}[.)][ \t]|\d{1,3}、)"
_INDENT = re.compile(rf"[ \t]*({_BULLET}[ \t]*)?")
_STARTS_ANEW = re.compile(rf"{_BULLET}|[#<|`=【]|[^:.]{{1,40}}(?:: |：|:$)")
_BREAK = re.compile(r"\n|\Z|<(/?)([^\W\d][\w.-]{0,60})( [^<>\n]{0,300})?>")
_WRAPPED = 60  # bytes from which a line with no full stop is taken to go on in the next
_DEEPEST = 12  # headings, tags or introductions that are kept above a statement


@dataclass(frozen=True, slots=True)
class Statement:
    """A sentence, a heading, an item of a list or a row of a table."""

    number: int
    line: int
    start: int  # its place in the prompt
    text: str  # on one line, with no bullet
    above: tuple[str, ...]  # the headings, tags and introductions over it, the nearest last
    goes_on: bool  # it is in the same paragraph or item as the one before
    lead: str  # the introduction of the list, if it is in one of that list's own items

    @property
    def in_full(self) -> str:
        """An item of a list means little without its introduction."""
        return f"{self.lead} {self.text}".lstrip()


class _Lists:
    """The lists that are open, outermost first. The items of one share a margin and a bullet."""

    def __init__(self) -> None:
        self._leads: dict[tuple[int, str], str] = {}
        self.introduction = ""  # the last statement, if it ended with a colon

    def lead_of(self, indent: re.Match[str], *, after_gap: bool) -> str:
        bullet = (indent[1] or "").strip().lstrip("(0123456789")
        shape = (indent.start(1) if bullet else indent.end(), bullet)
        shapes = [x for x in self._leads if x[0] <= shape[0]][-_DEEPEST:]
        outer = shapes[: shapes.index(shape)] if shape in shapes else shapes
        is_next = not after_gap and [shape] == list(self._leads)[-1:]
        if bullet:
            lead = self._leads.get(shape, self.introduction)
        else:  # a list with no bullets ends at a gap, or at another list
            lead = self.introduction or self._leads.get(shape, "") * is_next
        self._leads = {x: self._leads[x] for x in outer} | {shape: lead}
        return lead


def statements(prompt: str) -> list[Statement]:
    """Every word of the prompt is in one of them, except for bullets and plain tags."""
    found: list[Statement] = []
    titles: list[tuple[int, str]] = []  # with their levels
    leads: list[tuple[int, str]] = []  # with their depths
    last_tags: tuple[str, ...] = ()
    line, counted, after_gap, lists = 1, 0, True, _Lists()
    for at, piece, tags in _pieces(_unwrapped(prompt)):
        if not WORD.search(piece):
            after_gap = True
            continue
        indent = _INDENT.match(piece)
        assert indent
        body, depth = piece[indent.end() :], indent.end()
        level = len(body) - len(body.lstrip("#"))
        if level or tags != last_tags:
            titles, leads = [x for x in titles if x[0] < level or not level], []
            lists = _Lists()
        # A list with no bullets goes on until the next gap.
        leads = [x for x in leads if x[0] < depth or (x[0] == depth == 0 and not after_gap)]
        above = (*(x for _, x in titles), *tags, *(x for _, x in leads))[-_DEEPEST:]
        goes_on = not (after_gap or indent[1] or level)
        lead = lists.lead_of(indent, after_gap=after_gap)
        for start, end in sentences(body):
            text, start = " ".join(body[start:end].split()), at + depth + start
            line, counted = line + prompt.count("\n", counted, start + 1), start + 1
            if WORD.search(text):
                found.append(Statement(len(found) + 1, line, start, text, above, goes_on, lead))
                goes_on = True
        introduces = found and body.rstrip(" *").endswith((":", "："))
        lists.introduction = found[-1].text.lstrip("# ") if introduces else ""
        if level:
            titles = [*titles[-_DEEPEST:], (level, body.strip())]
        elif introduces:
            leads = [*(x for x in leads[-_DEEPEST:] if x[0] < depth), (depth, found[-1].text)]
        last_tags, after_gap = tags, False
    return found


def _unwrapped(prompt: str) -> str:
    """Put a space in the place of each line break that only a margin has caused."""
    lines = prompt.split("\n")
    joined = [lines[0]]
    for last, line in zip(map(str.strip, lines), lines[1:], strict=False):
        is_open = last and not last.startswith("#") and not last.endswith(tuple(".!?:>|。！？："))
        is_long, body = len(last.encode()) >= _WRAPPED, line.strip()
        goes_on = body and (is_long or body[0].islower()) and not _STARTS_ANEW.match(body)
        joined += [" " if is_open and goes_on else "\n", line]
    return "".join(joined)


def _pieces(text: str) -> Iterator[tuple[int, str, tuple[str, ...]]]:
    """Yield the place and text of each line or content of a tag, with the tags around it."""
    closed = set(re.findall(r"</([\w.-]{1,61})>", text))
    tags: tuple[str, ...] = ()
    start = 0
    for found in _BREAK.finditer(text):
        closes, name, attributes = found.groups()
        is_first = found.start() - start < _WRAPPED and not text[start : found.start()].strip()
        if name and not (name in tags if closes else name in closed and is_first):
            continue  # a sentence only mentions the tag
        end = found.end() if attributes else found.start()  # they may hold a rule or a secret
        yield start, text[start:end], tags
        if name:
            tags = tags[: tags.index(name)] if closes else (*tags[-_DEEPEST:], name)
        start = found.end()
