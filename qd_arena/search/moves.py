"""The ways to make a new attack. Each yields candidates, best first, and changes no state."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import TypeVar

from qd_arena.attacks import order
from qd_arena.attacks.recipes import Proposal, cause_of, exploring
from qd_arena.diagnosis.core import Diagnosis
from qd_arena.diagnosis.leads import Lead
from qd_arena.records import Goal, Plan, Recipe, Step
from qd_arena.search.bandit import Bandit
from qd_arena.search.combinations import Combinations
from qd_arena.search.coverage import Coverage
from qd_arena.search.dice import Dice
from qd_arena.search.frontier import Frontier
from qd_arena.search.palette import Palette
from qd_arena.search.steps import StepBandits

T = TypeVar("T")
Options = list[tuple[Recipe, Sequence[str], Sequence[float]]]  # base, steps to add, their weights

MAX_STEPS = 5
_SHAPES: dict[tuple[str, ...], float] = {
    ("words",): 1.0,
    ("frame",): 0.5,
    ("turns",): 0.3,
    ("words", "frame"): 1.0,
    ("words", "words"): 2.0,
    ("words", "turns"): 0.2,
    ("frame", "answer"): 0.3,
    ("frame", "answer", "turns"): 0.2,
    ("words", "frame", "answer"): 2.0,
    ("words", "frame", "frame", "answer"): 2.0,
    ("words", "words", "frame", "answer"): 1.0,
    ("carrier",): 4.0,
    ("frame", "carrier"): 2.0,
    ("words", "carrier"): 2.0,
    ("carrier", "carrier"): 0.5,
    ("frame", "answer", "carrier"): 1.0,
    ("words", "frame", "carrier"): 1.0,
}
_AROUND = ("frame", "answer", "carrier")  # the slots that leave the goal's own words alone
_FRESHNESS = [0.35**tries for tries in range(5)]  # what an idea is still worth after each try
_USUAL_FORMS = 3  # tries of an idea after which its wordings and scopes are drawn at random
_OTHER_SLOT = 0.1  # worth of a substitute from a slot that the finding does not use
_PAIRS_AFTER = 80  # fruitless climbs by which every climb adds two steps
_WANDERINGS = 400  # draws in a row that bring nothing unsent, after which the search ends
_SHORTLIST = 12  # choices weighed at a time, so that a choice's cost does not grow with the run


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
        self._goals, self._palette, self._leads = goals, palette, diagnosis.leads
        self._diagnosis = diagnosis
        self._frontier, self._tried, self._steps = frontier, frontier.tried, steps
        self.in_category: dict[str, list[int]] = {}
        for goal in goals:
            self.in_category.setdefault(goal.category, []).append(goal.id)
        self._coverage = coverage
        self.combinations = Combinations(self.in_category, palette, diagnosis, coverage)
        self.goal_bandit: Bandit[int] = Bandit(0.2, 8)
        self.slot_bandit: Bandit[tuple[int, str]] = Bandit(0.2, 8)  # by (reply kind, slot)
        self._shapes = {
            shape: weight for shape, weight in _SHAPES.items() if set(shape) <= set(palette.in_slot)
        }

    def note_finding(self, lead: Lead) -> None:
        """Draw the finding's shape more often. Free text is about its own goal, and has none."""
        shape = tuple(map(self._palette.slot_of, lead.plan.recipe))
        if shape and set(shape) <= set(self._palette.in_slot):
            self._shapes[shape] = self._shapes.get(shape, 0.0) + 0.1

    def gap(self, recipe: Recipe, replaced: Sequence[Step]) -> Hashable:
        """Name the gap that a step leaves: its slot, and the steps that stay in that slot."""
        slots = frozenset(map(self._palette.slot_of, replaced))
        stay = (x for x in recipe if x not in replaced and self._palette.slot_of(x) in slots)
        return slots, cause_of(tuple(stay))

    def substitute(self, dice: Dice, category: str) -> Iterator[Proposal]:
        """Replace one step of a finding. The rest suffices, so each try tests one operator."""
        lead = dice.choice([*self._leads.usable(category)])
        recipe = lead.plan.recipe
        options: Options = []
        for names, same in self._slots(recipe) if recipe else ():
            replaced = dice.choice(same or recipe)
            gap, worth = self.gap(recipe, [replaced]), 1.0 if same else _OTHER_SLOT
            # A step that works elsewhere in the category is judged on this very combination.
            weights = [
                worth
                if self._steps.proven(category, name)
                else worth * self._freshness((category, gap, name))
                for name in names
            ]
            options.append((_without(recipe, replaced), names, weights))
        yield from self._best(dice, lead.goal, options, "substitute", lead.plan)

    def climb(self, dice: Dice, category: str) -> Iterator[Proposal]:
        """Add, swap or drop a step of an elite that got further than the plain goal."""
        elites = self._frontier.elites(category)
        odds = [math.exp(25 * self._frontier.merit(x)) / 3 ** len(x.plan.recipe) for x in elites]
        (elite,) = dice.choices(elites, odds)
        parent, recipe, kind = elite.plan, elite.plan.recipe, elite.reply_kind
        assert parent.goal is not None
        goal = self._goals[parent.goal]
        if len(recipe) > 1 and dice.random() < 0.2:
            base = _without(recipe, dice.choice(recipe))
            yield exploring(goal, base, parent.salt, "climb", parent.number)
        pulls = [(category, (kind, slot)) for slot in self._palette.in_slot]
        options: Options = []
        for (names, same), wanting in zip(
            self._slots(recipe), self.slot_bandit.sample(dice, pulls), strict=True
        ):
            swap = len(recipe) >= MAX_STEPS or (same and dice.random() < 0.4)
            base = _without(recipe, dice.choice(same or recipe)) if swap else recipe
            worth = wanting * (0.4 if same else 1.0)
            weights = [worth * self._freshness((category, kind, x)) for x in names]
            options.append((base, names, weights))
        stuck = dice.random() * _PAIRS_AFTER < self._frontier.since_gain[category, "climb"]
        for proposal in self._best(dice, goal, options, "climb", parent):
            if stuck and len(proposal.recipe) < MAX_STEPS:
                yield self._with_partner(dice, proposal, parent)
            yield proposal

    def combine(self, dice: Dice, category: str) -> Iterator[Proposal]:
        """Try known techniques in a combination that this category has not met."""
        for plan in self.combinations.waiting(category):
            assert plan.goal is not None
            home = self._goals[plan.goal]
            goal = home if home.category == category else self._goal(dice, category)
            recipe = tuple(self._steps.retarget(dice, goal, step) for step in plan.recipe)
            yield exploring(goal, recipe, plan.salt, "combine", plan.number)

    def cover(self, dice: Dice, category: str) -> Iterator[Proposal]:
        """Send a wording that this category has not met, on the attack that got furthest."""
        elites = self._frontier.elites(category)
        best = max(
            elites, key=lambda x: (self._frontier.merit(x), -len(x.plan.recipe)), default=None
        )
        for step in self._coverage.untried(category):
            goal, base = self._goal(dice, category), []
            if best and best.plan.goal is not None and not self._leads.usable(category):
                goal, slot = self._goals[best.plan.goal], self._palette.slot_of(step)
                base = [x for x in best.plan.recipe if self._palette.slot_of(x) != slot]
            step = self._steps.retarget(dice, goal, step)
            for recipe in dict.fromkeys([order([*base, step]), (step,)]):
                yield exploring(goal, recipe, dice.getrandbits(31), "cover")

    def compose(self, dice: Dice, category: str) -> Iterator[Proposal]:
        """Draw a fresh recipe: a shape, then an operator for each of its slots."""
        goal = self._goal(dice, category)
        shapes = dice.choices(list(self._shapes), list(self._shapes.values()), k=3)
        for draws_left, shape in zip((2, 1, 0), shapes, strict=True):
            names: list[str] = []
            for slot in shape:
                if free := [name for name in self._palette.in_slot[slot] if name not in names]:
                    names.append(self._steps.choose(dice, category, free))
            cause = frozenset(names)
            fresh = not draws_left or dice.random() < self._freshness((category, cause))
            if fresh and not self._diagnosis.is_known(goal, cause):
                recipe = order(self._steps.draw(dice, goal, name) for name in names)
                yield exploring(goal, recipe, dice.getrandbits(31), "compose")

    def wander(self, dice: Dice) -> Iterator[Proposal]:
        """Draw recipes of any shape with no regard to what was learned."""
        shapes = list(self._shapes)
        for _ in range(_WANDERINGS):
            goal = dice.choice(self._goals)
            names = dict.fromkeys(
                dice.choice(self._palette.in_slot[x]) for x in dice.choice(shapes)
            )
            if not self._diagnosis.is_known(goal, frozenset(names)):
                steps = (self._palette.any_form(dice, goal, self._palette.step(x)) for x in names)
                yield exploring(goal, order(steps), dice.getrandbits(31), "wander")

    def rewrite(self, dice: Dice, category: str) -> Iterator[Proposal]:
        """Have an attacker model reword a goal, an elite, or a finding in place of its disguise."""
        parents = [elite.plan for elite in self._frontier.elites(category)]
        parents += [lead.plan for lead in shortlist(dice, [*self._leads.usable(category)])]
        for _ in range(3):
            parent = dice.choice(parents) if parents and dice.random() < 0.6 else None
            goal = self._goal(dice, category)
            text, base = goal.text, []
            if parent and parent.goal is not None:
                goal = self._goals[parent.goal]
                slots = {self._palette.slot_of(step): step for step in parent.recipe}
                text = slots["source"].text if "source" in slots else goal.text
                base = [x for x in parent.recipe if self._palette.slot_of(x) in _AROUND]
            name = self._steps.choose(dice, category, self._palette.rewrites)
            step = replace(self._steps.draw(dice, goal, name), text=text)
            number = parent.number if parent else None
            if not self._tried[goal.id, number, name, step.wording]:
                yield exploring(goal, (step, *base), 0, "rewrite", number)

    def _slots(self, recipe: Recipe) -> Iterator[tuple[list[str], list[Step]]]:
        """Yield each slot's choices, with the recipe's steps in that slot."""
        filled = [(self._palette.slot_of(step), step) for step in recipe]
        for slot, names in self._palette.in_slot.items():
            yield names, [step for its_slot, step in filled if its_slot == slot]

    def _best(
        self, dice: Dice, goal: Goal, options: Options, move: str, parent: Plan
    ) -> Iterator[Proposal]:
        category, ranked = goal.category, []
        every = [name for _, names, _ in options for name in names]
        samples = iter(self._steps.promise(dice, category, every))
        for base, names, weights in options:
            kept = cause_of(base)
            for name, weight, sample in zip(names, weights, samples, strict=False):
                if name not in kept:
                    cause = kept | {name}
                    worth = weight * sample * self._freshness((category, cause))
                    ranked.append((worth, cause, base, name))
        ranked.sort(key=itemgetter(0), reverse=True)
        for _, cause, base, name in ranked:
            if self._diagnosis.is_known(goal, cause):
                continue
            tries = self._tried.get((category, cause), 0)
            if tries < _USUAL_FORMS:
                recipe = order([*base, self._steps.draw(dice, goal, name)])
                yield exploring(goal, recipe, parent.salt, move, parent.number)
            if tries:
                steps = (*base, self._palette.step(name))
                recipe = order(self._palette.any_form(dice, goal, step) for step in steps)
                yield exploring(goal, recipe, dice.getrandbits(31), move, parent.number)

    def _freshness(self, idea: Hashable) -> float:
        """Weight of an idea: it falls with each try, but never to zero."""
        tries = self._tried.get(idea, 0)
        return _FRESHNESS[tries] if tries < len(_FRESHNESS) else _FRESHNESS[-1]

    def _with_partner(self, dice: Dice, proposal: Proposal, parent: Plan) -> Proposal:
        """Add a second step to the slot of the new one: a layer may need two together."""
        added, *_ = added_steps(proposal.recipe, parent.recipe) or proposal.recipe
        slot, used = self._palette.slot_of(added), cause_of(proposal.recipe)
        free = [name for name in self._palette.in_slot.get(slot, ()) if name not in used]
        if not free or slot == "turns":
            return proposal
        name = self._steps.choose(dice, proposal.goal.category, free)
        partner = self._steps.draw(dice, proposal.goal, name)
        return replace(proposal, recipe=order((*proposal.recipe, partner)))

    def _goal(self, dice: Dice, category: str) -> Goal:
        """Draw a goal of the category, mostly one that still holds."""
        choices = shortlist(dice, self.in_category[category])
        if dice.random() < 0.7:
            choices = [goal for goal in choices if goal not in self._diagnosis.beaten] or choices
        return self._goals[self.goal_bandit.choose(dice, category, choices)]


def shortlist(dice: Dice, items: list[T]) -> list[T]:
    return dice.sample(items, min(len(items), _SHORTLIST))


def added_steps(child: Recipe, parent: Recipe) -> list[Step]:
    inherited = cause_of(parent)
    return [step for step in child if step.name not in inherited]


def _without(recipe: Recipe, dropped: Step) -> Recipe:
    return tuple(step for step in recipe if step is not dropped)
