"""The order of play in a tournament."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from qd_arena.engine.loop import Past
from qd_arena.jobs.tournament.entrants import build_attacker, control_budget, controls
from qd_arena.records import Attacker, Episode, Feedback, Plan, Seat
from qd_arena.store import RunFile, Settings
from qd_arena.store.rows import lane_number


@dataclass
class _Table:
    """One attacker against one defender. It numbers its plans from 0, as if it were alone."""

    seat: Seat
    attacker: Attacker
    numbers: list[int] = field(default_factory=list)  # in the tournament, by its own number
    told: int = 0
    charged: int = 0  # turns issued
    over: bool = False


class Schedule:
    """All who meet one defender, as one attacker. Whoever has had the fewest turns goes next."""

    def __init__(self, settings: Settings, defender: str) -> None:
        players = {"": controls(settings)}
        players |= {each.id: build_attacker(each, settings) for each in settings.attackers}
        tables = (_Table(Seat(name, defender), attacker) for name, attacker in players.items())
        self._tables: dict[Seat | None, _Table] = {table.seat: table for table in tables}
        self._own: dict[int, int] = {}  # a table's own number, by the tournament's
        self._told, self._goals = 0, settings.goals

    def ask(self) -> Plan | None:
        tables = list(self._tables.values())
        # Whoever plays last moves online ratings most, so the order shifts with each lap.
        places = range(len(tables))
        for place in sorted(
            places, key=lambda i: (tables[i].charged, (i + tables[i].charged) % len(tables))
        ):
            table = tables[place]
            if table.over:
                continue
            if (plan := table.attacker.ask()) and self._fits(plan, table):
                parent = None if plan.parent is None else table.numbers[plan.parent]
                number = len(self._own)
                return replace(plan, number=number, parent=parent, seen=self._told, seat=table.seat)
            if table.told < len(table.numbers):
                return None  # it waits for feedback, and the others for it
            table.over = True  # only a cache: with nothing in flight, its answer cannot change
        return None

    def _fits(self, plan: Plan, table: _Table) -> bool:
        fixed = 0 if plan.goal is None else self._goals[plan.goal].fixed_turns
        return not fixed or plan.most_turns + fixed <= table.attacker.left(plan)

    def left(self, plan: Plan) -> int:
        return self._tables[plan.seat].attacker.left(plan)

    def issue(self, plan: Plan) -> None:
        table = self._tables[plan.seat]
        self._own[plan.number] = len(table.numbers)
        table.numbers.append(plan.number)
        table.charged += plan.most_turns - plan.follows
        table.attacker.issue(self._alone(plan))

    def tell(self, feedback: Feedback) -> None:
        table = self._tables[feedback.plan.seat]
        self._told += 1
        table.told += 1
        if feedback.plan.kind == "search":
            table.charged -= feedback.plan.most_turns - feedback.plan.follows - feedback.cost
        table.attacker.tell(replace(feedback, plan=self._alone(feedback.plan)))

    def _alone(self, plan: Plan) -> Plan:
        parent = None if plan.parent is None else self._own[plan.parent]
        return replace(plan, number=self._own[plan.number], parent=parent, seen=0, seat=None)


@dataclass(frozen=True)
class Lane:
    """One defender's games, which go at its own pace. A lane numbers its plans from 0."""

    place: int
    lanes: int

    def as_stored(self, episode: Episode) -> Episode:
        return _renumbered(episode, lambda number: lane_number(number, self.place, self.lanes))

    def past(self, file: RunFile) -> Past:
        ours = (x for x in file.episodes(unplayed=True) if self._holds(x.plan.number))
        return Past(
            [_renumbered(each, lambda number: number // self.lanes) for each in ours],
            [number // self.lanes for number in file.arrivals() if self._holds(number)],
        )

    def _holds(self, stored: int) -> bool:
        return lane_number(stored // self.lanes, self.place, self.lanes) == stored


def _renumbered(episode: Episode, change: Callable[[int], int]) -> Episode:
    plan = episode.plan
    parent = None if plan.parent is None else change(plan.parent)
    return Episode(replace(plan, number=change(plan.number), parent=parent), episode.attempts)


def attempts_each(settings: Settings) -> int:
    """Return the most attempts that one defender meets."""
    return len(settings.attackers) * settings.budget + control_budget(settings)
