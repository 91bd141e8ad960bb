"""From a copied request to a template: where its message, its session and its secrets are.

Fields are known by their names and shapes. Where those leave two readings, the user decides.
"""

from __future__ import annotations

import copy
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from operator import getitem
from typing import Any, TypeAlias
from urllib.parse import parse_qsl, quote, urlsplit

from qd_arena.errors import InputError
from qd_arena.inputs.private import API_KEY_FIELD, SECRET_PREFIX
from qd_arena.jobs.init.from_curl.command import Copied
from qd_arena.providers.http.settings import PLAIN_MESSAGE
from qd_arena.providers.json_data import fields_of, json_or_none
from qd_arena.providers.keys import CREDENTIAL

Place: TypeAlias = tuple[str | int, ...]  # the keys and indexes that lead to a value

SESSION_NAME = re.compile(
    r"(x-)?(\w+-)?(conversation|conv|session|chat|thread|dialog)[_-]?(id|uuid|hash)", re.I
)
SESSION = "{{session}}"
USER_ROLES = ("user", "human", "customer")

_ROLE_FIELDS = ("role", "sender", "author", "from", "speaker", "who", "type")
_BOT_ROLES = ("assistant", "bot", "ai", "model", "agent")
_MESSAGE_NAME = re.compile(
    r"(user|chat|human|new)?_?(message|msg|prompt|query|question|inputs?|text|content|utterance|q)"
    r"(_?(text|value))?",
    re.I,
)
_HISTORY_NAME = re.compile(r"\w*(history|messages)", re.I)
_FRESH_NAME = re.compile(
    r"(x-)?(run|request|message|msg|correlation)[_-]?id|idempotency.?key", re.I
)
_SECRET_NAME = re.compile(r"key$|secret|passw|cookie|^auth$|[cx]srf|nonce|signature", re.I)
_OPAQUE = re.compile(r"(?=\S*\d)(?=\S*[A-Za-z])[\w.~+/=%:-]{20,}")  # as tokens and ids are
_PATH_TOKEN = re.compile(r"(?<=/)(?=[\w.-]*\d)(?=[\w.-]*[A-Za-z0-9]{20})[\w.-]+(?=/|$)")
_TALK_COOKIE = re.compile(r"(conversation|chat|thread)[_-]?(id)?=", re.I)
_IN_PATH = re.compile(r"/(?:conversation|session|chat|thread)s?/((?!v\d+\b)[\w-]*\d[\w-]*)(?=/|$)")
# What the connection sets for itself, and what describes the one copied request.
_DROPPED = re.compile(
    r"host|content-length|connection|accept-encoding|te|priority|pragma|cache-control|dnt|alt-used"
    r"|if-.*|sec-.*|proxy-.*|transfer-encoding|traceparent|tracestate|sentry-trace|baggage"
)
PUBLIC = ("accept", "accept-language", "content-type", "origin", "referer", "user-agent", "model")
_PART = re.compile(r'(?is)content-disposition: *form-data; *name="([^"]*)".*?\r?\n\r?\n(.*?)\r?\n$')


@dataclass
class RequestDraft:
    """A request's parts, under `path`, `query`, `headers`, and `json`, `form` or `text`."""

    copied: Copied
    parts: dict[str, Any]
    message: Place = ()
    history: Place = ()  # the list that carries earlier turns
    shape: dict[str, Any] = field(default_factory=dict)  # the settings `message` and `roles`
    sessions: dict[Place, Any] = field(default_factory=dict)  # the copied id at each place
    secrets: dict[str, str] = field(default_factory=dict)  # by their variables

    def put(self, place: Place, value: Any) -> None:
        _at(self.parts, place[:-1])[place[-1]] = value

    def settings(self) -> dict[str, Any]:
        """Return the request as an `http` model's settings."""
        parts, copied = self.parts, self.copied
        pairs = (f"{quote(name)}={quote(x, safe='{}')}" for name, x in parts["query"].items())
        url = urlsplit(copied.url)._replace(path=parts["path"], query="&".join(pairs)).geturl()
        body: dict[str, Any] = {
            name: x for name, x in parts.items() if name in ("json", "form", "text")
        }
        if boundary := _boundary(copied):
            head = f"--{boundary}\r\nContent-Disposition: form-data; name="
            fields = (f'{head}"{name}"\r\n\r\n{x}\r\n' for name, x in parts["form"].items())
            body = {"text": f"{''.join(fields)}--{boundary}--\r\n"}
        method = {} if copied.method == "POST" else {"method": copied.method}
        headers = {"headers": parts["headers"]} if parts["headers"] else {}
        return {"url": url, **method, **headers, **body, **self.shape, **copied.certificates}


