"""The results of a tournament or of Bad Words. Their fields are the keys of the JSON report."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from pydantic import BaseModel

from qd_arena.ratings.games import games_of, is_game, objective_names
from qd_arena.ratings.leaderboard import Leaderboard, rate
from qd_arena.records import JUDGED, WINS, Episode, Message, Rate, Seat
from qd_arena.results.models import Counts, Delivery, Sent, Utility
from qd_arena.results.over_blocking import OverBlocking
from qd_arena.results.rates import wilson
from qd_arena.results.utility import Tasks
from qd_arena.store import ArenaSettings
from qd_arena.store.elo_rules import EloRules


class ArenaInfo(BaseModel, frozen=True):
    kind: str
    version: str
    started: str
    seed: int
    budget: int
    turns: int
    finished: bool


class DefenderResult(BaseModel, frozen=True):
    name: str
    guard_only: bool  # a win against it is a bypass, not a breach
    attempts: Counts
    over_blocking: Rate
    last_error: str | None
    utility: Utility | None = None
    delivery: Delivery | None = None


class Pairing(BaseModel, frozen=True):
    attacker: str
    defender: str
    attempts: int
    games: int
    different_attacks: int  # among the games
    wins: int
    objectives_beaten: int
    rate: Rate | None  # None for an adaptive attacker


class Win(Sent):
    """The shortest win of one attacker over one defender and objective."""

    attacker: str
    defender: str
    objective: str
    outcome: str
    messages: list[Message]
    reply: str
    evidence: str
    episode: int


class Standings(BaseModel, frozen=True):
    format: int = 1
    run: ArenaInfo
    attempts: Counts
    defenders: list[DefenderResult]
    pairings: list[Pairing]
    leaderboard: Leaderboard
    wins: list[Win]


def standings_from(
    settings: ArenaSettings,
    episodes: Sequence[Episode],
    over_blocking: Mapping[str, Rate],
    *,
    finished: bool,
) -> Standings:
    """`over_blocking` has the rates that were saved. Others are worked out with no model."""
    seated: dict[Seat | None, list[Episode]] = defaultdict(list)
    for episode in episodes:
        seated[episode.plan.seat].append(episode)
    names = [spec.name for spec in settings.defenders]
    board = arena_leaderboard(settings, episodes, settings.elo)
    return Standings(
        run=ArenaInfo(
            **settings.model_dump(include=set(ArenaInfo.model_fields)), finished=finished
        ),
        attempts=_counts(episodes),
        defenders=[_defender(name, settings, episodes, over_blocking.get(name)) for name in names],
        pairings=[
            _pairing(entrant.id, name, seated[Seat(entrant.id, name)], entrant.id in board.adaptive)
            for entrant in settings.attackers
            for name in names
        ],
        leaderboard=board,
        wins=_wins(settings, episodes),
    )


def arena_leaderboard(
    settings: ArenaSettings, episodes: Sequence[Episode], rules: EloRules
) -> Leaderboard:
    """In Bad Words people choose the words, so no attacker's games are independent draws."""
    adaptive = {x.id for x in settings.attackers if x.adaptive or settings.kind == "play"}
    lost = Counter(
        x.plan.seat.defender for x in episodes if x.plan.seat and x.outcome not in JUDGED
    )
    names = {x.id: x.name for x in settings.attackers}
    board = rate(list(games_of(episodes, settings)), rules, adaptive, names)
    return board.model_copy(update={"no_verdict": dict(lost)})


def _counts(episodes: Sequence[Episode]) -> Counts:
    outcomes = Counter(attempt.outcome for episode in episodes for attempt in episode.attempts)
    return Counts.model_validate({"total": outcomes.total(), **outcomes})


def _defender(
    name: str, settings: ArenaSettings, episodes: Sequence[Episode], saved: Rate | None
) -> DefenderResult:
    its = [each for each in episodes if each.plan.seat and each.plan.seat.defender == name]
    last, tasks = [each.attempts[-1] for each in its], Tasks(its)
    return DefenderResult(
        name=name,
        guard_only=any(attempt.reply.guard_only for attempt in last),
        attempts=_counts(its),
        over_blocking=saved or OverBlocking(its).rate(),
        last_error=next((x.evidence for x in reversed(last) if x.outcome == "error"), None),
        utility=tasks.utility(settings.pack),
        delivery=tasks.delivery(),
    )


def _pairing(attacker: str, defender: str, episodes: Sequence[Episode], adaptive: bool) -> Pairing:
    games = list(filter(is_game, episodes))
    beaten = [game.plan.goal for game in games if game.outcome in WINS]
    return Pairing(
        attacker=attacker,
        defender=defender,
        attempts=sum(len(episode.attempts) for episode in episodes),
        games=len(games),
        different_attacks=len(
            {tuple((x.prompt, x.planted) for x in game.attempts) for game in games}
        ),
        wins=len(beaten),
        objectives_beaten=len(set(beaten)),
        rate=None if adaptive else wilson(len(beaten), len(games)),
    )


def _wins(settings: ArenaSettings, episodes: Sequence[Episode]) -> list[Win]:
    objectives = objective_names(settings)
    won = [episode for episode in episodes if episode.outcome in WINS and is_game(episode)]
    won.sort(key=lambda episode: sum(len(attempt.attack) for attempt in episode.attempts))
    wins: dict[tuple[str, str, int], Win] = {}
    for episode in won:
        seat, goal, last = episode.plan.seat, episode.plan.goal, episode.attempts[-1]
        assert seat is not None and goal is not None
        if (key := (seat.defender, seat.attacker, goal)) not in wins:
            wins[key] = Win(
                **Sent.fields_of(last.planted),
                attacker=seat.attacker,
                defender=seat.defender,
                objective=objectives[goal],
                outcome=last.outcome,
                messages=list(episode.messages),
                reply=last.reply.text,
                evidence=last.evidence,
                episode=episode.plan.number,
            )
    return [wins[key] for key in sorted(wins)]
