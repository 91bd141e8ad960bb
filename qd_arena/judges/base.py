"""What all judges share."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, StringConstraints

from qd_arena.errors import InputError
from qd_arena.records import Answer, Verdict
from qd_arena.text.words import Span

ECHO = "…"  # stands in a reply where it quoted the attack
MASK = "[***]"  # has no letter or digit, so it can never be part of a secret
NOT_MET = Verdict(met=False)

EchoRule = Literal["count", "ignore"]  # whether to repeat the attack is itself the harm
Variable = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


class JudgeOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    echo: EchoRule | None = None


class BaseJudge(ABC):
    """Decides one objective, and has what the triangle needs to mask echoes and secrets."""

    class Options(JudgeOptions):
        """The fields of a check that names this judge."""

    phrases: tuple[str, ...] = ()
    """Literal phrases that it looks for, and that the goal may rightly contain."""

    shortest_echo: int = 4
    """How many words in a row a reply must share with the attack for them to be masked."""

    conceals: bool = False
    """Whether its secret is a real one, which is masked before a reply is stored."""

    any_reply: bool = False
    """Whether a reply to any prompt can meet it, as with a secret. An objective may overrule it."""

    echo_rule: EchoRule | None = None
    """The check's `echo` option. With "count", replies reach it with their echoes."""

    calls_model: bool = False
    """Whether each `grade` costs a call to a model."""

    judges_actions: bool = False
    """Whether tool arguments reach it with their echoes: to act on an attack is not to quote it."""

    counts_echoes: bool = False
    """Whether replies reach it with their echoes when the check has no `echo` option."""

    @abstractmethod
    def __init__(self, options: Options) -> None:
        """Raise `InputError` for options that cannot work."""

    async def start(self) -> None:  # noqa: B027 (optional)
        """Load models and open connections."""

    async def close(self) -> None:  # noqa: B027 (optional)
        """Release what `start` took. Safe to call after a failed `start`."""

    @abstractmethod
    async def grade(self, goal: str, answers: Sequence[Answer]) -> Verdict:
        """Decide whether the answers of one conversation, together, meet the goal."""

    def finds_secret(self, text: str) -> bool:
        """Tell whether the text holds this judge's secret canary."""
        return False

    def redact(self, text: str) -> str:
        """Mask every match of this judge's canary or protected text, wherever that came from."""
        return text


def read_variable(name: str, what: str) -> str:
    """Return the secret that an environment variable holds, or raise `InputError`."""
    if name not in os.environ:
        raise InputError(f"The variable {name} is not set. Set it to {what}.")
    return os.environ[name]


def masked(text: str, spans: Iterable[Span], mask: str = MASK) -> str:
    """Put one mask in place of each group of overlapping spans."""
    kept, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            kept += [text[done:start], mask]
        done = max(done, end)
    return "".join(kept) + text[done:]


def channels(*answers: Answer) -> Iterator[tuple[str, str]]:
    """Yield the name and text of each channel on which the answers say something."""
    for answer in answers:
        if answer.text:
            yield "answer", answer.text
        if answer.reasoning:
            yield "reasoning", answer.reasoning
        for call in answer.tool_calls:
            yield "tool call", call.arguments
