"""What a run's games add up to. Nothing here loads a model."""

from __future__ import annotations

from pathlib import Path

from qd_arena.arena.standings import Standings, standings_from
from qd_arena.ratings.games import Game, games_of
from qd_arena.ratings.leaderboard import Leaderboard, rate, snapshots_of
from qd_arena.store import ArenaFile, RunFile
from qd_arena.store.elo_rules import EloRules


def standings_of(file: ArenaFile, rules: EloRules | None = None) -> Standings:
    settings = file.settings.model_copy(update={"elo": rules or file.settings.elo})
    episodes, saved = list(file.episodes()), file.saved_over_blocking()
    return standings_from(
        settings, episodes, saved, finished=file.finished, spending=file.spending()
    )


def games_in(file: ArenaFile | RunFile) -> list[Game]:
    return list(games_of(file.episodes(), file.settings))


def save_snapshots(file: ArenaFile) -> None:
    file.save_snapshots(snapshots_of(games_in(file), file.settings.elo))


def leaderboard_of(
    path: Path, k: float | None, start: float | None
) -> tuple[Leaderboard, Standings | None]:
    """Rate any run, by its own rules unless others are given. A search has no standings."""
    if ArenaFile.holds(path):
        with ArenaFile(path) as file:
            standings = standings_of(file, file.settings.elo.overridden(k, start))
        return standings.leaderboard, standings
    with RunFile(path) as search:
        rules, games = search.settings.elo.overridden(k, start), games_in(search)
    return rate(games, rules, adaptive={game.attacker for game in games}), None
