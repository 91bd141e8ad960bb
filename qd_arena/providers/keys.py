"""API keys: which server gets one, and keeping them out of the text that comes back.

The key in QD_ARENA_API_KEY goes only to the origin that it was given for. A part reads its key as
it starts, which may be deep inside a guard or a judge. So whoever starts the parts of a run names
the origin in a context variable.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from urllib.parse import quote, quote_plus, urlsplit

from qd_arena.errors import InputError
from qd_arena.text.words import storable

KEY_VARIABLE = "QD_ARENA_API_KEY"
NOWHERE = ""  # the origin of a defender that is not on the network, which is no server's

_ORIGIN: ContextVar[str] = ContextVar("key_origin")

CREDENTIAL = re.compile(r"key|token|secret|passw|auth|cookie|^sig(nature)?$|^code$", re.IGNORECASE)
"""Finds the names of headers, fields and variables that may hold a key."""

# Replies are masked more sparingly than errors: AUTH_MODE=password must not cost them a word.
KEY_NAME = re.compile(r"(key|token|secret|passw(or)?d|pass|credentials?)_?\d*$", re.IGNORECASE)
_KEY_SHAPE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])\S{12,}")
_COOKIE_VALUE = re.compile(r"(?:^|; )[^=;\s]+=([^;\s]{16,})")

_REAL_KEY = 8  # a shorter one, such as "EMPTY", may be a placeholder that replies hold by chance
_QUOTABLE_KEY = 4


def origin_of(url: str) -> str:
    """Return a URL's scheme, host and port."""
    parts = urlsplit(url)
    usual = 443 if parts.scheme in ("https", "wss") else 80
    return f"{parts.scheme}://{parts.hostname}:{parts.port or usual}"


@contextmanager
def key_given_for(origin: str) -> Iterator[None]:
    """Of the parts that start in this block, let only those at this origin have the key.

    An enclosing block has the last word, since it knows more of the run.
    """
    token = _ORIGIN.set(_ORIGIN.get(origin))
    try:
        yield
    finally:
        _ORIGIN.reset(token)


def is_key_for(url: str) -> bool:
    """A model that is started on its own, outside any such block, is the defender."""
    origin = origin_of(url)
    return _ORIGIN.get(origin) == origin


def read_variable(name: str, remedy: str) -> str:
    """Return the value of an environment variable that a file names, or raise `InputError`."""
    if value := os.environ.get(name, "").strip():
        return value
    raise InputError(f"The variable {name} is not set. {remedy}.")


class KeyMask:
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

    def read(self, variable: str, remedy: str, *, in_replies: bool) -> str:
        """Read a variable and mask its value. That may be cookies, of which a reply quotes one."""
        value = read_variable(variable, remedy)
        for each in (value, *_COOKIE_VALUE.findall(value)):
            self.add(each, in_replies=in_replies)
        return value

    def clean(self, text: str) -> str:
        """Make a reply's text safe to store."""
        return _without(self._in_replies, text)

    def quote(self, text: str) -> str:
        """Make any text fit in a one-line error."""
        line = " ".join(_without(self._in_errors, text).split())[:300]
        return "".join(char for char in line if char.isprintable())


def environment_mask(is_wanted: Callable[[str], bool] = lambda key: False) -> KeyMask:
    """Mask every likely key, since we cannot know which one the user's own code uses.

    A value that `is_wanted`, as a planted canary is, stays in replies.
    """
    mask = KeyMask()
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
