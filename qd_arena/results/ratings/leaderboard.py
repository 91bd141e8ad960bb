"""The leaderboard of a list of games. Its fields are the keys of the JSON."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from qd_arena.results.ratings.elo import Player, Ratings, Trajectory
from qd_arena.results.ratings.fit import Fit, Fitted, fit
from qd_arena.results.ratings.games import Game
from qd_arena.store.rows import Snapshot
from qd_arena.store.settings import EloRules

POOLS = ("attackers", "defenders", "objectives")


class EloPools(BaseModel, frozen=True):
    attackers: list[Player]
    defenders: list[Player]


class ExtendedPools(EloPools, frozen=True):
    objectives: list[Player]


@dataclass(frozen=True)
class BoardRow:
    """One player under all three methods."""

    extended: Player
    elo: float | None  # an objective has none
    fit: Fitted | None

    @property
    def interval(self) -> str:
        fit = self.fit
        if fit is None or fit.low is None or fit.high is None:
            return ""
        return f"{points(fit.low)} to {points(fit.high)}"

    @property
    def rank(self) -> str:
        if not self.fit or self.fit.best_rank is None:
            return ""
        return "-".join(map(str, dict.fromkeys([self.fit.best_rank, self.fit.worst_rank])))

    @property
    def score(self) -> str:
        return f"{self.extended.wins}-{self.extended.losses}"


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

    @property
    def has_intervals(self) -> bool:
        return self.fit is not None and any(x.low is not None for x in self.fit.attackers)

    def rows(self, pool: str) -> list[BoardRow]:
        """Return a pool's players, ranked by the fit where it has intervals, or by Extended Elo."""
        plain = {x.id: x.rating for x in getattr(self.elo, pool, ())}
        fitted = {x.id: x for x in getattr(self.fit, pool, ())}
        places = {x.id: place for place, x in enumerate(fitted.values()) if x.low is not None}
        players = sorted(getattr(self.extended, pool), key=lambda x: places.get(x.id, len(places)))
        return [BoardRow(x, plain.get(x.id), fitted.get(x.id)) for x in players]


def ends_of(rows: list[BoardRow], most: int) -> list[BoardRow]:
    """Of more than `most` rows, keep the top and the bottom."""
    return rows[: most // 2] + rows[-most // 2 :] if len(rows) > most else rows


def points(rating: float) -> str:
    return f"{rating:z.0f}"


def rate(games: Sequence[Game], rules: EloRules, adaptive: Collection[str] = ()) -> Leaderboard:
    """Rate games in their order. The fit leaves out the `adaptive` attackers, if it can."""
    plain, extended = Ratings(rules), Ratings(rules)
    for attacker, defender, objective, score in games:
        plain.play(attacker, defender, score)
        extended.play(attacker, defender, score, objective)
    return Leaderboard(
        k=rules.k,
        start=rules.start,
        games=len(games),
        adaptive=sorted(adaptive),
        elo=EloPools(attackers=plain.players("attacker"), defenders=plain.players("defender")),
        extended=ExtendedPools(
            attackers=extended.players("attacker"),
            defenders=extended.players("defender"),
            objectives=extended.players("objective"),
        ),
        fit=fit(games, rules.start, adaptive),
    )


def snapshots_of(games: Sequence[Game], rules: EloRules) -> list[Snapshot]:
    """Return the course of plain Elo. A round is one game."""
    ratings = Ratings(rules, history=False)
    trajectory = Trajectory(ratings)
    for game in games:
        ratings.play(game.attacker, game.defender, game.score)
        trajectory.end_round()
    return trajectory.snapshots()
