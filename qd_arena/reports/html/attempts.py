"""The rows of the table of attempts, and what its filters know of each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import cast

from markupsafe import Markup

from qd_arena.attacks.recipes import cause_of
from qd_arena.diagnosis import faults
from qd_arena.records import WINS, Episode
from qd_arena.reports.html.page import macro
from qd_arena.reports.source import ReportSource
from qd_arena.results.models import Finding, ObjectiveResult, Results
from qd_arena.results.weaknesses import weakness_id


def category_names(results: Results) -> list[str]:
    """A row names a category by its place in this list."""
    return sorted({each.category for each in results.objectives})


def attempt_rows(source: ReportSource, numbers: Iterable[int]) -> Iterator[Markup]:
    results, row = source.results, macro("run/pieces.html", "attempt_row")
    findings = {finding.episode: finding for finding in results.findings}
    places = {name: place for place, name in enumerate(category_names(results))}
    weaknesses = _Weaknesses(results)
    for episode in filter(None, map(source.episode, numbers)):
        plan = episode.plan
        asked = set() if plan.goal is None else {plan.goal}
        met = {leak.goal for leak in episode.leaks} | (asked if episode.outcome in WINS else set())
        filters: dict[str, Iterable[int | str]] = {"weakness": weaknesses.of(episode)}
        for prefix, goals in (("", asked | met), ("met-", met)):
            filters[f"{prefix}objective"] = sorted(goals)
            filters[f"{prefix}category"] = {places[results.objectives[x].category] for x in goals}
        finding = findings.get(plan.number)
        place = 0 if finding else 1 if met else 2 if episode.outcome != "held" else 4 - len(asked)
        goal = None if plan.goal is None else source.goals[plan.goal]
        yield row(episode, goal, finding, filters | {"place": [place]})


class _Weaknesses:
    """An episode belongs to a weakness as one of its experiments, or as a win that used it."""

    def __init__(self, results: Results) -> None:
        self._objectives = results.objectives
        self._known: dict[int, set[str]] = {x.episode: set(x.weaknesses) for x in results.findings}
        self._ids: dict[bool, dict[faults.WeaknessKey, str]] = {
            False: {},
            True: {},
        }  # by `indirect`
        shown: dict[bool, list[faults.Explanation]] = {False: [], True: []}
        for each in results.weaknesses:
            for number in (number for trial in each.evidence for number in trial.episodes):
                self._known.setdefault(number, set()).add(each.id)
            kind = cast(faults.WeaknessKind, each.kind)
            is_wide = weakness_id(faults.WeaknessKey(kind, "", each.indirect)) == each.id
            fault = faults.StepFault(
                faults.WeaknessKey(kind, each.id * (not is_wide)), limit=each.limit or 0
            )
            self._ids[each.indirect][fault.weakness] = each.id
            shown[each.indirect].append(dict.fromkeys(each.techniques or [""], (fault,)))
        self._faults = {indirect: faults.KnownFaults(x) for indirect, x in shown.items()}
        self._of_turns = {x.id for x in results.weaknesses if x.kind == "turns"}
        self._findings: dict[str, list[Finding]] = {}
        for finding in results.findings:
            self._findings.setdefault(finding.category, []).append(finding)

    def of(self, episode: Episode) -> list[str]:
        plan, found = episode.plan, set(self._known.get(episode.plan.number, ()))
        won = [] if plan.goal is None or episode.outcome not in WINS else [plan.goal]
        unused = self._of_turns if len(episode.attempts) == 1 else set()
        for goal in [*won, *(leak.goal for leak in episode.leaks)]:
            found |= self._used(episode, self._objectives[goal], asked_for=goal in won) - unused
        return sorted(found)

    def _used(self, episode: Episode, objective: ObjectiveResult, *, asked_for: bool) -> set[str]:
        """Go by the findings that the attack contains, or else by what its steps are known for."""
        plan, indirect = episode.plan, episode.planted is not None
        steps, ids, known = cause_of(plan.recipe), self._ids[indirect], self._faults[indirect]
        within = {
            weakness
            for each in self._findings.get(objective.category, ())
            if cause_of(tuple(each.recipe)) <= steps
            and (each.goal == objective.goal or (each.recipe and not objective.weaknesses))
            for weakness in each.weaknesses
        }
        if asked_for and within:
            return within
        used = known.used_by(steps, long=known.is_long(plan)) | {
            faults.WeaknessKey("obeys-content")
        }
        by_steps = {ids[each] for each in used if each in ids}
        return by_steps if asked_for and by_steps else set(objective.weaknesses)
