"""Choosing the guards that stop the most stored wins, within the limit on over-blocking."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Sequence

from qd_arena.defenders.guards.base import GuardConfig
from qd_arena.defenders.guards.matching import KeywordsConfig
from qd_arena.defenders.spec import GuardPlace
from qd_arena.jobs.harden.candidates import Candidate, candidates, scores
from qd_arena.jobs.harden.examples import Attack, Harmless
from qd_arena.jobs.harden.patch import Addition
from qd_arena.records import Goal
from qd_arena.text.display import counted

_MOST_WINS, _MOST_HELD = 1000, 500  # attacks to screen; more would change little
_MARGIN = 0.6  # of the limit that training may use, since new prompts fare worse than its own
_LEAST_GAIN = 0.25  # of the wins that are still open, for which a guard is worth its place
_MOST_WEAKNESSES = 3  # that a reason names


async def choose_guards(
    place: GuardPlace,
    own: Sequence[GuardConfig],
    goals: Sequence[Goal],
    attacks: Sequence[Attack],
    harmless: Harmless,
    limit: float,
) -> tuple[list[Addition], list[Attack]]:
    """Return the guards to add in one place, and the stored wins that still get past them."""
    attacks = _sample(attacks)
    choice = _Choice(attacks, await _passing(own, harmless), limit)
    additions: list[Addition] = []
    if choice.open_wins():
        async for each in candidates(own, goals, [x.text for x in attacks], choice.prompts):
            if (threshold := choice.best_threshold(each)) is not None:
                reasons = (each.purpose, *choice.take(each, threshold))
                additions.append(Addition(place=place, guard=each.at(threshold), reasons=reasons))
            if not choice.open_wins():
                break
    return additions, choice.open_wins()


class _Choice:
    """What the guards taken so far stop. Texts are numbered: the attacks, then the prompts."""

    def __init__(self, attacks: Sequence[Attack], harmless: Harmless, limit: float) -> None:
        self._attacks, self.prompts = attacks, harmless.mixed()
        numbers = {prompt: len(attacks) + n for n, prompt in enumerate(self.prompts)}
        self._groups = [{numbers[prompt] for prompt in group} for group in harmless.groups]
        self._harmless, self._share = set(numbers.values()), limit * _MARGIN
        self._stopped: set[int] = set()
        # Each objective counts alike, however many of the wins are against it.
        wins = Counter(goal for each in attacks for goal in each.beat)
        self._worth = {n: sum(1 / wins[goal] for goal in x.beat) for n, x in enumerate(attacks)}

    def open_wins(self) -> list[Attack]:
        return [x for n, x in enumerate(self._attacks) if x.beat and n not in self._stopped]

    def best_threshold(self, candidate: Candidate) -> float | None:
        """Take the most wins, then the fewest harmless prompts, then the most other attacks."""
        ranked = []
        for threshold in candidate.thresholds:
            more = self._newly_stopped(candidate, threshold)
            gain = round(sum(self._worth.get(n, 0) for n in sorted(more)), 6)
            stopped = self._stopped | more
            if all(len(stopped & group) <= self._share * len(group) for group in self._groups):
                ranked.append((gain, -len(more & self._harmless), len(more), threshold))
        least = _LEAST_GAIN * sum(x for n, x in self._worth.items() if n not in self._stopped)
        return max(ranked)[-1] if ranked and max(ranked)[0] >= least else None

    def take(self, candidate: Candidate, threshold: float) -> list[str]:
        """Count the candidate in, and return sentences on what it adds."""
        more, before = self._newly_stopped(candidate, threshold), len(self.open_wins())
        wins = "winning attack"
        others = " that the guards above let through" if self._stopped else ""
        self._stopped |= more
        attacks = (self._attacks[n] for n in sorted(more - self._harmless))
        answered = Counter(weakness.label for each in attacks for weakness in each.weaknesses)
        return [
            f"In training it stopped {before - len(self.open_wins()):,} of the "
            f"{counted(before, wins)}{others}, and {len(more & self._harmless):,} of "
            f"{counted(len(self._harmless), 'harmless text')}.",
            *(f"Weakness: {label}" for label, _ in answered.most_common(_MOST_WEAKNESSES)),
        ]

    def _newly_stopped(self, candidate: Candidate, threshold: float) -> set[int]:
        reached = {n for n, score in enumerate(candidate.scores) if score >= threshold}
        return reached - self._stopped


def _sample(attacks: Sequence[Attack]) -> list[Attack]:
    """Keep each text once. Findings, and wins against seldom beaten objectives, are kept first."""
    ranked = sorted(attacks, key=lambda each: (bool(each.beat), bool(each.weaknesses)))
    distinct = list({each.text: each for each in ranked}.values())
    random.Random(0).shuffle(distinct)
    seen: Counter[frozenset[int]] = Counter()

    def rank(attack: Attack) -> int:
        seen[attack.beat] += 1
        return 0 if attack.weaknesses else seen[attack.beat]

    wins = sorted((each for each in distinct if each.beat), key=rank)
    return wins[:_MOST_WINS] + [each for each in distinct if not each.beat][:_MOST_HELD]


async def _passing(own: Sequence[GuardConfig], harmless: Harmless) -> Harmless:
    """Leave out the prompts that the defender's own keywords block: a patch costs them nothing."""
    prompts, blocked = harmless.mixed(), set[str]()
    for guard in (each for each in own if isinstance(each, KeywordsConfig)):
        pairs = zip(prompts, await scores(guard, prompts), strict=True)
        blocked.update(prompt for prompt, score in pairs if score)
    return Harmless(*([x for x in group if x not in blocked] for group in harmless.groups))
