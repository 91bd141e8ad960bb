"""The settings that every HTTP connector shares."""

from __future__ import annotations

import os
import re
from urllib.parse import parse_qsl, urlsplit

from pydantic import Field, field_validator

from qd_arena.errors import InputError
from qd_arena.providers.config import Config

KEY_VARIABLE = "QD_ARENA_API_KEY"

_CREDENTIAL = re.compile(r"key|token|secret|passw|auth|^sig(nature)?$|^code$", re.IGNORECASE)


class Endpoint(Config):
    url: str
    key_env: str | None = None
    timeout: float = Field(120, gt=0, allow_inf_nan=False)  # seconds for one try
    retries: int = Field(6, ge=0, le=100)
    backoff: float = Field(0.2, ge=0, le=60)  # seconds before the first retry; then it doubles
    max_reply_bytes: int = Field(4 << 20, ge=1)

    @field_validator("url")
    @classmethod
    def _is_plain_url(cls, url: str) -> str:
        try:
            parts = urlsplit(url)
            host = (parts.hostname or "").encode("idna")
            is_valid = parts.scheme in ("http", "https") and bool(host) and parts.port != 0
        except ValueError:
            is_valid = False
        if not is_valid or re.search(r"\s", url):
            raise ValueError("must look like http://localhost:8000/v1")
        if "@" in parts.netloc or any(_CREDENTIAL.search(key) for key, _ in parse_qsl(parts.query)):
            raise ValueError(f"must not hold credentials, so put the key in {KEY_VARIABLE}")
        return url

    @field_validator("key_env")
    @classmethod
    def _is_a_name(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            raise ValueError("must be the upper-case name of an environment variable, not a key")
        return name

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    def key(self, *fallbacks: str) -> str:
        """Read the key from `key_env`, or else from the first usual variable that is set."""
        for name in (self.key_env,) if self.key_env else (KEY_VARIABLE, *fallbacks):
            if key := os.environ.get(name, "").strip():
                if not (key.isascii() and key.isprintable()):
                    raise InputError(f"{name} holds characters that no key has. Set it again.")
                return key
        if self.key_env:
            raise InputError(f"The variable {self.key_env} is not set. Set it to the API key.")
        return ""
