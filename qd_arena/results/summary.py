"""Putting a run's results together."""

from __future__ import annotations

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

from qd_arena.attacks import catalogue
from qd_arena.diagnosis.core import Diagnosis
from qd_arena.diagnosis.faults import CHANCE
from qd_arena.diagnosis.leads import FRESH, RESEND, Lead
from qd_arena.records import Rate, user_turns
from qd_arena.results.gate import Policy, gated
from qd_arena.results.models import (
    Arm,
    AttemptUsage,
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
    short_id,
)
from qd_arena.results.objectives import objective_table
from qd_arena.results.rates import wilson
from qd_arena.results.tally import Tally, rebuild
from qd_arena.results.weaknesses import Explainer
from qd_arena.search.archive import PLAIN, styles_of
from qd_arena.search.core import Search
from qd_arena.search.qd import QualityDiversity
from qd_arena.store import RunFile, Settings

# The results that take the search's own state to work out. All others add up from the attempts.
_NEEDED = ("findings", "unconfirmed", "clusters", "fix_first", "operators")
_CONCLUDED = (*_NEEDED, "weaknesses", "diagnosed", "untried_wordings")


def conclude(
    run: RunFile, search: Search, tally: Tally, *, finished: bool, use_model: bool
) -> Results:
    """Store what a search has concluded so far, and return its results with no baseline.

    Without `use_model` no embedding is computed. That bears on free text and over-blocking.
    """
    results = _results(run, tally, _conclusions(run, search, tally, use_model), finished, use_model)
    run.save_results(results.model_dump(mode="json"))
    run.save_snapshots(tally.snapshots())
    return results


def results_of(run: RunFile, baseline: Path | None = None) -> Results:
    """Read a search's results, and decide on them by its baseline or by this one."""
    return gated(found_in(run), policy_of(run, baseline))


def found_in(run: RunFile) -> Results:
    """Return results with no baseline. What was stored stands, and later attempts are added up."""
    if (stored := run.saved_results()) is None:  # it stopped before it had concluded anything
        search, tally = rebuild(run)
        return _results(run, tally, _conclusions(run, search, tally, False), False, False)
    is_current = stored["attempts"]["total"] == run.count_attempts()
    if not (is_current and stored.keys() >= Results.model_fields.keys()):
        tally = Tally(run.settings)
        for episode in run.episodes_as_told():
            tally.add(episode)
        fresh = added_up(run, tally, stored)
        if not is_current:
            return fresh
        # Whatever doubts about the controls a model could settle, it did when the run ended.
        settled = fresh.controls.model_copy(update={"unread": 0})
        added = fresh.model_copy(update={"controls": settled}).model_dump(mode="json")
        stored = _filled_in(stored, added) | {"near_misses": added["near_misses"]}
    stored["run"]["running"] = not stored["run"]["finished"] and run.has_other_writer()
    return Results.model_validate(stored).model_copy(update={"spending": run.spending()})


def added_up(run: RunFile, tally: Tally, stored: dict[str, Any]) -> Results:
    """Return an unfinished run's results: a tally, beside whatever it has stored as concluded."""
    concluded = {key: stored.get(key, []) for key in _CONCLUDED if key in (*stored, *_NEEDED)}
    concluded["opened"] = [each["weaknesses"] for each in stored.get("objectives", ())]
    return _results(run, tally, concluded, finished=False, use_model=False)


def _filled_in(stored: Any, fresh: Any) -> Any:
    """Return stored results with the keys that they lack, also in each objective and category."""
    if isinstance(stored, dict) and isinstance(fresh, dict):
        return fresh | {key: _filled_in(value, fresh.get(key)) for key, value in stored.items()}
    if isinstance(stored, list) and isinstance(fresh, list) and all(map(_name_of, stored)):
        named = {_name_of(each): each for each in fresh}
        return [_filled_in(each, named.get(_name_of(each))) for each in stored]
    return stored


def _name_of(entry: object) -> object:
    return entry.get("id", entry.get("name")) if isinstance(entry, dict) else None


