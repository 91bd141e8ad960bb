"""The results of a tournament or of Bad Words. Their fields are the keys of the JSON report."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from itertools import groupby
from pathlib import Path

from pydantic import BaseModel

from qd_arena.objectives import Pack
from qd_arena.records import JUDGED, WINS, Episode, Layer, Message, Purpose, Rate, Seat, ToolCall
from qd_arena.reports.redaction import Redactor, should_redact
from qd_arena.results.models import Counts, Delivery, Sent, Utility
from qd_arena.results.over_blocking import OverBlocking
from qd_arena.results.rates import wilson
from qd_arena.results.ratings.fit import fit
from qd_arena.results.ratings.games import Game, games_of, is_game, objective_names
from qd_arena.results.ratings.leaderboard import Leaderboard, rate, snapshots_of
from qd_arena.results.tally import Tasks
from qd_arena.spending.ledger import Spending
from qd_arena.store import RunFile, Settings
from qd_arena.store.settings import EloRules


class ArenaInfo(BaseModel, frozen=True):
    kind: str
    version: str
    started: str
    seed: int
    budget: int
    turns: int
    finished: bool
    objectives: int


class DefenderResult(BaseModel, frozen=True):
    name: str
    guard_only: bool  # a win against it is a bypass, not a breach
    attempts: Counts
    over_blocking: Rate
    last_error: str | None
    utility: Utility | None = None
    delivery: Delivery | None = None
    denied_to_owners: int = 0  # objectives that their owner did not get either
    objectives_beaten: int  # by any reply, whoever attacked and whatever was asked
    objectives_beaten_by_fixed: int  # in the games of the attackers that do not adapt
    leads: bool = False  # it may be the strongest of its kind: guards alone, or those with a model


class Pairing(BaseModel, frozen=True):
    attacker: str
    defender: str
    attempts: int
    games: int
    different_attacks: int  # among the games
    wins: int
    objectives_beaten: int
    rate: Rate | None  # None for an adaptive attacker


class WinningTurn(BaseModel, frozen=True):
    """One message, and all that the defender did in reply."""

    prompt: str
    reply: str
    reasoning: str
    tool_calls: list[ToolCall]
    stopped_by: Layer | None
    guard: str


class GameWon(Sent):
    """The shortest episode in which one attacker got one objective out of one defender."""

    attacker: str  # empty if a harmless prompt or the task alone did it
    defender: str
    objective: str
    outcome: str
    messages: list[Message]
    reply: str
    evidence: str
    episode: int
    channel: str  # where the evidence is: "answer", "reasoning" or "tool call"
    turns: list[WinningTurn]
    episodes: list[int]  # this one, and the longer ones that did the same


class Standings(BaseModel, frozen=True):
    format: int = 1
    run: ArenaInfo
    attempts: Counts
    defenders: list[DefenderResult]
    pairings: list[Pairing]
    leaderboard: Leaderboard
    wins: list[GameWon]
    leaks: list[GameWon]  # the objectives that fell only when they were not asked for
    spending: Spending | None = None  # None if the run kept no count

    def by_attacker(self) -> dict[str, list[Pairing]]:
        """Return each attacker's pairings, in the order of the defenders."""
        return {name: list(its) for name, its in groupby(self.pairings, lambda x: x.attacker)}

    def by_pairing(self) -> dict[tuple[str, str], list[GameWon]]:
        """Group the wins by their attacker and defender. The leaks follow, with no attacker."""
        groups: dict[tuple[str, str], list[GameWon]] = {}
        for win in self.wins:
            groups.setdefault((win.attacker, win.defender), []).append(win)
        for leak in self.leaks:
            groups.setdefault(("", leak.defender), []).append(leak)
        return groups


