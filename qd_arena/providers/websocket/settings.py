"""The settings of a WebSocket defender."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from pydantic import Field, JsonValue, NonNegativeInt, model_validator

from qd_arena.providers.endpoint import SocketUrl
from qd_arena.providers.http.settings import HttpSettings
from qd_arena.providers.http.template import ATTACK, names_in
from qd_arena.providers.json_data import JsonPath, strings_in
from qd_arena.providers.wire import HttpRequest


@dataclass(frozen=True, slots=True, kw_only=True)
class SocketTurn(HttpRequest):
    """A handshake, in case one is needed, and the values that fill the frames."""

    values: Mapping[str, Any]


class WebSocketSettings(HttpSettings):
    """`url` and `headers` make the handshake, and `json` or `text` the frame of each turn."""

    path_remedy: ClassVar[str] = "Check `url`."

    url: SocketUrl
    opening: tuple[JsonValue, ...] = ()  # frames that are sent on each new connection
    greeting: NonNegativeInt | JsonPath = 0  # the server's first frames: how many, or the last one
    until: JsonPath | None = None  # is true of a reply's last frame
    quiet: float | None = Field(None, gt=0, allow_inf_nan=False)  # seconds that end a reply
    idle_connections: int = Field(32, ge=0, le=512)  # kept open for a conversation's next turn

    @model_validator(mode="after")
    def _can_be_said_in_frames(self) -> Self:
        if self.form is not None or self.method != "POST":
            raise ValueError("a WebSocket has no `form` or `method`. Give `json` or `text`")
        if ATTACK & names_in(self.url, *(text for _, text in strings_in(list(self.opening)))):
            raise ValueError("the attack belongs in `json` or `text`, not in `url` or `opening`")
        if any(rule.status for rule in self.blocked):
            raise ValueError("a frame has no `status`. Give `blocked` a `path` or a `pattern`")
        if bool(self.response.done or self.until) == bool(self.quiet):
            raise ValueError(
                "needs one way to tell that a reply has ended: `response.done` or `until` for a "
                "last frame, or else `quiet` for seconds of silence"
            )
        if self.quiet and self.quiet >= self.timeout:
            raise ValueError("`quiet` must be shorter than `timeout`")
        return self

    def body_fields(self) -> Iterator[tuple[str, str]]:
        yield from super().body_fields()
        yield from strings_in(list(self.opening))

    def fill(self, values: Mapping[str, Any]) -> SocketTurn:
        request = super().fill(values)
        headers = {name: value for name, value in request.headers.items() if name != "content-type"}
        return SocketTurn("GET", request.url, headers, request.body, values=values)

    def turn_frame(self, values: Mapping[str, Any]) -> str:
        return (self.fill(values).body or b"").decode()

    def opening_frames(self, values: Mapping[str, Any]) -> Iterator[str]:
        for each in self.opening:
            text, data = (each, None) if isinstance(each, str) else (None, each)
            yield self.model_copy(update={"text": text, "json_body": data}).turn_frame(values)

    @property
    def has_sessions(self) -> bool:
        return super().has_sessions or self.keeps_connections

    @property
    def keeps_connections(self) -> bool:
        return self.idle_connections > 0 and not self.sends_history

    @property
    def session_is_connection(self) -> bool:
        """Whether the server can know a conversation by nothing but its connection."""
        return self.keeps_connections and "session" not in self.placeholders()