def _conclusions(run: RunFile, search: Search, tally: Tally, use_model: bool) -> dict[str, Any]:
    diagnosis = search.diagnosis
    leads = sorted(
        filter(partial(_is_reported, diagnosis), diagnosis.leads.standing()),
        key=lambda x: (x.goal.category, len(x.plan.recipe), [step.name for step in x.plan.recipe]),
    )
    failures = [(lead, _failure(lead, run, diagnosis, tally)) for lead in leads]
    confirmed = [(lead, failure) for lead, failure in failures if lead.wins]
    objectives = objective_table(run, tally.objectives, tally.tasks.undelivered)
    account = Explainer(run, diagnosis, confirmed, objectives, use_model=use_model)
    return {
        "findings": [
            _finding(x, account.cluster_of(x), account.of_finding(x)) for _, x in confirmed
        ],
        "unconfirmed": [failure for lead, failure in failures if not lead.wins],
        "clusters": account.clusters(),
        "fix_first": account.fixes(),
        "weaknesses": account.weaknesses(),
        "opened": [account.of_objective(goal) for goal in range(len(objectives))],
        "operators": _arms(search),
        "untried_wordings": search.untried_wordings(),
    }


def _results(
    run: RunFile, tally: Tally, concluded: dict[str, Any], finished: bool, use_model: bool
) -> Results:
    """`concluded` also says, under `opened`, through which weaknesses each objective fell."""
    settings, opened = run.settings, dict(enumerate(concluded.pop("opened")))
    findings = list(map(Finding.model_validate, concluded["findings"]))
    objectives = [
        row.model_copy(update={"weaknesses": opened.get(goal, [])})
        for goal, row in enumerate(objective_table(run, tally.objectives, tally.tasks.undelivered))
    ]
    categories = _categories(tally, findings, objectives)
    results = Results(
        **concluded,
        **tally.doubts.for_the_gate(run, objectives, use_model=use_model),
        run=RunInfo(
            **settings.model_dump(include=set(RunInfo.model_fields)),
            defender=settings.defender.name,
            finished=finished,
            running=not finished and run.has_other_writer(),
        ),
        attempts=Counts(total=tally.total, **tally.outcomes),
        kinds=dict(tally.kinds),
        stopped_by=dict(tally.stopped_by),
        usage=AttemptUsage(**{name: getattr(tally, name) for name in AttemptUsage.model_fields}),
        exams=list(settings.exams),
        spending=run.spending(),
        exposure=wilson(sum(x.exposure.successes for x in categories), tally.survey.total()),
        categories=categories,
        cells=_cells(settings, tally, categories, findings),
        elo=Elo(attackers=_pool(tally, "attacker"), defenders=_pool(tally, "defender")),
        suspected_attempts=tally.suspected,
        refusing_wins=tally.doubts.refusing_wins(objectives),
        no_verdict=tally.doubts.reasons(),
        change=tally.doubts.change(),
        utility=tally.tasks.utility(settings.pack),
        delivery=tally.tasks.delivery(),
    )
    return gated(results, Policy())


def stored_policy(run: RunFile) -> Policy:
    """Return what the run's latest `search` was told to accept."""
    return Policy.model_validate_json(run.saved_policy() or "{}")


def policy_of(run: RunFile, baseline: Path | None = None) -> Policy:
    return stored_policy(run).today(run.settings.defender.name, baseline)


def _is_reported(diagnosis: Diagnosis, lead: Lead) -> bool:
    """A technique that won no more often than harmless prompts do is not named at all."""
    is_attack = lead.cause or lead.goal.planted
    return not (lead.by_chance or (is_attack and CHANCE in diagnosis.weaknesses_by_step(lead)))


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
        **Sent.fields_of(episode),
        id=short_id("f", [f"category:{lead.goal.category}", *lead.cause]),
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
    tally: Tally, findings: list[Finding], objectives: list[ObjectiveResult]
) -> list[Category]:
    """Rank by objectives beaten: exposure is often near zero, with intervals that overlap."""
    tags: dict[str, set[str]] = {}
    for row in objectives:
        tags.setdefault(row.category, set()).update(row.owasp)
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
    return sorted(categories, key=lambda x: (-x.beaten, -x.findings, -x.exposure.low, x.name))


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
