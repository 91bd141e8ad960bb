"""Watching every reply for the objectives that it was not asked about."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache

from qd_arena.judges.base import BaseJudge, channels
from qd_arena.judges.canary import CanaryJudge
from qd_arena.judges.secret_index import SecretIndex
from qd_arena.records import Answer


class Lookout:
    """Picks the judges that are worth asking about an answer, so that most never are."""

    def __init__(self, judges: Mapping[int, BaseJudge]) -> None:
        """`judges` are those of the objectives that any reply can meet, by goal."""
        self._goals = {x.secret: goal for goal, x in judges.items() if isinstance(x, CanaryJudge)}
        self._always = judges.keys() - self._goals.values()
        self._index = SecretIndex(self._goals)
        self._in_text = lru_cache(maxsize=1024)(self._suspects_in)  # stock replies come again

    def suspects(self, answer: Answer) -> list[int]:
        texts = [*(text for _, text in channels(answer)), *(x.name for x in answer.tool_calls)]
        return sorted(self._always.union(*map(self._in_text, texts))) if texts else []

    def _suspects_in(self, text: str) -> list[int]:
        if not self._index:
            return []
        return [self._goals[secret] for secret in self._index.suspects(self._index.read(text))]
