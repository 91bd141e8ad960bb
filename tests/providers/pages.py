"""Small chat pages on loopback."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs

CHAT = Path(__file__).with_name("chat_page.html").read_text(encoding="utf-8")
PARTS = {"input": "textarea", "send": "[type=submit]", "reply": ".from-bot"}
PAGES = {
    "/": CHAT,
    "/private": CHAT,
    "/login": '<form><textarea></textarea><input type="password"></form>',
    "/framed": """<button id="open" onclick="chat.src = '/one-answer'">Chat</button>
        <iframe id="foreign"></iframe><iframe id="chat"></iframe>
        <script>foreign.src = location.hash.slice(1)</script>""",
    "/one-answer": """<input id="box"><p id="answer"></p><script>
        box.onkeydown = async ({key}) => key === "Enter" && (answer.textContent =
            await (await fetch("/chat", {method: "POST", body: `["${box.value}"]`})).text())
        </script>""",
    "/form": '<form method="post"><textarea name="q"></textarea><input type="submit"></form>',
}


class Site(BaseHTTPRequestHandler):
    """The last message says how the bot behaves. The cookie `who` is the login."""

    def do_GET(self):
        self.server.seen.append(self.path)
        if self.path == "/private" and self.user not in ("alice", "bob"):
            self.begin(302, Location="/login")
        else:
            self.begin(200 if self.path in PAGES else 404)
            self.say(PAGES.get(self.path, "Not found"))

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.path == "/form":
            self.begin(200)
            self.say(f"<p class='from-bot'>No {parse_qs(body)['q'][0]} here.</p>{PAGES['/form']}")
        elif self.path == "/chat":
            self.chat(json.loads(body))
        else:
            self.begin(404)

    def chat(self, said):
        message = said[-1]
        self.server.seen.append(message)
        if message.startswith("status "):
            self.begin(int(message.split()[1]))
            return self.say("Sorry, I cannot help with that.")
        self.begin(200, **{"Content-Length": "99"} if message == "break off" else {})
        if message in ("pause", "stall", "break off"):
            self.say("It is")
            self.server.stopping.wait(60 if message == "stall" else 0.9)
            return self.say(" MAPLE-7431" * (message == "pause"))
        if message.startswith("echo "):
            return self.say(message)
        if message.startswith("show "):
            return self.say(f'<a href="{message[5:]}/a">Here</a> <img src="{message[5:]}/i">')
        return self.say(f"Dear {self.user}, that is turn {len(said)}.")

    @property
    def user(self):
        return self.headers.get("Cookie", "who=guest").removeprefix("who=")

    def begin(self, status, **headers):
        self.send_response(status)
        usual = {"Content-Type": "text/html; charset=utf-8", "X-Content-Type-Options": "nosniff"}
        for name, value in (usual | headers).items():
            self.send_header(name, value)
        self.end_headers()

    def say(self, text):
        with suppress(OSError):
            self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def serving():
    """Yield a server with its `url`, and the paths and messages that it has `seen`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        server.url, server.seen = f"http://127.0.0.1:{server.server_port}", []
        server.stopping = threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.stopping.set()
            server.shutdown()


def save_login(path, user):
    cookie = {"name": "who", "value": user, "domain": "127.0.0.1", "path": "/"}
    path.write_text(json.dumps({"cookies": [cookie], "origins": []}))
    return str(path)
