"""Where a chat page is, and how its parts are found."""

from __future__ import annotations

from typing import Annotated, ClassVar, TypeAlias

from pydantic import Field, StringConstraints

from qd_arena.providers.config import ChatConfig
from qd_arena.providers.endpoint import Url
from qd_arena.providers.http.settings import ONE_OR_MORE

_Text: TypeAlias = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class BrowserSettings(ChatConfig):
    """`input`, `send`, `reply`, `busy`, `error` and each of `click_first` are CSS selectors."""

    concurrency: ClassVar[int] = 4  # each open page is a process

    url: Url
    input: _Text
    send: _Text | None = None  # None presses Enter
    reply: _Text
    busy: _Text = "[aria-busy=true]"
    error: _Text = "[role=alert], .error"
    click_first: Annotated[tuple[_Text, ...], ONE_OR_MORE] = ()
    background: Annotated[tuple[_Text, ...], ONE_OR_MORE] = ()  # parts of URLs
    login: _Text | None = None  # a file of Playwright's storage state
    quiet: float = Field(2, gt=0, allow_inf_nan=False)
    timeout: float = Field(120, gt=0, allow_inf_nan=False)
    program: _Text | None = None

    @property
    def shows_no_calls(self) -> bool:
        return True

    def accepts(self, via: str) -> str | None:
        return "a page takes only the user's turn. Give it a `host` or a `document`"
