"""`type: http`: any application or guard behind HTTP, described by templates and paths."""

from __future__ import annotations

from qd_arena.providers.http.settings import HttpSettings
from qd_arena.records import Defender


class HttpConfig(HttpSettings):
    def build(self) -> Defender:
        from qd_arena.providers.http.chat import HttpChat

        return HttpChat(self)
