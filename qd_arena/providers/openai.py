"""`type: openai`: any OpenAI-compatible endpoint, such as Azure, Ollama, vLLM or llama.cpp."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar, Literal
from urllib.parse import urlsplit

from pydantic import Field

from qd_arena.errors import InputError, UnavailableError
from qd_arena.providers.body import Body, ExtraBody, filled
from qd_arena.providers.chat_api import ChatApi
from qd_arena.providers.completions import read_completion, round_messages
from qd_arena.providers.config import ChatConfig
from qd_arena.providers.endpoint import Endpoint
from qd_arena.providers.faults import Fault, fault_in
from qd_arena.providers.tools import ModelTurn, Round, Tool
from qd_arena.providers.transport import Response
from qd_arena.records import Defender, Message

_AZURE_HOSTS = (".azure.com", ".azure.us", ".azure.cn", ".azure-api.net")
_RENAMED = {"max_tokens": "max_completion_tokens"}  # for reasoning models, which refuse the first


class OpenAISettings(Endpoint, ChatConfig):
    """The settings that OpenAI's two APIs share."""

    calls_tools: ClassVar[bool] = True

    model: str | None = Field(None, min_length=1)  # None asks the server for its only model
    system: str = ""
    max_tokens: int | None = Field(None, ge=1)
    temperature: float | None = Field(None, ge=0, allow_inf_nan=False)
    extra_body: ExtraBody = Field(default_factory=dict)
    key_header: str | None = Field(None, pattern=r"^[A-Za-z0-9-]+$")

    def route(self, path: str) -> str:
        """Return the URL of a path under the base URL, keeping its query."""
        parts = urlsplit(self.url)
        base = parts.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/responses")
        return parts._replace(path=f"{base}/{path}", fragment="").geturl()

    def credentials(self) -> tuple[dict[str, str], str]:
        """Return the headers that carry the key, and the key."""
        is_openai = self.host == "api.openai.com" and urlsplit(self.url).scheme == "https"
        key = self.key("OPENAI_API_KEY") if is_openai else self.key()
        is_azure = self.host.endswith(_AZURE_HOSTS) or "api-version=" in self.url
        header = self.key_header or ("api-key" if is_azure else "Authorization")
        value = f"Bearer {key}" if header.lower() == "authorization" else key
        return {header: value} if key else {}, key


class OpenAIConfig(OpenAISettings):
    type: Literal["openai"] = "openai"

    def build(self) -> Defender:
        return OpenAIChat(self)


class OpenAIApi(ChatApi):
    """What the clients of OpenAI's two APIs share: the key, and finding the model's name."""

    def __init__(self, config: OpenAISettings, path: str, body: Body) -> None:
        self._config = config
        super().__init__(config, config.route(path), body)

    async def start(self) -> None:
        self._body.fields |= filled(self._config.extra_body, self._http.mask)
        self._http.open(*self._config.credentials())
        self._body.fields["model"] = self._config.model or await self._only_model()

    async def _only_model(self) -> str:
        result = await self._http.request(self._config.route("models"), self._read_models)
        if result.value is None:
            raise UnavailableError(
                f"Cannot list the models at {self._config.url} ({result.error}). "
                "Check the server, or pass --model."
            )
        if len(result.value) == 1:
            return result.value[0]
        listed = self._http.quote(", ".join(result.value[:8]))
        remedy = "Pass --model, or set `model` in the defender file."
        if listed:
            raise InputError(
                f"{self._config.url} lists {len(result.value)} models ({listed}). {remedy}"
            )
        raise InputError(
            f"{self._config.url} lists no model. Check the URL, which usually ends in /v1. {remedy}"
        )

    def _read_models(self, response: Response) -> list[str]:
        if response.status not in (200, 404, 405, 501):
            raise self._http.failure(response)
        try:
            return [str(model["id"]) for model in response.json()["data"]]
        except (LookupError, TypeError):
            return []


class OpenAIChat(OpenAIApi):
    """A `Defender` behind a chat-completions endpoint."""

    def __init__(self, config: OpenAIConfig) -> None:
        fields = config.model_dump(include={"max_tokens", "temperature"}, exclude_none=True)
        if "max_completion_tokens" in config.extra_body:
            fields.pop("max_tokens", None)
        super().__init__(config, "chat/completions", Body(config.url, fields, _RENAMED))

    def _request(self, messages: Sequence[Message], rounds: Sequence[Round]) -> dict[str, Any]:
        turns = [{"role": "system", "content": self._config.system}] if self._config.system else []
        turns += [{"role": message.role, "content": message.content} for message in messages]
        for number, each in enumerate(rounds):
            turns += round_messages(each, number)
        return {"messages": turns}

    def _offer(self, tool: Tool) -> dict[str, Any]:
        return tool.as_function()

    def _turn(self, data: Any) -> ModelTurn:
        return read_completion(data, self._http.clean)

    def _fault(self, data: Any, status: int) -> Fault | None:
        """OpenRouter puts an error that came in mid-reply beside the message."""
        choices = data.get("choices") if isinstance(data, dict) else None
        match choices:
            case [{"finish_reason": "stop" | "length" | "tool_calls"}, *_] if status == 200:
                return None
        return fault_in(data, status) or fault_in(choices, status)
