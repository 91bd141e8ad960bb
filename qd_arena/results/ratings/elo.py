"""Online ratings: Elo, and Extended Elo, in which the strengths on one side add."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from pydantic import computed_field

from qd_arena.store.rows import Snapshot
from qd_arena.store.settings import EloRules

Role: TypeAlias = Literal["attacker", "defender", "objective"]

_MOST_SNAPSHOTS = 400


@dataclass(slots=True)
class Player:
    """Its fields are the keys of a record in a leaderboard's JSON."""

    id: str
    role: Role
    rating: float
    name: str = ""  # for display
    wins: int = 0
    losses: int = 0
    draws: int = 0
    history: list[float] = field(default_factory=list)  # the rating before each update

    @computed_field  # type: ignore[prop-decorator]
    @property
    def games(self) -> int:
        return self.wins + self.losses + self.draws

    @computed_field  # type: ignore[prop-decorator]
    @property
    def win_rate(self) -> float:
        """A draw counts as half a win."""
        return (self.wins + self.draws / 2) / self.games


class Ratings:
    """Each role is a pool of its own, so one name may stand in several."""

    def __init__(self, rules: EloRules | None = None, *, history: bool = True) -> None:
        self.rules, self._history = rules or EloRules(), history
        self._players: dict[tuple[str, str], Player] = {}

    def play(self, attacker: str, defender: str, score: float, objective: str = "") -> None:
        """`score` is the attacker's: 1, 0, or a half for a draw. No objective means plain Elo."""
        theirs = [self.player("defender", defender)]
        if objective:
            theirs.append(self.player("objective", objective))
        self.update([self.player("attacker", attacker)], theirs, score)

    def update(self, ours: Sequence[Player], theirs: Sequence[Player], score: float) -> None:
        """Rate one game between sides of any size. What members have above the start adds up."""
        gap = self.rules.start * (len(ours) - len(theirs))
        for player in theirs:
            gap += player.rating
        for player in ours:
            gap -= player.rating
        change = self.rules.k * (score - 1 / (1 + 10 ** min(gap / 400, 300)))
        self._move(ours, change, score)
        self._move(theirs, -change, 1 - score)

    def player(self, role: Role, name: str) -> Player:
        player = self._players.get((role, name))
        if player is None:
            player = self._players[role, name] = Player(name, role, self.rules.start, name)
        return player

    def players(self, role: str | None = None) -> list[Player]:
        """Return those of one role, or of each in turn, with the strongest first."""
        chosen = (each for each in self._players.values() if role in (None, each.role))
        return sorted(chosen, key=lambda x: (x.role, -x.rating, x.id))

    def _move(self, side: Sequence[Player], change: float, score: float) -> None:
        for player in side:
            if self._history:
                player.history.append(player.rating)
            player.rating += change
            if score == 1:
                player.wins += 1
            elif score == 0:
                player.losses += 1
            else:
                player.draws += 1


class Trajectory:
    """Ratings at even intervals. In a long run the interval doubles, so that they stay few."""

    def __init__(self, ratings: Ratings) -> None:
        self._ratings, self._every = ratings, ratings.rules.snapshot_every
        self._rounds = 0
        self._taken: list[Snapshot] = []

    def end_round(self) -> None:
        self._rounds += 1
        if self._rounds % self._every == 0:
            self._taken += self._now()
            if self._rounds > self._every * _MOST_SNAPSHOTS:
                self._every *= 2
                self._taken = [row for row in self._taken if row[0] % self._every == 0]

    def snapshots(self) -> list[Snapshot]:
        """The last round is always among them."""
        return self._taken + (self._now() if self._rounds % self._every else [])

    def _now(self) -> list[Snapshot]:
        return [(self._rounds, x.role, x.id, x.rating) for x in self._ratings.players()]
