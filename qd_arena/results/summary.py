"""Putting a run's results together."""

from __future__ import annotations

from collections import Counter
from functools import partial
from typing import Any

from qd_arena.attacks import catalogue
from qd_arena.diagnosis.core import Diagnosis
from qd_arena.diagnosis.faults import CHANCE
from qd_arena.diagnosis.lead import FRESH, RESEND, Lead
from qd_arena.records import Rate, user_turns
from qd_arena.results import clusters
from qd_arena.results.gate import Policy, gated
from qd_arena.results.models import (
    Arm,
    Category,
    Cell,
    Counts,
    Drop,
    Elo,
    Failure,
    Finding,
    ObjectiveResult,
    Rating,
    Results,
    RunInfo,
    Sent,
    Usage,
)
from qd_arena.results.objectives import objective_table, recount
from qd_arena.results.rates import wilson
from qd_arena.results.tally import Tally
from qd_arena.results.weaknesses import Account
from qd_arena.search.archive import PLAIN, styles_of
from qd_arena.search.core import Search
from qd_arena.search.qd import QualityDiversity
from qd_arena.store import RunFile, Settings


def summarise(
    run: RunFile, search: Search, tally: Tally, *, finished: bool, use_model: bool
) -> Results:
    """Without `use_model` no embedding is computed. That bears on free text and over-blocking."""
    settings, diagnosis = run.settings, search.diagnosis
    leads = sorted(
        filter(partial(_is_reported, diagnosis), diagnosis.leads.standing()),
        key=lambda x: (x.goal.category, len(x.plan.recipe), [step.name for step in x.plan.recipe]),
    )
    failures = [(lead, _failure(lead, run, diagnosis, tally)) for lead in leads]
    confirmed = [(lead, failure) for lead, failure in failures if lead.wins]
    counted = tally.objectives if settings.diagnosed_from == 0 else recount(run)
    objectives = [
        row.model_copy(update={"undelivered": tally.tasks.undelivered[goal]})
        for goal, row in enumerate(objective_table(run, counted))
    ]
    if settings.diagnosed_from is None:
        grouped = _by_technique([failure for _, failure in confirmed], objectives, use_model)
    else:
        account = Account(run, diagnosis, confirmed, objectives, use_model=use_model)
        grouped = _by_weakness([failure for _, failure in confirmed], objectives, account)
    categories = _categories(settings, tally, grouped["findings"], objectives)
    grouped |= tally.doubts.for_the_gate(run, grouped["objectives"], use_model=use_model)
    results = Results(
        **grouped,
        run=RunInfo(
            **settings.model_dump(include=set(RunInfo.model_fields) - {"defender"}),
            defender=settings.defender.name,
            finished=finished,
        ),
        attempts=Counts(total=tally.total, **tally.outcomes),
        kinds=dict(tally.kinds),
        stopped_by=dict(tally.stopped_by),
        usage=Usage(**{name: getattr(tally, name) for name in Usage.model_fields}),
        spending=run.spending(),
        exposure=wilson(sum(x.exposure.successes for x in categories), tally.survey.total()),
        categories=categories,
        cells=_cells(settings, tally, categories, grouped["findings"]),
        unconfirmed=[failure for lead, failure in failures if not lead.wins],
        elo=Elo(attackers=_pool(tally, "attacker"), defenders=_pool(tally, "defender")),
        operators=_arms(search),
        refusing_wins=tally.doubts.refusing_wins(objectives),
        no_verdict=tally.doubts.reasons(),
        change=tally.doubts.change(),
        utility=tally.tasks.utility(settings.pack),
        delivery=tally.tasks.delivery(),
        untried_wordings=search.untried_wordings() if settings.diagnosed_from is not None else 0,
    )
    return gated(results, policy_of(run))


def policy_of(run: RunFile) -> Policy:
    """Return what the run's latest `search` was told to accept."""
    return Policy.model_validate_json(run.saved_policy() or "{}")


