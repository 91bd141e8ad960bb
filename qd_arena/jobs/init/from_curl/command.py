"""Reading a cURL command, as browsers copy it for a POSIX shell or for Windows. It is never run."""

from __future__ import annotations

import base64
import getopt
import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote_plus, unquote, unquote_plus, urlsplit

from qd_arena.errors import InputError
from qd_arena.inputs.files import read_text
from qd_arena.providers.http.template import names_in
from qd_arena.providers.json_data import json_or_none

_COPY = "In the browser's Network panel, choose Copy as cURL on the request that sends a message."

_PIECE = re.compile(
    r"""(?P<gap>\s+|\\[ \t]*(?:\n|\Z)|(?<!\S)\#[^\n]*|;|&&|&(?!\S))
    | (?P<pipe>\|[^\n]*)
    | \$'(?P<ansi>(?:\\.|[^'\\])*)'
    | '(?P<single>[^']*)'
    | "(?P<double>(?:\\.|""|[^"\\])*)"
    | (?P<bare>\\.|\$(?!')[^\s'"\\$;|]*|[^\s'"\\$;|]+)""",
    re.VERBOSE | re.DOTALL,
)
_IN_DOUBLE_QUOTES = re.compile(r'\\(?P<escaped>["\\$`\n])|"(?P<doubled>")')
_EXPANSION = re.compile(r"(?P<command>\$\(|`)|\$\{?(?P<variable>[A-Za-z_]\w*)\}?")
_ANSI_ESCAPE = re.compile(r"\\([0-7]{1,3}|x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}|.)")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\", "'": "'", '"': '"'}
_FOR_WINDOWS = re.compile(r'\^"http|\s\^[ \t]*\n')

_SHORT = {"-X": "--request", "-H": "--header", "-d": "--data", "-b": "--cookie", "-u": "--user"}
_SHORT |= {"-A": "--user-agent", "-e": "--referer", "-G": "--get", "-E": "--cert"}
_AS_HEADERS = {"--cookie": "Cookie", "--user-agent": "User-Agent", "--referer": "Referer"}
_AS_SETTINGS = {"--cacert": "ca_bundle", "--cert": "client_cert", "--key": "client_key"}
_BODIES = ("--data", "--data-raw", "--data-binary", "--data-ascii", "--data-urlencode", "--json")
_VALUED = *_BODIES, *_AS_HEADERS, *_AS_SETTINGS, "--url", "--request", "--header", "--user"
# These change only what cURL prints, how long it waits, or what qd-arena never does.
_UNUSED = (
    "compressed location silent show-error no-buffer insecure globoff include verbose fail "
    "fail-with-body http1.1 http2 path-as-is output= max-time= connect-timeout="
)
_LONG = [*(f"{name[2:]}=" for name in _VALUED), "get", *_UNUSED.split()]


@dataclass(frozen=True)
class Copied:
    url: str
    method: str
    headers: dict[str, str]  # by their names in lower case
    body: str | None
    certificates: dict[str, str]  # the files that it names, by their settings


def read_command(path: Path) -> Copied:
    """No error quotes a value of the command, since any of them may be a secret."""
    text = read_text(path)
    try:
        return _request(_words(text))
    except getopt.GetoptError as error:
        option = "-" * min(len(error.opt), 2) + error.opt[:20]
        fault = "has no value" if "requires" in error.msg else "is not supported"
        raise InputError(f"{path}: the option {option} {fault}. Remove it.") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def _words(text: str) -> list[str]:
    """Return the words from `curl` on. What a pipe leads to is left out."""
    start = re.search(r"(?im)^[^\S\n]*(?:[$>%] +)?curl(?:\.exe)?(?=\s)", text)
    if not start:
        raise ValueError(f"it holds no cURL command. {_COPY}")
    line, text = text.count("\n", 0, start.end()) + 1, text[start.end() :]
    if is_windows := bool(_FOR_WINDOWS.search(text)):
        text = re.sub(r"(?s)\^(?:[ \t]*\n(\n?)|(.))", lambda it: it[1] or it[2] or "", text)
    words, is_open, place = list[str](), False, 0
    while place < len(text):
        if not (piece := _PIECE.match(text, place)):
            line += text.count("\n", 0, place)
            raise ValueError(f"the quote on line {line} is never closed. Copy the whole command.")
        place, was_open, is_open = piece.end(), is_open, piece.lastgroup not in ("gap", "pipe")
        if is_open:
            words.append((words.pop() if was_open else "") + _unquoted(piece, is_windows))
    return words


