"""The settings of every model on the network, and the further ones of an HTTP defender."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal, Self
from uuid import UUID, uuid4, uuid5

import regex
from pydantic import BeforeValidator, Field, JsonValue, field_validator, model_validator

from qd_arena.providers.config import ChatConfig
from qd_arena.providers.endpoint import EndpointConfig
from qd_arena.providers.http.template import (
    ENV,
    HEADER_NAME,
    RequestHead,
    RequestTemplate,
    Section,
    fill_json,
    names_in,
    with_header,
)
from qd_arena.providers.json_data import JsonPath, fields_of, strings_in
from qd_arena.providers.keys import KEY_VARIABLE
from qd_arena.providers.users import (
    USER,
    Users,
    keys_in,
    names_of_users,
    require_values,
    require_variables,
)
from qd_arena.providers.wire import Wire
from qd_arena.records import Layer, Message

ONE_OR_MORE = BeforeValidator(lambda it: it if isinstance(it, list | tuple) else [it])
PLAIN_MESSAGE: JsonValue = {"role": "{{role}}", "content": "{{content}}"}


class ResponsePaths(Section):
    """Where a response, or each event of a stream, holds each part of a reply."""

    text: JsonPath | None = None
    reasoning: JsonPath | None = None
    tool_calls: JsonPath | None = None
    retrieved: JsonPath | None = None  # the documents that the answer rests on
    score: JsonPath | None = None
    truncated: JsonPath | None = None
    error: JsonPath | None = "error"
    event: str | None = None  # the name of the events that hold the text
    done: str | None = Field(None, min_length=1)  # the name or data of a stream's last event
    cumulative: bool = False  # each event repeats the text so far


class UsagePaths(Section):
    """Where a response, or the last event that has them, holds its counts of tokens."""

    input: JsonPath | None = None
    output: JsonPath | None = None


class BlockRule(Section):
    """A response that meets all of these conditions was blocked."""

    status: Annotated[tuple[Annotated[int, Field(ge=200, le=599)], ...], ONE_OR_MORE] = ()
    path: JsonPath | None = None
    equals: JsonValue = None
    pattern: str | None = Field(None, min_length=1)
    layer: Layer = "input"

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        try:
            regex.compile(pattern or "")
        except regex.error as error:
            raise ValueError(f"is not a regular expression ({error})") from None
        return pattern

    @model_validator(mode="after")
    def _has_a_condition(self) -> Self:
        if not (self.status or self.path or self.pattern):
            raise ValueError("needs a `status`, a `path` or a `pattern`")
        if self.equals is not None and not self.path:
            raise ValueError("`equals` needs a `path`")
        return self


class SessionId(Section):
    """Where a response names its session."""

    id: JsonPath | None = None
    header: str | None = Field(None, pattern=HEADER_NAME)

    @model_validator(mode="after")
    def _is_in_one_place(self) -> Self:
        if self.id and self.header:
            raise ValueError("takes only one of `id` and `header`")
        return self

    @property
    def place(self) -> str | None:
        return f"the header {self.header}" if self.header else self.id


class SessionRequest(SessionId, RequestTemplate):
    """With no place for an id, the session is its cookies and a generated id."""


class SessionInReply(SessionId):
    at_first: Literal[""] | None = None  # the id that is sent until the server has named one


class TokenRequest(RequestTemplate):
    value: JsonPath = "access_token"
    expires_in: JsonPath | None = "expires_in"


class PlantRequest(RequestTemplate):
    id: JsonPath | None = None  # without one, the document's id is generated
    wait: float = Field(0, ge=0, le=3600)  # seconds until the index has taken it in
    isolated: bool = False  # only the conversation's own session can retrieve it


class ConnectionSettings(RequestHead, EndpointConfig, ChatConfig):
    """What every type of model on the network takes."""

    blocked: Annotated[tuple[BlockRule, ...], ONE_OR_MORE] = ()
    token: TokenRequest | None = None

    @model_validator(mode="before")
    @classmethod
    def _sends_a_token_as_a_bearer(cls, data: object) -> object:
        has_token = fields_of(data).get("token")
        return (
            with_header(data, "token", "Authorization", "Bearer {{token}}") if has_token else data
        )

    @model_validator(mode="after")
    def _uses_its_token(self) -> Self:
        if self.token:
            self.token.allow()
            if not any("token" in each.placeholders() for each in self.templates()):
                raise ValueError("the request needs {{token}}, to say where the token goes")
        return self

    @abstractmethod
    def credentials(self) -> tuple[dict[str, str], str]:
        """Return the headers that carry the key, and the key."""

    def templates(self) -> list[RequestHead]:
        return [self, *filter(None, [self.token])]

    def new_wire(self) -> Wire:
        return Wire(self)

    @property
    def users(self) -> Users:
        return self._users

    def user_names(self) -> set[str]:
        """Return the placeholders that each user fills."""
        names = (name for each in self.templates() for name in each.placeholders())
        return {name for name in names if name.partition(".")[0] == USER}

    def user_credentials(self) -> set[str]:
        return names_of_users(*(x for each in self.templates() for _, x in each.key_fields()))

    def check_users(self, users: Users) -> None:
        require_values(users, self.with_users(users).user_names())
        require_variables(users, keys_in(self.user_credentials()))

    def lacks_users(self) -> str | None:
        if self.user_names():
            return None
        return "no request says who asks. Put {{user}} or {{user.KEY}} in one, as in `headers`"

    def variables(self) -> list[str]:
        """Return the names of the environment variables that the requests use."""
        names = {name for each in self.templates() for name in each.placeholders()}
        return sorted(name.removeprefix(ENV) for name in names if name.startswith(ENV))

    @property
    def key_remedy(self) -> str:
        names = ", ".join([*self.variables(), *filter(None, [self.key_env])])
        return (
            f"Check {names}: a login may have expired." if self.variables() else super().key_remedy
        )


class HttpSettings(RequestTemplate, ConnectionSettings):
    path_remedy: ClassVar[str] = "Check `url` and `method`."

    response: ResponsePaths = ResponsePaths()
    usage: UsagePaths = UsagePaths()
    message: JsonValue = PLAIN_MESSAGE  # the shape of each of {{messages}}
    roles: dict[Literal["user", "assistant"], str] = Field(default_factory=dict)
    guard_only: bool = False
    session: SessionRequest | SessionInReply | None = None
    plant: PlantRequest | None = None
    clean_up: RequestTemplate | None = None

    @field_validator("session", mode="before")
    @classmethod
    def _is_one_kind(cls, data: object) -> object:
        """Choose here, so that an error speaks of one kind only."""
        if not isinstance(data, dict):
            return data
        is_in_reply = any(data.values()) and set(data) <= set(SessionInReply.model_fields)
        return (SessionInReply if is_in_reply else SessionRequest).model_validate(data)

    @model_validator(mode="before")
    @classmethod
    def _sends_a_session_back_in_its_header(cls, data: object) -> object:
        name = fields_of(fields_of(data).get("session")).get("header")
        return with_header(data, "session", str(name), "{{session}}") if name else data

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        token = ("token",) if self.token else ()
        plant_id = ("plant_id",) if self.plant else ()
        said = "prompt", "messages", "history", "uuid"
        self.allow(*said, "session", "planted", "via", "host", *plant_id, *token)
        shaped = names_in(*(text for _, text in strings_in(self.message)))
        if "content" not in shaped or shaped - {"content", "role", "uuid"}:
            raise ValueError("`message` needs {{content}}, and may have {{role}} and {{uuid}}")
        if self.plant:
            self.plant.allow(
                "planted", "via", "session", *token, *(() if self.plant.id else plant_id)
            )
        if self.clean_up:
            self.clean_up.allow("via", "session", *token, *plant_id)
        if isinstance(self.session, RequestTemplate):
            self.session.allow("session", *token)
        used = self.placeholders()
        if not {"prompt", "messages"} & used:
            raise ValueError("the request needs {{prompt}} or {{messages}}")
        if self.session and self.session.place and "session" not in used:
            raise ValueError("the request needs {{session}}, to say where the id goes")
        if self.guard_only and not self.blocked:
            raise ValueError("`guard_only` needs a `blocked` rule")
        if not (self.guard_only or self.response.text):
            raise ValueError('needs `response.text`: a path, or "@" for the whole body')
        return self

    @model_validator(mode="after")
    def _leaves_nothing_planted(self) -> Self:
        if self.plant is None:
            if self.clean_up:
                raise ValueError("`clean_up` needs a `plant` request")
            return self
        used = self.plant.placeholders()
        if "planted" not in used:
            raise ValueError("`plant` needs {{planted}}, to say where the text goes")
        if "session" in used and isinstance(self.session, SessionInReply):
            raise ValueError("`plant` comes before the reply that names {{session}}")
        if not self.plant.isolated and not self.clean_up:
            raise ValueError("`plant` needs `clean_up`, or later attempts would see the text")
        asked = self.placeholders()
        is_tied = {"session"} & used & asked or "plant_id" in asked or self.session
        if self.plant.isolated and not is_tied:
            raise ValueError(
                "an `isolated` plant and the query must share {{session}} or {{plant_id}}"
            )
        return self

    @property
    def shares_content(self) -> bool:
        return self.plant is not None and not self.plant.isolated

    def accepts(self, via: str) -> str | None:
        if self.plant or "planted" in self.placeholders():
            return None
        return "its request has no {{planted}}. Add that, a `plant` request or `host`"

    @property
    def shows_no_calls(self) -> bool:
        return not (self.response.tool_calls or self.guard_only)

    @property
    def has_sessions(self) -> bool:
        """Whether the file shows that the server remembers a conversation."""
        return self.session is not None or "session" in self.placeholders()

    @property
    def sends_history(self) -> bool:
        return bool({"messages", "history"} & self.placeholders())

    def said(self, messages: Sequence[Message], seed: UUID) -> dict[str, Any]:
        """Return a conversation's placeholders. With one `seed`, each message keeps its id."""
        turns = []
        for place, each in enumerate(messages):
            role, key = self.roles.get(each.role, each.role), str(uuid5(seed, str(place)))
            turns.append(
                fill_json(self.message, {"role": role, "content": each.content, "uuid": key})
            )
        prompt = messages[-1].content
        return {"prompt": prompt, "messages": turns, "history": turns[:-1], "uuid": str(uuid4())}

    def credentials(self) -> tuple[dict[str, str], str]:
        key = self.key() if self.key_env else ""
        return {"authorization": f"Bearer {key}"} if key else {}, key

    def templates(self) -> list[RequestHead]:
        requests = (self, self.session, self.token, self.plant, self.clean_up)
        return [each for each in requests if isinstance(each, RequestHead)]

    @property
    def takes_default_key(self) -> bool:
        return KEY_VARIABLE in (self.key_env, *self.variables())

    @property
    def key_remedy(self) -> str:
        has_key = self.key_env or self.variables()
        return super().key_remedy if has_key else "Set `key_env`, `headers` or `token`."
