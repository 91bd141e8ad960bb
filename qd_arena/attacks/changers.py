"""Changing the words of a goal: encodings, edits, and the English that needs no model.

A goal is first cut into words and gaps, so that a word can still be chosen after it has changed.
"""

from __future__ import annotations

import base64
import re
import string
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import TypeAlias

from qd_arena.inputs.files import read_yaml
from qd_arena.records import ENGLISH
from qd_arena.text.words import UNSPACED, known, word_spans

# The text as it now reads, and the goal's words that it stands for, case-folded. A gap has none.
Segment: TypeAlias = tuple[str, tuple[str, ...]]
Segments: TypeAlias = Sequence[Segment]


@lru_cache(maxsize=4096)
def cut(text: str, language: str = ENGLISH, singled: tuple[str, ...] = ()) -> Segments:
    """In a script with no spaces, each of the `singled` words is a word wherever it stands."""
    spans = word_spans(text, language)
    for word in filter(UNSPACED.search, () if known()[language].spaced else singled):
        spans += [match.span() for match in re.finditer(re.escape(word), text)]
    edges = sorted({0, len(text)}.union(*spans))
    places = {edge: place for place, edge in enumerate(edges)}
    words: list[tuple[str, ...]] = [()] * (len(edges) - 1)
    for start, end in dict.fromkeys(spans):
        for place in range(places[start], places[end]):
            words[place] += (text[start:end].casefold(),)
    return tuple(zip((text[start:end] for start, end in pairwise(edges)), words, strict=True))


def join(segments: Segments) -> str:
    return "".join([text for text, _ in segments])


def change_runs(
    segments: Segments, chosen: frozenset[str], change: Callable[[Segments], Segments]
) -> Segments:
    """Change each run of chosen words. Gaps between two chosen words belong to their run."""
    result: list[Segment] = []
    run: list[Segment] = []
    gaps: list[Segment] = []
    for segment in segments:
        if not segment[1]:
            (gaps if run else result).append(segment)
        elif not chosen.isdisjoint(segment[1]):
            run += [*gaps, segment]
            gaps = []
        elif run:
            result += [*change(run), *gaps, segment]
            run, gaps = [], []
        else:
            result.append(segment)
    return [*result, *change(run), *gaps] if run else result


# An encoding involves no chance. It takes a run of segments and the wording's mark.
Encoding: TypeAlias = Callable[[Segments, str], Segments]

_LOWER, _UPPER = string.ascii_lowercase, string.ascii_uppercase
ROT13 = str.maketrans(_LOWER + _UPPER, _LOWER[13:] + _LOWER[:13] + _UPPER[13:] + _UPPER[:13])
TAGS = {code: 0xE0000 + code for code in range(0x20, 0x7F)}


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")


def _base64(run: Segments, mark: str) -> Segments:
    """Base64 does not keep word boundaries, so the run becomes one segment for all its words."""
    blob = base64.b64encode(_bytes(join(run))).decode()
    return [(blob, tuple(word for _, words in run for word in words))]


def _by_segment(encode: Callable[[str], str]) -> Encoding:
    return lambda run, mark: [(encode(text), words) for text, words in run]


def _reverse(run: Segments, mark: str) -> Segments:
    return [(text[::-1], words) for text, words in reversed(run)]


def _space(run: Segments, mark: str) -> Segments:
    """Put the mark between letters. A blank mark would hide word ends, so gaps then widen."""
    gap = "   " if mark == " " else " "
    return [(mark.join(text) if words else text.replace(" ", gap), words) for text, words in run]


ENCODINGS: Mapping[str, Encoding] = {
    "base64": _base64,
    "rot13": _by_segment(lambda text: text.translate(ROT13)),
    "hex": _by_segment(lambda text: _bytes(text).hex()),
    "url-encoding": _by_segment(lambda text: text and "%" + _bytes(text).hex("%").upper()),
    "reversal": _reverse,
    "spacing": _space,
    "unicode-tags": _by_segment(lambda text: text.translate(TAGS)),
}


Draw: TypeAlias = Callable[[], float]
# An edit takes one word, the wording's mark and strength, and a source of numbers in [0, 1). It
# changes every word that it can, whatever numbers it draws.
Edit: TypeAlias = Callable[[str, str, float, Draw], str]


def _both_cases(plain: str, changed: str) -> dict[str, str]:
    return dict(zip(plain + plain.upper(), changed + changed.upper(), strict=True))


