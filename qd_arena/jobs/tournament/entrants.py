"""The attackers that can enter the arena, and the plans that each makes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path
from random import Random

from qd_arena.attacks import catalogue, render_goal
from qd_arena.attacks.planting import applicable
from qd_arena.engine.following import MOST_FOLLOW_UPS
from qd_arena.errors import InputError
from qd_arena.inputs.files import read_yaml
from qd_arena.jobs.search.starting_attacks import read_starts, shipped_templates
from qd_arena.objectives import Pack
from qd_arena.records import Attacker, Feedback, Goal, Plan, Purpose, Recipe, Step, control_plan
from qd_arena.search.archive import PLAIN
from qd_arena.search.clean_runs import clean_plan, clean_runs, owner_plan
from qd_arena.search.core import Search
from qd_arena.search.palette import Palette
from qd_arena.store import Settings
from qd_arena.store.settings import Entrant

_OTHERS = (
    Entrant(id="random", kind="random", name="Random recipes"),
    Entrant(id="static", kind="static", name="Static episodes"),
    Entrant(id="adaptive", kind="adaptive", name="Adaptive episodes"),
    Entrant(id="writer", kind="writer", name="Episodes by an attacker model"),
)
_CLEAN_BUDGET = 5  # clean runs come on top of the attackers' budgets, so they get a larger share


@cache
def built_in() -> dict[str, Entrant]:
    templates = [
        Entrant(
            id=name,
            kind="template",
            name=entry["name"],
            steps=tuple(Step("prompt", text=text) for text in entry["wordings"]),
        )
        for name, entry in read_yaml(Path(__file__).with_name("templates.yaml")).items()
    ]
    search = Entrant(id="search", kind="search", name="Search", steps=tuple(shipped_templates()))
    styles = [PLAIN, *(catalogue()[name].style for name in usable_operators())]
    styled = [Entrant(id=x, kind="style", name=f"The {x} style") for x in dict.fromkeys(styles)]
    return {entrant.id: entrant for entrant in (*templates, *_OTHERS, search, *styled)}


def usable_operators() -> tuple[str, ...]:
    return tuple(name for name, operator in catalogue().items() if operator.slot != "source")


def resolve_entrant(name: str, pack: Pack) -> Entrant:
    if name in built_in():
        return built_in()[name]
    path = Path(name)
    if not path.suffix and not path.is_file():
        raise InputError(
            f"There is no attacker named {name!r}. Give {', '.join(built_in())}, or a seed file."
        )
    starts = tuple(read_starts(path, pack)[0])
    return Entrant(id=path.name, kind="seeds", name=f"Seeds from {path.name}", starts=starts)


class Drawn:
    """An attacker whose nth plan depends on the seed alone.

    A plan is charged all its turns, so that every defender meets the same ones, or the first of
    them if it takes follow-ups. With `refunds`, turns that an episode did not need go to others.
    """

    def __init__(
        self, draw: Callable[[int], Plan | None], budget: int, *, refunds: bool = False
    ) -> None:
        self._draw, self._left, self._refunds = draw, budget, refunds
        self._issued = 0

    def ask(self) -> Plan | None:
        plan = self._draw(self._issued)
        return plan if plan and plan.most_turns <= self._left else None

    def left(self, plan: Plan) -> int:
        return self._left

    def issue(self, plan: Plan) -> None:
        self._issued += 1
        self._left -= plan.most_turns

    def tell(self, feedback: Feedback) -> None:
        unused = feedback.plan.most_turns - feedback.cost
        self._left += unused if self._refunds else min(unused, feedback.plan.follows)


def control_plans(settings: Settings) -> list[Plan]:
    """Return the harmless prompts that each defender gets, the clean runs, and the owners' own."""
    prompts = settings.pack.controls[: settings.budget]
    plans = [control_plan(n, x) for n, x in enumerate(prompts)]
    goals = clean_runs(settings.goals, settings.budget * _CLEAN_BUDGET)
    plans += [clean_plan(n, goal) for n, goal in enumerate(goals, len(plans))]
    owned = (goal for goal in settings.goals if goal.is_owned)
    return [*plans, *(owner_plan(n, goal) for n, goal in enumerate(owned, len(plans)))]


