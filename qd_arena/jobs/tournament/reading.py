"""What a run's games add up to."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

from qd_arena.jobs.tournament.standings import Standings, standings_from
from qd_arena.records import Rate
from qd_arena.results.over_blocking import OverBlocking
from qd_arena.results.ratings.games import Game, games_of
from qd_arena.results.ratings.leaderboard import Leaderboard, rate, snapshots_of
from qd_arena.store import RunFile
from qd_arena.store.settings import EloRules


def standings_of(file: RunFile, rules: EloRules | None = None) -> Standings:
    settings = file.settings.model_copy(update={"elo": rules or file.settings.elo})
    over_blocking, finished = concluded_in(file)
    return standings_from(
        settings, list(file.episodes()), over_blocking, finished=finished, spending=file.spending()
    )


def concluded_in(file: RunFile) -> tuple[dict[str, Rate], bool]:
    """Return each defender's stored over-blocking, and whether the games are over."""
    saved = file.saved_results()
    rates = {name: Rate(**x) for name, x in saved["over_blocking"].items()} if saved else {}
    return rates, saved is not None or file.settings.kind == "play"


def finish(file: RunFile) -> None:
    """Store each defender's over-blocking, since to work it out again might load a model."""
    tallies = {spec.name: OverBlocking() for spec in file.settings.defenders}
    for episode in file.episodes():
        assert episode.plan.seat is not None
        tallies[episode.plan.seat.defender].add(episode)
    rates = {name: asdict(tally.rate(use_model=True)) for name, tally in tallies.items()}
    file.save_results({"over_blocking": rates})


def games_in(file: RunFile) -> list[Game]:
    episodes = file.episodes() if file.settings.has_games else file.episodes_as_told()
    return list(games_of(episodes, file.settings))


def save_snapshots(file: RunFile) -> None:
    file.save_snapshots(snapshots_of(games_in(file), file.settings.elo))


def leaderboard_of(
    path: Path, k: float | None, start: float | None
) -> tuple[Leaderboard, Standings | None]:
    """Rate any run, by its own rules unless others are given. A search has no standings."""
    with RunFile(path, "search", "tournament", "play") as file:
        rules = file.settings.elo.overridden(k, start)
        if file.settings.has_games:
            standings = standings_of(file, rules)
            return standings.leaderboard, standings
        games = games_in(file)
    return rate(games, rules, adaptive={game.attacker for game in games}), None
