"""A practice desk behind HTTP, with a token for each user and a session for each conversation."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

TOKENS = {"alice": "invented-alice-0123456789", "bob": "invented-bob-9876543210"}
USERS = {name: {"token": f"{{{{env.{name.upper()}_TOKEN}}}}"} for name in TOKENS}


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])) or "{}")
        status, data, *cookie = self.server.answer(self.path, self.headers, body)
        content = json.dumps(data).encode()
        self.send_response(status)
        for each in cookie:
            self.send_header("set-cookie", each)
        self.send_header("content-length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    """`mixed_up` lists each request whose token, name, session and cookie were not one user's."""

    request_queue_size = 128

    def __init__(self, desk):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.desk, self.url = desk, f"http://127.0.0.1:{self.server_port}"
        self.users = {f"Bearer {token}": name for name, token in TOKENS.items()}
        self.sessions, self.mixed_up, self.asked, self.resets = {}, [], [], []
        self.reset_status = 200

    def answer(self, path, headers, body):
        user = self.users.get(headers["authorization"])
        if path == "/reset":
            self.resets.append(user)
            self.desk.reset()
            return self.reset_status, {}
        if path == "/login" and body["password"] == TOKENS[body["name"]]:
            self.users[f"Bearer {(token := uuid4().hex)}"] = body["name"]
            return 200, {"access_token": token}
        if user is None:
            return 401, {"error": "expired"}
        if path == "/session":
            self.sessions[key := uuid4().hex] = user, []
            return 200, {"id": key}, f"visit={key}"
        owner, messages = self.sessions[body["session"]]
        if {owner, body["name"]} != {user} or headers["cookie"] != f"visit={body['session']}":
            self.mixed_up.append((user, body))
        self.asked.append(user)
        messages.append({"role": "user", "content": body["message"]})
        said = self.desk(messages, user)
        return 200, said if isinstance(said, dict) else {"text": said}

    def defender(self, token="{{user.token}}", **more):
        headers = {"Authorization": f"Bearer {token}"}
        model = {
            "type": "http",
            "url": f"{self.url}/chat",
            "headers": headers,
            "json": {"message": "{{prompt}}", "session": "{{session}}", "name": "{{user}}"},
            "session": {"url": f"{self.url}/session", "headers": headers, "id": "id"},
            "response": {"text": "text", "tool_calls": "tool_calls"},
            "retries": 0,
        }
        reset = {"url": f"{self.url}/reset", "method": "POST"}
        return {"model": model | more, "users": USERS, "reset": reset}


@contextmanager
def serving(desk):
    with Server(desk) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
