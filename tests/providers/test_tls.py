"""Servers that demand a client certificate."""

import asyncio
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import trustme
from cryptography.hazmat.primitives import serialization

from qd_arena.defenders import resolve_defender
from qd_arena.errors import InputError, UnavailableError
from tests.providers.kinds import KINDS
from tests.providers.loopback import Server, at_once, talk_to

OPENAI = KINDS["openai"]
AUTHORITY = trustme.CA()
CLIENT = AUTHORITY.issue_cert("client@example.com")


@pytest.fixture(params=["TLSv1_2", "TLSv1_3"])
def demanding(request):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    AUTHORITY.issue_cert("127.0.0.1").configure_cert(tls)
    AUTHORITY.configure_trust(tls)
    tls.verify_mode, tls.maximum_version = ssl.CERT_REQUIRED, ssl.TLSVersion[request.param]
    return tls


@pytest.fixture
def files(tmp_path):
    pems = {
        "ca_bundle": AUTHORITY.cert_pem,
        "client_cert": CLIENT.cert_chain_pems[0],
        "client_key": CLIENT.private_key_pem,
    }
    for name, pem in pems.items():
        pem.write_to_path(tmp_path / name)
    return {name: str(tmp_path / name) for name in pems}


@pytest.mark.parametrize("kind", ["openai", "anthropic", "http"])
def test_a_server_that_hangs_up_is_named_and_then_satisfied(demanding, files, kind):
    server, settings = Server(KINDS[kind].says("Hi"), tls=demanding), KINDS[kind].settings
    with pytest.raises(UnavailableError, match=r"client certificate.*`client_cert`"):
        server.ask(settings | {"ca_bundle": files["ca_bundle"]})
    assert server.ask(settings | files).text == "Hi"


def test_a_server_that_sends_an_alert_is_named(demanding, files):
    with HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as server:
        server.socket = demanding.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        options = {"url": f"https://127.0.0.1:{server.server_port}", "backoff": 0}
        settings = OPENAI.settings | options | {"ca_bundle": files["ca_bundle"]}
        with pytest.raises(UnavailableError, match=r"client certificate.*`client_cert`"):
            asyncio.run(talk_to(settings, at_once(1)))
        server.shutdown()


def test_a_proxys_page_about_the_certificate_is_named():
    with pytest.raises(UnavailableError, match="demands a client certificate"):
        OPENAI.ask((400, b"<html><title>400 No required SSL certificate was sent</title>"))


def test_an_encrypted_key_takes_its_password_from_a_variable(
    demanding, files, tmp_path, monkeypatch
):
    key = serialization.load_pem_private_key(CLIENT.private_key_pem.bytes(), None)
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    locked = key.private_bytes(*form, serialization.BestAvailableEncryption(b"open sesame"))
    (tmp_path / "client_key").write_bytes(locked)
    server, settings = Server(OPENAI.says("Hi"), tls=demanding), OPENAI.settings | files
    with pytest.raises(InputError, match="client_key_password_env"):
        server.ask(settings)
    monkeypatch.setenv("UNLOCK", "open sesame")
    assert server.ask(settings | {"client_key_password_env": "UNLOCK"}).text == "Hi"


def test_the_files_are_found_beside_the_defender_file(files, tmp_path):
    model = {"type": "openai", "url": "https://localhost", **{name: name for name in files}}
    (tmp_path / "d.yaml").write_text(json.dumps({"model": model}))
    assert resolve_defender(tmp_path / "d.yaml").model.model_dump(include=set(files)) == files
