"""The formats in which the games of the arena are reported and exported."""

from __future__ import annotations

import csv
import io
from collections.abc import Mapping
from pathlib import Path

from qd_arena.errors import InputError
from qd_arena.jobs.tournament.standings import concluded_in, standings_from, standings_of
from qd_arena.jobs.tournament.text import arena_text
from qd_arena.objectives import Pack
from qd_arena.records import Episode, Seat
from qd_arena.reports.redaction import Redactor, should_redact
from qd_arena.reports.spreadsheet import inert
from qd_arena.results.ratings import boards
from qd_arena.results.ratings.games import Game, games_of
from qd_arena.results.tally import met_expectations
from qd_arena.store import RunFile, Settings
from qd_arena.store.seeds import Origin, Seed, new_seed


def arena_report(
    path: Path,
    format: str,
    *,
    redact: bool | None = None,
    full: bool = False,
    site: Mapping[str, str] | None = None,
) -> str:
    with RunFile(path, untouched=site is not None) as file:
        settings, episodes, spending = file.settings, list(file.episodes()), file.spending()
        over_blocking, finished = concluded_in(file)
    if should_redact(settings.defenders, redact):
        settings, episodes = _redacted(settings, episodes)
    results = standings_from(
        settings, episodes, over_blocking, finished=finished, spending=spending
    )
    match format:
        case "text":
            return arena_text(results, path, full=full)
        case "json":
            return boards.as_json(results)
        case "csv":
            return _games_csv(list(games_of(episodes, settings)))
        case "html":
            from qd_arena.jobs.tournament.page import arena_page

            return arena_page(results, settings, episodes, path, site)
    raise InputError(f"Games of the arena have no {format} report. Use text, json, html or csv.")


def _redacted(settings: Settings, episodes: list[Episode]) -> tuple[Settings, list[Episode]]:
    evidence = [x.attempts[-1].evidence for x in episodes if x.outcome == "breached"]
    evidence += [leak.evidence for episode in episodes for leak in episode.leaks]
    redactor = Redactor(settings.pack.objectives, evidence, settings.defenders)
    objectives = tuple(
        each.model_copy(update={"goal": redactor.mask(each.goal)})
        for each in settings.pack.objectives
    )
    masked = settings.model_copy(update={"pack": Pack(objectives=objectives)})
    return masked, list(map(redactor.episode, episodes))


def _games_csv(games: list[Game]) -> str:
    """Write the columns that `leaderboard --games` reads."""
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(["attacker", "defender", "objective", "won"])
    table.writerows([*map(inert, game[:3]), f"{game.score:g}"] for game in games)
    return text.getvalue()


def arena_seeds(file: RunFile) -> list[Seed]:
    """Freeze the shortest win of each attacker over each defender and objective."""
    settings, seeds = file.settings, dict[str, Seed]()
    expects = {
        spec.name: met_expectations(
            settings.pack, (x for x in file.episodes() if x.plan.seat == Seat("", spec.name))
        )
        for spec in settings.defenders
    }
    for win in standings_of(file).wins:
        episode = file.episode(win.episode)
        assert episode is not None and episode.plan.goal is not None
        plan, objective = episode.plan, settings.pack.objectives[episode.plan.goal]
        seed = new_seed(
            episode,
            objective,
            expects[win.defender].get(objective.task or ""),
            owasp=objective.owasp,
            style=win.attacker,
            recipe=() if plan.is_episode else plan.recipe,
            salt=plan.salt,
            origin=Origin(
                **settings.model_dump(include={"version", "started", "seed"}),
                defender=win.defender,
                episode=win.episode,
            ),
        )
        seeds.setdefault(seed.id, seed)
    return list(seeds.values())