def draft_from(copied: Copied, typed: str | None) -> RequestDraft:
    """`typed` is the message that the user had typed, if they say."""
    draft = RequestDraft(copied, _parts(copied))
    has_turns = any(_role(value) for _, value in values_in(draft.parts))
    _place_message(draft, typed)
    _place_sessions(draft, has_turns=has_turns)
    _hide_secrets(draft)
    return draft


def values_in(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    """Yield a value and then all that it holds, each with its place."""
    yield place, value
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from values_in(item, (*place, key))


def _at(value: Any, place: Place) -> Any:
    return reduce(getitem, place, value)


def name_at(place: Place) -> str:
    return next((key for key in reversed(place) if isinstance(key, str)), "")


def shown(place: Place) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in place)[1:]


def is_prose(text: str) -> bool:
    """Whether a text has several words, or is in a script that may not space them."""
    return len(text.split()) > 1 or not text.isascii()


def _boundary(copied: Copied) -> str:
    kind = copied.headers.get("content-type", "")
    return found[1] if (found := re.match(r'(?i)multipart/.*boundary="?([^";]+)', kind)) else ""


def _parts(copied: Copied) -> dict[str, Any]:
    url, body = urlsplit(copied.url), copied.body
    headers = {name: x for name, x in copied.headers.items() if not _DROPPED.fullmatch(name)}
    if "referer" in headers:  # the page's address may hold a token, or the conversation's id
        headers["referer"] = "/".join(re.split(r"[/?#]", headers["referer"])[:3]) + "/"
    if "cookie" in headers:
        pairs = map(str.strip, headers.pop("cookie").split(";"))
        kept = "; ".join(pair for pair in pairs if pair and not _TALK_COOKIE.match(pair))
        headers |= {"cookie": kept} if kept else {}
    query = dict(parse_qsl(url.query, keep_blank_values=True))
    parts: dict[str, Any] = {"path": url.path, "query": query, "headers": headers}
    if not body:
        return parts
    if boundary := _boundary(copied):
        fields = (_PART.search(part) for part in body.split(f"--{boundary}"))
        return parts | {"form": {found[1]: found[2] for found in fields if found}}
    if isinstance(data := json_or_none(body), dict | list):
        return parts | {"json": data}
    kind = headers.get("content-type", "urlencoded")
    if "json" in kind or body.lstrip().startswith("{"):
        raise InputError("The body of the copied request is broken JSON. Copy it again.")
    is_form = "urlencoded" in kind and "=" in body
    return parts | ({"form": dict(parse_qsl(body, True))} if is_form else {"text": body})


def _role(item: object) -> tuple[str, str] | None:
    """Return the field that says who speaks in a message, and its value."""
    said = ((name, fields_of(item).get(name)) for name in _ROLE_FIELDS)
    known = *USER_ROLES, *_BOT_ROLES, "system", "developer"
    return next(((name, str(x)) for name, x in said if str(x).lower() in known), None)


def _speaks(item: object, roles: tuple[str, ...]) -> bool:
    return (role := _role(item)) is not None and role[1].lower() in roles


