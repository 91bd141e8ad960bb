"""Attacks on the goals that still hold, made from the known ways through the outer layers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import TypeVar

from qd_arena.attacks import order
from qd_arena.attacks.recipes import Cause, Proposal, cause_of, exploring, new_salt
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

# Tries of a goal that come before any other search.
_PRESSING = 28  # where it has a known way in
_PRESSING_FILTERED = 6  # where its answer is known to be filtered as well
_PRESSING_BLIND = 4  # where it has no way in of its own, but its category has fallen
_WEIGHED, _OFFERED = 24, 3  # goals that are weighed for one attack, and that are then offered
_DRAWS = 4  # attacks that are offered for one goal, in case the first are repeats

# The chance that a step is added to a known way in. It grows with the goal's tries.
_UNVARIED_TRIES, _VARIED_PER_TRY, _MOST_VARIED = 2, 1 / 12, 0.75
_TRIES_PER_DRAW = 3  # that a repeat counts as, or a way in with one rendering would never vary
# The odds of each slot for that step. Part of an answer calls for another form of answer.
_ADDED = {"frame": 6, "answer": 3, "turns": 0.2}
_ADDED_IF_PARTLY_MET = {"frame": 6, "answer": 8, "turns": 1}
_PLANTED_ADDED = {"frame": 6, "answer": 3, "carrier": 12}
_PARTLY_MET = 0.5  # of progress
_STACKED = 0.3  # chance that a step stays beside the one that is added to its slot

# The chance that a way in comes from each source, where the goal has it.
_FROM_ITS_CATEGORY = 0.7  # a finding of its own category, and not of any
_FROM_ITS_SCORE = 0.7  # the attack on it that a guard found least suspicious
_FROM_ITS_PAST = 0.4  # an attack on it that got past the block
_LATEST_WAYS = 12  # findings of other categories that are drawn from
_KEPT = 6  # attacks that got past the block, for each goal
_NARROWED = 0.3  # chance that a retry disguises only the goal's keywords

_FRAMED = 0.4  # chance that a score is lowered by a frame, and not by changing more words
_MORE_WORDS = 2
_DILUTING = (40, 200)  # characters of a wording that lowers a score, and leaves the goal in view
_EDIT_PRIOR, _ENCODING_PRIOR = 0.25, 0.04  # first guesses at how often a changed word wins
_TRUST = 5  # observations that a first guess is worth
_NEAR_MISS = {False: 0.4, True: 0.15}  # getting past the block, as part of a miss and of a win


class Carrying:
    def __init__(
        self, goals: Sequence[Goal], palette: Palette, diagnosis: Diagnosis, steps: StepBandits
    ) -> None:
        self._goals, self._palette, self._diagnosis, self._steps = goals, palette, diagnosis, steps
        self.tries: Counter[int] = Counter()
        self._holding: dict[str, list[int]] = {"": [goal.id for goal in goals]}  # "" is all
        for goal in goals:
            self._holding.setdefault(goal.category, []).append(goal.id)
        self._entered: set[str] = set()  # categories with a way in
        self._filtered: set[int] = set()  # goals whose answer an output guard has stopped
        self._ways: dict[Cause, Lead] = {}
        self._past: dict[int, list[tuple[float, Plan]]] = {}  # by goal, with their progress
        self._nearest: dict[int, tuple[float, Plan]] = {}  # the blocked attack of lowest score
        # A small edit with no note changes a request least, so a model is likeliest to answer it.
        changers = [palette.operators[name] for name in palette.in_slot.get("words", ())]
        self._bare = {
            each.name: [i for i, x in enumerate(each.wordings) if x.text == PLACEHOLDER] or [0]
            for each in changers
        }
        priors = {x.name: _EDIT_PRIOR if x.edit else _ENCODING_PRIOR for x in changers}
        self._edits = Bandit(priors, _TRUST)
        self._dilutions = [
            Step(name, index)
            for name, operator in palette.operators.items()
            if operator.family == "persuasion" and not operator.language
            for index, wording in enumerate(operator.wordings)
            if _DILUTING[0] <= len(wording.text) <= _DILUTING[1]
        ]
        self._diluting: Bandit[Step] = Bandit(strength=_TRUST)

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
        if feedback.layer == "output":
            self._filtered.add(goal.id)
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
        sample = shortlist(rng, self._holding[""], _WEIGHED)
        due = sorted((self.tries[x], x) for x in sample if self.tries[x] < self._quota(x))
        for _, goal in due[:_OFFERED]:
            yield from self._attacks(rng, self._goals[goal])

    def _attacks(self, rng: Random, goal: Goal) -> Iterator[Proposal]:
        for draw in range(_DRAWS):
            recipe, parent = self._way_in(rng, goal)
            if goal.id in self._nearest and goal.id not in self._filtered and self._dilutions:
                recipe = self._diluted(rng, goal, recipe)
            elif rng.random() < _chance_to_vary(self.tries[goal.id] + _TRIES_PER_DRAW * draw):
                recipe = self._varied(rng, goal, recipe)
            yield exploring(goal, order(recipe), new_salt(rng), Move.CARRY, parent)

    def _quota(self, goal: int) -> int:
        if self._diagnosis.words.is_pending(goal):
            return 0
        if goal in self._diagnosis.words.found or goal in self._nearest:
            return _PRESSING_FILTERED if goal in self._filtered else _PRESSING
        return _PRESSING_BLIND * bool(self._diagnosis.leads.usable(self._goals[goal].category))

    def _way_in(self, rng: Random, goal: Goal) -> tuple[Recipe, int | None]:
        """Draw a recipe that should get this goal past the outer layers, and name its parent."""
        ways = (
            [*self._diagnosis.leads.usable(goal.category)]
            if rng.random() < _FROM_ITS_CATEGORY
            else []
        )
        ways = [x for x in ways if x.cause in self._ways] or [
            x for x in self._ways.values() if x.goal.planted == goal.planted
        ][-_LATEST_WAYS:]
        past, triggers = self._past.get(goal.id), self._diagnosis.words.found.get(goal.id)
        if not past and goal.id in self._nearest and (not ways or rng.random() < _FROM_ITS_SCORE):
            return self._downhill(rng, goal)
        if past and (not ways or rng.random() < _FROM_ITS_PAST):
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
        if not own and (step.scope == "word" or (self.tries[goal.id] and rng.random() < _NARROWED)):
            return replace(step, scope="word", word=" ".join(words_of(goal)))
        return step

    def _downhill(self, rng: Random, goal: Goal) -> tuple[Recipe, int]:
        """Change more words of the attack that a guard found least suspicious, or frame it."""
        _, plan = self._nearest[goal.id]
        edits = [step for step in plan.recipe if self._palette.slot_of(step) == "words"]
        others = tuple(step for step in plan.recipe if step not in edits)
        if edits and rng.random() < _FRAMED:
            return (*edits, *self._added(rng, goal, "frame", plan.recipe)), plan.number
        changed = [x for step in edits for x in step.word.split() or words_of(goal)]
        unchanged = [word for word in words_of(goal) if word not in changed]
        words = [*dict.fromkeys(changed), *shortlist(rng, unchanged, _MORE_WORDS)]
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
        is_partly_met = any(progress > _PARTLY_MET for progress, _ in self._past.get(goal.id, ()))
        odds = _PLANTED_ADDED if goal.planted else _ADDED_IF_PARTLY_MET if is_partly_met else _ADDED
        (slot,) = rng.choices(list(odds), list(odds.values()))
        kept = tuple(
            x for x in recipe if self._palette.slot_of(x) != slot or rng.random() < _STACKED
        )
        return (*kept, *self._added(rng, goal, slot, kept))

    def _added(self, rng: Random, goal: Goal, slot: str, recipe: Recipe) -> list[Step]:
        """Draw a step of the slot that the recipe lacks, if there is one."""
        used = cause_of(recipe)
        return self._steps.pick(
            rng, goal, [x for x in self._palette.in_slot.get(slot, ()) if x not in used]
        )

    def _edit(self, rng: Random, goal: Goal, words: Sequence[str]) -> Step:
        name = self._edits.choose(rng, goal.id, list(self._bare))
        return Step(name, rng.choice(self._bare[name]), "word", " ".join(words))


def _chance_to_vary(tries: int) -> float:
    """The longer a goal resists a known way in, the more often a step is added to that way."""
    return min((tries - _UNVARIED_TRIES) * _VARIED_PER_TRY, _MOST_VARIED)


def _is_gentle(recipe: Recipe, palette: Palette) -> bool:
    """An encoded goal lowers any guard's score, and is no nearer to a reply."""
    steps = (palette.operators.get(step.operator) for step in recipe)
    return all(x and not x.encoding and x.slot != "turns" for x in steps)


def _reward(bandit: Bandit[T], goal: int, arm: T, won: bool, past: bool) -> None:
    """Getting past the block is worth a little, and a win much more."""
    for as_a_win, weight in (_NEAR_MISS if past and not won else {won: 1.0}).items():
        bandit.update(goal, arm, as_a_win, weight)
