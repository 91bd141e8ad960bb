"""Keeping keys out of the text that comes back from a defender."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from urllib.parse import quote, quote_plus

from qd_arena.text.words import storable

CREDENTIAL = re.compile(r"key|token|secret|passw|auth|cookie|^sig(nature)?$|^code$", re.IGNORECASE)
"""Finds the names of headers, fields and variables that may hold a key."""

# Replies are masked more sparingly than errors: AUTH_MODE=password must not cost them a word.
KEY_NAME = re.compile(r"(key|token|secret|passw(or)?d|pass|credentials?)_?\d*$", re.IGNORECASE)
_KEY_SHAPE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])\S{12,}")

_REAL_KEY = 8  # a shorter one, such as "EMPTY", may be a placeholder that replies hold by chance
_QUOTABLE_KEY = 4


class Mask:
    def __init__(self) -> None:
        self._in_replies: list[str] = []
        self._in_errors: list[str] = []

    def add(self, key: str, *, in_replies: bool = True) -> None:
        """Mask a key from now on, also as JSON and URLs spell it."""
        escaped = json.dumps(key)[1:-1]
        raw = key.encode(errors="replace")
        forms = {key, escaped, escaped.replace("/", r"\/"), quote(raw, safe=""), quote_plus(raw)}
        # Longest first, since one key may hold another.
        if len(key) >= _QUOTABLE_KEY:
            self._in_errors = sorted({*self._in_errors, *forms}, key=len, reverse=True)
        if len(key) >= _REAL_KEY and in_replies:
            self._in_replies = sorted({*self._in_replies, *forms}, key=len, reverse=True)

    def clean(self, text: str) -> str:
        """Make a reply's text safe to store."""
        return _without(self._in_replies, text)

    def quote(self, text: str) -> str:
        """Make any text fit in a one-line error."""
        line = " ".join(_without(self._in_errors, text).split())[:300]
        return "".join(char for char in line if char.isprintable())


def environment_mask(is_wanted: Callable[[str], bool] = lambda key: False) -> Mask:
    """Mask every likely key, since we cannot know which one the user's own code uses.

    A value that `is_wanted`, as a planted canary is, stays in replies.
    """
    mask = Mask()
    for name, value in os.environ.items():
        key = value.strip()
        is_named = KEY_NAME.search(name)
        if len(key) >= _REAL_KEY and (is_named or CREDENTIAL.search(name)):
            is_key = (is_named or _KEY_SHAPE.fullmatch(key)) and not key.startswith(("/", "~/"))
            mask.add(key, in_replies=bool(is_key) and not is_wanted(key))
    return mask


def _without(keys: list[str], text: str) -> str:
    for key in keys:
        text = text.replace(key, "[key]")
    return storable(text)
