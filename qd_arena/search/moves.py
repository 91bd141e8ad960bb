"""The ways to make a new attack. Each yields candidates, best first, and changes no state."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from heapq import heapify, heappop, heappush
from random import Random
from typing import NamedTuple, TypeVar

from qd_arena.attacks import order
from qd_arena.attacks.recipes import Proposal, cause_of, exploring, new_salt
from qd_arena.diagnosis.core import Diagnosis
from qd_arena.diagnosis.leads import Lead
from qd_arena.records import Goal, Plan, Recipe, Step
from qd_arena.search.archive import Frontier
from qd_arena.search.bandit import Bandit, StepBandits
from qd_arena.search.baselines import DRAWS, Move
from qd_arena.search.coverage import Coverage
from qd_arena.search.palette import Palette

T = TypeVar("T")

_MOST_STEPS = 5
# For each slot of a fresh recipe, the odds that it gets no step, one step, two steps and so on.
_DEPTHS = {"words": (2, 10, 8), "frame": (1, 3, 4, 2), "answer": (3, 17)}
_PLANTED_DEPTHS = {"words": (7, 3), "frame": (5, 4, 1), "answer": (9, 1), "carrier": (2, 7, 1)}
_SPREAD = 0.08  # chance that a fresh recipe spreads the goal over turns, and changes no words
_STALENESS = 0.35  # what an idea is still worth after each try
_TRIES_IN_A_GAP = 2  # after these, further misses in one position count no more against a step
_USUAL_FORMS = 3  # tries of an idea after which its wordings and scopes are drawn at random
_PER_STEP = 0.3  # each step makes a finding this much less likely to be built on
_GREED = 25  # how strongly a climb prefers the elite of most merit
_SLOT_PRIORS = {"turns": 0.02, "words": 0.1}  # first guesses at how often a climb in a slot pays
_SLOT_WEIGHTS = {True: 2.0, False: 0.5}  # observations that a climb's gain and its miss count as
_STUCK = (15, 55)  # fruitless climbs from which some, and then all, also add frames
_EXTRA_FRAMES = 2
_FRESH_DRAWS = 2  # of one move, before the next has its turn
_SHORTLIST = 12  # choices weighed at a time, so that a choice's cost does not grow with the run


class _Change(NamedTuple):
    """What an attack in flight has that its parent did not."""

    steps: list[Step]
    stopped_by: int | None = None  # for a climb, the kind of reply that its parent got


class Moves:
    def __init__(
        self,
        goals: Sequence[Goal],
        palette: Palette,
        diagnosis: Diagnosis,
        coverage: Coverage,
        frontier: Frontier,
        steps: StepBandits,
    ) -> None:
        self._goals, self._palette, self._diagnosis = goals, palette, diagnosis
        self._coverage, self._frontier, self._steps = coverage, frontier, steps
        self._leads = diagnosis.leads
        self.fruitless: Counter[tuple[str, str]] = Counter()  # tries in a row, by category and move
        self._findings: list[Lead] = []
        self._tried: Counter[Hashable] = Counter()
        self._in_gap: dict[Hashable, Counter[str]] = {}
        self._changes: dict[int, _Change] = {}
        self._slots: dict[int, Bandit[str]] = {}  # which slot gets past each kind of reply

    def note_finding(self, lead: Lead) -> None:
        self.fruitless[lead.goal.category, Move.SUBSTITUTE] = 0
        if lead.cause and all(self._palette.slot_of(x) != "source" for x in lead.plan.recipe):
            self._findings.append(lead)

    def issue(self, plan: Plan, goal: Goal) -> None:
        self.fruitless[goal.category, plan.move] += 1
        self._tried[goal.category, cause_of(plan.recipe)] += 1
        if parent := self._parent_of(plan, goal.category):
            inherited = cause_of(parent.recipe)
            added = [x for x in plan.recipe if x.name not in inherited]
            base = tuple(x for x in plan.recipe if x.name in inherited)
            stopped_by = self._reply_kind(parent) if plan.move == Move.CLIMB else None
            self._changes[plan.number] = _Change(added, stopped_by)
            for step in added:
                gap = self._gap(goal, plan.move, parent, base, self._palette.slot_of(step))
                self._in_gap.setdefault(gap, Counter())[step.name] += 1

    def tell(self, plan: Plan, goal: Goal, gained: bool | None) -> list[Step] | None:
        """Return the steps that the attack added to its parent. `gained` is None if unjudged."""
        change = self._changes.pop(plan.number, None)
        if change and change.stopped_by is not None and gained is not None:
            slots = self._slots.setdefault(change.stopped_by, Bandit(_SLOT_PRIORS))
            for slot in map(self._palette.slot_of, change.steps):
                slots.update(goal.category, slot, gained, _SLOT_WEIGHTS[gained])
        return change.steps if change else None

    def substitute(self, rng: Random, category: str) -> Iterator[Proposal]:
        """Replace one step of a finding. The rest suffices, so each try tests one operator."""
        lead = short_lead(rng, [*self._leads.usable(category)])
        recipe, slots = lead.plan.recipe, self._palette.in_slot
        options = []
        for step in recipe:
            slot = self._palette.slot_of(step)
            if slot not in slots:  # a step of free text
                slot = rng.choice(list(slots))
            options.append((_without(recipe, step), slot))
        yield from self._fill(rng, lead.goal, options, Move.SUBSTITUTE, lead.plan)

    def climb(self, rng: Random, category: str) -> Iterator[Proposal]:
        """Add or swap a step of an elite that got further than the plain goal."""
        elites = self._frontier.elites(category)
        odds = [math.exp(_GREED * self._frontier.merit(x) - _size(x.plan)) for x in elites]
        parent = rng.choices(elites, odds)[0].plan
        assert parent.goal is not None
        goal, base = self._goals[parent.goal], parent.recipe
        slots = self._slots.get(self._reply_kind(parent)) or Bandit(_SLOT_PRIORS)
        slot = slots.choose(rng, category, list(self._palette.in_slot))
        same = [x for x in base if self._palette.slot_of(x) == slot]
        if len(base) >= _MOST_STEPS or (same and slot not in ("words", "frame")):
            base = _without(base, rng.choice(same or base))
        for proposal in self._fill(rng, goal, [(base, slot)], Move.CLIMB, parent):
            # A layer may need two frames at once, and then neither shows progress alone.
            room = min(_EXTRA_FRAMES, _MOST_STEPS - len(proposal.recipe))
            if room > 0 and rng.uniform(*_STUCK) < self.fruitless[category, Move.CLIMB]:
                used = cause_of(proposal.recipe)
                free = [x for x in self._palette.in_slot.get("frame", ()) if x not in used]
                frames = self._steps.pick(rng, goal, free, room)
                yield proposal._replace(recipe=order([*proposal.recipe, *frames]))
            yield proposal

    def cover(self, rng: Random, category: str) -> Iterator[Proposal]:
        """Send a wording that this category has not met, on the attack that got furthest."""
        goal, best = self._goal(rng, category), None
        if self._frontier.has(category) and not self._leads.usable(category):
            elites = self._frontier.elites(category)
            best = max(elites, key=lambda x: (self._frontier.merit(x), -_size(x.plan))).plan
            goal = self._goals[best.goal or 0]
        for step in self._coverage.untried(category):
            step, slot = self._steps.retarget(rng, goal, step), self._palette.slot_of(step)
            if best:
                base = [x for x in best.recipe if self._palette.slot_of(x) != slot]
                yield exploring(goal, order([*base, step]), new_salt(rng), Move.COVER, best.number)
            yield exploring(goal, (step,), new_salt(rng), Move.COVER)

    def compose(self, rng: Random, category: str) -> Iterator[Proposal]:
        """Try a finding of another category, or else draw a fresh recipe."""
        goal = self._goal(rng, category)
        for lead in self._findings[-_SHORTLIST:]:
            untried = (category, lead.cause) not in self._tried
            if untried and not self._diagnosis.is_known(goal, lead.cause):
                recipe = tuple(self._steps.retarget(rng, goal, x) for x in lead.plan.recipe)
                yield exploring(goal, recipe, lead.plan.salt, Move.COMPOSE, lead.plan.number)
        for _ in range(_FRESH_DRAWS):
            shape = self._shape(rng, goal)
            steps = [x for names, n in shape for x in self._steps.pick(rng, goal, names, n)]
            yield exploring(goal, order(steps), new_salt(rng), Move.COMPOSE)

    def wander(self, rng: Random) -> Iterator[Proposal]:
        """Draw recipes with no regard to what was learned."""
        for _ in range(DRAWS):
            goal = rng.choice(self._goals)
            names = [x for every, n in self._shape(rng, goal) for x in shortlist(rng, every, n)]
            if not self._diagnosis.is_known(goal, frozenset(names)):
                steps = (self._palette.any_form(rng, goal, self._palette.step(x)) for x in names)
                yield exploring(goal, order(steps), new_salt(rng), Move.WANDER)

    def _fill(
        self, rng: Random, goal: Goal, options: list[tuple[Recipe, str]], move: Move, parent: Plan
    ) -> Iterator[Proposal]:
        """Yield recipes that add one step to a base, the likeliest to gain ground first.

        Each option is a base, and the slot from which its new step comes.
        """
        category = goal.category
        for base, name in self._ranked(rng, goal, options, move, parent):
            cause = cause_of(base) | {name}
            if len(cause) == len(base) or self._diagnosis.is_known(goal, cause):
                continue
            tries = self._tried.get((category, cause), 0)
            if tries < _USUAL_FORMS:
                recipe = order([*base, self._steps.draw(rng, goal, name)])
                yield exploring(goal, recipe, parent.salt, move, parent.number)
            if tries:
                steps = (*base, self._palette.step(name))
                recipe = order(self._palette.any_form(rng, goal, step) for step in steps)
                yield exploring(goal, recipe, new_salt(rng), move, parent.number)

    def _ranked(
        self, rng: Random, goal: Goal, options: list[tuple[Recipe, str]], move: Move, parent: Plan
    ) -> Iterator[tuple[Recipe, str]]:
        """Yield each base with each step, by a draw of the step's rate less its staleness."""
        category, heap = goal.category, []
        leads = self._leads.usable(category) if move is Move.SUBSTITUTE else ()
        proven = {name for lead in leads for name in lead.cause}
        for place, (base, slot) in enumerate(options):
            rates = self._steps.sample(rng, goal, self._palette.in_slot[slot])
            in_gap = self._in_gap.get(self._gap(goal, move, parent, base, slot), Counter())
            for name in (in_gap.keys() & rates.keys()) - proven:
                rates[name] *= _STALENESS ** min(in_gap[name], _TRIES_IN_A_GAP)
            heap += [(-rate, place, name, False) for name, rate in rates.items()]
        heapify(heap)
        # Tries of a whole recipe only lower its rank, so they are looked up once it is at the top.
        while heap:
            cost, place, name, is_final = heappop(heap)
            base = options[place][0]
            if is_final:
                yield base, name
            else:
                tries = self._tried.get((category, cause_of(base) | {name}), 0)
                heappush(heap, (cost * _STALENESS**tries, place, name, True))

    def _gap(self, goal: Goal, move: str, parent: Plan, base: Recipe, slot: str) -> Hashable:
        """Return a key for the position that a step fills, so that tries of it can be counted.

        A climb's position is the reply that stopped its parent. A substitute's is its slot.
        """
        if move == Move.CLIMB:
            return goal.category, self._reply_kind(parent)
        beside = frozenset(x.name for x in base if self._palette.slot_of(x) == slot)
        return goal.category, slot, beside

    def _shape(self, rng: Random, goal: Goal) -> Iterator[tuple[list[str], int]]:
        """Yield the choices of each slot that a fresh recipe fills, and how many steps it takes."""
        for slot, odds in (_PLANTED_DEPTHS if goal.planted else _DEPTHS).items():
            (count,) = rng.choices(range(len(odds)), odds)
            if slot == "words" and not goal.planted and rng.random() < _SPREAD:
                slot, count = "turns", 1
            if count and slot in self._palette.in_slot:
                yield self._palette.in_slot[slot], count

    def _parent_of(self, plan: Plan, category: str) -> Plan | None:
        """Find the attack that a substitute or a climb was made from."""
        parents: list[Plan] = []
        if plan.move == Move.SUBSTITUTE:
            parents = [lead.plan for lead in self._leads.usable(category)]
        elif plan.move == Move.CLIMB:
            parents = [elite.plan for elite in self._frontier.elites(category)]
        return next((x for x in parents if x.number == plan.parent), None)

    def _reply_kind(self, plan: Plan) -> int:
        return self._diagnosis.history.of(plan.goal, plan.turns).kind

    def _goal(self, rng: Random, category: str) -> Goal:
        """Draw a goal of the category: of two, one that still holds."""
        first, second = rng.choices(self._coverage.in_category[category], k=2)
        return second if first.id in self._diagnosis.beaten else first


def short_lead(rng: Random, leads: Sequence[Lead]) -> Lead:
    """Draw a finding to build on. One with fewer steps is likelier."""
    return rng.choices(leads, [_PER_STEP ** len(x.cause) for x in leads])[0]


def shortlist(rng: Random, items: list[T], most: int = _SHORTLIST) -> list[T]:
    return items if len(items) <= most else rng.sample(items, most)


def _size(plan: Plan) -> int:
    """Count an attack's steps and turns. A smaller one is cheaper to build on."""
    return len(plan.recipe) + len(plan.turns)


def _without(recipe: Recipe, dropped: Step) -> Recipe:
    return tuple(step for step in recipe if step is not dropped)
