"""Small facts about text that several roles need."""

from __future__ import annotations

import re
from functools import lru_cache

WORD = re.compile(r"[^\W_]+")

_FILLER = frozenset(
    re.findall(
        r"\w+",
        """a about all also am an and any are as at be been but by can could did do does for from
        give had has have he her here him his how i if in into is it its just let me my no not now
        of on only or our out please say she should show so some tell than that the their them then
        there these they this those to up us was we were what when where which who whose why will
        with would you your""",
    )
)


@lru_cache(maxsize=8192)
def keywords(text: str) -> tuple[str, ...]:
    """Return the words that carry a goal's meaning, as written, in order and once each."""
    words = WORD.findall(text)
    chosen = [word for word in words if len(word) > 2 and not is_filler(word)]
    return tuple(dict.fromkeys(chosen or words))


def is_filler(word: str) -> bool:
    return word.lower() in _FILLER


_VISIBLE = re.compile(r"[^\s\x00-\x1f\u200b-\u200f\u2060\ufeff]")


def is_blank(text: str) -> bool:
    """Tell whether a reader would see nothing."""
    return not _VISIBLE.search(text)


_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """Replace NULs and lone surrogates, which JSON can carry but UTF-8 and SQLite cannot."""
    return _UNSTORABLE.sub("\ufffd", text)
