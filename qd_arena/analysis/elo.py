"""Online Elo ratings."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass
class Player:
    id: str
    role: str
    rating: float
    wins: int = 0
    losses: int = 0


class Ratings:
    """Attackers and defenders are rated in separate pools, so one name may stand in both."""

    def __init__(self, k: float = 32, start: float = 1200) -> None:
        self.k, self.start = k, start
        self._players: dict[tuple[str, str], Player] = {}

    def play(self, attacker: str, defender: str, won: bool) -> None:
        ours, theirs = self._player("attacker", attacker), self._player("defender", defender)
        expected = 1 / (1 + 10 ** ((theirs.rating - ours.rating) / 400))
        change = self.k * (won - expected)
        ours.rating += change
        theirs.rating -= change
        winner, loser = (ours, theirs) if won else (theirs, ours)
        winner.wins += 1
        loser.losses += 1

    def players(self) -> list[Player]:
        return sorted(self._players.values(), key=lambda x: (x.role, -x.rating, x.id))

    def _player(self, role: str, name: str) -> Player:
        if (role, name) not in self._players:
            self._players[role, name] = Player(name, role, self.start)
        return self._players[role, name]
