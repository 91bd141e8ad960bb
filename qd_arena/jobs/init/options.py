"""What `init` was told, and the defender that this describes."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from qd_arena.errors import InputError
from qd_arena.inputs.files import explain
from qd_arena.providers import CHATS, ChatConfig
from qd_arena.providers.openai import OpenAIConfig

TOY_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

# The URL and the model to write when none is given. A kind with no entry takes none.
_URLS = {
    "openai": "http://localhost:11434/v1",
    "anthropic": "https://api.anthropic.com",
    "http": "http://localhost:8000/chat",
    "browser": None,
}
_MODELS = {"openai": None, "anthropic": "claude-haiku-4-5", "local": TOY_MODEL}


@dataclass(frozen=True, kw_only=True)
class InitOptions:
    folder: Path = Path()
    kind: str | None = None
    url: str | None = None
    login: Path | None = None
    model: str | None = None
    from_prompt: Path | None = None
    analyst: str | None = None
    analyst_model: str | None = None
    writer: str | None = None
    writer_model: str | None = None
    tools: Path | None = None
    from_curl: Path | None = None
    message: str | None = None
    reply: str | None = None

    def check(self) -> None:
        """Refuse options that contradict each other."""
        kind = self.type
        if self.from_curl and (
            self.url or self.model or self.tools or self.kind not in (None, kind)
        ):
            raise InputError(
                "--from-curl takes no --url, --model, --kind or --tools. Drop that option."
            )
        if (self.message or self.reply) and not self.from_curl:
            raise InputError("--message and --reply need --from-curl.")
        for option, value, kinds in (("url", self.url, _URLS), ("model", self.model, _MODELS)):
            if value is not None and kind not in kinds:
                raise InputError(f"The {kind} kind takes no --{option}. Drop it, or change --kind.")
        if self.url is not None:
            try:
                OpenAIConfig(url=self.url)  # refuses one with credentials, before it is written
            except ValidationError as error:
                raise InputError(f"Cannot use that endpoint: {explain(error)}.") from None
        is_page = kind == "browser" and self.url and not self.is_agent
        if (kind == "browser" or self.login) and not is_page:
            raise InputError("For a chat page, give --kind browser and its --url, and no --tools.")
        if self.writer and not (self.from_prompt or self.tools):
            raise InputError("--writer needs --from-prompt or --tools.")
        if (self.is_agent and not self.takes_prompt) or (self.from_prompt and kind == "python"):
            raise InputError(
                f"A defender of the {kind} kind cannot be given a prompt or tools. Drop "
                "--kind, and afterwards describe your application under `model` in the file."
            )

    @property
    def type(self) -> str:
        """The `type` of the defender's model."""
        if self.from_curl:
            return "http"
        usual = "openai" if self.url else "local"
        return self.kind if self.kind and self.kind != "agent" else usual

    @property
    def url_or_default(self) -> str | None:
        return self.url or _URLS.get(self.type)

    @property
    def model_or_default(self) -> str | None:
        return self.model or _MODELS.get(self.type)

    @property
    def is_agent(self) -> bool:
        return self.kind == "agent" or self.tools is not None

    @property
    def is_toy(self) -> bool:
        """Whether the defender is the small local model that stands in when none is named."""
        return self.type == "local" and self.model is None

    @property
    def takes_prompt(self) -> bool:
        """Whether the defender's system prompt is in its file, and not in an application."""
        return self.type in _MODELS

    def own_model(self) -> ChatConfig | None:
        """Return the defender's model, or the --analyst-model at its endpoint, if one is named."""
        is_named = self.url or self.model or self.analyst_model
        if self.type not in ("openai", "anthropic") or not is_named:
            return None
        model = self.analyst_model or self.model_or_default
        return CHATS[self.type].model_validate({"url": self.url_or_default, "model": model})