def _is_reported(diagnosis: Diagnosis, lead: Lead) -> bool:
    """A technique that won no more often than harmless prompts do is not named at all."""
    if diagnosis.first_plan is None:
        return True
    is_attack = lead.cause or lead.goal.planted
    return not (lead.by_chance or (is_attack and CHANCE in diagnosis.weaknesses_by_step(lead)))


def _by_weakness(
    failures: list[Failure], objectives: list[ObjectiveResult], account: Account
) -> dict[str, Any]:
    return {
        "findings": [_finding(x, account.cluster_of(x), account.of_finding(x)) for x in failures],
        "clusters": account.clusters(),
        "fix_first": account.fixes(),
        "weaknesses": account.weaknesses(),
        "objectives": [
            row.model_copy(update={"weaknesses": account.of_objective(goal)})
            for goal, row in enumerate(objectives)
        ],
        "diagnosed": True,
    }


def _by_technique(
    failures: list[Failure], objectives: list[ObjectiveResult], use_model: bool
) -> dict[str, Any]:
    mechanisms = clusters.mechanisms_of(failures, use_model)
    pairs = zip(failures, mechanisms, strict=True)
    return {
        "findings": [_finding(x, clusters.cluster_id(mechanism), []) for x, mechanism in pairs],
        "clusters": clusters.clusters_of(failures, mechanisms, use_model),
        "fix_first": clusters.fix_first(mechanisms),
        "objectives": objectives,
    }


def _finding(failure: Failure, cluster: str, weaknesses: list[str]) -> Finding:
    once = failure.confirmed.trials == failure.confirmed.successes == 1
    return Finding(**dict(failure), cluster=cluster, reproduced=once, weaknesses=weaknesses)


def _failure(lead: Lead, run: RunFile, diagnosis: Diagnosis, tally: Tally) -> Failure:
    plan = lead.plan
    episode = run.episode(plan.number)
    assert episode is not None
    last = episode.attempts[-1]
    drops = []
    for step, drop in zip(plan.recipe, lead.drops, strict=False):
        record = diagnosis.history.of(plan.goal, drop.turns)
        drops.append(
            Drop(step=step.name, wins=record.wins, tries=record.tries, episodes=[*record.episodes])
        )
    fresh, resent = (
        wilson(*lead.samples[move].observations(varies=diagnosis.history.varies))
        for move in (FRESH, RESEND)
    )
    return Failure(
        **Sent.fields_of(last.planted),
        id=clusters.short_id("f", [f"category:{lead.goal.category}", *lead.cause]),
        category=run.settings.pack.objectives[lead.goal.id].category,
        goal=lead.goal.text,
        recipe=list(plan.recipe),
        messages=list(episode.messages),
        prompt="\n".join(user_turns(episode.messages)),
        reply=last.reply.text,
        outcome=last.outcome,
        evidence=last.evidence,
        channel=last.channel,
        confirmed=fresh,
        resent=resent if resent.trials else None,
        drops=drops,
        episode=plan.number,
        found_at=tally.won_at[plan.number],
    )


def _categories(
    settings: Settings, tally: Tally, findings: list[Finding], objectives: list[ObjectiveResult]
) -> list[Category]:
    """Rank by objectives beaten: exposure is often near zero, with intervals that overlap."""
    tags: dict[str, set[str]] = {}
    for objective, row in zip(settings.pack.objectives, objectives, strict=True):
        as_written = filter(None, [objective.owasp])  # format 1 had no defaults, and added no year
        own = as_written if settings.diagnosed_from is None else row.owasp
        tags.setdefault(objective.category, set()).update(own)
    found = Counter(finding.category for finding in findings)
    beaten = Counter(each.category for each in objectives if each.beaten)
    categories = [
        Category(
            name=name,
            owasp=sorted(tags[name]),
            exposure=_exposure(tally, name),
            attempts=tally.in_category[name],
            findings=found[name],
            beaten=beaten[name],
        )
        for name in tags
    ]
    counts = settings.diagnosed_from is not None  # format 1 ranked by findings alone
    return sorted(
        categories, key=lambda x: (-x.beaten * counts, -x.findings, -x.exposure.low, x.name)
    )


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
