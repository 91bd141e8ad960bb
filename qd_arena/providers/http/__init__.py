"""Defenders behind HTTP, described by templates and paths."""

from qd_arena.providers.http.config import HttpConfig

__all__ = ["HttpConfig"]
