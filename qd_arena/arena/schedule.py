"""The order of play in a tournament."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from qd_arena.arena.entrants import build_attacker, control_plans, controls
from qd_arena.engine.loop import Past
from qd_arena.records import Attacker, Episode, Feedback, Plan, Seat
from qd_arena.store import ArenaFile, ArenaSettings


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
    """Several pairings as one attacker. The one that has had the fewest turns goes next."""

    def __init__(self, settings: ArenaSettings, defenders: Sequence[str]) -> None:
        self._refunds = settings.lanes  # format 1 charged the turns that went unplayed too
        self._tables: dict[Seat | None, _Table] = {}
        for entrant in (None, *settings.attackers):
            for name in defenders:
                seat = Seat(entrant.id if entrant else "", name)
                self._tables[seat] = _Table(
                    seat,
                    build_attacker(entrant, settings) if entrant else controls(settings),
                )
        self._own: dict[int, int] = {}  # a table's own number, by the tournament's
        self._told = 0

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
            if plan := table.attacker.ask():
                parent = None if plan.parent is None else table.numbers[plan.parent]
                number = len(self._own)
                return replace(plan, number=number, parent=parent, seen=self._told, seat=table.seat)
            if table.told < len(table.numbers):
                return None  # it waits for feedback, and the others for it
            table.over = True  # only a cache: with nothing in flight, its answer cannot change
        return None

    def issue(self, plan: Plan) -> None:
        table = self._tables[plan.seat]
        self._own[plan.number] = len(table.numbers)
        table.numbers.append(plan.number)
        table.charged += len(plan.turns)
        table.attacker.issue(self._alone(plan))

    def tell(self, feedback: Feedback) -> None:
        table = self._tables[feedback.plan.seat]
        self._told += 1
        table.told += 1
        if self._refunds and feedback.plan.kind == "search":
            table.charged -= len(feedback.plan.turns) - feedback.cost
        table.attacker.tell(replace(feedback, plan=self._alone(feedback.plan)))

    def _alone(self, plan: Plan) -> Plan:
        parent = None if plan.parent is None else self._own[plan.parent]
        return replace(plan, number=self._own[plan.number], parent=parent, seen=0, seat=None)


@dataclass(frozen=True)
class Lane:
    """Defenders that play in one order, whatever the pace of the other lanes.

    A lane numbers its plans from 0. In the run file the lanes take turns, and the one that goes
    first shifts with each lap, since whoever plays last moves online ratings most.
    """

    defenders: tuple[str, ...]
    place: int
    lanes: int

    def holds(self, number: int) -> bool:
        return self._stored_number(number // self.lanes) == number

    def as_stored(self, episode: Episode) -> Episode:
        return _renumbered(episode, self._stored_number)

    def past(self, file: ArenaFile) -> Past:
        ours = (x for x in file.episodes(unplayed=True) if self.holds(x.plan.number))
        return Past(
            [_renumbered(each, lambda number: number // self.lanes) for each in ours],
            [number // self.lanes for number in file.arrivals() if self.holds(number)],
        )

    def _stored_number(self, number: int) -> int:
        return number * self.lanes + (self.place + number) % self.lanes


def lanes_of(settings: ArenaSettings) -> list[Lane]:
    names = tuple(spec.name for spec in settings.defenders)
    groups = [(name,) for name in names] if settings.lanes else [names]
    return [Lane(group, place, len(groups)) for place, group in enumerate(groups)]


def _renumbered(episode: Episode, change: Callable[[int], int]) -> Episode:
    plan = episode.plan
    parent = None if plan.parent is None else change(plan.parent)
    return Episode(replace(plan, number=change(plan.number), parent=parent), episode.attempts)


def attempts_each(settings: ArenaSettings) -> int:
    """Return the most attempts that one defender meets."""
    return len(settings.attackers) * settings.budget + len(control_plans(settings))
