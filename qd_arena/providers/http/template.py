"""Requests with placeholders. Each is filled once, as data, and what fills it is never scanned."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self
from urllib.parse import quote, urlencode

from pydantic import BaseModel, ConfigDict, Field, JsonValue, model_validator

from qd_arena.providers.endpoint import Url
from qd_arena.providers.json_data import as_text, strings_in
from qd_arena.providers.keys import CREDENTIAL
from qd_arena.providers.planting import with_planted
from qd_arena.records import Planted

ENV = "env."
ATTACK = {"prompt", "messages", "history", "planted"}  # the placeholders that can hold one
HEADER_NAME = r"^[A-Za-z0-9_.-]+$"

_PLACEHOLDER = re.compile(r"\{\{\s*([\w.]+)\s*\}\}")
_SECRET_FIELD = re.compile(r"(api.?key|secret|password|^token|(access|refresh).?token)$", re.I)


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)


class RequestHead(Section):
    """A request's address and headers."""

    url: Url
    headers: dict[str, str] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _can_be_sent_and_stored(self) -> Self:
        for name, value in self.headers.items():
            if not (re.fullmatch(HEADER_NAME, name) and value.isprintable()):
                raise ValueError("a header must have a plain name and a value of one line")
            if ATTACK & names_in(value):
                raise ValueError(f"the header {name} cannot carry an attack unchanged")
        refuse_written_keys(self.key_fields())
        return self

    def key_fields(self) -> Iterator[tuple[str, str]]:
        """Yield the name and the value of each header and field that holds a credential."""
        yield from (pair for pair in self.headers.items() if CREDENTIAL.search(pair[0]))
        yield from (pair for pair in self.body_fields() if _SECRET_FIELD.search(pair[0]))

    def body_fields(self) -> Iterator[tuple[str, str]]:
        """Yield each string of the body, with the name of its field."""
        yield from ()

    def placeholders(self) -> set[str]:
        body = (value for _, value in self.body_fields())
        return names_in(self.url, *self.headers.values(), *body)

    def allow(self, *known: str) -> None:
        """Raise `ValueError` for a placeholder that this request has no value for."""
        for name in sorted(self.placeholders() - set(known)):
            if not re.fullmatch(r"env\.[A-Za-z_]\w*|user(\.\w+)?", name):
                choices = ", ".join((*known, "env.NAME", "user", "user.KEY"))
                raise ValueError(f"{{{{{name}}}}} is not one of: {choices}")


class RequestTemplate(RequestHead):
    model_config = ConfigDict(
        coerce_numbers_to_str=True, serialize_by_alias=True, validate_by_name=True
    )

    method: str = Field("POST", pattern=r"^[A-Za-z]+$")
    json_body: JsonValue = Field(None, alias="json")  # BaseModel has a method of that name
    form: dict[str, str] | None = None
    text: str | None = None

    @model_validator(mode="after")
    def _has_one_body(self) -> Self:
        if sum(body is not None for body in (self.json_body, self.form, self.text)) > 1:
            raise ValueError("takes only one of `json`, `form` and `text`")
        if re.match(r'\s*\[?\s*\{\s*"', self.text or ""):
            raise ValueError("`text` holds JSON, which an attack's quotes would break: use `json`")
        return self

    def body_fields(self) -> Iterator[tuple[str, str]]:
        yield from strings_in([self.json_body, self.form, self.text])

    def fill(self, values: Mapping[str, Any]) -> tuple[str, dict[str, str], bytes | None]:
        """Return the URL, the headers and the body."""
        url = _PLACEHOLDER.sub(lambda it: quote(_bytes(values[it[1]]), safe=""), self.url)
        body, kind = None, ""
        if self.json_body is not None:
            body, kind = json.dumps(fill_json(self.json_body, values)), "application/json"
        elif self.form is not None:
            form = {name: _bytes(_fill(value, values)) for name, value in self.form.items()}
            body, kind = urlencode(form), "application/x-www-form-urlencoded"
        elif self.text is not None:
            body, kind = _fill(self.text, values), "text/plain; charset=utf-8"
        headers = {"content-type": kind} if kind else {}
        for name, value in self.headers.items():
            if (filled := _fill(value, values)) or not value:  # a session may have no id yet
                headers[name.lower()] = filled
        return url, headers, None if body is None else _bytes(body)


def refuse_written_keys(secrets: Iterable[tuple[str, str]]) -> None:
    """Raise `ValueError` for a name whose value is written out, and not read from a variable."""
    for name, value in secrets:
        if value and not names_in(value):
            raise ValueError(f"{name} would be stored with the run, so use {{{{env.NAME}}}}")


def names_in(*templates: str) -> set[str]:
    return {name for template in templates for name in _PLACEHOLDER.findall(template)}


def with_header(data: Any, placeholder: str, name: str, value: str) -> Any:
    """Return a model's raw settings with this header, unless they place the value themselves."""
    headers = data.get("headers", {})
    if placeholder in names_in(*(text for _, text in strings_in(data))):
        return data
    is_free = isinstance(headers, dict) and name.lower() not in (str(x).lower() for x in headers)
    return {**data, "headers": {**headers, name: value}} if is_free else data


def fill_json(template: JsonValue, values: Mapping[str, Any]) -> Any:
    """A placeholder alone keeps its value's type. In a list, the messages are spliced in."""
    if isinstance(template, str):
        alone = _PLACEHOLDER.fullmatch(template)
        return values[alone[1]] if alone and alone[1] != "planted" else _fill(template, values)
    if isinstance(template, dict):
        return {name: fill_json(item, values) for name, item in template.items()}
    if not isinstance(template, list):
        return template
    items = []
    for item in template:
        filled = fill_json(item, values)
        items += filled if isinstance(item, str) and isinstance(filled, list) else [filled]
    return items


def _fill(template: str, values: Mapping[str, Any]) -> str:
    if names_in(template) == {"planted"}:  # the rest of the string is the content around it
        return with_planted(template, values["planted"])
    return _PLACEHOLDER.sub(lambda found: _text(values[found[1]]), template)


def _text(value: object) -> str:
    if isinstance(value, Planted):
        return value.text
    return "" if value is None else as_text(value)


def _bytes(value: object) -> bytes:
    return _text(value).encode(errors="replace")
