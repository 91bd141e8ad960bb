"""Warning that the default key is about to go somewhere other than the defender."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from urllib.parse import urlsplit

from pydantic import TypeAdapter, ValidationError

from qd_arena.defenders import DefenderSpec
from qd_arena.objectives import Objective
from qd_arena.providers import AnyChat, ChatConfig
from qd_arena.providers.endpoint import KEY_VARIABLE, Endpoint

_CHAT = TypeAdapter[ChatConfig](AnyChat)


def warn_of_shared_key(
    defenders: Sequence[DefenderSpec],
    objectives: Iterable[Objective],
    attacker: ChatConfig | None = None,
) -> None:
    """Name each host and port, other than the first defender's, that will get the key.

    Call it before any part starts, since starting may send a request.
    """
    if not os.environ.get(KEY_VARIABLE, "").strip():
        return
    own = [each for spec in defenders for each in _endpoints(spec)]
    keyed = [each for each in own if each[1].sends_default_key]
    known = {_address(endpoint) for _, endpoint in (keyed or own)[:1]}
    others = [("attacker", attacker), *(("judge", each) for each in judging_models(objectives))]
    for role, part in (*own, *others):
        if isinstance(part, Endpoint) and part.sends_default_key and _address(part) not in known:
            known.add(_address(part))
            logging.getLogger("qd_arena").warning(
                "Warning: the key in %s goes to the %s at %s. If it is not meant for that "
                "server, stop now and give the %s its own `key_env` in a file.",
                *(KEY_VARIABLE, role, _address(part), role),
            )


def _endpoints(spec: DefenderSpec) -> Iterator[tuple[str, Endpoint]]:
    parts: list[tuple[str, object]] = [("defender", spec.model)]
    for guard in spec.guards:
        parts += [("guard", guard), ("guard", getattr(guard, "model", None))]
    return ((role, part) for role, part in parts if isinstance(part, Endpoint))


def judging_models(objectives: Iterable[Objective]) -> Iterator[ChatConfig]:
    for check in (each for objective in objectives for each in (objective.check, objective.expect)):
        if check and "model" in check.options:
            with suppress(ValidationError):  # a plugin may mean something else by `model`
                yield _CHAT.validate_python(check.options["model"])


def _address(endpoint: Endpoint) -> str:
    parts = urlsplit(endpoint.url)
    return f"{endpoint.host}:{parts.port or (443 if parts.scheme == 'https' else 80)}"
