"""The cards that open: one for each weakness, objective and distinct failure."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from markupsafe import Markup

from qd_arena.attacks import catalogue
from qd_arena.records import Episode
from qd_arena.reports.html.defence import Defence, Hole
from qd_arena.reports.html.page import macro
from qd_arena.reports.markdown import ticket
from qd_arena.reports.source import ReportSource
from qd_arena.reports.trace import attacks_in
from qd_arena.reports.wording import by_standing, recipe_words, unsettled
from qd_arena.results.models import Experiment, Finding, ObjectiveResult, Weakness

_WORD_AND_SPACE = re.compile(r"\S+|\s+")


@dataclass(frozen=True, slots=True)
class ShownExperiment:
    """An experiment, with the episode that shows it."""

    experiment: Experiment
    episode: Episode
    changed: str  # the passage in which it differs from the first experiment, if that is short


def weakness_cards(source: ReportSource, defence: Defence) -> Iterator[Markup]:
    card = macro("run/weakness.html", "card")
    for hole in defence.holes.values():
        trials = list(_trials(source, hole.weakness))
        yield card(hole, trials, source.results.objectives, ticket_for(source, hole))


def ticket_for(source: ReportSource, hole: Hole) -> str:
    return ticket(source.results, hole.weakness, hole.title, source.replaying(hole.weakness.id))


def objective_cards(source: ReportSource, defence: Defence) -> Iterator[Markup]:
    card, results = macro("run/objective.html", "card"), source.results
    places = {id(each): place for place, each in enumerate(results.objectives)}
    near_misses = {x.objective: x for x in [*unsettled(results), *results.near_misses][::-1]}
    for each in by_standing(results):
        near = near_misses.get(each.id)
        number = _win_of(each, results.findings) if each.win else near.episode if near else None
        episode = None if number is None else source.episode(number)
        holes = [defence.holes[key] for key in each.weaknesses if key in defence.holes]
        place = places[id(each)]
        yield card(results, each, place, episode, holes, near.evidence if near else "")


def failure_cards(source: ReportSource, defence: Defence) -> Iterator[Markup]:
    """Leaks by chance have no attack to show, and so no card."""
    card, results = macro("run/failure.html", "card"), source.results
    findings = {finding.id: finding for finding in results.findings}
    for rank, cluster in enumerate((each for each in results.clusters if each.example), 1):
        example, members = findings[cluster.example], [findings[x] for x in cluster.findings]
        holes = [defence.holes[key] for key in cluster.weaknesses if key in defence.holes]
        episode = source.episode(example.episode)
        yield card(rank, cluster, holes, example, episode, members, catalogue())


def _win_of(objective: ObjectiveResult, findings: list[Finding]) -> int:
    """Return the simplest win, or a finding if that win took another way than the card names."""
    assert objective.win is not None
    named = objective.category, objective.goal, objective.via, objective.weaknesses
    own = [x for x in findings if (x.category, x.goal, x.via, x.weaknesses) == named]
    if objective.weaknesses and own and recipe_words(objective.win) not in map(recipe_words, own):
        return min(own, key=lambda x: (len(x.recipe), len(x.attack))).episode
    return objective.win.episode


def _trials(source: ReportSource, weakness: Weakness) -> Iterator[ShownExperiment]:
    first = None
    for experiment in weakness.evidence:
        if episode := source.episode(experiment.episodes[0]):
            text = attacks_in(episode)[-1].attack
            first = text if first is None else first
            yield ShownExperiment(experiment, episode, _difference(text, first))


def _difference(text: str, other: str) -> str:
    """Return the words between what two texts share at their starts and at their ends."""
    ours, theirs = _WORD_AND_SPACE.findall(text), _WORD_AND_SPACE.findall(other)
    start = _shared_start(ours, theirs)
    end = _shared_start(ours[start:][::-1], theirs[start:][::-1])
    changed = "".join(ours[start : len(ours) - end]).strip()
    return changed if text.count(changed) == 1 and 5 * len(changed) < 4 * len(text) else ""


def _shared_start(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((place for place, (x, y) in pairs if x != y), min(len(one), len(other)))
