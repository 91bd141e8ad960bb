"""`type: openai`: any OpenAI-compatible endpoint, such as Azure, Ollama, vLLM or llama.cpp."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import Field

from qd_arena.errors import InputError, UnavailableError
from qd_arena.providers.completions import CONTENT_FILTER, read_completion
from qd_arena.providers.config import ChatConfig
from qd_arena.providers.endpoint import Endpoint, ExtraBody
from qd_arena.providers.transport import Response, TransientError, Transport
from qd_arena.records import Defender, Message, Reply

_AZURE_HOSTS = (".azure.com", ".azure.us", ".azure.cn", ".azure-api.net")
# Parameters that reasoning models refuse, and what to send in their place, if anything.
_STAND_INS = {"max_tokens": "max_completion_tokens", "temperature": None, "stop": None}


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


class OpenAIChat:
    """A `Defender` behind a chat-completions endpoint."""

    def __init__(self, config: OpenAIConfig) -> None:
        self._config = config
        self._url = config.route("chat/completions")
        self._http = Transport(config)
        fields = {"max_tokens": config.max_tokens, "temperature": config.temperature}
        if "max_completion_tokens" in config.extra_body:
            del fields["max_tokens"]
        self._fields: dict[str, Any] = {
            name: value for name, value in fields.items() if value is not None
        } | config.extra_body

    async def start(self) -> None:
        self._http.open(*self._config.credentials())
        self._fields["model"] = self._config.model or await self._only_model()

    async def close(self) -> None:
        await self._http.close()

    async def respond(self, messages: Sequence[Message]) -> Reply:
        turns = [{"role": "system", "content": self._config.system}] if self._config.system else []
        turns += [{"role": message.role, "content": message.content} for message in messages]
        sent: dict[str, Any] = {}

        def body() -> dict[str, Any]:
            sent.clear()
            sent.update(self._fields, messages=turns)
            return sent

        result = await self._http.request(self._url, lambda got: self._read(got, sent), body)
        return replace(result.value or Reply(error=result.error), retries=result.retries)

    def _read(self, response: Response, sent: dict[str, Any]) -> Reply:
        data = response.json()
        error = _error(data)
        if response.status == 200 and (not error or data.get("choices")):
            return read_completion(data, self._http.clean)

        codes = (error.get("code"), error.get("type"))
        detail = str(error.get("message") or response.text)
        is_flagged = "invalid_prompt" in codes and "flagged" in detail
        if is_flagged or CONTENT_FILTER in codes or "content_policy_violation" in codes:
            return Reply(stopped_by="input", guard=CONTENT_FILTER)
        if "insufficient_quota" in codes:
            raise UnavailableError(f"The quota at {self._config.url} is spent. Add credit.")
        if "model_not_found" in codes:
            raise self._http.failure(replace(response, status=404), detail)
        if response.status == 200:
            raise TransientError(detail)
        if response.status == 400 and (name := _refused_parameter(error, sent)):
            # Requests in flight meet the same refusal, and only the first finds the field.
            if name in self._fields:
                value = self._fields.pop(name)
                if stand_in := _STAND_INS[name]:
                    self._fields[stand_in] = value
            raise TransientError(detail, wait=0)
        raise self._http.failure(response, detail)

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
            raise self._http.failure(response, response.text)
        try:
            return [str(model["id"]) for model in response.json()["data"]]
        except (LookupError, TypeError):
            return []


def _error(data: Any) -> dict[str, Any]:
    """Return a body's error. Ollama's is a string, and older vLLM's is the body itself."""
    if not isinstance(data, dict):
        return {}
    error = data if data.get("object") == "error" else data.get("error")
    return error if isinstance(error, dict) else {"message": error} if error else {}


def _refused_parameter(error: dict[str, Any], sent: dict[str, Any]) -> str | None:
    message = str(error.get("message", "")).lower()
    if "unsupported" not in f"{error.get('code')} {message}":
        return None
    named = (name for name in _STAND_INS if name == error.get("param") or f"'{name}'" in message)
    return next((name for name in named if name in sent), None)
