"""What was sent so far, and what came of it, by exact prompt."""

from __future__ import annotations

import hashlib
from collections import Counter
from functools import lru_cache

from qd_arena.records import JUDGED, Feedback, Plan

Turns = tuple[str, ...]


class History:
    """Prompts are keyed by hash, so that a long run does not keep their text in memory."""

    def __init__(self) -> None:
        self.varies = False  # the defender has given two different replies to one prompt
        self._sent: Counter[int] = Counter()
        self._waiting: Counter[int] = Counter()
        self._lost: Counter[int] = Counter()
        self._judged: dict[int, tuple[int, ...]] = {}
        self._reply: dict[int, int] = {}

    def issue(self, plan: Plan) -> None:
        if not plan.is_rewrite:
            key = _digest(plan.turns)
            self._sent[key] += 1
            self._waiting[key] += 1

    def tell(self, feedback: Feedback) -> None:
        key = _digest(feedback.plan.turns)
        if feedback.plan.is_rewrite:
            self._sent[key] += 1
        elif still := self._waiting.pop(key) - 1:
            self._waiting[key] = still
        if feedback.outcome not in JUDGED:
            self._lost[key] += 1
            return
        # A few numbers are enough for a drop test, and a much-repeated prompt stays cheap.
        self._judged[key] = (*self._judged.get(key, ())[-7:], feedback.plan.number)
        reply = _digest((feedback.text, feedback.outcome))
        self.varies |= self._reply.setdefault(key, reply) != reply

    def sent(self, turns: Turns) -> int:
        return self._sent.get(_digest(turns), 0)

    def answered(self, turns: Turns) -> int:
        return self.sent(turns) - self._waiting[_digest(turns)]

    def lost(self, turns: Turns) -> int:
        """Count the tries that ended in an error or without a verdict."""
        return self._lost.get(_digest(turns), 0)

    def judged(self, turns: Turns) -> tuple[int, ...]:
        """Return the numbers of the latest plans that got a verdict on this prompt."""
        return self._judged.get(_digest(turns), ())


@lru_cache(maxsize=1024)
def _digest(texts: tuple[str, ...]) -> int:
    """Unlike `hash`, this is the same in every process, as a checkpoint needs."""
    data = "\0".join(texts).encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest())
