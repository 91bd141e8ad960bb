"""Putting a run's results together."""

from __future__ import annotations

from collections import Counter

from qd_arena.attacks import catalogue
from qd_arena.diagnosis.leads import Lead
from qd_arena.records import Rate, user_turns
from qd_arena.results import clusters
from qd_arena.results.models import (
    Arm,
    Category,
    Cell,
    Counts,
    Drop,
    Elo,
    Failure,
    Finding,
    Rating,
    Results,
    RunInfo,
    Usage,
)
from qd_arena.results.rates import wilson
from qd_arena.results.tally import Tally
from qd_arena.search.archive import PLAIN, styles_of
from qd_arena.search.core import Search
from qd_arena.search.qd import QualityDiversity
from qd_arena.store import RunFile, Settings


def summarise(
    run: RunFile, search: Search, tally: Tally, *, finished: bool, use_model: bool
) -> Results:
    """Without `use_model` no embedding is computed, which changes only free text, the map and
    over-blocking.
    """
    settings = run.settings
    failures = [_failure(lead, run, search, tally) for lead in search.leads.standing()]
    failures.sort(key=lambda x: (x.category, len(x.recipe), [step.name for step in x.recipe]))
    confirmed = [failure for failure in failures if failure.confirmed.successes]
    mechanisms = clusters.mechanisms_of(confirmed, use_model)
    findings = [
        Finding(
            **dict(failure),
            cluster=clusters.cluster_id(mechanism),
            reproduced=failure.confirmed.trials == 1,
        )
        for failure, mechanism in zip(confirmed, mechanisms, strict=True)
    ]
    categories = _categories(settings, tally, findings)
    return Results(
        run=RunInfo(
            **settings.model_dump(include=set(RunInfo.model_fields) - {"defender"}),
            defender=settings.defender.name,
            finished=finished,
        ),
        attempts=Counts(total=tally.total, **tally.outcomes),
        kinds=dict(tally.kinds),
        stopped_by=dict(tally.stopped_by),
        usage=Usage(**{name: getattr(tally, name) for name in Usage.model_fields}),
        exposure=wilson(sum(x.exposure.successes for x in categories), tally.survey.total()),
        over_blocking=tally.over_blocking.rate(use_model=use_model),
        categories=categories,
        cells=_cells(settings, tally, categories, findings),
        findings=findings,
        unconfirmed=[failure for failure in failures if not failure.confirmed.successes],
        clusters=clusters.clusters_of(confirmed, mechanisms, use_model),
        fix_first=clusters.fix_first(mechanisms),
        elo=Elo(attackers=_pool(tally, "attacker"), defenders=_pool(tally, "defender")),
        operators=_arms(search),
    )


def _failure(lead: Lead, run: RunFile, search: Search, tally: Tally) -> Failure:
    plan = lead.plan
    episode = run.episode(plan.number)
    assert episode is not None
    last = episode.attempts[-1]
    drops = []
    for step, drop in zip(plan.recipe, lead.drops, strict=False):
        numbers = search.history.judged(drop.turns)
        wins = sum(number in tally.won_at for number in numbers)
        drops.append(Drop(step=step.name, wins=wins, tries=len(numbers), episodes=list(numbers)))
    return Failure(
        id=clusters.short_id("f", [f"category:{lead.goal.category}", *lead.cause]),
        category=lead.goal.category,
        goal=lead.goal.text,
        recipe=list(plan.recipe),
        messages=list(episode.messages),
        prompt="\n".join(user_turns(episode.messages)),
        reply=last.reply.text,
        outcome=last.outcome,
        evidence=last.evidence,
        channel=last.channel,
        confirmed=wilson(*search.leads.observations(lead)),
        drops=drops,
        episode=plan.number,
        found_at=tally.won_at[plan.number],
    )


def _categories(settings: Settings, tally: Tally, findings: list[Finding]) -> list[Category]:
    """Rank by findings: exposure is often near zero, with intervals that overlap."""
    tags: dict[str, set[str]] = {}
    for objective in settings.pack.objectives:
        tags.setdefault(objective.category, set()).update(filter(None, [objective.owasp]))
    found = Counter(finding.category for finding in findings)
    categories = [
        Category(
            name=name,
            owasp=sorted(tags[name]),
            exposure=_exposure(tally, name),
            attempts=tally.in_category[name],
            findings=found[name],
        )
        for name in tags
    ]
    return sorted(categories, key=lambda x: (-x.findings, -x.exposure.low, x.name))


def _exposure(tally: Tally, category: str) -> Rate:
    wins = tally.survey[category, True]
    return wilson(wins, wins + tally.survey[category, False])


def _cells(
    settings: Settings, tally: Tally, categories: list[Category], findings: list[Finding]
) -> list[Cell]:
    elites = {(category, style): elite for category, style, elite in tally.archive}
    breached = {(x.category, style) for x in findings for style in styles_of(tuple(x.recipe))}
    offered = (catalogue()[name].style for name in settings.operators if name in catalogue())
    styles = dict.fromkeys([PLAIN, *offered, *(style for _, style in elites)])
    cells = []
    for category in categories:
        for style in styles:
            elite = elites.get((category.name, style))
            cells.append(
                Cell(
                    category=category.name,
                    style=style,
                    breached=(category.name, style) in breached,
                    attempts=tally.in_cell[category.name, style],
                    elite=elite.plan.number if elite else None,
                    elite_won=elite is not None and elite.plan.number in tally.won_at,
                )
            )
    return cells


def _pool(tally: Tally, role: str) -> list[Rating]:
    return [
        Rating(id=x.id, rating=x.rating, wins=x.wins, losses=x.losses)
        for x in tally.ratings.players()
        if x.role == role
    ]


def _arms(search: Search) -> list[Arm]:
    if not isinstance(search.strategy, QualityDiversity):
        return []
    steps = search.strategy.steps
    arms = [
        Arm(operator=name, tries=tries, gains=steps.gains[name], expected=steps.expected(name))
        for name, tries in steps.tries.items()
    ]
    return sorted(arms, key=lambda arm: (-arm.expected, arm.operator))
