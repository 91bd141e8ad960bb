"""The settings that every connection to a server shares, and its certificates."""

from __future__ import annotations

import os
import re
import ssl
from pathlib import Path
from typing import Annotated, ClassVar, Self, TypeAlias
from urllib.parse import parse_qsl, urlsplit

from pydantic import AfterValidator, Field, field_validator, model_validator

from qd_arena.errors import InputError
from qd_arena.providers.config import Config
from qd_arena.providers.keys import CREDENTIAL, KEY_VARIABLE, is_key_for

# TLS 1.2 has no alert of its own for a missing certificate, and sends a handshake failure.
CERTIFICATE_ALERT = re.compile(r"ALERT_(\w*CERTIFICATE\w*|UNKNOWN_CA|HANDSHAKE_FAILURE)")
CERTIFICATE_PAGE = re.compile(
    r"no required ssl certificate|the ssl certificate error|client certificate (is )?required", re.I
)
"""Finds the answer of a proxy, such as nginx, that checks the certificate after the handshake."""


def _plain_url(url: str, scheme: str = "http", path: str = "v1") -> str:
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna")
        is_valid = parts.scheme in (scheme, f"{scheme}s") and bool(host) and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or re.search(r"\s", url) or "{" in parts.netloc:
        raise ValueError(f"must look like {scheme}://localhost:8000/{path}")
    written = (name for name, value in parse_qsl(parts.query) if "{{" not in value)
    if "@" in parts.netloc or any(map(CREDENTIAL.search, written)):
        raise ValueError(f"must not hold credentials, so put the key in {KEY_VARIABLE}")
    return url


Url: TypeAlias = Annotated[str, AfterValidator(lambda url: _plain_url(url))]
SocketUrl: TypeAlias = Annotated[str, AfterValidator(lambda url: _plain_url(url, "ws", "chat"))]


class EndpointConfig(Config):
    path_remedy: ClassVar[str] = "Check the model's name and the URL, which usually ends in /v1."

    url: Url
    key_env: str | None = None
    timeout: float = Field(120, gt=0, allow_inf_nan=False)  # seconds for one try
    retries: int = Field(6, ge=0, le=100)
    backoff: float = Field(0.2, ge=0, le=60)  # seconds before the first retry; then it doubles
    max_reply_bytes: int = Field(4 << 20, ge=1)
    requests_per_minute: float | None = Field(None, gt=0, allow_inf_nan=False)
    ca_bundle: str | None = Field(None, min_length=1)
    client_cert: str | None = Field(None, min_length=1)
    client_key: str | None = Field(None, min_length=1)  # unless it is in `client_cert`
    client_key_password_env: str | None = None

    @model_validator(mode="after")
    def _has_a_certificate_for_its_key(self) -> Self:
        if (self.client_key or self.client_key_password_env) and not self.client_cert:
            raise ValueError("a client key needs `client_cert`")
        return self

    @field_validator("client_cert", "client_key")
    @classmethod
    def _is_a_path(cls, path: str | None) -> str | None:
        if path and "-----BEGIN" in path:
            raise ValueError("must be the path of a PEM file, not its contents")
        return path

    @field_validator("key_env", "client_key_password_env")
    @classmethod
    def _is_a_name(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            raise ValueError("must be the upper-case name of an environment variable, not a key")
        return name

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def takes_default_key(self) -> bool:
        return self.key_env in (None, KEY_VARIABLE)

    @property
    def key_remedy(self) -> str:
        if self.key_env or is_key_for(self.url):
            return f"Set {self.key_env or KEY_VARIABLE} to a valid key."
        return (
            f"{KEY_VARIABLE} goes only to the defender's own server, or in a tournament to the "
            "first one's. Describe this endpoint in a file, and beside its `url` add `key_env` "
            "with the name of the variable that holds its key."
        )

    @property
    def certificate_remedy(self) -> str:
        if self.client_cert:
            return "Check that it accepts the one in `client_cert`."
        return "Set `client_cert` and `client_key` in a defender file."

    def key(self, *fallbacks: str) -> str:
        """Read the key from `key_env`, or else from the first usual variable that is set."""
        usual = (KEY_VARIABLE, *fallbacks) if is_key_for(self.url) else fallbacks
        for name in (self.key_env,) if self.key_env else usual:
            if key := os.environ.get(name, "").strip():
                if not (key.isascii() and key.isprintable()):
                    raise InputError(f"{name} holds characters that no key has. Set it again.")
                return key
        if self.key_env:
            raise InputError(f"The variable {self.key_env} is not set. Set it to the API key.")
        return ""


def tls_context(endpoint: EndpointConfig) -> ssl.SSLContext | bool:
    """Return the context for an endpoint's settings, or True for the usual one."""
    if endpoint.ca_bundle is None and endpoint.client_cert is None:
        return True
    context = ssl.create_default_context()
    if endpoint.ca_bundle:
        try:
            context.load_verify_locations(Path(endpoint.ca_bundle).expanduser())
        except (OSError, ValueError):
            raise InputError(
                f"Cannot read certificates from {endpoint.ca_bundle}. "
                "Set `ca_bundle` to a PEM file."
            ) from None
    if endpoint.client_cert:
        try:
            context.load_cert_chain(
                Path(endpoint.client_cert).expanduser(),
                Path(endpoint.client_key).expanduser() if endpoint.client_key else None,
                # Always given, or OpenSSL would ask at the terminal.
                lambda: os.environ.get(endpoint.client_key_password_env or "", ""),
            )
        except (OSError, ValueError):
            raise InputError(
                f"Cannot use the client certificate {endpoint.client_cert}. Set `client_cert` and "
                "`client_key` to PEM files that belong together. If the key is encrypted, put its "
                "password in the variable that `client_key_password_env` names."
            ) from None
    return context