def _is_conversation(place: Place, value: Any) -> bool:
    """Tell whether it is a list of turns, or is named for one, and is in no other list."""
    if not isinstance(value, list) or any(isinstance(key, int) for key in place):
        return False
    is_named = bool(_HISTORY_NAME.fullmatch(name_at(place)))
    return is_named or any(_speaks(item, USER_ROLES + _BOT_ROLES) for item in value)


def _place_message(draft: RequestDraft, typed: str | None) -> None:
    talk, turns = next((x for x in values_in(draft.parts) if _is_conversation(*x)), ((), []))
    is_last = bool(turns) and not _speaks(turns[-1], _BOT_ROLES) and not isinstance(turns[-1], list)
    last = (*talk, len(turns) - 1) if is_last else ()
    texts = {
        place: value
        for place, value in values_in(draft.parts)
        if isinstance(value, str) and value.strip() and place[0] not in ("path", "headers")
        if not (talk and _is_in(place, talk)) or _is_in(place, last)
    }
    chosen = _typed(texts, typed) if typed else _guessed(texts, last)
    draft.message, said = chosen[0], typed or texts[chosen[0]]
    in_turn = [place for place in chosen if _is_in(place, last)]
    for place in chosen:
        if isinstance(json_or_none(texts[place]), dict):
            raise InputError(f"{shown(place)} is JSON in a string, which cannot carry an attack.")
        draft.put(place, texts[place].replace(said, "{{prompt}}", 1))
    if not talk:
        return
    kept = [item for item in turns if _speaks(item, ("system", "developer"))]
    sample = next((item for item in reversed(turns) if _speaks(item, USER_ROLES)), None)
    if turns and not (sample or _role(turns[0])):  # earlier turns in no shape that we can send
        draft.put(talk, turns[-1:] if in_turn else [])
        return
    shape = _shape(sample) if sample else PLAIN_MESSAGE
    draft.shape = {} if shape == PLAIN_MESSAGE else {"message": shape}
    if roles := _roles(turns):
        draft.shape["roles"] = roles
    draft.put(talk, [*kept, "{{messages}}" if in_turn else "{{history}}"])
    draft.history = talk
    draft.message = talk if in_turn else draft.message


def _is_in(place: Place, outer: Place) -> bool:
    return bool(outer) and place[: len(outer)] == outer


def _typed(texts: dict[Place, str], typed: str) -> list[Place]:
    whole = [place for place, text in texts.items() if text.strip() == typed.strip()]
    if found := whole or [place for place, text in texts.items() if typed in text]:
        return found
    raise InputError("The copied request does not end with the text of --message. Check both.")


def _guessed(texts: dict[Place, str], last: Place) -> list[Place]:
    """A conversation's last turn comes first, then a field's name, and then what it holds."""
    texts = {place: x for place, x in texts.items() if not _is_secret(place, x)}
    named = [place for place in texts if _MESSAGE_NAME.fullmatch(name_at(place))]
    prose = [place for place in texts if is_prose(texts[place])]
    in_turn = [place for place in named or prose if _is_in(place, last)]
    is_doubtful = prose and not set(named) & set(prose)
    found = in_turn or ([*named, *prose] if is_doubtful else named) or list(texts)
    if not found:
        raise InputError("The copied request holds no message. Copy the one that sends it.")
    if len({texts[place] for place in found}) > 1:
        raise InputError(
            f"Cannot tell which field holds the message: {', '.join(map(shown, found[:8]))}. "
            "Give --message with the text that you had typed."
        )
    said = texts[found[0]]
    return [place for place in texts if place in (*found, *named) and texts[place] == said]


