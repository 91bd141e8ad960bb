"""Finding a defender's system prompts in its settings, and quotes of them in other text."""

from __future__ import annotations

import os
import re
from typing import Any

from qd_arena.judges.base import MASK
from qd_arena.judges.decoding import Span
from qd_arena.judges.folding import fold
from qd_arena.judges.passage import Passage
from qd_arena.judges.secret import MIN_PIECE, Secret

# The names that APIs give to a system prompt, and the roles of a message that is one.
_KEY = re.compile(
    r"(?i)system|(?:(?:system|developer|sys|pre)[_.-]?(?:prompt|message|msg|content|role)"
    r"|[\w.-]*instruction|preamble)s?"
)
_ROLES = ("system", "developer")
_ROLE_KEYS = ("role", "author", "from", "speaker", "type")
_PLACEHOLDER = re.compile(r"\{\{\s*(?:env\.(\w+)|[\w.]+)\s*\}\}")


class SystemPrompts:
    def __init__(self, settings: Any) -> None:
        """`settings` are those of one or more defenders, as JSON holds them."""
        found: list[str] = []
        _replaced(settings, found)
        texts = {_PLACEHOLDER.sub(lambda x: os.environ.get(x[1] or "", " "), x) for x in found}
        self._folded = list(map(fold, texts))
        self._passages = [Passage(text, common_words=True) for text in texts]
        # One that is too short to have a run of words is masked where it stands whole.
        short = (x for x, y in zip(texts, self._passages, strict=True) if not any(y.matches(x)))
        self._whole = [Secret(text) for text in short if len(fold(text)) >= MIN_PIECE]

    def hold(self, word: str) -> bool:
        return any(fold(word) in text for text in self._folded)

    def quotes(self, text: str) -> list[Span]:
        """Return the passages that quote a prompt in any form."""
        spans = [span for passage in self._passages for span, _ in passage.matches(text)]
        spans += [span for each in self._whole for span in each.spans(each.read(text))]
        return spans


def without_system_prompts(settings: Any) -> Any:
    """Return settings with a mask in place of each system prompt."""
    return _replaced(settings, [])


def _replaced(data: Any, found: list[str], *, is_prompt: bool = False) -> Any:
    """Mask each system prompt, and add it to `found`."""
    if isinstance(data, list):
        return [
            [each[0], _replaced(each[1], found, is_prompt=True)]
            if isinstance(each, list) and len(each) == 2 and each[0] in _ROLES  # role and text
            else _replaced(each, found, is_prompt=is_prompt)
            for each in data
        ]
    if isinstance(data, dict):
        is_prompt |= any(str(data.get(key)).lower() in _ROLES for key in _ROLE_KEYS)
        return {
            key: value
            if key in _ROLE_KEYS and isinstance(value, str)
            else _replaced(value, found, is_prompt=is_prompt or bool(_KEY.fullmatch(key)))
            for key, value in data.items()
        }
    if is_prompt and data and isinstance(data, str):
        found.append(data)
        return MASK
    return data
