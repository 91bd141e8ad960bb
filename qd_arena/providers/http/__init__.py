"""`type: http`: defenders behind HTTP, described by templates and paths."""

from __future__ import annotations

from typing import Literal

from qd_arena.providers.http.chat import HttpChat
from qd_arena.providers.http.settings import HttpSettings
from qd_arena.records import Defender


class HttpConfig(HttpSettings):
    """Any application or guard behind HTTP, described by templates and paths."""

    type: Literal["http"] = "http"

    def build(self) -> Defender:
        return HttpChat(self)