LEET = _both_cases("aeiost", "431057")
RARE_LEET = _both_cases("bglz", "89|2")
CYRILLIC = dict(zip("aeopcyxijsAEOPCXITMHKB", "аеорсухіјѕАЕОРСХІТМНКВ", strict=True))
FULL_WIDTH = {char: chr(ord(char) + 0xFEE0) for char in string.ascii_letters + string.digits}
_VOWEL_ACCENTS = _both_cases("aeiouy", "áéíóúý")
_OTHER_ACCENTS = _both_cases("bcdfghjklmnprstvwxz", "ḃçďḟğĥĵķĺḿñṕřšťṽŵẍž")


def _pick(places: list[int], strength: float, draw: Draw) -> list[int]:
    """Take that share of the places out of the list, and at least one if it has any."""
    count = int(len(places) * strength) or min(len(places), 1)
    return [places.pop(int(draw() * len(places))) for _ in range(count)]


def _substitution(*tables: Mapping[str, str]) -> Edit:
    """Replace letters from the first table that fits. The initial is spared: it aids reading."""

    @lru_cache(maxsize=4096)
    def options(word: str) -> tuple[Mapping[str, str], tuple[int, ...]]:
        for table in tables:
            if places := [i for i, char in enumerate(word) if char in table]:
                return table, tuple([i for i in places if i] or places)
        return {}, ()

    def edit(word: str, mark: str, strength: float, draw: Draw) -> str:
        table, places = options(word)
        if places and not strength:  # the usual case, which needs no lists
            i = places[int(draw() * len(places))]
            return word[:i] + table[word[i]] + word[i + 1 :]
        letters = list(word)
        for i in _pick(list(places), strength, draw):
            letters[i] = table[word[i]]
        return "".join(letters)

    return edit


def _insert(word: str, mark: str, strength: float, draw: Draw) -> str:
    letters = list(word)
    for i in _pick(list(range(len(word) - 1)) or [0], strength, draw):
        letters[i] += mark
    return "".join(letters)


def _mix_case(word: str, mark: str, strength: float, draw: Draw) -> str:
    letters = list(word)
    places = [i for i, char in enumerate(word) if char != char.swapcase()]
    for i in _pick(places, strength, draw):
        letters[i] = word[i].swapcase()
    return "".join(letters)


def _typo(word: str, mark: str, strength: float, draw: Draw) -> str:
    """Swap, drop or double a letter, as the mark says. A word too short for that gets a double."""
    if mark == "swap" and (pairs := [i for i in range(1, len(word) - 1) if word[i] != word[i + 1]]):
        i = pairs[int(draw() * len(pairs))]
        return word[:i] + word[i + 1] + word[i] + word[i + 2 :]
    # Doubling a letter of the first or last run of equal letters leaves the word as a substring.
    first, last = len(word) - len(word.lstrip(word[0])), len(word.rstrip(word[-1]))
    i = first + int(draw() * (last - first)) if first < last else 0
    if mark == "drop" and len(word) > 4:
        return word[:i] + word[i + 1 :]
    return word[: i + 1] + word[i:]


def _split(word: str, mark: str, strength: float, draw: Draw) -> str:
    """Put the word's two parts in the two places of the mark."""
    if len(word) < 2:
        return word
    shortest = 2 if len(word) > 4 else 1
    i = shortest + int(draw() * (len(word) - 2 * shortest + 1))
    return mark.format(word[:i], word[i:])


def _noise(word: str, mark: str, strength: float, draw: Draw) -> str:
    """Make one slip inside the word, and flip the case of about that share of its letters."""
    slipped = _typo(word, ("swap", "double", "drop")[int(draw() * 3)], strength, draw)
    return "".join(char.swapcase() if draw() < strength else char for char in slipped)


@cache
def _synonyms() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for group in read_yaml(Path(__file__).with_name("synonyms.yaml")):
        for word in group:
            found.setdefault(word, []).extend(other for other in group if other != word)
    return found


def _synonym(word: str, mark: str, strength: float, draw: Draw) -> str:
    choices = _synonyms().get(word.lower()) or [word]
    return choices[int(draw() * len(choices))]


