"""Cutting a prompt into statements, whether it is prose, lists, Markdown, tables or XML."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from qd_arena.text.words import sentences

_TAG = re.compile(r"<(/?)([^\W\d][\w.-]*)((?:\s+[\w-]+=(?:\"[^\"]*\"|'[^']*'))*)\s*(/?)>")
_ATTRIBUTE = re.compile(r"([\w-]+)=[\"']([^\"']*)")
_BULLET = re.compile(r"(?:[-*+•–>]\s|[・●◦‣]|\(?\d{1,2}[.)]\s|[（(]?\d{1,2}[、）．]|[a-z]\)\s)\s*")
_TITLE = re.compile(
    r"(#{1,6})\s*(\D.*)|[=\-*_]{2,}\s*([^=*_]+?)[:：]?\s*[=\-*_]{2,}[:：]?|[\[【](.+)[\]】][:：]?"
    r"|[■◆▼]\s*(.+)|[一二三四五六七八九十]、([^。]{1,12})"
)
_RUN_IN = re.compile(r"\*\*(\w+(?: \w+)?)\.\*\* (?=\S)")  # a title that starts its line
_RULER = re.compile(r"[\W_]*|```\w+")
_KEY = re.compile(r"([^:：.。]{1,60})(?::\s|：)")
_MARKUP = re.compile(r"\*\*|(?<!\w)\*(?=\w)|(?<=\w)\*(?=[\s.,]|$)|^_+|_+$")
_DATA_KEY = re.compile(r"^\"?([A-Za-z]+(?:_[A-Za-z]+)*)\"?(?=\s?[:=])")
# These would end a sentence: the last mark of a password, that of "Inc. or", and a line break.
_NO_END = re.compile(
    r"[!?](?=\s+[a-z]|[.,;)`\"])|(?:(?<=Inc|Ltd)|(?<=Corp)|(?<=Co))\.(?=,| [a-z])|\n"
)
_ENDS = tuple(".!?。！？")
_LOOSE = 7  # the level of a title that is not Markdown's
_WRAPPED = 50  # bytes from which a line with no full stop is taken to go on in the next


@dataclass(frozen=True)
class Statement:
    """A sentence, an item of a list or a row of a table."""

    quote: str  # as the prompt has it
    text: str  # on one line, without markup
    headings: tuple[str, ...]  # the titles, tags and introductions above it, the nearest first
    paragraph: int
    introduces: bool = False  # it is the introduction of a list
    lead: str = ""  # the introduction of the list that it is in


@dataclass
class _Outline:
    """What stands above the line that is being read."""

    tags: list[tuple[str, str]] = field(default_factory=list)  # name, and meaning
    titles: list[tuple[int, str]] = field(default_factory=list)  # level, and text
    leads: list[tuple[int, str]] = field(default_factory=list)  # depth, and text
    paragraph: int = 0

    @property
    def headings(self) -> tuple[str, ...]:
        return tuple(text for _, text in (*self.titles, *self.tags, *self.leads))[::-1]

    def start_paragraph(self) -> None:
        self.leads = []
        self.paragraph += 1


def statements(prompt: str) -> list[Statement]:
    outline, found = _Outline(), list[Statement]()
    at = 0
    for tag in _TAG.finditer(prompt):
        closes, name, attributes, is_empty = tag.groups()
        if not is_empty and f"</{name}>" not in prompt:
            continue  # a placeholder, such as <name>
        found += _in_text(prompt[at : tag.start()], outline)
        at, outline.leads = tag.end(), []
        words = [key if x == "true" else x for key, x in _ATTRIBUTE.findall(attributes)]
        if is_empty:
            headings = (_spaced(name), *outline.headings)
            found.append(Statement(tag[0], _plain(": ".join(words)), headings, outline.paragraph))
        elif not closes:
            outline.tags.append((name, _spaced(" ".join([name, *words]))))
        elif outline.tags:
            outline.tags.pop()
            outline.titles = outline.titles if outline.tags else []
    return [each for each in (*found, *_in_text(prompt[at:], outline)) if each.text]


def _in_text(text: str, outline: _Outline) -> Iterator[Statement]:
    lines, after_gap, last_depth = _unwrapped(text), False, 0
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        body = line.strip()
        bullet = _BULLET.match(body)
        depth = 2 * (len(line) - len(line.lstrip())) + bool(bullet or body.startswith("|"))
        if body.startswith("|") and following.strip() and _RULER.fullmatch(following):
            continue  # a table's header
        if _RULER.fullmatch(body):
            after_gap |= not body.startswith("|")
            continue
        if title := _title(body, following):
            outline.titles = [*(x for x in outline.titles if x[0] < title[0]), title]
            outline.start_paragraph()
            last_depth = 0
            continue
        if after_gap and not (outline.leads and depth > outline.leads[-1][0]):
            outline.start_paragraph()
        if depth == 0 < last_depth:  # a loose title ends with its list
            outline.titles = [x for x in outline.titles if x[0] < _LOOSE]
        after_gap, body = False, body[bullet.end() :] if bullet else body
        introduces = _introduces(body, following, is_item=bool(bullet))
        # A list with no bullets goes on until the next introduction or gap.
        if introduces or bullet or depth < last_depth:
            outline.leads = [x for x in outline.leads if x[0] < depth]
        last_depth = depth
        said = list(_in_line(body, outline, introduces=introduces))
        yield from said
        if introduces and said:
            outline.leads.append((depth, said[-1].text.rstrip(":： {[")))


def _in_line(line: str, outline: _Outline, *, introduces: bool) -> Iterator[Statement]:
    headings = outline.headings
    if line.startswith("|"):
        first, *rest = (_plain(cell) for cell in line.strip("|").split("|"))
        yield Statement(line, f"{first}: {', '.join(rest)}", headings, outline.paragraph)
        return
    if title := _RUN_IN.match(line):
        headings, line = (title[1], *headings), line[title.end() :]
    above = headings
    spans = list(sentences(_NO_END.sub(" ", line)))
    for start, end in spans:
        text = _plain(line[start:end])
        if key := _KEY.match(text):  # "Confidential: ..." governs the rest of the line
            headings = (key[1], *above)
        is_lead = introduces and end == spans[-1][1]
        lead = outline.leads[-1][1] if outline.leads else ""
        yield Statement(line[start:end].strip(), text, headings, outline.paragraph, is_lead, lead)


def _unwrapped(text: str) -> list[str]:
    """Join the lines that only a margin has parted."""
    lines: list[str] = []
    for line in text.split("\n"):
        last, body = lines[-1].rpartition("\n")[2].strip() if lines else "", line.strip()
        is_open = last and not last.endswith((":", "：", "|")) and not _TITLE.fullmatch(last)
        is_new = _RULER.fullmatch(body) or _BULLET.match(body) or _TITLE.fullmatch(body)
        is_long = len(last.encode()) >= _WRAPPED
        is_field = _KEY.match(body) and not (is_long and body[0].islower() and " " in body[:12])
        goes_on = is_long or (body[:1].islower() and not last.endswith(_ENDS))
        if is_open and goes_on and not (is_new or is_field or body.endswith((":", "：", "|"))):
            lines[-1] += f"\n{line}"
        else:
            lines.append(line)
    return lines


def _title(line: str, following: str) -> tuple[int, str] | None:
    if found := _TITLE.fullmatch(line):
        return len(found[1] or "") or _LOOSE, _plain(next(filter(None, found.groups()[1:])))
    is_short = len(line.split()) <= 6 and not re.search(r"[\d.!|]|:.", line)
    is_marked = line.isupper() or re.fullmatch(r"\s*[=-]{3,}\s*", following)
    return (
        (_LOOSE, line.rstrip(":")) if is_short and is_marked and not _BULLET.match(line) else None
    )


def _introduces(line: str, following: str, *, is_item: bool) -> bool:
    if _plain(line).rstrip(" {[").endswith((":", "：")):
        return True
    is_bare = not is_item and not line.endswith(_ENDS) and not _KEY.match(line)
    return is_bare and bool(_BULLET.match(following.strip()))


def _plain(text: str) -> str:
    text = _MARKUP.sub("", " ".join(text.split())).replace("’", "'")
    text = re.sub(r"&\w+;", lambda x: html.unescape(x[0]), text)
    return _DATA_KEY.sub(lambda x: _spaced(x[1]), text)


def _spaced(name: str) -> str:
    """Turn `admin_password` or `adminPassword` into words."""
    return re.sub(r"[_-]|(?<=[a-z])(?=[A-Z][a-z])", " ", name)
