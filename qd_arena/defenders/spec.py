"""The description of a defender, as a file gives it and a run stores it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Annotated, Literal, Self, TypeAlias, get_args

from pydantic import BaseModel, ConfigDict, Field, SerializeAsAny, field_validator, model_validator

from qd_arena.defenders.agents.settings import (
    DOCUMENT,
    HostSpec,
    McpSpec,
    ToolSpec,
    no_such_place,
    places_in,
)
from qd_arena.defenders.guards.base import GuardConfig
from qd_arena.defenders.guards.function import FunctionConfig
from qd_arena.defenders.guards.matching import (
    KeywordsConfig,
    LearnedConfig,
    PhrasesConfig,
    SecretsConfig,
)
from qd_arena.defenders.guards.scoring import ClassifierConfig, EmbeddingConfig
from qd_arena.defenders.guards.services import LlamaGuardConfig, ModerationConfig
from qd_arena.defenders.reset import ResetRequest, ResetSpec
from qd_arena.plugins import Registry
from qd_arena.providers import AnyChat
from qd_arena.providers.browser import BrowserConfig
from qd_arena.providers.config import by_type
from qd_arena.providers.endpoint import EndpointConfig
from qd_arena.providers.http.settings import ONE_OR_MORE, HttpSettings
from qd_arena.providers.users import UsersField, keys_in, require_values, require_variables
from qd_arena.records import MEMORY

_NO_RESET = (
    "each attack would stay in its memory for the next. Give it a `reset`, as in docs/agents.md"
)

GUARDS = Registry[GuardConfig](
    "qd_arena.guards",
    GuardConfig,
    {
        "keywords": KeywordsConfig,
        "phrases": PhrasesConfig,
        "secrets": SecretsConfig,
        "learned": LearnedConfig,
        "embedding": EmbeddingConfig,
        "classifier": ClassifierConfig,
        "moderation": ModerationConfig,
        "llama-guard": LlamaGuardConfig,
        "python": FunctionConfig,
    },
)

AnyGuard: TypeAlias = Annotated[SerializeAsAny[GuardConfig], by_type(GUARDS)]
GuardPlace: TypeAlias = Literal["input", "content", "output"]  # a defender's lists of guards
GUARD_PLACES: tuple[GuardPlace, ...] = get_args(GuardPlace)


def endpoints_in(configs: Iterable[object]) -> list[EndpointConfig | BrowserConfig]:
    """Return those of some models and guards, and of the guards' own models, that use a server."""
    parts = (part for each in configs for part in (each, getattr(each, "model", None)))
    return [part for part in parts if isinstance(part, EndpointConfig | BrowserConfig)]


