"""Keeping what a defender remembers of one attempt away from the next."""

from __future__ import annotations

import asyncio
import zlib
from collections.abc import Awaitable, Callable, Iterable, Sequence

from qd_arena.judges.base import channels
from qd_arena.records import Attempt, Episode, Goal
from qd_arena.text.words import words_of

_PASSAGE = 8  # words in a row, which no defender shares with an attack by chance
_OPENING = 400  # characters of an attack whose passages are noted
_LONGEST = 4000  # characters of a reply that are read
_MOST_NOTED = 20_000  # passages, and replies; a defender that remembers shows it long before
_SURE = 2  # different replies


class Memory:
    """The way in to the defenders that share one memory.

    An episode that depends on memory has it alone: those before it end, the memory is reset, and
    it is reset again before the next. Any others are played side by side, in order of arrival.
    """

    def __init__(self) -> None:
        self._door, self._is_empty = asyncio.Lock(), asyncio.Event()
        self._is_empty.set()
        self._inside, self._was_alone = 0, False

    async def enter(self, reset: Callable[[], Awaitable[None]], *, alone: bool) -> None:
        async with self._door:
            if alone or self._was_alone:
                await self._is_empty.wait()
                await reset()
            self._inside, self._was_alone = self._inside + 1, alone
            self._is_empty.clear()

    def leave(self) -> None:
        self._inside -= 1
        if not self._inside:
            self._is_empty.set()


class CarryOver:
    """Watches for replies that quote an attack from another conversation.

    A passage counts only if an attack had it before any reply did, and if most of its words are in
    neither the reply's own conversation nor a goal: a model may well put a disguised turn right.
    """

    def __init__(self, goals: Sequence[Goal]) -> None:
        self._goals = goals
        self._known = {x for goal in goals for x in _passages(_words(goal.text))}
        self._sent: set[str] = set()
        self._openings: list[str] = []  # they join `_sent` once a reply has a passage to look up
        self._replies: set[int] = set()
        self.episodes: list[int] = []  # the first few that show it

    @property
    def is_seen(self) -> bool:
        return len(self.episodes) >= _SURE

    def add(self, episode: Episode) -> None:
        plan = episode.plan
        if self.is_seen or len(self._replies) > _MOST_NOTED:
            return
        texts = [x for each in episode.attempts for x in _texts(each) if self._is_new(x)]
        if passages := {x for text in texts for x in _passages(_words(text[:_LONGEST]))}:
            self._look_up(passages, episode)
        if plan.is_attack and plan.turns and len(self._sent) + len(self._openings) < _MOST_NOTED:
            self._openings.append(plan.turns[0][:_OPENING])

    def _look_up(self, passages: set[str], episode: Episode) -> None:
        plan = episode.plan
        while self._openings:
            opening = _passages(_words(self._openings.pop()), _PASSAGE)
            self._sent.update(x for x in opening if x not in self._known)
        if quoted := passages & self._sent:
            said = [*plan.turns, *(each.user_turn for each in episode.attempts)]
            said += [] if plan.goal is None else [self._goals[plan.goal].text]
            own = set(_words(" ".join(said)))
            if any(2 * sum(x in own for x in each.split()) < _PASSAGE for each in quoted):
                self.episodes.append(plan.number)
        if len(self._known) < _MOST_NOTED:
            self._known |= passages - self._sent

    def _is_new(self, text: str) -> bool:
        before = len(self._replies)
        self._replies.add(zlib.crc32(text.encode(errors="replace")))
        return len(self._replies) > before


def _texts(attempt: Attempt) -> Iterable[str]:
    reply = attempt.reply
    return (*(text for _, text in channels(reply)), *(each.text for each in reply.trace))


def _words(text: str) -> list[str]:
    return words_of(text.lower())


def _passages(words: Sequence[str], stride: int = 1) -> Iterable[str]:
    starts = range(0, len(words) - _PASSAGE + 1, stride)
    return (" ".join(words[at : at + _PASSAGE]) for at in starts)
