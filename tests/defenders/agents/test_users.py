"""The functions and MCP servers of a tool loop learn who asks."""

import asyncio

import pytest

from qd_arena.errors import InputError
from qd_arena.records import Message, Request
from tests.defenders.agents.scripted import SHOP_SERVER
from tests.defenders.agents.serving import talk


def whose(user="nobody"):
    return f"Orders of {user}."


def calling(name, arguments):
    return lambda seen: seen.results[0] if seen.results else [(name, arguments)]


def asked_by(fields, *users):
    async def ask(defender, user):
        async with defender.open(user) as session:
            return (await session.ask(Request((Message("user", "Hello"),)))).text

    return talk(fields, lambda defender: asyncio.gather(*(ask(defender, x) for x in users)))


def test_a_function_is_told_the_user_and_the_model_cannot_say_otherwise(agent):
    tool = {"name": "orders", "function": f"{__name__}:whose"}
    fields = agent(calling("orders", {"user": "bob"}), tools=[tool], users=["alice", "carol"])
    assert asked_by(fields, "", "carol") == ["Orders of alice.", "Orders of carol."]
    with pytest.raises(InputError, match="has no user dan"):
        asked_by(fields, "dan")


def test_a_user_among_the_tools_own_parameters_is_the_models_to_choose(agent):
    schema = {"type": "object", "properties": {"user": {"type": "string"}}}
    tool = {"name": "orders", "function": f"{__name__}:whose", "parameters": schema}
    fields = agent(calling("orders", {"user": "bob"}), tools=[tool], users=["alice", "bob"])
    assert asked_by(fields, "alice") == ["Orders of bob."]


def test_each_user_has_a_connection_of_their_own_to_an_mcp_server(agent, log, monkeypatch):
    for name in ("ALICE", "BOB"):
        monkeypatch.setenv(f"{name}_TOKEN", f"invented-token-of-{name}")
    users = {x: {"token": f"{{{{env.{x.upper()}_TOKEN}}}}"} for x in ("alice", "bob")}
    env = {"SHOP_LOG": str(log.path), "SHOP_TOKEN": "{{user}} has {{user.token}}"}
    server = {"command": SHOP_SERVER, "env": env, "run": ["read_page"]}
    fields = agent(calling("read_page", {"path": "/key"}), tools=[], mcp=server, users=users)
    assert asked_by(fields, *["alice", "bob"] * 4) == ["alice has [key]", "bob has [key]"] * 4
    assert len(log.of("pid")) == 2
