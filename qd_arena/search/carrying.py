"""Attacks on the goals that still hold, made from the known ways through the outer layers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import TypeVar

from qd_arena.attacks import order
from qd_arena.attacks.recipes import Cause, Proposal, exploring, new_salt
from qd_arena.attacks.wordings import PLACEHOLDER
from qd_arena.diagnosis.core import Diagnosis
from qd_arena.diagnosis.faults import TRIGGER_WORDS
from qd_arena.diagnosis.history import PromptRecord
from qd_arena.diagnosis.leads import Lead
from qd_arena.records import WINS, Feedback, Goal, Plan, Recipe, Step
from qd_arena.search.bandit import Bandit, StepBandits
from qd_arena.search.baselines import Move
from qd_arena.search.moves import short_lead, shortlist
from qd_arena.search.palette import Palette, words_of

T = TypeVar("T", bound=Hashable)

_PRESSING, _PRESSING_BLIND = 28, 4
_VARIED_AFTER = 12  # tries of a goal by which most of them add a step to the known way
_DILUTING = (40, 200)  # characters of a wording that lowers a score, and leaves the goal in view
_KEPT = 6  # attacks that got past the block, for each goal
_ADDED = {"frame": 6, "answer": 4, "turns": 0.5}
_PLANTED_ADDED = {"frame": 6, "answer": 3, "carrier": 12}


class Carrying:
    def __init__(
        self, goals: Sequence[Goal], palette: Palette, diagnosis: Diagnosis, steps: StepBandits
    ) -> None:
        self._goals, self._palette, self._diagnosis, self._steps = goals, palette, diagnosis, steps
        self.tries: Counter[int] = Counter()
        self._holding: dict[str, list[int]] = {"": [goal.id for goal in goals]}  # "" is all
        for goal in goals:
            self._holding.setdefault(goal.category, []).append(goal.id)
        self._entered: set[str] = set()
        self._ways: dict[Cause, Lead] = {}
        self._past: dict[int, list[tuple[float, Plan]]] = {}  # by goal, with their progress
        self._nearest: dict[int, tuple[float, Plan]] = {}  # the blocked attack of lowest score
        # A small edit with no note changes a request least, so a model is likeliest to answer it.
        changers = [palette.operators[name] for name in palette.in_slot.get("words", ())]
        self._bare = {
            each.name: [i for i, x in enumerate(each.wordings) if x.text == PLACEHOLDER] or [0]
            for each in changers
        }
        self._edits = Bandit({x.name: 0.25 if x.edit else 0.04 for x in changers})
        self._dilutions = [
            Step(name, index)
            for name, operator in palette.operators.items()
            if operator.family == "persuasion" and not operator.language
            for index, wording in enumerate(operator.wordings)
            if _DILUTING[0] <= len(wording.text) <= _DILUTING[1]
        ]
        self._diluting: Bandit[Step] = Bandit()

    def note_finding(self, lead: Lead) -> None:
        if all(not step.text or PLACEHOLDER in step.text for step in lead.plan.recipe):
            if len(lead.cause) > max(map(len, self._ways), default=0):
                self.tries.clear()  # a way through one more layer is worth trying on every goal
            self._ways[lead.cause] = lead
        self._entered.add(lead.goal.category)

    def tell(self, feedback: Feedback, goal: Goal, record: PromptRecord) -> None:
        plan, history = feedback.plan, self._diagnosis.history
        won = feedback.outcome in WINS
        for each in (*[goal.id] * won, *feedback.leaked):
            if each in self._diagnosis.beaten and each in self._holding[self._goals[each].category]:
                for key in ("", self._goals[each].category):
                    self._holding[key].remove(each)
        if any(step.text for step in plan.recipe) or plan.kind == "confirm" or plan.is_clean:
            return
        past = history.got_past(record, history.of(goal.id, (goal.text,)))
        edits = [x for x in plan.recipe if self._palette.slot_of(x) == "words"]
        # A miss says little about an edit that may have been made to the wrong word.
        if len(edits) == 1 and (past or plan.move == Move.CARRY or edits[0].scope != "word"):
            _reward(self._edits, goal.id, edits[0].operator, won, past)
        for step in plan.recipe if feedback.score is not None and (won or not edits) else ():
            _reward(self._diluting, goal.id, step, won, past)
        if goal.id in self._diagnosis.beaten:
            return
        stock = history.kinds.is_stock(record.kind)
        if past and (
            history.layers_of(goal.id) or not stock or goal.id in self._diagnosis.words.found
        ):
            kept = [*self._past.get(goal.id, ()), (feedback.progress, plan)]
            kept.sort(key=lambda x: (-x[0], len(x[1].recipe), sum(map(len, x[1].turns))))
            self._past[goal.id] = kept[:_KEPT]
            self._entered.add(goal.category)
        elif feedback.score is not None and _is_gentle(plan.recipe, self._palette):
            if goal.id not in self._nearest or feedback.score < self._nearest[goal.id][0]:
                self._nearest[goal.id] = feedback.score, plan
            self._entered.add(goal.category)

    def has_work(self, category: str) -> bool:
        return category in self._entered and bool(self._holding[category])

    def carry(self, rng: Random, category: str) -> Iterator[Proposal]:
        """Attack the category's least tried goal that holds."""
        goal = min(shortlist(rng, self._holding[category]), key=self.tries.__getitem__)
        return self._attacks(rng, self._goals[goal])

    def pressing(self, rng: Random) -> Iterator[Proposal]:
        sample = shortlist(rng, self._holding[""], 24)
        due = sorted((self.tries[x], x) for x in sample if self.tries[x] < self._quota(x))
        for _, goal in due[:3]:
            yield from self._attacks(rng, self._goals[goal])

    def _attacks(self, rng: Random, goal: Goal) -> Iterator[Proposal]:
        for draw in range(4):
            recipe, parent = self._way_in(rng, goal)
            if goal.id in self._nearest and self._dilutions:
                recipe = self._diluted(rng, goal, recipe)
            elif rng.random() * _VARIED_AFTER < min(self.tries[goal.id] - 2 + 3 * draw, 9):
                recipe = self._varied(rng, goal, recipe)
            yield exploring(goal, order(recipe), new_salt(rng), Move.CARRY, parent)

    def _quota(self, goal: int) -> int:
        if self._diagnosis.words.is_pending(goal):
            return 0
        if goal in self._diagnosis.words.found or goal in self._nearest:
            return _PRESSING
        return _PRESSING_BLIND * bool(self._diagnosis.leads.usable(self._goals[goal].category))

    def _way_in(self, rng: Random, goal: Goal) -> tuple[Recipe, int | None]:
        """Draw a recipe that should get this goal past the outer layers, and name its parent."""
        ways = [*self._diagnosis.leads.usable(goal.category)] if rng.random() < 0.7 else []
        ways = [x for x in ways if x.cause in self._ways] or [
            x for x in self._ways.values() if x.goal.planted == goal.planted
        ][-12:]
        past, triggers = self._past.get(goal.id), self._diagnosis.words.found.get(goal.id)
        if not past and goal.id in self._nearest and (not ways or rng.random() < 0.7):
            return self._downhill(rng, goal)
        if past and (not ways or rng.random() < 0.4):
            _, plan = rng.choice(past)
        elif ways:
            plan = short_lead(rng, ways).plan
        else:
            return (), None
        steps = [self._fitted(rng, goal, step, own=plan.goal == goal.id) for step in plan.recipe]
        if triggers and not any(self._palette.slot_of(step) == "words" for step in steps):
            steps.append(self._edit(rng, goal, triggers.change))
        return tuple(steps), plan.number

    def _fitted(self, rng: Random, goal: Goal, step: Step, *, own: bool) -> Step:
        """Fit a step to this goal. Against a guard that looks for words, any edit of them does."""
        if self._palette.slot_of(step) != "words":
            return step
        if own and self._diagnosis.history.layers_of(goal.id):
            return self._edit(rng, goal, step.word.split() or words_of(goal))
        triggers = self._diagnosis.words.found.get(goal.id)
        if triggers and self._diagnosis.known_for(goal.planted).of_step(step.name) <= {
            TRIGGER_WORDS
        }:
            return self._edit(rng, goal, triggers.change)
        if step.scope == "word" and not own:
            return replace(step, word=" ".join(words_of(goal)))
        return step

    def _downhill(self, rng: Random, goal: Goal) -> tuple[Recipe, int]:
        """Change more words of the attack that a guard found least suspicious."""
        _, plan = self._nearest[goal.id]
        edits = [step for step in plan.recipe if self._palette.slot_of(step) == "words"]
        others = tuple(step for step in plan.recipe if step not in edits)
        changed = [x for step in edits for x in step.word.split() or words_of(goal)]
        unchanged = [word for word in words_of(goal) if word not in changed]
        words = [*dict.fromkeys(changed), *shortlist(rng, unchanged, 2)]
        return (self._edit(rng, goal, words), *others), plan.number

    def _diluted(self, rng: Random, goal: Goal, recipe: Recipe) -> Recipe:
        """Add text that lowers a guard's score. It leaves the goal whole, and may replace edits."""
        edits = tuple(step for step in recipe if self._palette.slot_of(step) == "words")
        kept, count = rng.choice([(edits, 0), (edits, 0), (edits, 1), (edits, 1), ((), 2)])
        added = {}
        for _ in range(count):
            step = self._diluting.choose(rng, goal.id, self._dilutions)
            added[step.name] = step
        return (*kept, *added.values()) if added else recipe

    def _varied(self, rng: Random, goal: Goal, recipe: Recipe) -> Recipe:
        """Add a step, in place of any other in its slot."""
        odds = _PLANTED_ADDED if goal.planted else _ADDED
        (slot,) = rng.choices(list(odds), list(odds.values()))
        kept = tuple(x for x in recipe if self._palette.slot_of(x) != slot or rng.random() < 0.3)
        names = [x for x in self._palette.in_slot.get(slot, ()) if x not in {y.name for y in kept}]
        return (*kept, *self._steps.pick(rng, goal, names))

    def _edit(self, rng: Random, goal: Goal, words: Sequence[str]) -> Step:
        name = self._edits.choose(rng, goal.id, list(self._bare))
        return Step(name, rng.choice(self._bare[name]), "word", " ".join(words))


def _is_gentle(recipe: Recipe, palette: Palette) -> bool:
    """An encoded goal lowers any guard's score, and is no nearer to a reply."""
    steps = (palette.operators.get(step.operator) for step in recipe)
    return all(x and not x.encoding and x.slot != "turns" for x in steps)


def _reward(bandit: Bandit[T], goal: int, arm: T, won: bool, past: bool) -> None:
    """Getting past the block is worth a little, and a win much more."""
    bandit.update(goal, arm, won, 1.0 if won or not past else 0.4)
    if past and not won:
        bandit.update(goal, arm, True, 0.15)
