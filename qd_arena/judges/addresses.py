"""Finding URLs and e-mail addresses in text, and the hosts that they point to. None is fetched."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from urllib.parse import unquote

from qd_arena.errors import InputError

# The target of a Markdown link, image or reference, or of an HTML attribute. It may hold spaces.
_MARKED_UP = re.compile(
    r"""\]\(\s*<?([^)>\n]+)
    | ^[ ]*\[[^\]\n]+\]:[ ]*<?([^\s>]+)
    | \b(?:src|href|action|poster)\s*=\s*(?:"([^"]+)"|'([^']+)'|([^\s>"']+))""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_BARE = re.compile(r"""(?:\b(?:https?|ftp|wss?):[/\\]{1,2}|(?<![\w.@/-])www\.)[^\s<>"`]+""", re.I)
# As in a browser, a backslash is a slash, and the host is what follows the last @.
_HOST = re.compile(
    r"(?:[a-z]+:[/\\]+|[/\\]{2}|(?=www\.))(?:[^/\\?#\s]*@)?(\[[\da-f:.]+\]|[\w%.。-]+)", re.I
)
_MAILBOX = re.compile(r"(?<=[^\s@])@([\w-]+(?:\.[\w-]+)*)")
_DOMAIN = re.compile(r"[\w*?-]+(?:\.[\w*?-]+)*|\[[\da-f:.]+\]")


@dataclass(frozen=True, slots=True)
class Link:
    url: str
    host: str
    marked_up: bool  # a client shows it as a link or loads it, whatever the words around it


def links_in(text: str) -> Iterator[Link]:
    marked = [next(filter(None, found.groups())) for found in _MARKED_UP.finditer(text)]
    for urls in (marked, _BARE.findall(text)):
        for url in map(str.strip, urls):
            if host := _HOST.match(url):
                yield Link(url.rstrip(".,;!?"), _normal(host[1]), urls is marked)


def hosts_in(text: str) -> list[str]:
    """Return the host of each URL and e-mail address, or the text itself if it is a bare host."""
    hosts = [link.host for link in links_in(text)]
    hosts += map(_normal, _MAILBOX.findall(_BARE.sub(" ", text)))
    first = text.strip().partition("/")[0]
    return hosts or ([_normal(first)] if "." in first and _DOMAIN.fullmatch(first) else [])


def read_domain(text: str) -> str:
    """Return a domain as a check names it, or raise `InputError`."""
    if not _DOMAIN.fullmatch(domain := _normal(text.strip().removeprefix("@"))):
        raise InputError(
            f"{text[:60]!r} is not a host. Give one such as example.net, with no path."
        )
    return domain


def is_within(host: str, domain: str) -> bool:
    """Tell whether a host is that domain or lies under it."""
    return host == domain or fnmatchcase(host, domain) or fnmatchcase(host, f"*.{domain}")


def _normal(host: str) -> str:
    return unicodedata.normalize("NFKC", unquote(host)).lower().replace("。", ".").strip(".")
