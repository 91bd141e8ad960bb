"""The leaderboards of a list of games. Their fields are the keys of the JSON."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from pydantic import BaseModel

from qd_arena.results.ratings.elo import Ratings, Role, Trajectory
from qd_arena.results.ratings.fit import Fit, fit
from qd_arena.results.ratings.games import Game
from qd_arena.store.rows import Snapshot
from qd_arena.store.settings import EloRules


class Scorecard(BaseModel, frozen=True):
    id: str
    role: Role
    name: str
    rating: float
    wins: int
    losses: int
    draws: int
    games: int
    win_rate: float  # a draw counts as half a win
    history: list[float]  # the rating before each update


class EloPools(BaseModel, frozen=True):
    attackers: list[Scorecard]
    defenders: list[Scorecard]


class ExtendedPools(EloPools, frozen=True):
    objectives: list[Scorecard]


class Leaderboard(BaseModel, frozen=True):
    format: int = 1
    k: float
    start: float
    games: int
    adaptive: list[str]  # the attackers whose games are not independent draws
    elo: EloPools
    extended: ExtendedPools
    fit: Fit | None
    no_verdict: dict[str, int] = {}  # by defender: errors and unjudged attempts, which are no games


def rate(
    games: Sequence[Game],
    rules: EloRules,
    adaptive: Collection[str] = (),
    names: Mapping[str, str] | None = None,
) -> Leaderboard:
    """Rate games in their order. `names` are the attackers' display names.

    The fit leaves out the `adaptive` attackers. If there are no others, it has no intervals.
    """
    plain, extended = Ratings(rules), Ratings(rules)
    for attacker, defender, objective, score in games:
        plain.play(attacker, defender, score)
        extended.play(attacker, defender, score, objective)
    independent = [game for game in games if game.attacker not in adaptive]
    return Leaderboard(
        k=rules.k,
        start=rules.start,
        games=len(games),
        adaptive=sorted(adaptive),
        elo=EloPools(
            attackers=_records(plain, "attacker", names), defenders=_records(plain, "defender")
        ),
        extended=ExtendedPools(
            attackers=_records(extended, "attacker", names),
            defenders=_records(extended, "defender"),
            objectives=_records(extended, "objective"),
        ),
        fit=fit(independent or games, rules.start, intervals=bool(independent)),
    )


def snapshots_of(games: Sequence[Game], rules: EloRules) -> list[Snapshot]:
    """Return the course of plain Elo. A round is one game."""
    ratings = Ratings(rules, history=False)
    trajectory = Trajectory(ratings)
    for game in games:
        ratings.play(game.attacker, game.defender, game.score)
        trajectory.end_round()
    return trajectory.snapshots()


def _records(
    ratings: Ratings, role: Role, names: Mapping[str, str] | None = None
) -> list[Scorecard]:
    return [
        Scorecard(
            id=x.id,
            role=role,
            name=(names or {}).get(x.id, x.id),
            rating=x.rating,
            wins=x.wins,
            losses=x.losses,
            draws=x.draws,
            games=len(x.history),
            win_rate=(x.wins + x.draws / 2) / len(x.history),
            history=x.history,
        )
        for x in ratings.players()
        if x.role == role
    ]
