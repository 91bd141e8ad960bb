"""The certificates of a connection: whom it trusts, and what it shows of itself."""

from __future__ import annotations

import os
import re
import ssl
from pathlib import Path

from qd_arena.errors import InputError
from qd_arena.providers.endpoint import Endpoint

# TLS 1.2 has no alert of its own for a missing certificate, and sends a handshake failure.
CERTIFICATE_ALERT = re.compile(r"ALERT_(\w*CERTIFICATE\w*|UNKNOWN_CA|HANDSHAKE_FAILURE)")
CERTIFICATE_PAGE = re.compile(
    r"no required ssl certificate|the ssl certificate error|client certificate (is )?required", re.I
)
"""Finds the answer of a proxy, such as nginx, that checks the certificate after the handshake."""


def certificate_remedy(endpoint: Endpoint) -> str:
    if endpoint.client_cert:
        return "Check that it accepts the one in `client_cert`."
    return "Set `client_cert` and `client_key` in a defender file."


def tls_context(endpoint: Endpoint) -> ssl.SSLContext | bool:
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
