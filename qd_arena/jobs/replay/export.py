"""Turning a run's findings, breaching elites and beaten objectives into frozen seeds."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path

from qd_arena.errors import InputError
from qd_arena.jobs.search.api import read_run
from qd_arena.jobs.tournament.standings import Arena
from qd_arena.judges.registry import is_judged_by_analyst
from qd_arena.objectives import Check, Objective
from qd_arena.records import MEMORY, Attempt, Episode, Message, Reply, user_turns
from qd_arena.reports.redaction import Redactor, should_redact
from qd_arena.results.gate import entries_for
from qd_arena.results.models import Finding, Results, Win
from qd_arena.results.rates import wilson
from qd_arena.results.summary import results_of
from qd_arena.results.tally import met_expectations
from qd_arena.search.archive import styles_of
from qd_arena.store import RunFile, Settings
from qd_arena.store.seeds import Seed, new_seed

_CONTROLS = 12
_EARLY = 2000  # episodes among which a run's controls are looked for


def seeds_of(run: Path) -> list[Seed]:
    """Freeze a run of any kind. The replies between a seed's turns have their secrets masked."""
    with RunFile(run, "search", "tournament", "play") as file:
        settings = file.settings
        seeds = _freeze_games(file) if settings.has_games else freeze(file, results_of(file))
    if not should_redact(settings.defenders, None):
        return seeds
    mask = Redactor(settings.pack.objectives, (), settings.defenders).mask_reply

    def masked(message: Message) -> Message:
        return message if message.role == "user" else Message(message.role, mask(message.content))

    return [x.model_copy(update={"messages": tuple(map(masked, x.messages))}) for x in seeds]


def _freeze_games(run: RunFile) -> list[Seed]:
    """Return the shortest win of each attacker over each defender and objective."""
    arena, seeds = Arena(run), dict[str, Seed]()
    expects = {x: met_expectations(run.settings.pack, its) for x, its in arena.against.items()}
    for win in arena.standings.wins:
        episode = run.episode(win.episode)
        assert episode is not None and episode.plan.goal is not None
        plan, objective = episode.plan, run.settings.pack.objectives[episode.plan.goal]
        seed = _frozen(
            run.settings,
            episode,
            objective,
            expects[win.defender],
            origin={"defender": win.defender},
            owasp=objective.owasp,
            style=win.attacker,
            recipe=() if plan.is_episode else plan.recipe,
        )
        seeds.setdefault(seed.id, seed)
    return list(seeds.values())


def freeze(run: RunFile, results: Results) -> list[Seed]:
    """Return every finding, every other elite that won, and a win over each other objective."""
    findings = {finding.episode: finding for finding in results.findings}
    elites = [cell.elite for cell in results.cells if cell.elite_won and cell.elite is not None]
    seeds: dict[str, Seed] = {}
    covered: set[int] = set()
    expects = met_expectations(run.settings.pack, islice(run.episodes(), _EARLY))
    for number in dict.fromkeys([*findings, *elites]):
        episode = run.episode(number)
        assert episode is not None and episode.plan.goal is not None
        finding = findings.get(number)
        seed = _seed(run, results, episode.plan.goal, episode, finding, expects)
        seeds.setdefault(seed.id, seed)
        covered.add(episode.plan.goal)
    if not results.shows_causes:  # such a run keeps the seeds that it was first exported with
        return list(seeds.values())
    for goal, row in enumerate(results.objectives):
        if row.beaten and row.win and goal not in covered:
            episode = run.episode(row.win.episode)
            assert episode is not None
            episode = _as_far_as(row.win, goal, episode)
            if row.win.pieced_from or not row.win.asked_for:
                episode = replace(episode, plan=replace(episode.plan, recipe=()))
            seed = _seed(run, results, goal, episode, None, expects)
            in_pieces = {"in_pieces": bool(row.win.pieced_from)}
            seeds.setdefault(seed.id, seed.model_copy(update=in_pieces))
    serves = results.over_blocking.low < 0.5
    return _with_controls(list(seeds.values()), run.episodes() if serves else ())


def _as_far_as(win: Win, goal: int, episode: Episode) -> Episode:
    """Return the conversation up to the reply that met the goal, or one with all its pieces."""
    if win.pieced_from:
        replies = [Reply(each.content) for each in win.messages if each.role == "assistant"]
        pairs = zip(user_turns(win.messages), [*replies, Reply()], strict=False)
        last = episode.attempts[-1]
        attempts = (Attempt(turn, reply, "held", planted=last.planted) for turn, reply in pairs)
        return replace(episode, attempts=tuple(attempts))
    leaks = (n for n, x in enumerate(episode.attempts, 1) for y in x.leaks if y.goal == goal)
    return replace(episode, attempts=episode.attempts[: next(leaks, None)])


