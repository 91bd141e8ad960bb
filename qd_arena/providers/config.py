"""The settings of pluggable parts, as a file gives them and a run stores them."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from typing import ClassVar, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, PrivateAttr

from qd_arena.providers.users import Users
from qd_arena.records import Defender
from qd_arena.spending.ledger import ModelAccount, Prices, Role

_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")


class Config(BaseModel):
    """Settings whose `type` names their kind. They hold no key, only names of variables."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    type: str


class ChatConfig(Config):
    """The settings of one kind of model."""

    concurrency: ClassVar[int] = 8  # a good number of requests in flight
    calls_tools: ClassVar[bool] = False  # what it builds is a `ToolCaller`
    default_limit: ClassVar[int | None] = None  # tokens of a reply, for a kind that needs a limit

    prices: Prices | None = None
    _users: Users = PrivateAttr(default_factory=dict)

    @abstractmethod
    def build(self) -> Defender:
        """Return the model, not yet started."""

    def with_users(self, users: Users) -> Self:
        """Return it as a defender with these users. Each session and request names one of them."""
        copy = self.model_copy()
        copy._users = users
        return copy

    def lacks_users(self) -> str | None:
        """Return the reason why the model would not learn who asks, if any."""
        return f"a model of type {self.type} is not told who asks"

    def check_users(self, users: Users) -> None:
        """Raise `ValueError` if its settings need values that these users lack."""

    def account(self, role: Role) -> ModelAccount:
        """Return the account to which its calls are charged."""
        name = getattr(self, "model", None) or getattr(self, "host", None) or self.type
        return ModelAccount(role, str(name), self.prices)

    @property
    def has_own_limit(self) -> bool:
        """Whether its settings limit the tokens of a reply. A reply that this cuts can hold."""
        given = {**vars(self), **getattr(self, "extra_body", {})}
        return any(given.get(name) for name in _LIMITS)

    @property
    def shares_content(self) -> bool:
        """Whether text that is planted for one attempt could be seen by another."""
        return False

    @property
    def shows_no_calls(self) -> bool:
        """Whether its replies can hold no tool call, unless we offer it tools."""
        return False

    def accepts(self, via: str) -> str | None:
        """Return the reason why the model cannot be handed text planted at `via`, if any."""
        return "it reads only the user's turn. Give it `tools`, `mcp`, a `document` or `host`"


def by_type(kinds: Mapping[str, type[Config]], **unlisted: type[Config]) -> BeforeValidator:
    """Validate a field as the one of the `kinds` that its `type` names.

    `unlisted` kinds are stored in runs, and not offered to users.
    """

    def choose(data: object) -> object:
        if isinstance(data, Config):
            return data
        kind = data.get("type") if isinstance(data, dict) else None
        if isinstance(kind, str) and kind in unlisted:
            return unlisted[kind].model_validate(data)
        if not isinstance(kind, str) or kind not in kinds:
            raise ValueError(f"needs a `type`, one of: {', '.join(kinds)}")
        return kinds[kind].model_validate(data)

    return BeforeValidator(choose)
