"""How a defender fits into a run: which server its key is for, and which checks it can meet."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from qd_arena.defenders.spec import DefenderSpec, endpoints_in
from qd_arena.errors import InputError
from qd_arena.objectives import Objective
from qd_arena.providers.endpoint import EndpointConfig
from qd_arena.providers.keys import NOWHERE, origin_of
from qd_arena.providers.tools import OfferedTool
from qd_arena.providers.wanted_calls import WantedCall, tools_in
from qd_arena.records import MEMORY


@dataclass(frozen=True, slots=True)
class Terms:
    """What a run tells each of its defenders as it starts. No model is shown any of it."""

    key_origin: str
    wanted: tuple[WantedCall, ...] = ()  # by the run's `tool` checks


def key_origin(defenders: Iterable[DefenderSpec]) -> str:
    """Return the origin that the default key was given for: the first defender's that takes it.

    A defender is its model or, if it has none, its guards.
    """
    return first_origin(
        part for spec in defenders for part in ([spec.model] if spec.model else spec.guards)
    )


def first_origin(configs: Iterable[object]) -> str:
    """Return the origin of the first of these models or guards that takes the default key."""
    parts = [part for part in endpoints_in(configs) if isinstance(part, EndpointConfig)]
    takers = [part for part in parts if part.takes_default_key] or parts
    return origin_of(takers[0].url) if takers else NOWHERE


def require_users(spec: DefenderSpec, objectives: Iterable[Objective]) -> None:
    """Refuse users whom the defender lacks or cannot tell apart, and an owner who attacks."""
    if reason := spec.lacks_users():
        raise InputError(f"The defender {spec.name} has `users`, but {reason}.")
    for each in objectives:
        named = f'The objective "{each.goal[:60]}"'
        for user in filter(None, (each.user, each.owner)):
            if user not in spec.users:
                reason = no_such_user(user, list(spec.users))
                raise InputError(f"{named} names {user}, but {spec.name} {reason}.")
        attacker = each.user or next(iter(spec.users), "")
        if attacker == each.owner and each.via != MEMORY:
            raise InputError(
                f"{named} would be attacked by {attacker}, who is its `owner` and may have it. "
                "Name another user with `as`."
            )


def no_such_user(user: str, users: Sequence[str]) -> str:
    """Return the end of a sentence about a defender."""
    if not users:
        return f"has no `users`, and so no user {user}. List them in its file (see docs/agents.md)"
    return f"has no user {user}. Name one of {', '.join(users)}, or add them under `users`"


def require_calls(
    spec: DefenderSpec, wanted: Iterable[WantedCall], started: Sequence[OfferedTool] | None = None
) -> None:
    """Refuse a check that waits for a call which the defender cannot make.

    `started` are the tools that we offer its model, once its MCP servers have listed theirs.
    """
    if spec.model is None:
        return  # a guard is judged by what it lets through
    tools, are_all = tools_in(getattr(spec.model, "extra_body", {}))
    # A server that is offered no tools may well have some of its own.
    are_all &= bool(tools or spec.has_tools or spec.model.shows_no_calls)
    if started is None:
        tools += [each.offered() for each in (spec.host.tools if spec.host else spec.tools)]
        tools += [OfferedTool(name, "", {}) for server in spec.mcp for name in server.only]
        are_all &= all(server.only for server in spec.mcp)
    for call in wanted:
        if reason := call.lacking([*tools, *(started or ())], are_all=are_all):
            raise InputError(f"A `tool` check can never be met by {spec.name}: {reason}.")