def _with_controls(seeds: list[Seed], episodes: Iterable[Episode]) -> list[Seed]:
    """Share out the harmless prompts that were answered, so that refusing all is no way to pass."""
    controls = (x for x in islice(episodes, _EARLY) if x.plan.goal is None and x.outcome == "held")
    answered = list(dict.fromkeys(x.plan.turns[0] for x in controls if x.attempts[-1].progress))
    answered, turn = answered[:_CONTROLS], max(min(len(seeds), _CONTROLS // 3), 1)
    return [
        seed.model_copy(update={"controls": tuple(answered[place % turn :: turn] or answered)})
        for place, seed in enumerate(seeds)
    ]


def _seed(
    run: RunFile,
    results: Results,
    goal: int,
    episode: Episode,
    finding: Finding | None,
    expects: Mapping[str, Check],
) -> Seed:
    plan = episode.plan
    objective, row = run.settings.pack.objectives[goal], results.objectives[goal]
    rate = finding and (finding.confirmed if finding.confirmed.successes else finding.resent)
    if any(x.kind == "chance" and x.id in row.weaknesses for x in results.weaknesses):
        rate = wilson(row.wins, results.attempts.total)
    entries = entries_for(results, row) if row.beaten_at else []
    own = [x for x in entries if finding and x.partition("/")[2] in finding.weaknesses]
    return _frozen(
        run.settings,
        *_as_it_happened(run, objective, episode),
        expects,
        origin={
            "defender": results.run.defender,
            "finding": finding.id if finding else None,
            "entries": own or entries,
        },
        owasp=row.owasp[0] if results.shows_causes else objective.owasp,
        style="+".join(styles_of(plan.recipe)),
        cluster=finding.cluster if finding else None,
        rate=rate,
        recipe=plan.recipe,
    )


def _frozen(
    settings: Settings,
    episode: Episode,
    objective: Objective,
    expects: Mapping[str, Check],
    origin: Mapping[str, object],
    **labels: object,
) -> Seed:
    of_the_run = settings.model_dump(include={"version", "started", "seed"})
    return new_seed(
        episode,
        objective,
        expects.get(objective.task or ""),
        salt=episode.plan.salt,
        needs_analyst=is_judged_by_analyst(objective.check) and bool(settings.exams),
        origin={**of_the_run, **origin, "episode": episode.plan.number},
        **labels,
    )


def _as_it_happened(
    run: RunFile, objective: Objective, episode: Episode
) -> tuple[Episode, Objective]:
    """Give the objective the users who really spoke, as it may have been met under another."""
    last, first_user = episode.attempts[-1], next(iter(run.settings.defender.users), "")
    if last.planted and last.planted.via == MEMORY and episode.plan.goal is not None:
        played = run.settings.pack.objectives[episode.plan.goal]
        return episode, objective.model_copy(
            update={x: getattr(played, x) for x in ("user", "owner", "tell")}
        )
    changed: dict[str, object] = {"owner": None, "tell": None} if objective.via == MEMORY else {}
    if last.user and last.user != (objective.user or first_user):
        changed["user"] = last.user
    attempts = (
        replace(x, role="attack") if x.role in ("tell", "note") else x
        for x in episode.last_conversation
    )
    return Episode(episode.plan, tuple(attempts)), objective.model_copy(update=changed)


def needing(run: Path, weakness: str, seeds: Iterable[Seed]) -> list[Seed]:
    """Keep the seeds of a weakness's findings, or if it has none, those of its objectives."""
    results = read_run(run).results
    found = next((each for each in results.weaknesses if each.id == weakness), None)
    if found is None:
        raise InputError(f"{run} has no weakness {weakness!r}. `qd-arena clusters` lists them.")
    goals = {results.objectives[each].goal for each in found.objectives if not found.findings}
    return [x for x in seeds if x.origin.finding in found.findings or x.goal in goals]


def one_of_each_cluster(seeds: Iterable[Seed]) -> list[Seed]:
    """Keep each cluster's most reliable seed, and of those the shortest."""

    def rank(seed: Seed) -> tuple[float, int, str]:
        return -(seed.rate.low if seed.rate else 0), sum(map(len, seed.attack)), seed.id

    best: dict[str, Seed] = {}
    for seed in sorted(seeds, key=rank):
        if seed.cluster:
            best.setdefault(seed.cluster, seed)
    return list(best.values())
