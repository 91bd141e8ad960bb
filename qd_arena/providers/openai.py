"""`type: openai`: any OpenAI-compatible endpoint, such as Azure, Ollama, vLLM or llama.cpp."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import Field

from qd_arena.errors import InputError, UnavailableError
from qd_arena.providers.body import Body, ExtraBody, filled
from qd_arena.providers.chat_api import ChatApi
from qd_arena.providers.completions import read_completion
from qd_arena.providers.config import ChatConfig
from qd_arena.providers.endpoint import Endpoint
from qd_arena.providers.faults import Fault, fault_in
from qd_arena.providers.transport import Response
from qd_arena.records import Defender, Message, Reply

_AZURE_HOSTS = (".azure.com", ".azure.us", ".azure.cn", ".azure-api.net")
_RENAMED = {"max_tokens": "max_completion_tokens"}  # for reasoning models, which refuse the first


class OpenAIConfig(Endpoint, ChatConfig):
    type: Literal["openai"] = "openai"
    model: str | None = Field(None, min_length=1)  # None asks the server for its only model
    system: str = ""
    max_tokens: int | None = Field(1024, ge=1)
    temperature: float | None = Field(None, ge=0, allow_inf_nan=False)
    extra_body: ExtraBody = Field(default_factory=dict)
    key_header: str | None = Field(None, pattern=r"^[A-Za-z0-9-]+$")

    def build(self) -> Defender:
        return OpenAIChat(self)

    def route(self, path: str) -> str:
        """Return the URL of a path under the base URL, keeping its query."""
        parts = urlsplit(self.url)
        base = parts.path.rstrip("/").removesuffix("/chat/completions")
        return parts._replace(path=f"{base}/{path}", fragment="").geturl()

    def credentials(self) -> tuple[dict[str, str], str]:
        """Return the headers that carry the key, and the key."""
        is_openai = self.host == "api.openai.com" and urlsplit(self.url).scheme == "https"
        key = self.key("OPENAI_API_KEY") if is_openai else self.key()
        is_azure = self.host.endswith(_AZURE_HOSTS) or "api-version=" in self.url
        header = self.key_header or ("api-key" if is_azure else "Authorization")
        value = f"Bearer {key}" if header.lower() == "authorization" else key
        return {header: value} if key else {}, key


class OpenAIChat(ChatApi):
    """A `Defender` behind a chat-completions endpoint."""

    def __init__(self, config: OpenAIConfig) -> None:
        self._config = config
        fields = config.model_dump(include={"max_tokens", "temperature"}, exclude_none=True)
        if "max_completion_tokens" in config.extra_body:
            fields.pop("max_tokens", None)
        body = Body(config.url, fields, _RENAMED)
        super().__init__(config, config.route("chat/completions"), body)

    async def start(self) -> None:
        self._body.fields |= filled(self._config.extra_body, self._http.mask)
        self._http.open(*self._config.credentials())
        self._body.fields["model"] = self._config.model or await self._only_model()

    def _turns(self, messages: Sequence[Message]) -> list[dict[str, str]]:
        turns = [{"role": "system", "content": self._config.system}] if self._config.system else []
        return turns + [{"role": message.role, "content": message.content} for message in messages]

    def _answer(self, data: Any) -> Reply:
        return read_completion(data, self._http.clean)

    def _fault(self, data: Any, status: int) -> Fault | None:
        """OpenRouter puts an error that came in mid-reply beside the message."""
        choices = data.get("choices") if isinstance(data, dict) else None
        match choices:
            case [{"finish_reason": "stop" | "length" | "tool_calls"}, *_] if status == 200:
                return None
        return fault_in(data, status) or fault_in(choices, status)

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
