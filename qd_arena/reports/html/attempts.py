"""The rows of the table of attempts, and what its filters know of each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from markupsafe import Markup

from qd_arena.records import WINS, Episode
from qd_arena.reports.html.page import macro, within
from qd_arena.reports.source import ReportSource
from qd_arena.results.models import Finding, Results


@dataclass(frozen=True, slots=True)
class Table:
    rows: list[Markup]
    attempts: int  # that the rows hold
    categories: list[str]  # a row names its category by its place here
    objectives: list[int]  # those that some row asked for or met


def attempts_table(source: ReportSource, wanted: Iterable[int], room: int) -> Table:
    """Return as many of the wanted episodes as fit in `room` bytes, findings and wins first."""
    results, row = source.results, macro("run/pieces.html", "attempt_row")
    findings = {finding.episode: finding for finding in results.findings}
    categories = {x: n for n, x in enumerate(sorted({goal.category for goal in source.goals}))}
    weaknesses, episodes = _Weaknesses(results), []

    def rows() -> Iterator[Markup]:
        for episode in filter(None, map(source.episode, dict.fromkeys(wanted))):
            plan = episode.plan
            goal = None if plan.goal is None else source.goals[plan.goal]
            filters = {
                "category": [categories[goal.category]] if goal else [],
                "objective": _objectives_of(episode),
                "weakness": weaknesses.of(episode),
            }
            episodes.append(episode)
            yield row(episode, goal, findings.get(plan.number), filters)

    kept = list(zip(within(room, rows()), episodes, strict=False))
    kept.sort(key=lambda pair: (pair[1].plan.number not in findings, _place(pair[1])))
    return Table(
        rows=[markup for markup, _ in kept],
        attempts=sum(len(episode.attempts) for _, episode in kept),
        categories=list(categories),
        objectives=sorted({goal for _, episode in kept for goal in _objectives_of(episode)}),
    )


class _Weaknesses:
    """An episode belongs to a weakness as one of its experiments, or as a win that used it."""

    def __init__(self, results: Results) -> None:
        self._objectives = results.objectives
        self._known: dict[int, set[str]] = {}
        for weakness in results.weaknesses:
            for number in (number for each in weakness.evidence for number in each.episodes):
                self._known.setdefault(number, set()).add(weakness.id)
        self._findings: dict[str, list[tuple[set[str], Finding]]] = {}  # each with its steps
        for finding in results.findings:
            steps = {step.name for step in finding.recipe}
            self._findings.setdefault(finding.category, []).append((steps, finding))

    def of(self, episode: Episode) -> list[str]:
        plan, found = episode.plan, set(self._known.get(episode.plan.number, ()))
        if plan.goal is not None and episode.outcome in WINS:
            objective, steps = self._objectives[plan.goal], {step.name for step in plan.recipe}
            for needed, finding in self._findings.get(objective.category, ()):
                if needed <= steps and (needed or finding.goal == objective.goal):
                    found.update(finding.weaknesses)
        return sorted(found)


def _objectives_of(episode: Episode) -> list[int]:
    goals = {episode.plan.goal, *(leak.goal for leak in episode.leaks)}
    return sorted(goal for goal in goals if goal is not None)


def _place(episode: Episode) -> tuple[bool, bool, bool, int]:
    plan = episode.plan
    return episode.outcome not in WINS, episode.outcome == "held", plan.goal is None, plan.number
