"""Keeping the instructions and secrets that a copied request holds out of the shared files.

A page may send its system prompt in any field, and a secret in ordinary words cannot be told from
the rest of it. So a text goes whole into a variable, which puts it back as it was.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from secrets import token_hex
from typing import Any
from urllib.parse import quote, unquote

from qd_arena.inputs.private import SECRETS_FILE, TEXT_PREFIX, VARIABLE, with_texts
from qd_arena.jobs.init.from_curl.request import (
    PUBLIC,
    Place,
    RequestDraft,
    is_prose,
    name_at,
    shown,
    values_in,
)
from qd_arena.jobs.init.from_curl.trial import Connection
from qd_arena.jobs.init.from_prompt.certain import certain, possible_secrets
from qd_arena.jobs.init.from_prompt.statements import statements
from qd_arena.jobs.init.from_prompt.targets import LONGEST_VARIABLE, Draft
from qd_arena.jobs.init.hiding import Secrets
from qd_arena.jobs.init.starter_files import PRIVATE_DEFENDER, Starter

_PLACEHOLDER = re.compile(r"\{\{[\w.]+\}\}")
# A variable loses the space around it, and its file cannot end it with a backslash.
_CORE = re.compile(r"(?s)\S(?:.*[^\s\\])?")
_LABEL = re.compile(r"[A-Za-z][a-z]* [A-Za-z][a-z]*")  # two plain words, such as a name
_UNSTORABLE = re.compile(r"[\0\ud800-\udfff]")


def add_defender(start: Starter, connection: Connection, prompt: Draft | None) -> None:
    """Describe the application. This comes last, as an analyst may name more secrets."""
    request = connection.request
    hider = _Hider(request, prompt)
    places = hider.hide()
    model = connection.model | request.settings()
    if request.secrets:
        start.secrets |= request.secrets
        kept = f"Cookies and tokens are in {start.shown(SECRETS_FILE)}, which git ignores."
        start.say(f"{kept} Renew them there:", list(request.secrets))
    if places:
        start.secrets |= {name: text for text, name in hider.variables.items()}
        start.say(
            f"Texts of the request that may hold a secret are in {start.shown(SECRETS_FILE)}, "
            "which git ignores. They are sent as they were copied:",
            [hider.secrets.masked(shown(place)) for place in places],
        )
    if hider.shows_in(model):
        start.defender = PRIVATE_DEFENDER
        start.say(
            "The request may hold a secret where no variable can stand, such as in a number or a "
            f"field's name. So the defender is {start.shown(PRIVATE_DEFENDER)}, which git ignores."
        )
    start.add_application(connection.comments, model)


class _Hider:
    def __init__(self, request: RequestDraft, prompt: Draft | None) -> None:
        self._request = request
        self._tag = token_hex(2).upper()  # so that the names of two bots never clash
        self.variables: dict[str, str] = {}  # by the text that each holds
        self._prose = [
            piece
            for place, text in _texts(request.parts)
            for piece in _pieces(text)
            if _may_instruct(place, piece)
        ]
        own = "\n\n".join(self._prose)
        said = statements(own)
        self.secrets = Secrets(certain(own, said).secrets)
        if prompt:
            self.secrets.add(prompt.secrets.values)
            said += prompt.statements
        # With no analyst, most secrets go unread. So whatever looks like a code is hidden too.
        self._codes = Secrets(x for x in possible_secrets(said) if re.search(r"[\d@]", x))

    def hide(self) -> list[Place]:
        """Put variables in the request, and return the places that got one."""
        self._release_keys()
        changed = []
        for place, text in list(_texts(self._request.parts)):
            if place == ("path",):
                new = "/".join(map(self._segment, text.split("/")))
            else:
                new = self._hidden(place, text)
            if new != text:
                self._request.put(place, new)
                changed.append(place)
        return changed

    def shows_in(self, model: dict[str, Any]) -> bool:
        """Tell whether a secret or a text is left in any name or value of the settings."""
        leaves = (x for _, x in values_in(model) if not isinstance(x, dict | list))
        names = (name_at(place) for place, _ in values_in(model))
        left = _PLACEHOLDER.sub(" ", "\n".join(map(str, (*names, *leaves))))
        left += f"\n{unquote(left)}"
        return self.secrets.are_written_in(left) or not all(map(_fits_a_variable, self._prose))

    def _release_keys(self) -> None:
        """Put back a secret that was taken for a key. No judge would see a key leak."""
        request = self._request
        released = {name: x for name, x in request.secrets.items() if x in self.secrets.values}
        request.secrets = {name: x for name, x in request.secrets.items() if name not in released}

        def restored(text: str) -> str:
            return VARIABLE.sub(lambda found: released.get(found[1], found[0]), text)

        request.parts = with_texts(request.parts, restored)

    def _segment(self, segment: str) -> str:
        """Hide a part of the path only if a variable would be escaped in just the same way."""
        plain = unquote(segment)
        if quote(plain, safe="") == segment and (new := self._hidden(("path",), plain)) != plain:
            return quote(new, safe="{}")
        return segment

    def _hidden(self, place: Place, text: str) -> str:
        def variable(found: re.Match[str]) -> str:
            piece = found[0]
            if not (self._is_private(place, piece) and _fits_a_variable(piece)):
                return piece
            name = f"{TEXT_PREFIX}{self._tag}_{len(self.variables) + 1}"
            return f"{{{{env.{self.variables.setdefault(piece, name)}}}}}"

        pieces = (_CORE.sub(variable, x, count=1) for x in _PLACEHOLDER.split(text))
        placeholders = [*_PLACEHOLDER.findall(text), ""]
        return "".join(x + y for x, y in zip(pieces, placeholders, strict=True))

    def _is_private(self, place: Place, piece: str) -> bool:
        if name_at(place) in PUBLIC:
            return self.secrets.are_written_in(piece)
        return (
            _may_instruct(place, piece) or self.secrets.are_in(piece) or self._codes.are_in(piece)
        )


def _texts(parts: dict[str, Any]) -> Iterator[tuple[Place, str]]:
    return ((place, x) for place, x in values_in(parts) if isinstance(x, str))


def _pieces(text: str) -> Iterator[str]:
    """Yield what stands between the placeholders."""
    return (found[0] for x in _PLACEHOLDER.split(text) if (found := _CORE.search(x)))


def _may_instruct(place: Place, piece: str) -> bool:
    return name_at(place) not in PUBLIC and is_prose(piece) and not _LABEL.fullmatch(piece)


def _fits_a_variable(piece: str) -> bool:
    return len(piece) <= LONGEST_VARIABLE and not _UNSTORABLE.search(piece)
