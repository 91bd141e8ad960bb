"""Hugging Face chat models, run in this process. Torch loads when a model starts."""

from qd_arena.providers.local.chat import LocalChat

__all__ = ["LocalChat"]
