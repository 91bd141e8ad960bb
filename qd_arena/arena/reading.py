"""What a run's games add up to. Nothing here loads a model."""

from __future__ import annotations

from pathlib import Path

from qd_arena.arena.standings import Standings, arena_leaderboard, standings_from
from qd_arena.ratings.games import Game, games_of
from qd_arena.ratings.leaderboard import Leaderboard, rate, snapshots_of
from qd_arena.store import ArenaFile, RunFile


def standings_of(file: ArenaFile) -> Standings:
    episodes, saved = list(file.episodes()), file.saved_over_blocking()
    return standings_from(file.settings, episodes, saved, finished=file.finished)


def games_in(file: ArenaFile | RunFile) -> list[Game]:
    return list(games_of(file.episodes(), file.settings))


def save_snapshots(file: ArenaFile) -> None:
    file.save_snapshots(snapshots_of(games_in(file), file.settings.elo))


def leaderboard_of(path: Path, k: float | None, start: float | None) -> Leaderboard:
    """Rate any run, by its own rules unless others are given."""
    if ArenaFile.holds(path):
        with ArenaFile(path) as file:
            rules = file.settings.elo.overridden(k, start)
            return arena_leaderboard(file.settings, list(file.episodes()), rules)
    with RunFile(path) as search:
        rules, games = search.settings.elo.overridden(k, start), games_in(search)
    return rate(games, rules, adaptive={game.attacker for game in games})
