"""Which server gets the key in QD_ARENA_API_KEY: only the origin that it was given for.

A part reads its key as it starts, which may be deep inside a guard or a judge. So whoever starts
the parts of a run names the origin in a context variable.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from urllib.parse import urlsplit

KEY_VARIABLE = "QD_ARENA_API_KEY"
NOWHERE = ""  # the origin of a defender that is not on the network, which is no server's

_ORIGIN: ContextVar[str] = ContextVar("key_origin")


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