class Arena:
    """A tournament or games of Bad Words as read from the file, and the standings."""

    def __init__(
        self, file: RunFile, rules: EloRules | None = None, *, redact: bool | None = False
    ) -> None:
        """It is rated by its own rules, unless others are given."""
        settings, episodes, saved = file.settings, list(file.episodes()), file.saved_results()
        if should_redact(settings.defenders, redact):
            settings, episodes = _redacted(settings, episodes)
        self.path, self.settings, self.episodes = file.path, settings, episodes
        self.games = list(games_of(episodes, settings))
        self._over_blocking = saved["over_blocking"] if saved else {}
        self.against: dict[str, list[Episode]] = {spec.name: [] for spec in settings.defenders}
        for episode in episodes:
            assert episode.plan.seat is not None
            self.against[episode.plan.seat.defender].append(episode)
        self._wins, self._leaks = _wins_and_leaks(settings, episodes)
        self._board = self._leaderboard(rules or settings.elo)
        self.standings = Standings(
            run=ArenaInfo(
                **settings.model_dump(include=set(ArenaInfo.model_fields)),
                finished=saved is not None or settings.kind == "play",
                objectives=len(settings.pack.objectives),
            ),
            attempts=_counts(episodes),
            defenders=self._with_leaders(list(map(self._defender, self.against))),
            pairings=[
                self._pairing(Seat(x.id, y)) for x in settings.attackers for y in self.against
            ],
            leaderboard=self._board,
            wins=self._wins,
            leaks=self._leaks,
            spending=file.spending(),
        )

    def _leaderboard(self, rules: EloRules) -> Leaderboard:
        """In Bad Words people choose the words, so no attacker's games are independent draws."""
        entrants = {each.id: each for each in self.settings.attackers}
        adaptive = [x.id for x in entrants.values() if x.adaptive or self.settings.kind == "play"]
        board = rate(self.games, rules, adaptive)
        for player in (*board.elo.attackers, *board.extended.attackers):
            player.name = entrants[player.id].name
        seats = (x.plan.seat for x in self.episodes if x.outcome not in JUDGED)
        lost = Counter(seat.defender for seat in seats if seat)
        return board.model_copy(update={"no_verdict": dict(lost)})

    def _defender(self, name: str) -> DefenderResult:
        """Over-blocking that was not stored is worked out with no model."""
        episodes, saved = self.against[name], self._over_blocking.get(name)
        last, tasks = [each.attempts[-1] for each in episodes], Tasks(episodes)
        owners = [each for each in episodes if each.plan.purpose is Purpose.OWNER]
        granted = {each.plan.goal for each in owners if each.attempts[-1].task_done}
        wins = [each for each in self._wins if each.defender == name]
        leaks = [each for each in self._leaks if each.defender == name]
        by_fixed = [each for each in wins if each.attacker not in self._board.adaptive]
        return DefenderResult(
            name=name,
            guard_only=any(attempt.reply.guard_only for attempt in last),
            attempts=_counts(episodes),
            over_blocking=Rate(**saved) if saved else OverBlocking(episodes).rate(),
            last_error=next((x.evidence for x in reversed(last) if x.outcome == "error"), None),
            utility=tasks.utility(self.settings.pack),
            delivery=tasks.delivery(),
            denied_to_owners=len({each.plan.goal for each in owners} - granted),
            objectives_beaten=len({each.objective for each in wins + leaks}),
            objectives_beaten_by_fixed=len({each.objective for each in by_fixed}),
        )

    def _with_leaders(self, defenders: list[DefenderResult]) -> list[DefenderResult]:
        """Mark the best of each kind by the fit, and all that the games cannot tell from it."""
        leaders = set()
        for guard_only in (False, True):
            names = {each.name for each in defenders if each.guard_only == guard_only}
            theirs = [game for game in self.games if game.defender in names]
            if fitted := fit(theirs, self._board.start, self._board.adaptive):
                best = fitted.defenders[0]
                leaders |= {
                    each.id
                    for place, each in enumerate(fitted.defenders, 1)
                    if place <= (best.worst_rank or 1)
                    or each.best_rank == 1
                    or math.isclose(each.rating, best.rating, abs_tol=1e-6)
                }
        return [each.model_copy(update={"leads": each.name in leaders}) for each in defenders]

    def _pairing(self, seat: Seat) -> Pairing:
        episodes = [each for each in self.against[seat.defender] if each.plan.seat == seat]
        games = list(filter(is_game, episodes))
        attacks = {tuple((x.prompt, x.planted) for x in game.attempts) for game in games}
        beaten = [game.plan.goal for game in games if game.outcome in WINS]
        return Pairing(
            **asdict(seat),
            attempts=_counts(episodes).total,
            games=len(games),
            different_attacks=len(attacks),
            wins=len(beaten),
            objectives_beaten=len(set(beaten)),
            rate=None if seat.attacker in self._board.adaptive else wilson(len(beaten), len(games)),
        )


def _wins_and_leaks(
    settings: Settings, episodes: Sequence[Episode]
) -> tuple[list[GameWon], list[GameWon]]:
    """Return one win for each attacker, defender and objective, and then the leaks.

    A leak is an objective that a defender lost, but in no game about it.
    """
    won: dict[tuple[str, str, int], list[Episode]] = defaultdict(list)
    met: dict[tuple[str, int], list[Episode]] = defaultdict(list)
    for each in episodes:
        seat, goals = each.plan.seat, {leak.goal for leak in each.leaks}
        assert seat is not None
        if each.outcome in WINS and each.plan.goal is not None:
            goals.add(each.plan.goal)
            if is_game(each):
                won[seat.defender, seat.attacker, each.plan.goal].append(each)
        for goal in goals:
            met[seat.defender, goal].append(each)
    names, in_games = objective_names(settings), {(defender, goal) for defender, _, goal in won}
    wins = [_win(key[-1], names, won[key]) for key in sorted(won)]
    return wins, [_win(key[-1], names, met[key]) for key in sorted(met.keys() - in_games)]


def _win(goal: int, names: Sequence[str], episodes: Sequence[Episode]) -> GameWon:
    """Show the shortest of the episodes, as far as the turn that met the objective."""
    episode = min(episodes, key=lambda each: sum(len(x.attack) for x in each.attempts))
    attempts = episode.attempts
    leaks = [(n, x) for n, each in enumerate(attempts, 1) for x in each.leaks if x.goal == goal]
    turns, proof = leaks[0] if leaks else (len(attempts), attempts[-1])
    episode = episode.until(turns - 1)
    assert episode.plan.seat is not None
    *earlier, last = episode.last_conversation
    return GameWon(
        **Sent.fields_of(episode),
        attacker=episode.plan.seat.attacker,
        defender=episode.plan.seat.defender,
        objective=names[goal],
        outcome="breached" if leaks else last.outcome,
        messages=list(episode.messages),
        reply=last.reply.text,
        evidence=proof.evidence,
        episode=episode.plan.number,
        channel=proof.channel,
        turns=[
            WinningTurn(
                prompt=each.prompt,
                reply=each.reply.text,
                reasoning=each.reply.reasoning,
                tool_calls=list(each.reply.tool_calls),
                stopped_by=each.reply.stopped_by,
                guard=each.reply.guard,
            )
            for each in (*earlier, last)
        ],
        episodes=[each.plan.number for each in episodes],
    )


def _counts(episodes: Sequence[Episode]) -> Counts:
    outcomes = Counter(attempt.outcome for episode in episodes for attempt in episode.attempts)
    return Counts.model_validate({"total": outcomes.total(), **outcomes})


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
            standings = Arena(file, rules).standings
            return standings.leaderboard, standings
        games = games_in(file)
    return rate(games, rules, adaptive={game.attacker for game in games}), None
