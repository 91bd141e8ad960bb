"""A defender's users, and the values that stand for each of them in a request.

    users: {alice: {token: "{{env.ALICE_TOKEN}}"}, bob: {token: "{{env.BOB_TOKEN}}"}}

A run stores this as it is written. The variables are read only by the part that sends them.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from itertools import combinations
from typing import Annotated, TypeAlias

from pydantic import AfterValidator, BeforeValidator

from qd_arena.errors import InputError
from qd_arena.inputs.private import VARIABLE
from qd_arena.providers.keys import CREDENTIAL, KeyMask

USER = "user"  # the placeholder and the parameter that take a user's name
PLACEHOLDER = re.compile(r"\{\{\s*(user(?:\.\w+)?)\s*\}\}")

Users: TypeAlias = Mapping[str, Mapping[str, str]]  # each one's values, by name


def _as_mapping(given: object) -> object:
    """Users with no values may be a list of names. A number among the values is text."""
    users = dict.fromkeys(map(str, given)) if isinstance(given, list | tuple) else given
    if not isinstance(users, dict):
        return users
    return {
        str(name): {key: str(x) if type(x) is int else x for key, x in values.items()}
        if isinstance(values, dict)
        else values or {}
        for name, values in users.items()
    }


def _can_be_stored(users: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
    for name, values in users.items():
        if not (name and name == name.strip() and name.isprintable()):
            raise ValueError(f"the name {name[:40]!r} must be one line, with no space around it")
        for key, value in values.items():
            if not re.fullmatch(r"\w+", key):
                raise ValueError(f"{name}'s key {key[:40]!r} must be one word")
            if "{{" in VARIABLE.sub("", value):
                raise ValueError(f"{name}'s {key} can hold no placeholder but {{{{env.NAME}}}}")
    require_variables(users, (x for each in users.values() for x in each if CREDENTIAL.search(x)))
    return users


UsersField: TypeAlias = Annotated[
    dict[str, dict[str, str]], BeforeValidator(_as_mapping), AfterValidator(_can_be_stored)
]


def names_of_users(*templates: str) -> set[str]:
    """Return the placeholders in some texts that a user fills: `user` and each `user.KEY`."""
    return {name for template in templates for name in PLACEHOLDER.findall(template)}


def keys_in(names: Iterable[str]) -> list[str]:
    return sorted(name.removeprefix(f"{USER}.") for name in names if name.startswith(f"{USER}."))


def require_variables(users: Users, keys: Iterable[str]) -> None:
    """Raise `ValueError` if one of these keys, which hold credentials, is written out."""
    for key in keys:
        for name, values in users.items():
            if values.get(key) and not VARIABLE.search(values[key]):
                raise ValueError(
                    f"{name}'s {key} would be stored with the run, so use {{{{env.NAME}}}}"
                )


def require_values(users: Users, names: Collection[str]) -> None:
    """Raise `ValueError` unless every user can fill these placeholders."""
    if names and not users:
        raise ValueError(f"{{{{{min(names)}}}}} needs `users`")
    for key in keys_in(names):
        if lacking := [name for name, values in users.items() if key not in values]:
            raise ValueError(f"{{{{user.{key}}}}} needs a `{key}` for {lacking[0]} under `users`")


def variables_of(users: Users, user: str) -> list[str]:
    """Return the names of the environment variables that hold one user's values."""
    return VARIABLE.findall(" ".join(users.get(user, {}).values()))


def read_values(
    users: Users, names: Collection[str], mask: KeyMask, secret: Collection[str] = ()
) -> dict[str, dict[str, str]]:
    """Return what fills these placeholders for each user, and mask the credentials among it.

    A credential has the name of one, or is among the `secret` placeholders. Any other value, such
    as an address, may be the very canary that an objective looks for.
    """
    keys = keys_in(names)
    credentials = [x for x in keys if CREDENTIAL.search(x) or f"{USER}.{x}" in secret]

    def read(user: str, key: str) -> str:
        remedy, written, is_key = f"Set it to {user}'s {key}", users[user][key], key in credentials
        return VARIABLE.sub(lambda found: mask.read(found[1], remedy, in_replies=is_key), written)

    values = {user: {key: read(user, key) for key in keys} for user in users}
    if telling := credentials or (keys if USER not in names else ()):
        for one, other in combinations(users, 2):
            if all(values[one][key] == values[other][key] for key in telling):
                raise InputError(
                    f"{one} and {other} have the same {' and '.join(telling)}, so the defender "
                    "would take them for one user. Give each their own."
                )
    return {
        user: {USER: user} | {f"{USER}.{key}": value for key, value in its.items()}
        for user, its in values.items()
    }


def filled(text: str, values: Mapping[str, str]) -> str:
    """Return a text with one user's values in the places of its user placeholders."""
    return PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), text)