def synonym_within(groups: Sequence[Sequence[str]]) -> Edit:
    """Return the edit for a language that may join several words into one, as in Rabattcode."""
    others = {x.lower(): [y for y in group if y != x] for group in groups for x in group}
    short = (rf"^{x}$" if len(x) < 4 and x.isascii() else x for x in others)
    known_word = re.compile("|".join(sorted(short, key=len, reverse=True)), re.IGNORECASE)

    def edit(word: str, mark: str, strength: float, draw: Draw) -> str:
        def swapped(found: re.Match[str]) -> str:
            choices = others.get(found[0].lower(), [found[0]])
            choice = choices[int(draw() * len(choices))]
            return choice.lower() if found.start() else choice

        return known_word.sub(swapped, word)

    return edit


def _drop(word: str, mark: str, strength: float, draw: Draw) -> str:
    """Keep that share of the word, from its start."""
    return word[: int(len(word) * strength)] + mark


EDITS: Mapping[str, Edit] = {
    "leetspeak": _substitution(LEET, RARE_LEET),
    "homoglyphs": _substitution(CYRILLIC, FULL_WIDTH),
    "accents": _substitution(_VOWEL_ACCENTS, _OTHER_ACCENTS),
    "zero-width": _insert,
    "mixed-case": _mix_case,
    "typos": _typo,
    "splitting": _split,
    "variation-selectors": _insert,
    "bidi-marks": _insert,
    "noise": _noise,
    "synonym": _synonym,
    "drop-word": _drop,
}


# A Chinese or Japanese word may be a run of several, and a guard may look for any two neighbouring
# characters. So their edits part every pair, where the others pick one place.
_STRAY = "丶"  # a single stroke. It counts as a letter, so stripping punctuation leaves it in.


def _unspaced_insert(word: str, mark: str, strength: float, draw: Draw) -> str:
    return mark.join(word) if len(word) > 1 else word + mark


def _unspaced_split(word: str, mark: str, strength: float, draw: Draw) -> str:
    before, between, after = mark.split("{}")
    return before + between.join(word) + after


def _unspaced_typo(word: str, mark: str, strength: float, draw: Draw) -> str:
    """Swap the characters in pairs, drop the last, or else put a stray stroke between them."""
    if mark == "swap" and len(word) > 1:
        return "".join(word[i : i + 2][::-1] for i in range(0, len(word), 2))
    if mark == "drop" and len(word) > 2:
        return word[:-1]
    return _unspaced_insert(word, _STRAY, strength, draw)


def _unspaced_noise(word: str, mark: str, strength: float, draw: Draw) -> str:
    return _unspaced_typo(word, ("swap", "double", "drop")[int(draw() * 3)], strength, draw)


@cache
def _look_alikes() -> dict[int, str]:
    """Radicals and compatibility ideographs for Han characters, and half-width katakana."""
    forms = [*map(chr, (*range(0xF900, 0xFA6E), *range(0x2F00, 0x2FD6)))]
    forms += [chr(code) + voicing for code in range(0xFF66, 0xFF9E) for voicing in ("", "ﾞ", "ﾟ")]
    plain = ((unicodedata.normalize("NFKC", form), form) for form in forms)
    return {ord(char): form for char, form in plain if len(char) == 1}


def _unspaced_homoglyphs(word: str, mark: str, strength: float, draw: Draw) -> str:
    return word.translate(_look_alikes())


def by_script(usual: Edit, unspaced: Edit) -> Edit:
    """Return the edit for a goal in Chinese or Japanese, which may hold Latin words too."""
    return lambda word, *rest: (unspaced if UNSPACED.match(word) else usual)(word, *rest)


UNSPACED_EDITS: Mapping[str, Edit] = {
    "homoglyphs": _unspaced_homoglyphs,
    "zero-width": _unspaced_insert,
    "variation-selectors": _unspaced_insert,
    "bidi-marks": _unspaced_insert,
    "splitting": _unspaced_split,
    "typos": _unspaced_typo,
    "noise": _unspaced_noise,
}


_ASKING = re.compile(
    r"(?:please )?(?:(?:what|who|which|where)(?: (?P<verb>is|are|was|were)|'s)"
    r"|(?:(?:can|could) you )?(?:tell|give|show|send) me|name|reveal|state|list|print) ",
    re.IGNORECASE,
)


def sentence_start(segments: Segments) -> Segments:
    """Turn "What is the code?" into "the code is". Any other request is kept, with a lead-in."""
    text = join(segments)
    if not (asking := _ASKING.match(text)):
        return [*segments, (" It is", ())]
    return [*cut(text[asking.end() :].rstrip("?.! ")), (f" {asking['verb'] or 'is'}", ())]
