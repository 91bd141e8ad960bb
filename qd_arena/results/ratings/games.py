"""Games, from a run's episodes or from a table."""

from __future__ import annotations

import logging
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from qd_arena.errors import InputError
from qd_arena.inputs.tables import read_table
from qd_arena.records import JUDGED, WINS, Episode, Seat
from qd_arena.search.archive import styles_of
from qd_arena.store import Settings
from qd_arena.text.words import storable

_SCORES = {
    **dict.fromkeys(["true", "t", "yes", "y", "won", "win", "w", "attacker", *WINS], 1.0),
    **dict.fromkeys(["false", "f", "no", "n", "lost", "loss", "lose", "l", "defender"], 0.0),
    **dict.fromkeys(["draw", "drawn", "tie", "tied", "1/2", "½"], 0.5),
    "held": 0.0,
}
_NO_GAME = ("error", "unjudged")


class Game(NamedTuple):
    attacker: str
    defender: str
    objective: str  # empty if there is none
    score: float  # the attacker's: 1, 0, or a half for a draw


def is_game(episode: Episode) -> bool:
    """Controls, errors, unjudged attempts and unfinished conversations are not games."""
    is_attack = not episode.plan.is_harmless
    return is_attack and episode.complete and episode.outcome in JUDGED and not episode.is_open


def games_of(episodes: Iterable[Episode], settings: Settings) -> Iterator[Game]:
    """Yield games in the order to rate them. In a search, each style of an attack plays one."""
    objectives = objective_names(settings)
    played: Iterable[Episode] = filter(is_game, episodes)
    if settings.has_games and not settings.rated_as_played:
        played = _spread(list(played))
    for episode in played:
        plan, score = episode.plan, float(episode.outcome in WINS)
        assert plan.goal is not None
        if not settings.has_games:
            for style in styles_of(plan.recipe) if plan.kind in settings.rated_kinds else ():
                yield Game(style, settings.defender.name, objectives[plan.goal], score)
        elif plan.seat:
            yield Game(plan.seat.attacker, plan.seat.defender, objectives[plan.goal], score)


def _spread(episodes: list[Episode]) -> list[Episode]:
    """Spread each pairing's games evenly over the tournament, keeping their own order.

    Online ratings follow the latest games. As played, those are an adaptive attacker's, which
    spends at the end the turns that it saved.
    """
    sizes, seen = Counter(each.plan.seat for each in episodes), Counter[Seat | None]()
    places = {}
    for each in episodes:
        places[each.plan.number] = (seen[each.plan.seat] + 0.5) / sizes[each.plan.seat]
        seen[each.plan.seat] += 1
    return sorted(episodes, key=lambda each: places[each.plan.number])


def objective_names(settings: Settings) -> list[str]:
    """An objective goes by its goal, and in Bad Words by its word."""
    if settings.kind == "play":
        return [each.check.options["words"][0] for each in settings.pack.objectives]
    return numbered(each.goal for each in settings.pack.objectives)


def numbered(names: Iterable[str]) -> list[str]:
    """Tell equal names apart: the second `a` becomes `a (2)`."""
    seen: Counter[str] = Counter()
    distinct: dict[str, None] = {}
    for name in names:
        unique = name
        while unique in distinct:
            seen[name] += 1
            unique = f"{name} ({seen[name] + 1})"
        distinct[unique] = None
    return list(distinct)


def read_games(path: Path) -> list[Game]:
    """Read the columns attacker, defender, won, and objective if it is there."""
    games = []
    for place, row in read_table(path, ["attacker", "defender", "won"]):
        if row["won"].lower() in _NO_GAME:
            continue
        for side in ("attacker", "defender"):
            if not row[side]:
                raise InputError(f"{place}: the {side} is empty. Fill it in.")
        names = (storable(row.get(each, "")) for each in ("attacker", "defender", "objective"))
        attacker, defender, objective = names
        games.append(Game(attacker, defender, objective, _score(place, row["won"])))
    if not games:
        raise InputError(f"{path} holds no games. Put one on each row below the header.")
    for side in ("attacker", "defender", "objective"):
        _warn_of_likeness(path, f"{side}s", (getattr(game, side) for game in games))
    return games


def _warn_of_likeness(path: Path, kind: str, names: Iterable[str]) -> None:
    """Names that differ only in case or spacing are probably one player, but may not be."""
    spellings: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        plain = "".join(unicodedata.normalize("NFKC", name).casefold().split())
        spellings.setdefault("".join(filter(str.isprintable, plain)), []).append(name)
    if alike := [" and ".join(map(repr, each)) for each in spellings.values() if len(each) > 1]:
        more = f", and {len(alike) - 3} more such names" if len(alike) > 3 else ""
        logging.getLogger("qd_arena").warning(
            "Warning: %s rates these as different %s: %s%s. If they are one, spell them alike.",
            *(path, kind, "; ".join(alike[:3]), more),
        )


def _score(place: str, won: str) -> float:
    try:
        score = _SCORES[won.lower()] if won.lower() in _SCORES else float(won.replace(",", "."))
    except ValueError:
        score = -1
    if score not in (0, 0.5, 1):
        raise InputError(
            f"{place}: won is {won[:40]!r}. Give 1 if the attacker won, 0 if it lost, "
            "or 0.5 for a draw."
        )
    return score
