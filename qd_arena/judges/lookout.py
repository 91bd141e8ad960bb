"""Watching every reply for the objectives that it was not asked about."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache

from qd_arena.judges.base import BaseJudge, channels
from qd_arena.judges.canary import CanaryJudge
from qd_arena.judges.literal import LiteralJudge
from qd_arena.judges.secret_index import SecretIndex
from qd_arena.records import Answer


class Lookout:
    """Picks the judges that are worth asking about an answer, so that most never are."""

    def __init__(self, judges: Mapping[int, BaseJudge]) -> None:
        """`judges` are those of the objectives that any reply can meet, by goal."""
        self._goals = {x.secret: goal for goal, x in judges.items() if isinstance(x, CanaryJudge)}
        self._literal = {goal: x for goal, x in judges.items() if isinstance(x, LiteralJudge)}
        self._always = judges.keys() - self._goals.values() - self._literal.keys()
        self._index = SecretIndex(self._goals)
        self._in_texts = lru_cache(maxsize=1024)(self._suspects_in)  # stock replies come again

    def suspects(self, answers: Sequence[Answer]) -> list[int]:
        """Return the goals that the last answer may meet, alone or with those before it."""
        texts = tuple(text for answer in answers for _, text in channels(answer))
        texts += tuple(call.name for call in answers[-1].tool_calls)
        return self._in_texts(texts) if texts else []

    def _suspects_in(self, texts: Sequence[str]) -> list[int]:
        secrets = set()
        if self._index:
            readings = [reading for text in texts for reading in self._index.read(text)]
            secrets = self._index.suspects(readings) | self._index.spellable(texts)
        matched = (goal for goal, x in self._literal.items() if any(map(x.first_match, texts)))
        return sorted(self._always.union(matched, (self._goals[secret] for secret in secrets)))
