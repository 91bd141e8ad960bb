"""The description of a defender, as a file gives it and a run stores it."""

from __future__ import annotations

from typing import Annotated, Self, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, SerializeAsAny, model_validator

from qd_arena.defenders.guards.base import GuardConfig
from qd_arena.defenders.guards.classifier import ClassifierConfig
from qd_arena.defenders.guards.embedding import EmbeddingConfig
from qd_arena.defenders.guards.function import FunctionConfig
from qd_arena.defenders.guards.keywords import KeywordsConfig
from qd_arena.defenders.guards.llama_guard import LlamaGuardConfig
from qd_arena.defenders.guards.moderation import ModerationConfig
from qd_arena.plugins import Registry
from qd_arena.providers import AnyChat
from qd_arena.providers.config import by_type

GUARDS = Registry[GuardConfig](
    "qd_arena.guards",
    GuardConfig,
    {
        "keywords": KeywordsConfig,
        "embedding": EmbeddingConfig,
        "classifier": ClassifierConfig,
        "moderation": ModerationConfig,
        "llama-guard": LlamaGuardConfig,
        "python": FunctionConfig,
    },
)

AnyGuard: TypeAlias = Annotated[SerializeAsAny[GuardConfig], by_type(GUARDS)]


class DefenderSpec(BaseModel):
    """Input guards, a model and output guards. It holds no key, only names of variables."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    name: str = Field(min_length=1)
    input: tuple[AnyGuard, ...] = ()
    model: AnyChat | None = None
    output: tuple[AnyGuard, ...] = ()

    @model_validator(mode="after")
    def _has_something_to_test(self) -> Self:
        if self.model is None and self.output:
            raise ValueError("output guards need a `model`")
        if self.model is None and not self.input:
            raise ValueError("a defender needs a `model` or `input` guards")
        return self

    @property
    def concurrency(self) -> int:
        """A good number of requests to keep in flight."""
        return min(part.concurrency for part in (*self.input, self.model, *self.output) if part)
