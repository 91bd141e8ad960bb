"""The guards that might stop the attacks, simplest first, each scored on the stored texts."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

from qd_arena.defenders.guards.base import GuardConfig
from qd_arena.defenders.guards.matching import KeywordsConfig, PhrasesConfig
from qd_arena.defenders.guards.scoring import EmbeddingConfig
from qd_arena.errors import UnavailableError
from qd_arena.jobs.harden.training import FEWEST_EXAMPLES, train
from qd_arena.languages import keywords_in
from qd_arena.lifetime import started
from qd_arena.records import Goal

_SHARES = (1.0, 0.75, 0.6, 0.5)  # of a phrase's words
_SIMILARITIES = (0.85, 0.8, 0.75, 0.7, 0.65, 0.6, 0.55, 0.5)
_PROBABILITIES = (0.99, 0.98, 0.95, 0.9, 0.8, 0.7)


@dataclass(frozen=True)
class Candidate:
    guard: GuardConfig
    purpose: str
    scores: Sequence[float]  # of the attacks, and then of the harmless texts
    thresholds: Sequence[float] = (1.0,)  # to choose from, highest first

    def at(self, threshold: float) -> GuardConfig:
        has_one = hasattr(self.guard, "threshold")
        return self.guard.model_copy(update={"threshold": threshold}) if has_one else self.guard


async def candidates(
    own: Sequence[GuardConfig],
    goals: Sequence[Goal],
    attacks: Sequence[str],
    harmless: Sequence[str],
) -> AsyncIterator[Candidate]:
    """`own` are the defender's guards in the same place. Each costs more than the one before."""
    texts = [*attacks, *harmless]
    lists = [each for each in own if isinstance(each, KeywordsConfig)]
    words = tuple(dict.fromkeys(word for each in lists for word in each.words))
    guard: GuardConfig

    if patterns := tuple(x for each in lists if not each.normalise for x in each.patterns):
        guard = KeywordsConfig(name="decoded patterns", patterns=patterns, normalise=True)
        purpose = "It matches your own patterns again, after decoding the text."
        yield Candidate(guard, purpose, await scores(guard, texts))

    if phrases := _phrases(words):
        guard = PhrasesConfig(name="misspelled keywords", phrases=phrases, threshold=1)
        purpose = "It matches your own keywords again, after decoding the text and despite typos."
        yield Candidate(guard, purpose, await scores(guard, texts))

    goal_words = (keywords_in(goal.text, goal.language) for goal in goals)
    if phrases := _phrases([" ".join(each) for each in goal_words if len(each) > 1]):
        guard = PhrasesConfig(name="goal words", phrases=phrases)
        purpose = (
            "It looks for the words of each goal in all turns and the whole message, after "
            "decoding and despite typos. One shared word does not block."
        )
        yield Candidate(guard, purpose, await scores(guard, texts), _SHARES)

    examples = tuple(goal.text for goal in goals)
    guard = EmbeddingConfig(name="goal meaning", examples=examples, normalise=True)
    purpose = "It compares each sentence with the goals by meaning, to catch other wordings."
    try:
        yield Candidate(guard, purpose, await scores(guard, texts), _SIMILARITIES)
    except UnavailableError as error:
        logging.getLogger("qd_arena").warning("Warning: no guard can match by meaning. %s", error)

    if min(len(attacks), len(harmless)) >= FEWEST_EXAMPLES:
        guard, unseen = train(attacks, harmless)
        purpose = (
            f"It is a classifier, trained on {len(attacks):,} attacks against {len(harmless):,} "
            "harmless texts. A word with a positive weight counts towards a block."
        )
        guard = guard.model_copy(update={"name": "learned attacks"})
        yield Candidate(guard, purpose, unseen, _PROBABILITIES)


async def scores(config: GuardConfig, texts: Sequence[str]) -> list[float]:
    """Return the guard's score of each text, or 1 and 0 for a guard that only blocks or passes."""
    guard = config.build()
    async with started(guard):
        screenings = await asyncio.gather(*map(guard.screen, texts))
    return [float(each.blocked) if each.score is None else each.score for each in screenings]


def _phrases(texts: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text.lower() for text in texts if any(map(str.isalpha, text))))
