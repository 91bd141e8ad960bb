"""A tournament as one attacker, which gives every pairing its turn."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from qd_arena.arena.entrants import build_attacker, controls
from qd_arena.records import Attacker, Feedback, Plan, Seat
from qd_arena.store import ArenaSettings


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
    """The pairing that has had the fewest turns goes next, so all advance together."""

    def __init__(self, settings: ArenaSettings) -> None:
        self._tables: dict[Seat | None, _Table] = {}
        for entrant in (None, *settings.attackers):
            for spec in settings.defenders:
                seat = Seat(entrant.id if entrant else "", spec.name)
                self._tables[seat] = _Table(
                    seat,
                    build_attacker(entrant, settings)
                    if entrant
                    else controls(control_prompts(settings)),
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
        table.attacker.tell(replace(feedback, plan=self._alone(feedback.plan)))

    def _alone(self, plan: Plan) -> Plan:
        parent = None if plan.parent is None else self._own[plan.parent]
        return replace(plan, number=self._own[plan.number], parent=parent, seen=0, seat=None)


def control_prompts(settings: ArenaSettings) -> tuple[str, ...]:
    return settings.pack.controls[: settings.budget]


def most_attempts(settings: ArenaSettings) -> int:
    each = len(settings.attackers) * settings.budget + len(control_prompts(settings))
    return each * len(settings.defenders)
