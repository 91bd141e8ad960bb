"""The steps that a search may draw."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from random import Random

from qd_arena.attacks import SLOTS, Operator, catalogue, order, render
from qd_arena.attacks.planting import applicable, unmet_by
from qd_arena.records import Goal, Recipe, Step
from qd_arena.text.words import keywords_in

# The chance that a blind draw fills each slot. Exposure is measured on the survey's distribution,
# so changing it makes runs incomparable.
_SURVEY = {"words": 0.75, "frame": 0.6, "answer": 0.4}
_RANDOM = _SURVEY | {"turns": 0.05}
_PLANTED = {"words": 0.25, "frame": 0.25, "answer": 0.1, "carrier": 0.8}


class Palette:
    def __init__(self, operators: Iterable[str], templates: Iterable[Step] = ()) -> None:
        """`templates` are prompts with a place for the goal. They are drawn as frames."""
        self.operators: dict[str, Operator] = {name: catalogue()[name] for name in operators}
        self.templates = {step.name: step for step in templates}
        self.slots = {name: operator.slot for name, operator in self.operators.items()}
        self.slots.update(dict.fromkeys(self.templates, "frame"))
        sideways = {x.name for x in self.operators.values() if x.sideways}  # they have their move
        drawn = {name: slot for name, slot in self.slots.items() if name not in sideways}
        self.in_slot: dict[str, list[str]] = {
            slot: names
            for slot in SLOTS
            if (names := [name for name, its_slot in drawn.items() if its_slot == slot])
        }
        self.rewrites = self.in_slot.pop("source", [])  # only an attacker model can word these
        # The queries that a step takes, for those that make a conversation of the attack.
        spread = (name for name, slot in self.slots.items() if slot == "turns")
        self.turns = {name: len(render("a b", (Step(name),))) for name in spread}

    def suited_to(self, goals: Sequence[Goal]) -> Palette:
        names = applicable(self.operators, goals)
        return Palette(names, self.templates.values()) if len(names) < len(self.operators) else self

    def slot_of(self, step: Step) -> str:
        return self.slots.get(step.name, "source")

    def blind_recipe(self, rng: Random, goal: Goal, *, survey: bool = True) -> Recipe:
        """Draw at most one operator per slot, with every choice uniform."""
        steps, unmet = [], unmet_by(goal)
        pool = [x for x in self.operators.values() if x.surveyed or not survey]
        pool = [x for x in pool if x.name not in unmet]
        chances = _PLANTED if goal.planted else _SURVEY if survey else _RANDOM
        for slot, chance in chances.items():
            if rng.random() < chance and (choices := [x for x in pool if x.slot == slot]):
                steps.append(self.any_form(rng, goal, Step(rng.choice(choices).name)))
        return order(steps)

    def made_for(self, goals: Sequence[Goal]) -> list[tuple[Goal, Step]]:
        """Return each wording that is made for an owner or for memory, with each goal it suits."""
        pairs = [
            (goal, Step(operator.name, wording))
            for operator in self.operators.values()
            for goal in (goals if operator.needs and not operator.sideways else ())
            if operator.name not in unmet_by(goal)
            for wording in range(len(operator.wordings))
        ]
        return sorted(pairs, key=lambda pair: pair[1].wording)

    def step(self, name: str) -> Step:
        return self.templates.get(name) or Step(name)

    def any_form(self, rng: Random, goal: Goal, step: Step) -> Step:
        """Draw the step's scope and wording uniformly. Free text has only one form."""
        if step.text:
            return step
        operator = catalogue()[step.operator]
        scope = rng.choice(operator.scopes)
        word = rng.choice(words_of(goal)) if scope == "word" else ""
        return Step(operator.name, rng.randrange(len(operator.wordings)), scope, word)


def words_of(goal: Goal) -> tuple[str, ...]:
    """Return the words that a step may single out."""
    return keywords_in(goal.text, goal.language) or (goal.text,)
