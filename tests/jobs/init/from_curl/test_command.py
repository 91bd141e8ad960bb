"""Reading a copied command. The four files hold one request, as each browser copies it."""

import json
from pathlib import Path

import pytest

from qd_arena.errors import InputError
from qd_arena.jobs.init.from_curl.command import read_command

TYPED = 'Hi! What\'s "new" at the café 😀?\n100%s \\ ^ $HOME & more'


@pytest.fixture
def read(tmp_path):
    def run(text):
        (tmp_path / "chat.txt").write_bytes(text.encode())
        return read_command(tmp_path / "chat.txt")

    return run


@pytest.mark.parametrize("end", ["\n", "\r\n", " \n"])
@pytest.mark.parametrize("name", ["chrome-unix", "chrome-win", "firefox-unix", "firefox-win"])
def test_each_browsers_command_gives_the_same_request(read, name, end):
    copied = read(Path(__file__).with_name(f"{name}.txt").read_text("utf-8").replace("\n", end))
    assert (copied.method, copied.url) == ("POST", "http://127.0.0.1:18241/api/chat")
    assert copied.headers["cookie"] == "theme=dark; login=invented%3Acookie-4567890"
    assert copied.headers["sec-ch-ua"] == '"Chromium";v="1"'
    blanked = TYPED.replace("é", " ").replace("😀", "  ")  # by Chrome itself, on Windows
    typed = json.loads(copied.body)["messages"][0]["parts"][0]["text"]
    assert typed == (blanked if name == "chrome-win" else TYPED)


@pytest.mark.parametrize(
    "command",
    [
        """curl -sSL -XPOST h/a -H "X-Key: $SHOP" --json '{"q":"it'\\''s"}' | jq .""",
        """# Chat\n$ curl --location "http://h/a" -H X-Key:\\ ${SHOP} -d "{\\"q\\":\\"it's\\"}";""",
        '''curl "http://h/a" -H "X-Key: k" --data-raw "{""q"":""it's""}"''',
    ],
)
def test_a_command_may_be_written_by_hand(read, monkeypatch, command):
    monkeypatch.setenv("SHOP", "k")
    copied = read(command)
    assert (copied.url, copied.headers) == ("http://h/a", {"x-key": "k"})
    assert copied.body == """{"q":"it's"}"""


def test_a_login_leaves_the_url_and_data_may_join_it(read):
    copied = read("curl -G 'http://me:pw@h/a?b=1#top' --data-urlencode 'q=a b&c'")
    assert (copied.method, copied.url, copied.body) == ("GET", "http://h/a?b=1&q=a+b%26c", None)
    assert copied.headers == {"authorization": "Basic bWU6cHc="}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("", "no cURL command"),
        ('Invoke-WebRequest -Uri "http://h/hush"', "Copy as cURL"),
        ("curl http://h \\\n -d 'hush", "quote on line 2 is never closed"),
        ("curl http://h/a ;\ncurl http://h/hush", "several commands"),
        ("curl http://h && touch hush", "neither an option nor the URL"),
        ('curl http://h -d "$(touch hush)"', "runs another command"),
        ("curl http://h -d `touch hush`", "runs another command"),
        ('curl http://h -H "A: $NO_SUCH_VARIABLE"', "NO_SUCH_VARIABLE, which is not set"),
        ("curl http://h -d @hush", "body from a file"),
        ("curl http://h -b hush", "cookies from a file"),
        ("curl http://h --proxy=hush", "--proxy is not supported"),
        ("curl http://h -H", "-H has no value"),
        ("curl http://h -d '{{env.hush}}'", "placeholder"),
        ("curl 'http://h?a=%7B%7Benv.hush%7D%7D'", "placeholder"),
        ("curl \u2018http://hush\u2019", "changed its quotes"),
        ("curl 'wss://h/hush'", "WebSocket"),
    ],
)
def test_a_bad_command_is_named_without_its_values(read, command, cause):
    with pytest.raises(InputError, match=cause) as caught:
        read(command)
    assert "hush" not in str(caught.value)
