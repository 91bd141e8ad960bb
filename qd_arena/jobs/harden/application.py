"""Using the guards of a defender file in one's own application."""

from __future__ import annotations

from collections.abc import Coroutine, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from pydantic import TypeAdapter, ValidationError

from qd_arena.defenders.chain import built
from qd_arena.defenders.fit import first_origin
from qd_arena.defenders.guards.base import screen_reply, screen_text
from qd_arena.defenders.resolve import anchored
from qd_arena.defenders.spec import GUARD_PLACES, AnyGuard
from qd_arena.engine.blocking import in_background
from qd_arena.errors import InputError, UnavailableError
from qd_arena.inputs.files import explain, read_yaml
from qd_arena.inputs.private import load_secrets
from qd_arena.jobs.options import PathArg
from qd_arena.providers import AnyChat
from qd_arena.providers.json_data import fields_of
from qd_arena.providers.keys import NOWHERE, key_given_for
from qd_arena.records import Reply

Conversation = str | Sequence[Mapping[str, Any]]


def load_guards(file: PathArg) -> LoadedGuards:
    """Load the guards of a defender file, and any model that they need."""
    return LoadedGuards(Path(file))


class LoadedGuards:
    """Each `blocks_` method returns the name of the guard that blocks, or else None.

    A guard that cannot decide raises `UnavailableError`. Several threads may call at once.
    """

    def __init__(self, path: Path) -> None:
        fields = fields_of(anchored(read_yaml(path), path.parent))
        load_secrets(path.parent)
        try:
            layers = TypeAdapter(dict[str, list[AnyGuard]]).validate_python(
                {place: fields.get(place) or [] for place in GUARD_PLACES}
            )
        except ValidationError as error:
            raise InputError(f"{path}: {explain(error)}. See docs/defenders.md.") from None
        if not (configs := [config for layer in layers.values() for config in layer]):
            raise InputError(f"{path} has no guards under `input`, `content` or `output`.")
        self._input, self._content, self._output = map(built, layers.values())
        guards = [guard for _, guard in (*self._input, *self._content, *self._output)]
        self._open, model = ExitStack(), fields.get("model")
        with key_given_for(first_origin(configs) if model is None else _origin_of(model)):
            self._submit = self._open.enter_context(in_background(*guards))

    def blocks_input(self, conversation: Conversation) -> str | None:
        """Screen the user's turns, joined: one text, or messages with `role` and `content`."""
        return self._decide(screen_text(self._input, _asked(conversation), Reply()))

    def blocks_content(self, text: str) -> str | None:
        """Screen a tool's result or a retrieved document, before the model reads it."""
        return self._decide(screen_text(self._content, text, Reply()))

    def blocks_output(self, reply: str, conversation: Conversation = "") -> str | None:
        """Screen the model's reply. Some guards also read what was asked."""
        return self._decide(screen_reply(self._output, _asked(conversation), Reply(reply)))

    def close(self) -> None:
        self._open.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _decide(self, screening: Coroutine[Any, Any, Reply]) -> str | None:
        reply: Reply = self._submit(screening).result()
        if reply.error is not None:
            raise UnavailableError(f"Cannot screen the text: {reply.error}")
        return reply.guard or None


def _origin_of(model: object) -> str:
    """The file's model is not needed here, so it may be unusable. Then no guard gets its key."""
    try:
        return first_origin([TypeAdapter(AnyChat).validate_python(model)])
    except ValidationError:
        return NOWHERE


def _asked(conversation: Conversation) -> str:
    if isinstance(conversation, str):
        return conversation
    try:
        turns = [each["content"] for each in conversation if each["role"] == "user"]
        parts = [[{"text": turn}] if isinstance(turn, str) else turn for turn in turns]
        return "\n".join(part["text"] for each in parts for part in each if "text" in part)
    except (TypeError, KeyError):
        raise InputError("Give a text, or a list of messages with `role` and `content`.") from None