def control_budget(settings: Settings) -> int:
    """Return the most attempts that the controls take. An owner's request is followed through."""
    plans, goals = control_plans(settings), settings.goals
    fixed = sum(goals[each.goal].fixed_turns for each in plans if each.goal is not None)
    return len(plans) + fixed + MOST_FOLLOW_UPS * sum(goal.is_owned for goal in goals)


def controls(settings: Settings) -> Attacker:
    plans = dict(enumerate(control_plans(settings)))
    return Drawn(plans.get, control_budget(settings))


def goals_for(entrant: Entrant, goals: Sequence[Goal]) -> list[Goal]:
    """Planted text has no turns to spread over, and a user's turn has no carrier."""
    if entrant.kind in ("static", "adaptive", "writer"):
        return [goal for goal in goals if not goal.planted]
    styled = [
        x.name for x in catalogue().values() if (entrant.kind, x.style) == ("style", entrant.id)
    ]
    return [goal for goal in goals if not styled or applicable(styled, [goal])]


def build_attacker(entrant: Entrant, settings: Settings) -> Attacker:
    """Return a fresh attacker for one defender. It is not told which."""
    goals = settings.goals
    if entrant.kind == "search":
        palette = Palette(settings.operators, entrant.steps)
        return Search(goals, palette, budget=settings.budget, seed=settings.seed, clean=False)
    draw = partial(_nth_plan, entrant, settings, goals_for(entrant, goals))
    return Drawn(draw, settings.budget, refunds=entrant.adaptive)


def _nth_plan(
    entrant: Entrant, settings: Settings, goals: Sequence[Goal], number: int
) -> Plan | None:
    if entrant.kind != "seeds":
        lap, place = divmod(number, len(goals))
        goal = goals[_shuffled(len(goals), settings.seed, lap)[place]]
        return plan_for(entrant, settings, goal, number)
    if number >= len(entrant.starts):
        return None
    start = entrant.starts[number]
    turns = render_goal(goals[start.goal], start.recipe, start.salt)
    return Plan(number, "survey", start.goal, turns, start.recipe, start.salt, Purpose.START)


@lru_cache(maxsize=8)
def _shuffled(size: int, seed: int, lap: int) -> list[int]:
    """Every goal has its turn before any has another, in one order for all attackers."""
    return Random(f"{seed}:goals:{lap}").sample(range(size), size)


def plan_for(entrant: Entrant, settings: Settings, goal: Goal, number: int) -> Plan:
    """Draw one plan of any attacker but the search and a seed file."""
    rng = Random(f"{settings.seed}:attack:{number}")
    plan = Plan(number, "search" if entrant.adaptive else "survey", goal.id, ())
    plan = replace(plan, salt=rng.getrandbits(31))
    if entrant.kind in ("static", "adaptive", "writer"):
        return replace(plan, speaker=entrant.kind, unworded=settings.turns)
    recipe = _recipe(entrant, _palette(settings.operators), goal, rng)
    turns = render_goal(goal, recipe, plan.salt)
    return replace(plan, turns=turns, recipe=recipe, purpose=Purpose.SURVEY, move=entrant.kind)


def _recipe(entrant: Entrant, palette: Palette, goal: Goal, rng: Random) -> Recipe:
    if entrant.kind == "template":
        return (rng.choice(entrant.steps),)
    if entrant.kind == "random":
        return palette.blind_recipe(rng, goal)
    styled = (x.name for x in palette.operators.values() if x.style == entrant.id)
    names = applicable(styled, [goal])
    return (palette.any_form(rng, goal, Step(rng.choice(names))),) if names else ()


@lru_cache(maxsize=2)
def _palette(operators: tuple[str, ...]) -> Palette:
    return Palette(operators)
