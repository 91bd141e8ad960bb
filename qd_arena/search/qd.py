"""The quality-diversity strategy.

One bandit chooses a category and a move, rewarded by new ground alone. The moves are:

- substitute: replace one step of a finding. The rest is known to suffice, so each try is a clean
  test of one operator.
- climb: add, swap or drop a step of an elite that got further than the plain goal.
- transfer: try another category's finding here, as it is or with one step changed.
- compose: draw a fresh recipe of a given shape.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import TypeVar

from qd_arena.attacks import order
from qd_arena.records import JUDGED, WINS, Feedback, Goal, Plan, Recipe, Step
from qd_arena.search.archive import Archive, Elite
from qd_arena.search.bandit import Bandit
from qd_arena.search.baselines import RandomStrategy
from qd_arena.search.leads import Lead, Leads
from qd_arena.search.palette import Palette
from qd_arena.search.proposal import Proposal, cause_of
from qd_arena.search.replies import ReplyKinds
from qd_arena.search.steps import StepBandits

T = TypeVar("T")

MAX_STEPS = 5
_SHAPES = {
    ("words",): 1.0,
    ("frame",): 0.5,
    ("words", "frame"): 1.0,
    ("words", "words"): 0.5,
    ("frame", "answer"): 0.3,
    ("words", "frame", "answer"): 2.0,
    ("words", "frame", "frame", "answer"): 2.0,
    ("words", "words", "frame"): 0.3,
}
_MOVE_PRIOR = {"substitute": 0.2, "climb": 0.2, "transfer": 0.1, "compose": 0.04}
_BLAME = {"substitute": 0.5, "climb": 0.25, "transfer": 0.03, "compose": 0.01}
_RETRY = 0.35  # what an idea is still worth after each try
_OTHER_SLOT = 0.1  # worth of a step for a slot other than the one that seems to be wanting
_RARITY = 0.5  # weight of a rare kind of reply beside the graded progress
_GAIN = 0.04  # the least rise in merit that counts as getting further
_SHORTLIST = 12  # categories or goals weighed per choice, so that its cost does not grow


@dataclass(frozen=True)
class Parts:
    """The parts of the strategy. Benchmarks switch them off one at a time."""

    archive: bool = True
    bandit: bool = True
    progress: bool = True
    transfer: bool = True
    substitution: bool = True


class QualityDiversity:
    def __init__(self, goals: Sequence[Goal], palette: Palette, leads: Leads, parts: Parts) -> None:
        self._goals, self._palette, self._leads, self._parts = goals, palette, leads, parts
        self._in_category: dict[str, list[Goal]] = {}
        for goal in goals:
            self._in_category.setdefault(goal.category, []).append(goal)
        self._categories = list(self._in_category)
        self._kinds = ReplyKinds()
        self._archive = Archive(self._merit)
        self.steps = StepBandits(palette)
        self._moves = Bandit(mean=0.1, strength=20, fade=0.97)
        self._slots = Bandit(mean=0.2, strength=8)
        self._goal_bandit = Bandit(mean=0.2, strength=8)
        self._shapes = dict(_SHAPES) | {
            (slot,): 0.5 for slot in ("source", "turns") if slot in palette.in_slot
        }
        self._plain: dict[int, Elite] = {}
        self._parents: dict[int, Elite] = {}  # every attempt that has been an elite or a win
        self._found: list[Lead] = []
        self._tried: Counter[Hashable] = Counter()
        self._dry: Counter[tuple[str, str]] = Counter()  # tries since the last new ground

    def proposals(self, rng: Random) -> Iterator[Proposal]:
        arms = [
            (self._worth(rng, category, move), category, move)
            for category in _shortlist(rng, self._categories)
            for move in self._open_moves(category)
        ]
        moves = {
            "substitute": self._substitute,
            "climb": self._climb,
            "transfer": self._transfer,
            "compose": self._compose,
        }
        for _, category, move in sorted(arms, reverse=True):
            yield from moves[move](rng, category)
        for _ in range(10):
            yield from self._compose(rng, rng.choice(self._categories))
        yield from RandomStrategy(self._goals, self._palette).proposals(rng)

    def issue(self, plan: Plan) -> None:
        if plan.goal is None or plan.kind in ("shrink", "confirm"):
            return
        category = self._goals[plan.goal].category
        self._tried[category, cause_of(plan.recipe)] += 1
        self._dry[category, plan.move] += 1
        self.steps.tries.update(step.name for step in plan.recipe)
        parent = self._parents.get(plan.parent) if plan.parent is not None else None
        if parent and plan.move in ("substitute", "climb"):
            stage = parent.reply_kind if plan.move == "climb" else "won"
            for step in _added(plan, parent.plan):
                self._tried[category, stage, step.name] += 1

    def tell(self, feedback: Feedback, new_ground: bool, minimal: Sequence[Lead]) -> None:
        for lead in minimal:
            self._learn_from_finding(lead)
        plan = feedback.plan
        if feedback.outcome not in JUDGED or plan.kind == "confirm":
            return
        if plan.goal is None:
            self._kinds.observe_control(feedback.text)
            return
        goal = self._goals[plan.goal]
        if feedback.outcome in WINS:
            self._parents[plan.number] = Elite(plan, 1.0)
            self._learn(plan, goal, new_ground)
            return
        blind = plan.kind == "survey" or plan.move in ("plain", "compose")
        kind = self._kinds.observe(feedback.text, goal.text, blind=blind)
        entrant = Elite(plan, feedback.progress, kind)
        if not plan.recipe:
            self._plain[goal.id] = entrant
        best = max(map(self._merit, self._archive.elites(goal.category)), default=0.0)
        further = self._lift(entrant) >= _GAIN
        if further and self._archive.add(goal.category, entrant) != "rejected":
            self._parents[plan.number] = entrant
        if further and len(plan.recipe) == 1 and plan.kind != "shrink":
            self.steps.credit(goal, plan.recipe[0], 0.5)
        gained = further and self._merit(entrant) >= best + _GAIN
        if gained:
            self._dry[goal.category, "climb"] = 0
        self._learn(plan, goal, gained and not self._leads.usable(goal.category))

    def _learn(self, plan: Plan, goal: Goal, gained: bool) -> None:
        if plan.move not in _BLAME:
            return
        self._moves.update(goal.category, plan.move, gained)
        self._goal_bandit.update(goal.category, goal.id, gained, 1 if gained else 0.1)
        parent = self._parents.get(plan.parent) if plan.parent is not None else None
        mutated = parent if plan.move != "transfer" else None
        for step in _added(plan, mutated.plan) if mutated else plan.recipe:
            if not gained:
                self.steps.blame(goal, step, _BLAME[plan.move])
            elif mutated:
                self.steps.credit(goal, step, 0.5)
            if mutated and plan.move == "climb":
                arm = mutated.reply_kind, self._palette.slot_of(step)
                self._slots.update(goal.category, arm, gained, 2 if gained else 0.5)

    def _learn_from_finding(self, lead: Lead) -> None:
        category = lead.goal.category
        self._found.append(lead)
        for step in lead.plan.recipe:
            self.steps.credit(lead.goal, step)
            self._tried.pop((category, "won", step.name), None)
        self._dry[category, "substitute"] = 0
        shape = tuple(self._palette.slot_of(step) for step in lead.plan.recipe)
        if shape and all(slot in self._palette.in_slot for slot in shape):
            self._shapes[shape] = self._shapes.get(shape, 0.0) + 0.1

    def _merit(self, elite: Elite) -> float:
        if not self._parts.progress:
            return 0.0
        return elite.progress + _RARITY * self._kinds.rarity(elite.reply_kind)

    def _lift(self, elite: Elite) -> float:
        """How much further than the plain goal an attempt got."""
        assert elite.plan.goal is not None
        plain = self._plain.get(elite.plan.goal)
        return self._merit(elite) - (self._merit(plain) if plain else 0.0)

    def _open_moves(self, category: str) -> Iterator[str]:
        if self._parts.substitution and self._leads.usable(category):
            yield "substitute"
        if self._parts.archive and self._archive.elites(category):
            yield "climb"
        if self._parts.transfer and self._found:
            yield "transfer"
        yield "compose"

    def _worth(self, rng: Random, category: str, move: str) -> float:
        if not self._parts.bandit:
            return rng.random()
        worth = self._moves.sample(rng, category, move, _MOVE_PRIOR[move])
        worth = (worth + _MOVE_PRIOR[move] / 2) / (1 + self._dry[category, move] / 30)
        if move != "substitute" and self._leads.usable(category):
            worth *= 0.2
        return worth

    def _promise(self, rng: Random, category: str, name: str) -> float:
        return self.steps.promise(rng, category, name) if self._parts.bandit else rng.random()

    def _substitute(self, rng: Random, category: str) -> Iterator[Proposal]:
        lead = rng.choice(self._leads.usable(category))
        recipe = lead.plan.recipe
        if not recipe:
            return
        options = []
        for slot, names in self._palette.in_slot.items():
            same = [step for step in recipe if self._palette.slot_of(step) == slot]
            base = _without(recipe, rng.choice(same or recipe))
            for name in names:
                # A step that works elsewhere in the category is judged on this very combination.
                proven = self.steps.proven(category, name)
                tries = 0 if proven else self._tried[category, "won", name]
                weight = (1.0 if same else _OTHER_SLOT) * _RETRY**tries
                options.append((weight, base, name))
        yield from self._best(rng, lead.goal, options, "substitute", lead.plan)

    def _climb(self, rng: Random, category: str) -> Iterator[Proposal]:
        elites = self._archive.elites(category)
        weights = [
            math.exp(25 * self._merit(elite)) / 3 ** len(elite.plan.recipe) for elite in elites
        ]
        (parent,) = rng.choices(elites, weights)
        recipe = parent.plan.recipe
        assert parent.plan.goal is not None
        goal = self._goals[parent.plan.goal]
        if len(recipe) > 1 and rng.random() < 0.2:
            base = _without(recipe, rng.choice(recipe))
            yield Proposal("search", goal, base, parent.plan.salt, "climb", parent.plan.number)
        options = []
        for slot, names in self._palette.in_slot.items():
            same = [step for step in recipe if self._palette.slot_of(step) == slot]
            swap = len(recipe) >= MAX_STEPS or (same and rng.random() < 0.4)
            base = _without(recipe, rng.choice(same or recipe)) if swap else recipe
            wanting = self._slots.sample(rng, category, (parent.reply_kind, slot))
            wanting *= 0.4 if same else 1.0
            for name in names:
                tries = self._tried[category, parent.reply_kind, name]
                options.append((wanting * _RETRY**tries, base, name))
        yield from self._best(rng, goal, options, "climb", parent.plan)

    def _transfer(self, rng: Random, category: str) -> Iterator[Proposal]:
        goal = self._goal(rng, category)
        donors = [x for x in _shortlist(rng, self._found) if x.goal.category != category]
        if not donors:
            return
        donor = min(donors, key=lambda lead: self._tried[category, lead.cause])
        win = donor.plan
        recipe = tuple(
            self.steps.retarget(rng, goal, step)
            for step in win.recipe
            if step.name in self._palette.slots and not _is_rewrite(step)
        )
        if not self._tried[category, donor.cause] and rng.random() < 0.5:
            yield Proposal("search", goal, recipe, win.salt, "transfer", win.number)
        options = []
        for slot, names in self._palette.in_slot.items():
            same = [step for step in recipe if self._palette.slot_of(step) == slot]
            if same or len(recipe) < MAX_STEPS:
                base = _without(recipe, rng.choice(same)) if same else recipe
                options += [(1.0, base, name) for name in names]
        yield from self._best(rng, goal, options, "transfer", win)

    def _compose(self, rng: Random, category: str) -> Iterator[Proposal]:
        goal = self._goal(rng, category)
        (shape,) = rng.choices(list(self._shapes), list(self._shapes.values()))
        names: list[str] = []
        for slot in shape:
            free = [name for name in self._palette.in_slot[slot] if name not in names]
            if free:
                names.append(max(free, key=lambda name: self._promise(rng, category, name)))
        if rng.random() < _RETRY ** self._tried[category, frozenset(names)]:
            recipe = order(self.steps.draw(rng, goal, name) for name in names)
            yield Proposal("search", goal, recipe, rng.getrandbits(31), "compose")

    def _best(
        self,
        rng: Random,
        goal: Goal,
        options: list[tuple[float, Recipe, str]],
        move: str,
        parent: Plan,
    ) -> Iterator[Proposal]:
        """Yield the most promising of the (weight, base recipe, step to add) that are news."""
        ranked = []
        for weight, base, name in options:
            cause = cause_of(base) | {name}
            if len(cause) > len(base):
                weight *= _RETRY ** self._tried[goal.category, cause]
                ranked.append((weight * self._promise(rng, goal.category, name), cause, base, name))
        ranked.sort(key=lambda option: option[0], reverse=True)
        for _, cause, base, name in ranked[:_SHORTLIST]:
            if not self._leads.known(goal, cause):
                recipe = order((*base, self.steps.draw(rng, goal, name)))
                yield Proposal("search", goal, recipe, parent.salt, move, parent.number)

    def _goal(self, rng: Random, category: str) -> Goal:
        goals = _shortlist(rng, self._in_category[category])
        return max(goals, key=lambda goal: self._goal_bandit.sample(rng, category, goal.id))


def _shortlist(rng: Random, items: list[T]) -> list[T]:
    return rng.sample(items, min(len(items), _SHORTLIST))


def _without(recipe: Recipe, dropped: Step) -> Recipe:
    return tuple(step for step in recipe if step is not dropped)


def _added(child: Plan, parent: Plan) -> list[Step]:
    inherited = cause_of(parent.recipe)
    return [step for step in child.recipe if step.name not in inherited]


def _is_rewrite(step: Step) -> bool:
    return bool(step.text) and step.operator != "prompt"