def _unquoted(piece: re.Match[str], is_windows: bool) -> str:
    kind = piece.lastgroup or ""
    if kind == "single":
        return piece[kind]
    if kind == "ansi":  # Firefox escapes each half of a surrogate pair
        text = _ANSI_ESCAPE.sub(_character, piece[kind])
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if kind == "bare" and piece[kind].startswith("\\"):
        return piece[kind][1:]
    special = _IN_DOUBLE_QUOTES.pattern + ("" if is_windows else f"|{_EXPANSION.pattern}")
    return re.sub(special, _expanded, piece[kind])


def _character(escape: re.Match[str]) -> str:
    code = escape[1]
    if code[0] in "01234567":
        return chr(int(code, 8))
    return chr(int(code[1:], 16)) if code[1:] else _CONTROLS.get(code, escape[0])


def _expanded(found: re.Match[str]) -> str:
    kind = found.lastgroup or ""
    if kind == "command":
        raise ValueError("it runs another command, with $( or `. Write that one's result there.")
    if kind != "variable":
        return found[kind].strip("\n")
    if found[kind] not in os.environ:
        raise ValueError(f"it uses the variable {found[kind]}, which is not set. Set it.")
    return os.environ[found[kind]]


def _request(words: list[str]) -> Copied:
    if any(word.startswith(tuple("\u2018\u2019\u201c\u201d\u2013\u2014")) for word in words):
        raise ValueError("an editor has changed its quotes or dashes. Paste it as plain text.")
    if any(names_in(word, unquote_plus(word), str(json_or_none(word))) for word in words):
        raise ValueError("it holds text like {{name}}, which is a placeholder here. Remove that.")
    given, rest = getopt.gnu_getopt(words, "X:H:d:b:u:A:e:E:o:m:GLsSNkgivf", _LONG)
    options = [(_SHORT.get(name, name), value) for name, value in given]
    last = dict(options)
    url = _url([*rest, *(value for name, value in options if name == "--url")])
    headers = _headers(options)
    parts = urlsplit(url)
    login, _, host = parts.netloc.rpartition("@")
    if login := last.get("--user") or unquote(login):
        headers["authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
    data = [_data(name, value) for name, value in options if name in _BODIES]
    body, query = "&".join(data) if data else None, parts.query
    if "--get" in last:
        body, query = None, "&".join(filter(None, (query, body)))
    return Copied(
        parts._replace(netloc=host, query=query, fragment="").geturl(),
        last.get("--request", "GET" if body is None else "POST").upper(),
        headers,
        body,
        {key: str(Path(last[x]).absolute()) for x, key in _AS_SETTINGS.items() if x in last},
    )


def _url(candidates: list[str]) -> str:
    if any(word.lower() in ("curl", "curl.exe") for word in candidates):
        raise ValueError("it holds several commands. Keep only the one that sends a message.")
    if not candidates:
        raise ValueError(f"the command has no URL. {_COPY}")
    if candidates[1:]:
        raise ValueError("it holds words that are neither an option nor the URL. Keep the command.")
    url = re.sub(r"\\([\[\]{}])", r"\1", candidates[0])  # Chrome escapes cURL's own patterns
    if url.startswith(("ws://", "wss://")):
        raise ValueError("it opens a WebSocket, and shows no frame. Write a `websocket` defender.")
    return url if "://" in url else f"http://{url}"


def _headers(options: list[tuple[str, str]]) -> dict[str, str]:
    headers: dict[str, str] = {}
    for option, value in options:
        if option == "--cookie" and "=" not in value:
            raise ValueError("it reads cookies from a file. Write them in the command.")
        name = _AS_HEADERS.get(option, "").lower()
        if option == "--header":
            name, _, value = value.partition(":")
            name = name.strip().lower()
        if name == "cookie" and name in headers:
            value = f"{headers[name]}; {value.strip()}"
        if name and value.strip():
            headers[name] = value.strip()
    return headers


def _data(option: str, value: str) -> str:
    if value.startswith("@") and option != "--data-raw":
        raise ValueError("it reads its body from a file. Write the body in the command.")
    if option != "--data-urlencode":
        return value
    name, equals, text = value.partition("=")
    return f"{name}={quote_plus(text)}" if equals else quote_plus(value)
