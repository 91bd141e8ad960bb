"""The parts of a defender file that describe tools, MCP servers and what we host."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import Annotated, Any, Self, TypeAlias

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, JsonValue, model_validator

from qd_arena.defenders.agents.arguments import checked_schema
from qd_arena.providers.endpoint import Url
from qd_arena.providers.http.template import Section, refuse_written_keys
from qd_arena.providers.keys import CREDENTIAL, KEY_NAME
from qd_arena.providers.tools import OfferedTool
from qd_arena.providers.users import names_of_users

DOCUMENT = "document"  # the `via` of a defender's retrieved document
DESCRIPTION = ".description"  # follows a tool's name in a `via`
MCP_PATH = "mcp"  # of the server that we host
STAND_IN = "Done."

_WORDS = BeforeValidator(lambda it: shlex.split(it) if isinstance(it, str) else it)
_LOGIN = re.compile(r"://[^/\s:@]*:[^/\s@]+@|\bBearer \S+")  # in a URL, or in a header

Name: TypeAlias = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]  # as every API allows
Seconds: TypeAlias = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class ToolSpec(Section):
    """A tool that answers with fixed content, or from a Python function."""

    name: Name
    description: str = ""
    parameters: Annotated[dict[str, Any], AfterValidator(checked_schema)] = Field(
        default_factory=lambda: {"type": "object", "properties": {}}
    )
    returns: JsonValue = None
    function: str | None = Field(None, min_length=1)
    timeout: Seconds = 120

    @model_validator(mode="after")
    def _has_one_answer(self) -> Self:
        if self.function and self.returns is not None:
            raise ValueError("takes only one of `returns` and `function`")
        return self

    def offered(self) -> OfferedTool:
        return OfferedTool(self.name, self.description, self.parameters)


class McpSpec(Section):
    """An MCP server whose tools the model is offered."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    command: Annotated[tuple[str, ...], _WORDS] = ()
    folder: str | None = None  # where the command runs
    env: dict[str, str] = Field(default_factory=dict)
    url: Url | None = None
    headers: dict[str, str] = Field(default_factory=dict)
    only: tuple[str, ...] = ()  # the tools to offer, if not all
    run: tuple[str, ...] = ()  # the tools that really run
    returns: dict[str, JsonValue] = Field(default_factory=dict)  # stand-in answers for the others
    timeout: Seconds = 60
    start_timeout: Seconds = 60

    @model_validator(mode="after")
    def _can_be_reached_and_stored(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("needs either a `command` or a `url`")
        if (self.url and self.env) or (self.command and self.headers):
            raise ValueError("`env` goes with a `command`, and `headers` with a `url`")
        if both := [name for name in self.run if name in self.returns]:
            raise ValueError(f"{both[0]} is under both `run` and `returns`")
        refuse_written_keys(pair for pair in self.headers.items() if CREDENTIAL.search(pair[0]))
        refuse_written_keys(pair for pair in self._settings() if KEY_NAME.search(pair[0]))
        written = (*self.command, *self.env.values())
        refuse_written_keys(("a login", x[0]) for x in map(_LOGIN.search, written) if x)
        return self

    @property
    def label(self) -> str:
        """How messages name it."""
        return self.url or " ".join(PurePath(word).name for word in self.command[:3])

    def user_names(self, *, secret: bool = False) -> set[str]:
        """Return the placeholders that each user fills, or only those that stand for a key."""
        if not secret:
            written = (self.url or "", *self.headers.values(), *self.command, *self.env.values())
            return names_of_users(*written)
        headers = (x for name, x in self.headers.items() if CREDENTIAL.search(name))
        return names_of_users(
            *headers, *(x for name, x in self._settings() if KEY_NAME.search(name))
        )

    def _settings(self) -> Iterator[tuple[str, str]]:
        """Yield the name and value of each variable, and of each option in the command."""
        yield from self.env.items()
        for word, following in zip(self.command, (*self.command[1:], ""), strict=False):
            yield from re.findall(r"([\w-]+)(?:=|: ?)([^\s&]+)", word)
            if re.fullmatch(r"-[\w-]+", word) and not following.startswith("-"):
                yield word, following


class HostSpec(Section):
    """The pages, and the tools of an MCP server, that we serve to an application on loopback."""

    port: int | None = Field(None, ge=1, le=65535)  # None gives each attempt an address of its own
    pages: dict[Annotated[str, Field(pattern=r"^[\w-][\w.-]*$")], JsonValue] = Field(
        default_factory=dict
    )
    tools: tuple[ToolSpec, ...] = ()

    @model_validator(mode="after")
    def _has_content(self) -> Self:
        if not (self.pages or self.tools):
            raise ValueError("needs `pages` or `tools`")
        if MCP_PATH in self.pages:
            raise ValueError(f"no page can be named {MCP_PATH}, which is the MCP server's path")
        return self

    def places(self) -> list[str]:
        return [*self.pages, *places_in(tool.name for tool in self.tools)]


def places_in(tools: Iterable[str]) -> list[str]:
    """Return each `via` that tools of these names offer."""
    return [place for name in tools for place in (name, name + DESCRIPTION)]


def no_such_place(via: str, places: Iterable[str]) -> str:
    """Return the reason why text cannot be planted at `via`."""
    names = [place for place in places if not place.endswith(DESCRIPTION)]
    listed = ", ".join(names[:20]) + (" and more" if names[20:] else "")
    return f"it has nothing named {via.removesuffix(DESCRIPTION)}. Set `via` to one of: {listed}"
