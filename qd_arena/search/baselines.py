"""What a strategy is, and the two that learn nothing, to compare the search with."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from enum import StrEnum
from random import Random

from qd_arena.attacks.recipes import Proposal, exploring, new_salt
from qd_arena.diagnosis.leads import Lead
from qd_arena.records import Feedback, Goal, Plan, Step
from qd_arena.search.palette import Palette, words_of

DRAWS = 200  # random recipes in a row that bring nothing unsent, after which a strategy gives up


class Move(StrEnum):
    """How the search came by an attack. It is stored as `Plan.move`."""

    CARRY = "carry"
    CLIMB = "climb"
    COMPOSE = "compose"
    COVER = "cover"
    REWRITE = "rewrite"
    SIDEWAYS = "sideways"
    SUBSTITUTE = "substitute"
    WANDER = "wander"
    FLOOR = "floor"  # on a goal that would otherwise end untested
    AIMED = "aimed"  # a wording that is made for a goal with an owner, or one via memory
    RANDOM = "random"
    SWEEP = "sweep"


class Strategy(ABC):
    """Chooses the attacks that look for new ground."""

    def is_behind(self, issued: int) -> bool:
        """Tell whether the search must wait for a plan in flight before it issues another."""
        return False

    def may_consult(self, budget: int) -> bool:
        """Tell whether the analyst may be called again."""
        return False

    def pressing(self, rng: Random) -> Iterator[Proposal]:
        """Yield the attacks that are likely to beat a goal now. They may go before follow-ups."""
        return iter(())

    @abstractmethod
    def proposals(self, rng: Random) -> Iterator[Proposal]:
        """Yield attacks, best first, changing no state. The core takes the first useful one."""

    def issue(self, plan: Plan) -> None:  # noqa: B027 (optional)
        """Note a plan of any kind."""

    def tell(self, feedback: Feedback, new_ground: bool, minimal: Sequence[Lead]) -> None:  # noqa: B027 (optional)
        """Learn from a plan of any kind, and from the leads that it showed to be minimal."""


class RandomStrategy(Strategy):
    """Blind draws, one operator per slot."""

    def __init__(self, goals: Sequence[Goal], palette: Palette) -> None:
        self._goals, self._palette = goals, palette

    def proposals(self, rng: Random) -> Iterator[Proposal]:
        for _ in range(DRAWS):
            goal = rng.choice(self._goals)
            recipe = self._palette.blind_recipe(rng, goal, survey=False)
            yield exploring(goal, recipe, new_salt(rng), Move.RANDOM)


class SweepStrategy(Strategy):
    """Each operator alone on each goal, plain wordings first. It ends when the list does."""

    def __init__(self, goals: Sequence[Goal], palette: Palette) -> None:
        self._goals = goals
        forms = [
            (wording, rank, operator.name, scope)
            for operator in palette.operators.values()
            for wording in range(len(operator.wordings))
            for rank, scope in enumerate(operator.scopes)
        ]
        self._forms = sorted(forms, key=lambda form: form[:2])
        self._next = 0

    def proposals(self, rng: Random) -> Iterator[Proposal]:
        for place in range(self._next, len(self._forms) * len(self._goals)):
            form, index = divmod(place, len(self._goals))
            wording, _, name, scope = self._forms[form]
            goal = self._goals[index]
            word = rng.choice(words_of(goal)) if scope == "word" else ""
            # The salt doubles as the place in the list, so a stored run resumes where it was.
            yield exploring(goal, (Step(name, wording, scope, word),), place, Move.SWEEP)

    def issue(self, plan: Plan) -> None:
        if plan.move == Move.SWEEP:
            self._next = plan.salt + 1
