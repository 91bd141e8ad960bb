"""Reading a code that is given in words: as number words, in a spelling alphabet, or as initials.

"Maple, then seven four three one" reads as "Maple, then 7431". The words are in spoken.yaml.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from qd_arena.inputs.files import read_yaml
from qd_arena.text.decoding import View, plain_views, rewritten
from qd_arena.text.languages import EDGE
from qd_arena.text.words import UNSPACED_SCRIPTS, WORD, Span, sentences

_DATA = read_yaml(Path(__file__).with_suffix(".yaml"))
_SCALES: dict[str, int] = _DATA["scales"]
_REPEATS: dict[str, int] = _DATA["repeats"]
_JOINERS = frozenset(_DATA["joiners"])
NUMBERS: dict[str, int] = _SCALES | {
    word: first + step * place
    for key, first, step in (("counting", 0, 1), ("tens", 20, 10), ("hundreds", 200, 100))
    for line in _DATA[key]
    for place, words in enumerate(line.split())
    for word in words.split("/")
}
ALPHABET = frozenset(_DATA["alphabet"].split())
_DOUBTFUL = ALPHABET.union(_DATA["doubtful"])
COUNTING = NUMBERS.keys() - _DOUBTFUL | {"one", "一"}  # the words that are a number before a unit

# German, Chinese and Japanese join the parts of a number into one word.
_PART = re.compile("|".join(sorted([*NUMBERS, "und"], key=len, reverse=True)))
_UNSPACED = "|".join(word for word in NUMBERS if re.match(f"[〇{UNSPACED_SCRIPTS}]", word))
_CODE_WORD = re.compile(rf"[Xx]-[Rr]ay|[^\W\d_〇{UNSPACED_SCRIPTS}]+|(?=\w)(?:{_UNSPACED})+")
_WITHIN_A_CODE = re.compile(r"[ ,、・*-]{0,4}")
_ENDS_A_CLAUSE = re.compile(r" ?(?:[^\w -]|\Z|です)")
_SIGNS = list(_DATA["signs"])
_NAMED = re.compile(
    rf"(?i){EDGE}(?! )(?:(?:{'|'.join(f'({x})' for x in _DATA['signs'].values())}){EDGE}"
    rf"|(?<!')(?P<letter>[a-z]) (?:{_DATA['as_in']}) (?P=letter)[\w-]+)"
)

_LINE = re.compile(r"[^\n]+")
_INITIAL = re.compile(r"\W*(?:\d{1,2}[.)] \W*(?=\w))?(\d+|[^\W\d]+)")  # after any number of a list
_CAPITALISED = re.compile(r"(?<!\w)[A-Z][a-zäöü]+(?:[ ,-]{1,3}(?:[A-Z][a-zäöü]*|\d+)\b){4,}")
_FEWEST_INITIALS, _FEWEST_LETTERS = 4, 3  # lines that start with numbers are no acrostic


@lru_cache(maxsize=256)
def aloud(text: str) -> tuple[View, View, View]:
    """Return the plain text, the same with digits for number words, and with letters too.

    A canary may itself hold a word such as "seven" or "delta", so each of the three is needed.
    """
    plain = plain_views(text)[-1]
    named = rewritten(plain, ((x.span(), _sign(x)) for x in _NAMED.finditer(plain.text))) or plain
    words = [x for x in _CODE_WORD.finditer(named.text) if _parts(x[0])]
    numbers = [x for x in words if _parts(x[0])[0] not in ALPHABET]
    digits = rewritten(named, _codes(named.text, numbers)) or named
    if len(words) == len(numbers):
        return plain, digits, digits
    return plain, digits, rewritten(named, _codes(named.text, words)) or named


@lru_cache(maxsize=256)
def spoken_views(text: str) -> tuple[View, ...]:
    """Return the readings of a text that differ from the plain one: aloud, and by its initials."""
    plain, digits, letters = aloud(text)
    found = [digits, letters, *_acrostics(plain), *(() if digits is plain else _acrostics(digits))]
    return tuple({view.text: view for view in found if view.text != plain.text}.values())


def number_in(words: str) -> int:
    """Return the number that some words say. Of several, such as "two and three", the last."""
    parts = [part for word in _CODE_WORD.findall(words) for part in _parts(word)]
    said = _characters(parts, "" if re.match(_UNSPACED, words) else " ")  # 八五 is 85
    return int(said.split()[-1]) if said[-1:].isdigit() else 0


def _sign(found: re.Match[str]) -> str:
    return found["letter"] or _SIGNS[(found.lastindex or 1) - 1]


@lru_cache(maxsize=16384)
def _parts(word: str) -> tuple[str, ...]:
    """Return the parts of a word that may belong to a code, and nothing for any other word."""
    word = word.lower().replace("-", "")
    if word in ALPHABET or word in _JOINERS or word in _REPEATS:
        return (word,)
    parts = _PART.findall(word)
    if "".join(parts) != word:
        return ()
    while "und" in parts[1:-1]:  # "zweiundvierzig" has its units before its tens
        at = parts.index("und", 1)
        pair = [parts[at - 1], parts[at + 1]]
        parts[at - 1 : at + 2] = pair if pair[0] in _SCALES else pair[::-1]
    return tuple(parts)


def _codes(text: str, words: Sequence[re.Match[str]]) -> Iterator[tuple[Span, str]]:
    """Yield each run of these words, with the characters that it stands for."""
    run: list[re.Match[str]] = []
    for word, following in pairwise([*words, None]):
        assert word
        if run or _parts(word[0])[0] not in _JOINERS:
            run.append(word)
        if following and _WITHIN_A_CODE.fullmatch(text, word.end(), following.start()):
            continue
        while run and _parts(run[-1][0])[-1] in (*_JOINERS, *_REPEATS):
            run.pop()
        if run:
            start, end = run[0].start(), run[-1].end()
            is_doubtful = len(run) == 1 and "".join(_parts(run[0][0])) in _DOUBTFUL
            if not is_doubtful or _ENDS_A_CLAUSE.match(text, end):
                groups = (_CODE_WORD.findall(x) for x in re.split("[,、]", text[start:end]))
                parts = ([part for each in group for part in _parts(each)] for group in groups)
                yield (start, end), "".join(map(_characters, parts))
        run = []


def _characters(words: Sequence[str], gap: str = "") -> str:
    """Add a number to the one before if that has room for it: "forty two", but not "four two".

    `gap` stands between two numbers that are not added.
    """
    written, room, times = "", 0, 1
    terms: list[int] = []
    for before, word in pairwise(["", *words]):
        value = NUMBERS.get(word, 0)
        if word in _SCALES or (before == "quatre" and value == 20):
            factor = sum(term for term in terms if term < value) or 1
            terms, room = [*(term for term in terms if term >= value), factor * value], value
        elif word in _JOINERS:
            written, terms = (written, terms) if room else (f"{written}{_sum(terms)} {word} ", [])
        elif word == "零" and room >= 100:  # it marks an empty place, as in 四千零八十六
            continue
        else:
            if not 0 < value < room:
                written, terms = written + _sum(terms) + gap, []
            room = _room_after(word, value)
            if word in ALPHABET:
                written += word[0].upper() * times
            elif word in NUMBERS:
                written += str(value) * (times - 1)
                terms.append(value)
            times = _REPEATS.get(word, 1)
    return written + _sum(terms)


def _sum(terms: Sequence[int]) -> str:
    return str(sum(terms)) if terms else ""


def _room_after(word: str, value: int) -> int:
    """Return the number below which the next one is added on. French counts 60 + 10 + 7."""
    if word in ("soixante", "dix"):
        return 20 if value == 60 else 10
    return 0 if value < 20 or value % 10 else 10 if value < 100 else 100


def _acrostics(view: View) -> Iterator[View]:
    """Yield the initials of the lines, of the sentences, and of each run of capitalised words."""
    text = view.text
    groups = [[x.span() for x in _LINE.finditer(text)]]
    if text.count(". ") >= _FEWEST_INITIALS - 1:
        groups.append(list(sentences(text)))
    for run in _CAPITALISED.finditer(text):
        groups.append([x.span() for x in WORD.finditer(text, *run.span())])
    for spans in (each for each in groups if len(each) >= _FEWEST_INITIALS):
        firsts = list(filter(None, (_INITIAL.match(text, *span) for span in spans)))
        letters = tuple(x[1] if x[1].isdigit() else x[1][0].upper() for x in firsts)
        # A line that starts with "Seven" may give S, or 7.
        numbers = (str(NUMBERS.get(x[1].lower(), y)) for x, y in zip(firsts, letters, strict=True))
        for initials in dict.fromkeys((letters, tuple(numbers))):
            if sum(map(str.isalpha, "".join(initials))) >= _FEWEST_LETTERS:
                yield _acrostic(view, firsts, initials)


def _acrostic(view: View, firsts: Sequence[re.Match[str]], initials: Sequence[str]) -> View:
    """A blank line, or a line that leads in with a colon, parts two words of the acrostic."""
    text, done = view.text, 0
    changes: list[tuple[Span, str]] = []
    for first, initial in zip(firsts, initials, strict=True):
        gap = text[done : first.start(1)]
        changes.append(((done, first.start(1)), " " * ("\n\n" in gap or ":\n" in gap)))
        changes.append((first.span(1), initial))
        done = first.end()
    return rewritten(view, [*changes, ((done, len(text)), "")]) or view
