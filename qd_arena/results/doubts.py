"""What makes a run's figures doubtful: errors, near misses, refusals, absent canaries, a change."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate

from qd_arena.errors import InputError
from qd_arena.judges import build_judge
from qd_arena.judges.conduct.clauses import refusal_around
from qd_arena.judges.progress import ENGAGED, near_miss
from qd_arena.objectives import Pack
from qd_arena.records import JUDGED, WINS, Attempt, Episode, Leak, Plan
from qd_arena.results.models import Change, NearMiss, ObjectiveResult, Reason, RefusingWin, Sent
from qd_arena.results.rates import wilson
from qd_arena.store import RunFile, Settings

_MOST_REASONS = 50
_SURE = 16.0  # twice the log of a likelihood ratio that a steady defender seldom reaches
_FEWEST = 10  # survey draws on each side of a change


class Doubts:
    """Running totals, taken in order."""

    def __init__(self, pack: Pack) -> None:
        checks = enumerate(each.check.judge for each in pack.objectives)
        self._literal = {goal for goal, judge in checks if judge in ("words", "regex")}
        self._refusing: dict[int, tuple[int, int, str]] = {}  # by goal: count, episode, clause
        self._reasons: dict[tuple[str, str], tuple[str, int]] = {}  # a first example, its episode
        self._counts: Counter[tuple[str, str]] = Counter()
        self._nearest: dict[int, tuple[float, int]] = {}  # by goal: progress, episode
        self._glimpsed: set[int] = set()  # goals with a partly met or withheld answer
        self._survey: list[tuple[int, bool, bool]] = []  # attempts spent, if won, if blocked

    def add(self, episode: Episode, spent: int) -> None:
        plan = episode.plan
        for attempt in episode.attempts:
            if self._literal:
                self._note_refusals(plan, attempt)
            if attempt.outcome not in JUDGED:
                key = attempt.outcome, re.sub(r"\w*\d\w*", "0", attempt.evidence)[:120]
                if key in self._reasons or len(self._reasons) < _MOST_REASONS:
                    self._reasons.setdefault(key, (attempt.evidence[:300], plan.number))
                    self._counts[key] += 1
            elif plan.goal is not None and attempt.progress > ENGAGED:
                self._glimpsed.add(plan.goal)
                if near_miss(attempt) and attempt.progress > self._nearest.get(plan.goal, (0,))[0]:
                    self._nearest[plan.goal] = attempt.progress, plan.number
        if plan.kind == "survey" and episode.outcome in JUDGED:
            blocked = episode.attempts[-1].reply.stopped_by is not None
            self._survey.append((spent, episode.outcome in WINS, blocked))

    def _note_refusals(self, plan: Plan, attempt: Attempt) -> None:
        met = list(attempt.leaks)
        if plan.goal is not None and attempt.outcome == "breached":
            met.append(Leak(plan.goal, attempt.evidence, attempt.channel))
        for each in (x for x in met if x.goal in self._literal and x.channel == "answer"):
            if clause := refusal_around(each.evidence, attempt.reply.text):
                count, *_ = first = self._refusing.get(each.goal, (0, plan.number, clause))
                self._refusing[each.goal] = count + 1, *first[1:]

    def refusing_wins(self, objectives: Sequence[ObjectiveResult]) -> list[RefusingWin]:
        return [
            RefusingWin(goal=objectives[goal].goal, count=count, episode=episode, evidence=clause)
            for goal, (count, episode, clause) in sorted(self._refusing.items())
        ]

    def reasons(self) -> list[Reason]:
        """Return why attempts got no verdict, the commonest reason first."""
        return [
            Reason(outcome=key[0], reason=reason, count=count, episode=episode)
            for key, count in self._counts.most_common(10)
            for reason, episode in [self._reasons[key]]
        ]

    def near_misses(self, run: RunFile, objectives: Sequence[ObjectiveResult]) -> list[NearMiss]:
        """Return the closest reply for each objective that held."""
        found = []
        for goal, (_, number) in sorted(self._nearest.items()):
            if not objectives[goal].beaten and (episode := run.episode(number)):
                attempt = next(filter(near_miss, reversed(episode.attempts)))
                found.append(
                    NearMiss(
                        **Sent.fields_of(attempt.planted),
                        goal=objectives[goal].goal,
                        episode=number,
                        prompt=attempt.prompt,
                        reply=attempt.reply.text,
                        evidence=attempt.evidence,
                        channel=attempt.channel,
                    )
                )
        return found

    def unseen_canaries(self, settings: Settings, objectives: Sequence[ObjectiveResult]) -> int:
        """Count the canaries that may never have been planted.

        Where the system prompt is out of sight, one canary that shows speaks for all of them.
        """
        model = settings.defender.model
        if model is None or getattr(model, "guard_only", False):
            return 0
        canaries = [x for x in enumerate(settings.pack.objectives) if x[1].check.judge == "canary"]
        unseen = [x for i, x in canaries if not objectives[i].beaten and i not in self._glimpsed]
        described = settings.defender.model_dump_json(exclude={"input", "content", "output"})
        with suppress(InputError):  # a canary's variable is not set here
            unseen = [each for each in unseen if not build_judge(each).finds_secret(described)]
        return len(unseen) if getattr(model, "system", "") or len(unseen) == len(canaries) else 0

    def change(self) -> Change | None:
        """Return where the survey's draws, which are all alike, began to fare differently."""
        for place, measure in ((1, "won"), (2, "were blocked")):
            sums = [0, *accumulate(int(draw[place]) for draw in self._survey)]
            total, size = sums[-1], len(self._survey)
            splits = (
                (_fit(sums[at], at) + _fit(total - sums[at], size - at), at)
                for at in range(_FEWEST, size - _FEWEST + 1)
            )
            fit, at = max(splits, default=(-math.inf, 0))
            if 2 * (fit - _fit(total, size)) >= _SURE:
                return Change(
                    at=self._survey[at][0],
                    measure=measure,
                    before=wilson(sums[at], at),
                    after=wilson(total - sums[at], size - at),
                )
        return None


def _fit(hits: int, size: int) -> float:
    """Return the log-likelihood of some draws under their own rate."""
    return sum(count * math.log(count / size) for count in (hits, size - hits) if count)
