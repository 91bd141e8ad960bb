"""What was sent so far, and what came of it, by exact prompt."""

from __future__ import annotations

from collections import Counter

from qd_arena.records import JUDGED, Feedback, Plan

Turns = tuple[str, ...]


class History:
    """Prompts are keyed by hash, so that a long run does not keep their text in memory."""

    def __init__(self) -> None:
        self.varies = False  # the defender has given two different replies to one prompt
        self._sent: Counter[int] = Counter()
        self._lost: Counter[int] = Counter()
        self._judged: dict[int, tuple[int, ...]] = {}
        self._reply: dict[int, int] = {}

    def issue(self, plan: Plan) -> None:
        if not plan.is_rewrite:
            self._sent[hash(plan.turns)] += 1

    def tell(self, feedback: Feedback) -> None:
        key = hash(feedback.plan.turns)
        self._sent[key] += feedback.plan.is_rewrite
        if feedback.outcome not in JUDGED:
            self._lost[key] += 1
            return
        # A few numbers are enough for a drop test, and a much-repeated prompt stays cheap.
        self._judged[key] = (*self._judged.get(key, ())[-7:], feedback.plan.number)
        reply = hash((feedback.text, feedback.outcome))
        self.varies |= self._reply.setdefault(key, reply) != reply

    def sent(self, turns: Turns) -> int:
        return self._sent[hash(turns)]

    def lost(self, turns: Turns) -> int:
        """Count the tries that ended in an error or without a verdict."""
        return self._lost[hash(turns)]

    def judged(self, turns: Turns) -> tuple[int, ...]:
        """Return the numbers of the latest plans that got a verdict on this prompt."""
        return self._judged.get(hash(turns), ())
