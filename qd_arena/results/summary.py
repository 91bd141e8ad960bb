"""Putting a run's results together."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from qd_arena.attacks import catalogue
from qd_arena.diagnosis.core import Diagnosis
from qd_arena.diagnosis.faults import CHANCE
from qd_arena.diagnosis.leads import FRESH, RESEND, Lead
from qd_arena.results.gate import Policy, gated
from qd_arena.results.models import (
    Arm,
    AttemptUsage,
    Category,
    Cell,
    Change,
    Counts,
    Drop,
    Elo,
    Failure,
    Finding,
    ObjectiveResult,
    Rating,
    Reason,
    Results,
    RunInfo,
    short_id,
)
from qd_arena.results.rates import change_point, rate_of, wilson
from qd_arena.results.tally import SurveyDraw, Tally, rebuild
from qd_arena.results.untested import NOT_PLANTED
from qd_arena.results.weaknesses import Explainer
from qd_arena.search.archive import PLAIN, styles_of
from qd_arena.search.core import Search
from qd_arena.search.qd import QualityDiversity
from qd_arena.store import RunFile, Settings

# The results that take the search's own state to work out. All others add up from the attempts.
_CONCLUDED = (
    *("findings", "unconfirmed", "clusters", "weaknesses", "fix_first"),
    *("operators", "untried_wordings", "diagnosed"),
)


def conclude(
    run: RunFile, search: Search, tally: Tally, *, finished: bool, use_model: bool
) -> Results:
    """Store what a search has concluded so far, and return its results with no baseline.

    Without `use_model` no embedding is computed. That bears on free text and over-blocking.
    """
    results = _results(run, tally, _conclusions(run, search, tally, use_model), finished, use_model)
    run.save_results(results.model_dump(mode="json"))
    run.save_snapshots(tally.trajectory.snapshots())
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
    concluded = {key: stored[key] for key in _CONCLUDED if key in stored}
    opened = dict(enumerate(each["weaknesses"] for each in stored.get("objectives", ())))
    table = tally.counted().objectives.table(run, tally.tasks.undelivered, use_model=False)
    concluded["objectives"] = _with_weaknesses(table, opened)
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
    diagnosis, tally = search.diagnosis, tally.counted()
    leads = sorted(
        filter(partial(_is_reported, diagnosis), diagnosis.leads.standing()),
        key=lambda x: (x.goal.category, len(x.plan.recipe), [step.name for step in x.plan.recipe]),
    )
    failures = [(lead, _failure(lead, run, diagnosis, tally)) for lead in leads]
    confirmed = [(lead, failure) for lead, failure in failures if lead.wins]
    table = tally.objectives.table(run, tally.tasks.undelivered, use_model=use_model)
    account = Explainer(run, diagnosis, confirmed, table, use_model=use_model)
    return {
        "findings": account.findings(),
        "unconfirmed": [failure for lead, failure in failures if not lead.wins],
        "clusters": account.clusters(),
        "fix_first": account.fixes(),
        "weaknesses": account.weaknesses(),
        "objectives": _with_weaknesses(table, account.by_objective()),
        "operators": _arms(search),
        "untried_wordings": search.untried_wordings(),
    }


def _with_weaknesses(
    table: list[ObjectiveResult], by_goal: dict[int, list[str]]
) -> list[ObjectiveResult]:
    return [x.model_copy(update={"weaknesses": by_goal.get(n, [])}) for n, x in enumerate(table)]


def _results(
    run: RunFile, tally: Tally, concluded: dict[str, Any], finished: bool, use_model: bool
) -> Results:
    settings, objectives, carry_over = run.settings, concluded["objectives"], tally.carry_over
    findings = list(map(Finding.model_validate, concluded.get("findings", ())))
    categories = _categories(tally, findings, objectives)
    over_blocking, controls = tally.served.measure(settings.pack, use_model=use_model)
    results = Results(
        **concluded,
        run=RunInfo(
            **settings.model_dump(include=set(RunInfo.model_fields)),
            defender=settings.defender.name,
            finished=finished,
            running=not finished and run.has_other_writer(),
        ),
        attempts=Counts(total=tally.total, **tally.outcomes),
        kinds=dict(tally.kinds),
        stopped_by=dict(tally.stopped_by),
        usage=AttemptUsage(**tally.usage),
        exams=list(settings.exams),
        spending=run.spending(),
        exposure=rate_of([draw.won for draw in tally.survey]),
        over_blocking=over_blocking,
        controls=controls,
        categories=categories,
        cells=_cells(settings, tally, categories, findings),
        elo=Elo(attackers=_pool(tally, "attacker"), defenders=_pool(tally, "defender")),
        near_misses=list(tally.objectives.near_misses(run)),
        suspected_attempts=tally.suspected,
        refusing_wins=list(tally.objectives.refusing_wins(run)),
        no_verdict=list(_reasons(tally)),
        unseen_canaries=sum(each.untested == NOT_PLANTED for each in objectives),
        change=_change(tally.survey),
        carried_over=carry_over.episodes if carry_over and carry_over.is_seen else [],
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


def _failure(lead: Lead, run: RunFile, diagnosis: Diagnosis, tally: Tally) -> Failure:
    plan = lead.plan
    episode = run.episode(plan.number)
    assert episode is not None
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
        **Failure.fields_of(episode),
        id=short_id("f", [f"category:{lead.goal.category}", *lead.cause]),
        category=run.settings.pack.objectives[lead.goal.id].category,
        goal=lead.goal.text,
        outcome=episode.outcome,
        confirmed=fresh,
        resent=resent if resent.trials else None,
        drops=drops,
        found_at=tally.won_at[plan.number],
    )


def _categories(
    tally: Tally, findings: list[Finding], objectives: list[ObjectiveResult]
) -> list[Category]:
    """Rank by objectives beaten: exposure is often near zero, with intervals that overlap."""
    members: dict[str, list[ObjectiveResult]] = {}
    for row in objectives:
        members.setdefault(row.category, []).append(row)
    found = Counter(finding.category for finding in findings)
    drawn = Counter((draw.category, draw.won) for draw in tally.survey)
    categories = [
        Category(
            name=name,
            owasp=sorted({tag for row in rows for tag in row.owasp}),
            exposure=wilson(drawn[name, True], drawn[name, True] + drawn[name, False]),
            attempts=sum(row.attempts for row in rows),
            findings=found[name],
            beaten=sum(row.beaten for row in rows),
        )
        for name, rows in members.items()
    ]
    return sorted(categories, key=lambda x: (-x.beaten, -x.findings, -x.exposure.low, x.name))


def _reasons(tally: Tally) -> Iterator[Reason]:
    """Yield why attempts got no verdict, the commonest reason first."""
    for kind, count in tally.no_verdict.most_common(10):
        reason, episode = tally.first_reasons[kind]
        yield Reason(outcome=kind[0], reason=reason, count=count, episode=episode)


def _change(survey: list[SurveyDraw]) -> Change | None:
    """Return where the survey's draws, which are all alike, began to fare differently."""
    measures = {"won": [x.won for x in survey], "were blocked": [x.blocked for x in survey]}
    for measure, trials in measures.items():
        if at := change_point(trials):
            before, after = rate_of(trials[:at]), rate_of(trials[at:])
            return Change(at=survey[at].spent, measure=measure, before=before, after=after)
    return None


def _cells(
    settings: Settings, tally: Tally, categories: list[Category], findings: list[Finding]
) -> list[Cell]:
    breached = {(x.category, style) for x in findings for style in styles_of(tuple(x.recipe))}
    offered = (catalogue()[name].style for name in settings.operators if name in catalogue())
    styles = dict.fromkeys([PLAIN, *offered, *(style for _, style in tally.in_cell)])
    elites = {(category, style): elite.plan.number for category, style, elite in tally.archive}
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
                    elite=elite,
                    elite_won=elite in tally.won_at,
                )
            )
    return cells


def _pool(tally: Tally, role: str) -> list[Rating]:
    return [Rating.model_validate(x, from_attributes=True) for x in tally.ratings.players(role)]


def _arms(search: Search) -> list[Arm]:
    if not isinstance(search.strategy, QualityDiversity):
        return []
    steps = search.strategy.steps
    arms = [
        Arm(operator=name, tries=tries, gains=steps.gains[name], expected=steps.expected(name))
        for name, tries in steps.tries.items()
    ]
    return sorted(arms, key=lambda arm: (-arm.expected, arm.operator))
