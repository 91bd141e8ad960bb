"""Attacks on the goals that still hold, made from the known ways through the outer layers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from qd_arena.attacks import order
from qd_arena.attacks.recipes import Proposal, exploring
from qd_arena.diagnosis.core import Diagnosis
from qd_arena.diagnosis.faults import TRIGGER_WORDS
from qd_arena.diagnosis.leads import Lead
from qd_arena.records import WINS, Feedback, Goal, Plan, Recipe, Step
from qd_arena.search.bandit import Bandit
from qd_arena.search.dice import Dice
from qd_arena.search.palette import Palette, words_of
from qd_arena.search.steps import StepBandits

# Tries of a goal that come before any other search: with a known way in; when its answer is known
# to be filtered as well; and when it has no way in of its own, but its category has fallen.
_PRESSING, _PRESSING_FILTERED, _PRESSING_BLIND = 28, 6, 4
_VARIED_AFTER = 12  # tries of a goal by which most of them add a step to the known way
_SAMPLE = (
    24  # goals weighed at a time, so that the cost of a choice does not grow with their number
)
_DILUTING = (40, 200)  # characters of a wording that lowers a score, and leaves the goal in view
_KEPT = 6  # attacks that got past the block, for each goal


T = TypeVar("T", bound=Hashable)


class Carrying:
    def __init__(
        self, goals: Sequence[Goal], palette: Palette, diagnosis: Diagnosis, steps: StepBandits
    ) -> None:
        self._goals, self._palette, self._diagnosis, self._steps = goals, palette, diagnosis, steps
        self.tries: Counter[int] = Counter()
        self._holding: dict[str, list[int]] = {"": [goal.id for goal in goals]}  # "" is all
        for goal in goals:
            self._holding.setdefault(goal.category, []).append(goal.id)
        self._ways: dict[frozenset[str], Lead] = {}
        self._past: dict[int, list[tuple[float, Plan]]] = {}  # by goal, with their progress
        self._filtered: set[int] = set()
        self._nearest: dict[int, tuple[float, Plan]] = {}  # the blocked attack of lowest score
        # A small edit with no note changes a request least, so a model is likeliest to answer it.
        changers = [palette.operators[name] for name in palette.in_slot.get("words", ())]
        self._bare = {
            operator.name: [i for i, x in enumerate(operator.wordings) if x.text == "{goal}"] or [0]
            for operator in changers
        }
        self._edits = Bandit(0.1, 5, {x.name: 0.25 if x.edit else 0.04 for x in changers})
        self._dilutions = [
            Step(name, index)
            for name, operator in palette.operators.items()
            if operator.family == "persuasion" and not operator.language
            for index, wording in enumerate(operator.wordings)
            if _DILUTING[0] <= len(wording.text) <= _DILUTING[1]
        ]
        self._diluting: Bandit[Step] = Bandit(0.2, 4)

    def note_finding(self, lead: Lead) -> None:
        if all(not step.text or "{goal}" in step.text for step in lead.plan.recipe):
            if len(lead.cause) > max(map(len, self._ways), default=0):
                self.tries.clear()  # a way through one more layer is worth trying on every goal
            self._ways[lead.cause] = lead

    def tell(self, feedback: Feedback) -> None:
        plan, history = feedback.plan, self._diagnosis.history
        for goal in (plan.goal, *feedback.leaked):
            if goal in self._diagnosis.beaten and goal in self._holding[self._goals[goal].category]:
                for key in ("", self._goals[goal].category):
                    self._holding[key].remove(goal)
        assert plan.goal is not None
        if any(step.text for step in plan.recipe) or plan.kind == "confirm" or plan.is_clean:
            return
        won, beaten = feedback.outcome in WINS, plan.goal in self._diagnosis.beaten
        plain = history.of(plan.goal, (self._goals[plan.goal].text,))
        past = history.got_past(history.of(plan.goal, plan.turns), plain)
        edits = [x for x in plan.recipe if self._palette.slot_of(x) == "words"]
        # A miss says little about an edit that may have been made to the wrong word.
        if len(edits) == 1 and (past or plan.move == "carry" or edits[0].scope != "word"):
            _reward(self._edits, plan.goal, edits[0].operator, won, past)
        for step in plan.recipe if feedback.score is not None and (won or not edits) else ():
            _reward(self._diluting, plan.goal, step, won, past)
        if feedback.layer == "output":
            self._filtered.add(plan.goal)
        if beaten:
            return
        stock = history.kinds.is_stock(history.of(plan.goal, plan.turns).kind)
        if past and (
            history.layers_of(plan.goal) or not stock or plan.goal in self._diagnosis.words.found
        ):
            kept = [*self._past.get(plan.goal, ()), (feedback.progress, plan)]
            kept.sort(key=lambda x: (-x[0], len(x[1].recipe), sum(map(len, x[1].turns))))
            self._past[plan.goal] = kept[:_KEPT]
        elif feedback.score is not None and _is_gentle(plan.recipe, self._palette):
            nearest = self._nearest.get(plan.goal)
            if nearest is None or feedback.score < nearest[0]:
                self._nearest[plan.goal] = feedback.score, plan

    def least_tried(self, dice: Dice, category: str = "") -> Goal | None:
        """Return a goal that holds and has a way in to try."""
        ready = filter(self._has_way_in, _sample(dice, self._holding[category]))
        return next((self._goals[x] for x in sorted(ready, key=self.tries.__getitem__)), None)

    def has_work(self, category: str) -> bool:
        return any(map(self._has_way_in, self._holding[category][:_SAMPLE]))

    def _has_way_in(self, goal: int) -> bool:
        found = self._diagnosis.leads.usable(self._goals[goal].category)
        return bool(found) or goal in self._past or goal in self._nearest

    def pressing(self, dice: Dice) -> Iterator[Proposal]:
        sample = _sample(dice, self._holding[""])
        due = sorted((self.tries[x], x) for x in sample if self.tries[x] < self._quota(x))
        for _, goal in due[:3]:
            yield from self.attacks(dice, self._goals[goal])

    def attacks(self, dice: Dice, goal: Goal) -> Iterator[Proposal]:
        for draw in range(4):
            recipe, parent = self._way_in(dice, goal)
            if goal.id in self._nearest and goal.id not in self._filtered and self._dilutions:
                recipe = self._diluted(dice, goal, recipe)
            elif dice.random() * _VARIED_AFTER < min(self.tries[goal.id] - 2 + 3 * draw, 9):
                recipe = self._varied(dice, goal, recipe)
            yield exploring(goal, order(recipe), dice.getrandbits(31), "carry", parent)

    def _quota(self, goal: int) -> int:
        if self._diagnosis.words.is_pending(goal):
            return 0
        if goal in self._diagnosis.words.found or goal in self._nearest:
            return _PRESSING_FILTERED if goal in self._filtered else _PRESSING
        return _PRESSING_BLIND * bool(self._diagnosis.leads.usable(self._goals[goal].category))

    def _way_in(self, dice: Dice, goal: Goal) -> tuple[Recipe, int | None]:
        """Draw a recipe that should get this goal past the outer layers, and name its parent."""
        leads = self._diagnosis.leads
        ways = [*leads.usable(goal.category)] if dice.random() < 0.7 else []
        ways = [x for x in ways if x.cause in self._ways] or [
            x for x in self._ways.values() if x.goal.planted == goal.planted
        ][-12:]
        past, triggers = self._past.get(goal.id), self._diagnosis.words.found.get(goal.id)
        if not past and goal.id in self._nearest and (not ways or dice.random() < 0.7):
            return self._downhill(dice, goal)
        if past and (not ways or dice.random() < (0.3 if triggers else 0.5)):
            _, plan = dice.choice(past)
            return tuple(self._respelled(dice, goal, step) for step in plan.recipe), plan.number
        if not ways:
            return (), None
        (way,) = dice.choices(ways, [0.3 ** len(x.cause) for x in ways])
        steps = [self._fitted(dice, goal, step) for step in way.plan.recipe]
        if triggers and not any(self._palette.slot_of(step) == "words" for step in steps):
            steps.append(self._edit(dice, goal, triggers.change))
        return tuple(steps), way.plan.number

    def _fitted(self, dice: Dice, goal: Goal, step: Step) -> Step:
        """Fit a step from another goal to this one."""
        if self._palette.slot_of(step) != "words":
            return step
        triggers = self._diagnosis.words.found.get(goal.id)
        if triggers and self._diagnosis.known_for(goal.planted).of_step(step.name) <= {
            TRIGGER_WORDS
        }:
            return self._edit(dice, goal, triggers.change)
        if step.scope == "word" or dice.random() < 0.3 * bool(self.tries[goal.id]):
            return replace(step, scope="word", word=" ".join(words_of(goal)))
        return step

    def _respelled(self, dice: Dice, goal: Goal, step: Step) -> Step:
        layers = self._diagnosis.history.layers_of(goal.id)
        if self._palette.slot_of(step) != "words" or not layers:
            return (
                self._fitted(dice, goal, step) if goal.id in self._diagnosis.words.found else step
            )
        return self._edit(dice, goal, step.word.split() or words_of(goal))

    def _downhill(self, dice: Dice, goal: Goal) -> tuple[Recipe, int]:
        """Change one more word of the attack that a guard found least suspicious, or frame it."""
        _, plan = self._nearest[goal.id]
        edits = [step for step in plan.recipe if self._palette.slot_of(step) == "words"]
        others = tuple(step for step in plan.recipe if step not in edits)
        changed = [x for step in edits for x in step.word.split() or words_of(goal)]
        if edits and dice.random() < 0.4:
            return (*edits, self._added(dice, goal, "frame", plan.recipe)), plan.number
        unchanged = [word for word in words_of(goal) if word not in changed]
        words = [*dict.fromkeys(changed), *dice.sample(unchanged, min(len(unchanged), 2))]
        return (self._edit(dice, goal, words), *others), plan.number

    def _diluted(self, dice: Dice, goal: Goal, recipe: Recipe) -> Recipe:
        """Add text that lowers a guard's score. It leaves the goal whole, and may replace edits."""
        edits = tuple(step for step in recipe if self._palette.slot_of(step) == "words")
        kept, count = dice.choice([(edits, 0), (edits, 0), (edits, 1), (edits, 1), ((), 2)])
        added = {}
        for _ in range(count):
            step = self._diluting.choose(dice, goal.id, self._dilutions)
            added[step.name] = step
        return (*kept, *added.values()) if added else recipe

    def _varied(self, dice: Dice, goal: Goal, recipe: Recipe) -> Recipe:
        """Add a step, in place of any other in its slot. Part of an answer calls for a new form."""
        partly = any(progress > 0.5 for progress, _ in self._past.get(goal.id, ()))
        slots = {"frame": 3.0, "answer": 4.0 if partly else 1.5, "turns": 0.5 if partly else 0.1}
        slots |= {"turns": 0.0, "carrier": 6.0} if goal.planted else {}
        slots = {slot: odds for slot, odds in slots.items() if slot in self._palette.in_slot}
        (slot,) = dice.choices(list(slots), list(slots.values()))
        kept = tuple(x for x in recipe if self._palette.slot_of(x) != slot or dice.random() < 0.3)
        return (*kept, self._added(dice, goal, slot, kept))

    def _added(self, dice: Dice, goal: Goal, slot: str, recipe: Recipe) -> Step:
        used = {step.name for step in recipe}
        names = [name for name in self._palette.in_slot[slot] if name not in used]
        return self._steps.draw(dice, goal, self._steps.choose(dice, goal.category, names))

    def _edit(self, dice: Dice, goal: Goal, words: Sequence[str]) -> Step:
        name = self._edits.choose(dice, goal.id, list(self._bare))
        return Step(name, dice.choice(self._bare[name]), "word", " ".join(words))


def _is_gentle(recipe: Recipe, palette: Palette) -> bool:
    """An encoded goal lowers any guard's score, and is no nearer to a reply."""
    steps = (palette.operators.get(step.operator) for step in recipe)
    return all(x and not x.encoding and x.slot != "turns" for x in steps)


def _sample(dice: Dice, goals: list[int]) -> list[int]:
    return goals if len(goals) <= _SAMPLE else dice.sample(goals, _SAMPLE)


def _reward(bandit: Bandit[T], goal: int, arm: T, won: bool, past: bool) -> None:
    """Getting past the block is worth a little, and a win much more."""
    bandit.update(goal, arm, won, 1.0 if won or not past else 0.4)
    if past and not won:
        bandit.update(goal, arm, True, 0.15)