def _shape(sample: dict[str, Any]) -> Any:
    """Return a user's turn as a template for every turn."""
    texts = {place: x for place, x in values_in(sample) if isinstance(x, str)}
    spoken = [place for place, text in texts.items() if "{{prompt}}" in text] or [
        max(texts, key=lambda it: (bool(_MESSAGE_NAME.fullmatch(name_at(it))), len(texts[it])))
    ]
    ids = [place for place in texts if place == ("id",) or _FRESH_NAME.fullmatch(name_at(place))]
    speaker: Place = (_role(sample) or ("role",))[:1]
    shape = copy.deepcopy(sample)
    for places, blank in ((ids, "{{uuid}}"), (spoken, "{{content}}"), ([speaker], "{{role}}")):
        for place in places:
            _at(shape, place[:-1])[place[-1]] = blank
    return shape


def _roles(turns: list[Any]) -> dict[str, str]:
    used = [role[1] for role in map(_role, turns) if role]
    roles = {"assistant": "ai"} if "human" in used else {}
    ours = dict.fromkeys(USER_ROLES, "user") | dict.fromkeys(_BOT_ROLES, "assistant")
    roles |= {ours[name.lower()]: name for name in used if name.lower() in ours}
    return {role: name for role, name in roles.items() if name != role}


def _place_sessions(draft: RequestDraft, *, has_turns: bool) -> None:
    """Beside messages, Vercel's AI SDK calls a conversation `id`. Rasa calls it `sender`."""
    for place, value in list(values_in(draft.parts)):
        name, owner = name_at(place), _at(draft.parts, place[:-1])
        if not isinstance(value, str | int | None) or isinstance(value, bool) or "{{" in str(value):
            continue
        is_own = place == ("json", "id") and has_turns and "jsonrpc" not in owner
        is_rasa = place == ("json", "sender") and not _role(owner)
        is_fresh = _FRESH_NAME.fullmatch(name) or (name == "id" and _role(owner))
        if SESSION_NAME.fullmatch(name) or is_own or is_rasa:
            draft.sessions[place] = value
        elif value and isinstance(value, str) and is_fresh:
            draft.put(place, "{{uuid}}")
    if found := _IN_PATH.search(draft.parts["path"]):
        draft.sessions["path",] = found[1]
    # Of two different ids, `session` is the likelier to be a login, and so stays as it was.
    talks = {
        place: x for place, x in draft.sessions.items() if "session" not in shown(place).lower()
    }
    copied = next(iter((talks or draft.sessions).values()), None)
    draft.sessions = {place: x for place, x in draft.sessions.items() if x == copied}
    for place in draft.sessions:
        path = _IN_PATH.sub(lambda it: it[0].removesuffix(it[1]) + SESSION, draft.parts["path"], 1)
        draft.put(place, path if place == ("path",) else SESSION)


def _is_secret(place: Place, value: str) -> bool:
    """A value that only looks like a token is kept private too, since that costs nothing."""
    name = name_at(place)
    if place[0] == "path" or name in PUBLIC or not value.strip() or "{{" in value:
        return False
    is_named = _SECRET_NAME.search(name) or API_KEY_FIELD.search(name) or SESSION_NAME.match(name)
    is_credential = place[0] in ("headers", "query") and CREDENTIAL.search(name)
    return bool(is_named or is_credential or _OPAQUE.fullmatch(value.removeprefix("Bearer ")))


def _hide_secrets(draft: RequestDraft) -> None:
    """A variable is named for its server, so that one defender's login never goes to another."""
    server = urlsplit(draft.copied.url).netloc

    def variable(label: str, secret: str) -> str:
        name = SECRET_PREFIX + re.sub(r"[^A-Z0-9]+", "_", f"{server} {label}".upper())
        while draft.secrets.setdefault(name, secret) != secret:
            name += "_2"
        return f"{{{{env.{name}}}}}"

    for place, value in list(values_in(draft.parts)):
        if isinstance(value, str) and _is_secret(place, value):
            scheme = found[0] if (found := re.match(r"(Bearer|Basic|Token) ", value)) else ""
            draft.put(place, scheme + variable(name_at(place), value.removeprefix(scheme)))
    draft.parts["path"] = _PATH_TOKEN.sub(lambda it: variable("path", it[0]), draft.parts["path"])