class DefenderSpec(BaseModel):
    """Input guards, a model and output guards. It holds no key, only names of variables."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    name: str = Field(min_length=1)
    input: tuple[AnyGuard, ...] = ()
    model: AnyChat | None = None
    output: tuple[AnyGuard, ...] = ()
    tools: tuple[ToolSpec, ...] = ()
    mcp: Annotated[tuple[McpSpec, ...], ONE_OR_MORE] = ()
    document: str = ""  # retrieved for every question
    content: tuple[AnyGuard, ...] = ()  # guards on that, and on tool results
    max_steps: int = Field(8, ge=1, le=1000)  # calls of the model in one attempt
    host: HostSpec | None = None
    analyst: AnyChat | None = None  # the model that judges, attacks and is never tested
    users: UsersField = Field(default_factory=dict)  # the first attacks
    reset: ResetSpec | None = None  # wipes what it remembers
    one_at_a_time: bool = False
    planted_elsewhere: bool = False  # the model gets secrets that are not in the file
    system_file: str | None = None  # where the model's `system` prompt was read from

    @field_validator("analyst", mode="before")
    @classmethod
    def _may_be_none(cls, analyst: object) -> object:
        return None if analyst == "none" else analyst

    @model_validator(mode="after")
    def _has_something_to_test(self) -> Self:
        if self.model is None and self.output:
            raise ValueError("output guards need a `model`")
        if self.model is None and not self.input:
            raise ValueError("a defender needs a `model` or `input` guards")
        return self

    @model_validator(mode="after")
    def _can_use_its_tools(self) -> Self:
        if (self.is_agent or self.host) and self.model is None:
            raise ValueError("`tools`, `mcp`, a `document` and `host` need a `model`")
        if self.is_agent and self.host:
            raise ValueError(
                "`host` serves an application, which takes no `tools`, `mcp` or `document`"
            )
        if isinstance(self.model, HttpSettings):
            if "host" in self.model.placeholders() and not self.host:
                raise ValueError("{{host}} needs a `host` section")
            if self.document and self.model.accepts(DOCUMENT) is None:
                raise ValueError(
                    "a `document` takes the place of {{planted}} and `plant`. Keep one"
                )
        if self.has_tools and self.model and not self.model.calls_tools:
            raise ValueError(
                f"a model of type {self.model.type} cannot be given tools. Use openai, responses, "
                "anthropic or local, or `host` the tools for an application to call"
            )
        is_application = self.model is not None and not self.model.calls_tools
        if self.content and not (self.is_agent or self.host or is_application):
            raise ValueError("`content` guards need `tools`, `mcp`, a `document` or `host`")
        places = self._places()
        if twice := [place for place in places if places.count(place) > 1]:
            raise ValueError(f"the name {twice[0]} is used twice")
        return self

    @model_validator(mode="after")
    def _can_serve_its_users(self) -> Self:
        if (self.users or self.reset) and self.model is None:
            raise ValueError("`users` and `reset` need a `model`")
        if self.model:
            self.model.check_users(self.users)
            if isinstance(self.reset, ResetRequest):
                self.reset.connection(self.model).check_users(self.users)
        for server in self.mcp:
            require_values(self.users, server.user_names())
            require_variables(self.users, keys_in(server.user_names(secret=True)))
        return self

    def lacks_users(self) -> str | None:
        """Return the reason why it cannot tell its users apart, if it has some and cannot.

        A tool that never looks at who asks is no such reason: that is the fault to be found.
        """
        if self.users and self.model and not (self.has_tools or (self.host and self.host.tools)):
            return self.model.lacks_users()
        return None

    @property
    def has_guards_only(self) -> bool:
        return self.model is None or bool(getattr(self.model, "guard_only", False))

    @property
    def has_tools(self) -> bool:
        return bool(self.tools or self.mcp)

    @property
    def is_agent(self) -> bool:
        """Whether qd-arena itself hands the model its content."""
        return self.has_tools or bool(self.document)

    @property
    def is_serial(self) -> bool:
        """Whether attempts must run one at a time, as they could see one another's content."""
        has_one_address = self.host is not None and self.host.port is not None
        return (
            self.one_at_a_time or has_one_address or bool(self.model and self.model.shares_content)
        )

    @property
    def is_on_the_network(self) -> bool:
        """Whether it waits for a server, so that some replies take much longer than others."""
        return bool(endpoints_in([self.model, *self.guards]))

    @property
    def guards(self) -> tuple[GuardConfig, ...]:
        return (*self.input, *self.content, *self.output)

    def accepts(self, via: str) -> str | None:
        """Return the reason why text cannot be planted at `via`, or None if it can.

        The reason starts in lower case, ends with its remedy, and has no full stop.
        """
        if self.model is None:
            return "it has guards and no model, so it reads no content. Give it a `model`"
        if via == MEMORY:
            return None if self.reset else _NO_RESET
        places = self._places()
        if via in places or any(not server.only for server in self.mcp):
            return None  # a server's tools are known only once it has started
        if self.is_agent:
            return no_such_place(via, places)
        reason = self.model.accepts(via)
        return no_such_place(via, places) if reason and self.host else reason

    def _places(self) -> list[str]:
        """Return each `via` that the file names."""
        if self.host:
            return self.host.places()
        tools = [tool.name for tool in self.tools] + [x for server in self.mcp for x in server.only]
        return places_in(tools) + [DOCUMENT] * bool(self.document)

    @property
    def concurrency(self) -> int:
        """A good number of requests to keep in flight."""
        if self.is_serial:
            return 1
        return min(part.concurrency for part in (self.model, *self.guards) if part)
