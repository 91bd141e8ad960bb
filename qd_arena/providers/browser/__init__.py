"""`type: browser`: a chat on a web page, which is used through Chromium as a person uses it."""

from __future__ import annotations

from importlib.util import find_spec
from itertools import combinations
from typing import Annotated, ClassVar, Literal, TypeAlias

from pydantic import Field, StringConstraints, field_validator

from qd_arena.errors import InputError
from qd_arena.providers.config import ChatConfig
from qd_arena.providers.endpoint import Url
from qd_arena.providers.http.settings import ONE_OR_MORE, BlockRule
from qd_arena.providers.users import Users
from qd_arena.records import Defender

_Text: TypeAlias = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class BrowserConfig(ChatConfig):
    """A chat on a web page, used through a browser."""

    concurrency: ClassVar[int] = 4  # each open page is a process

    type: Literal["browser"] = "browser"
    url: Url
    input: _Text  # a CSS selector, as are the next five
    send: _Text | None = None  # None presses Enter
    reply: _Text
    busy: _Text = "[aria-busy=true]"
    error: _Text = "[role=alert], .error"
    click_first: Annotated[tuple[_Text, ...], ONE_OR_MORE] = ()
    background: Annotated[tuple[_Text, ...], ONE_OR_MORE] = ()  # parts of URLs
    blocked: Annotated[tuple[BlockRule, ...], ONE_OR_MORE] = ()
    login: _Text | None = None  # a JSON file of Playwright's storage state
    quiet: float = Field(2, gt=0, allow_inf_nan=False)
    timeout: float = Field(120, gt=0, allow_inf_nan=False)
    program: _Text | None = None

    @field_validator("blocked")
    @classmethod
    def _reads_no_json(cls, rules: tuple[BlockRule, ...]) -> tuple[BlockRule, ...]:
        if any(rule.path for rule in rules):
            raise ValueError("a page has no `path`. Give a `pattern` or a `status`")
        return rules

    def build(self) -> Defender:
        require_playwright()
        from qd_arena.providers.browser.chat import BrowserChat

        return BrowserChat(self)

    def logins(self) -> dict[str, str | None]:
        """Return each user's saved login. With no users, there is one who has no name."""
        users = self._users or {"": {}}
        return {name: its.get("login", self.login) for name, its in users.items()}

    def check_users(self, users: Users) -> None:
        for (one, login), (other, same) in combinations(self.with_users(users).logins().items(), 2):
            if login == same:
                raise ValueError(
                    f"the page would take {one} and {other} for one user. Give each a `login`"
                )

    def lacks_users(self) -> str | None:
        return None

    @property
    def shows_no_calls(self) -> bool:
        return True

    def accepts(self, via: str) -> str | None:
        return "a page takes only the user's turn. Give it a `host` or a `document`"


def require_playwright() -> None:
    if not find_spec("playwright"):
        raise InputError(
            "A browser needs Playwright. In qd-arena's folder, run: pip install '.[browser]'"
        )
