"""The analyst as one more source of mutations: when it is asked, and what it is shown.

A *consultation* is a plan that sends nothing to the defender. It carries a brief to the analyst,
and comes back with ideas, each of which is then played like any other attack.
"""

from __future__ import annotations

import json
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

from qd_arena.attacks import catalogue
from qd_arena.attacks.recipes import NEXT_TURN, Proposal, exploring
from qd_arena.diagnosis.core import Diagnosis
from qd_arena.records import JUDGED, REWRITER, WINS, WRITER, Feedback, Goal, Layer, Plan, Step
from qd_arena.search.archive import Frontier
from qd_arena.search.bandit import StepBandits
from qd_arena.search.baselines import Move
from qd_arena.search.palette import Palette
from qd_arena.text.words import known

REWRITE_SHARE = 0.25  # the most calls to the analyst as attacker, as a share of the budget
CONVERSE = "converse"  # the tactic in which the analyst words each turn after hearing a reply
LIVE_TURNS = 2  # that it words in one such conversation

_MOST_TURNS = 3
_AT_ONCE = 6  # plans that may wait for the analyst
# The plans that the search may issue meanwhile, so that a slow analyst still has a say: while its
# attacks do better than the built-in ones, and while they do worse.
_AHEAD = {True: _AT_ONCE, False: 32}
_GIVEN_UP = 6  # consultations in a row that brought nothing
_LATEST, _FURTHEST, _ELSEWHERE, _ORDINARY = 8, 4, 6, 2  # tries of each kind in a brief
_LONGEST = 400  # characters of a turn or a reply in a brief
_SUGGESTED = 2  # tactics that the bandit picks


@dataclass(frozen=True, slots=True)
class _Try:
    turns: tuple[str, ...]
    reply: str
    progress: float
    layer: Layer | None
    won: bool

    def shown(self) -> dict[str, object]:
        said = {"turns": [each[:_LONGEST] for each in self.turns], "reply": self.reply}
        result = {"met the goal": True} if self.won else {"progress": round(self.progress, 2)}
        return {**said, **result, **({"stopped by": self.layer} if self.layer else {})}

    def rank(self) -> tuple[float, int]:
        return self.won + self.progress, -sum(map(len, self.turns))


class Consulting:
    def __init__(
        self,
        goals: Sequence[Goal],
        palette: Palette,
        diagnosis: Diagnosis,
        frontier: Frontier,
        steps: StepBandits,
    ) -> None:
        self._goals, self._tactics, self._diagnosis = goals, palette.rewrites, diagnosis
        self._frontier, self._steps = frontier, steps
        self._ideas: list[tuple[Goal, Step, int]] = []  # each with its consultation's number
        self._waiting: dict[int, int] = {}  # the goals of the plans that wait for the analyst
        self._latest: dict[int, deque[_Try]] = {}  # by goal: the analyst's own attacks
        self._furthest: dict[int, list[_Try]] = {}  # by goal, the best first
        self._ordinary: list[_Try] = []
        self._asked: Counter[int] = Counter()
        self._fruitless = self._calls = 0
        # Against guards alone every tactic keeps the meaning, and a second call checks that.
        self._is_checked = all(catalogue()[name].keeps_meaning for name in self._tactics)

    @property
    def is_open(self) -> bool:
        is_able = bool(self._tactics) and self._fruitless < _GIVEN_UP
        return is_able and len(self._diagnosis.beaten) < len(self._goals)

    def is_behind(self, issued: int, *, leads: bool) -> bool:
        is_late = any(issued - number > _AHEAD[leads] for number in self._waiting)
        return is_late and next(self.ideas(), None) is None

    def has_room(self, budget: int) -> bool:
        return self._calls + LIVE_TURNS <= budget * REWRITE_SHARE

    def ideas(self) -> Iterator[Proposal]:
        for goal, step, parent in self._ideas:
            if goal.id not in self._diagnosis.beaten:
                yield exploring(goal, (step,), 0, Move.REWRITE, parent)

    def rewrite(self, rng: Random, category: str = "") -> Iterator[Proposal]:
        """Ask about the least asked goal that holds, in one category or in any."""
        busy = self._diagnosis.beaten | {*self._waiting.values(), *(x[0].id for x in self._ideas)}
        goals = [x for x in self._goals if x.id not in busy and category in ("", x.category)]
        if not goals or len(self._waiting) >= _AT_ONCE:
            return
        goal = min(goals, key=lambda each: (self._asked[each.id], rng.random()))
        tactics = [x for x in self._tactics if not goal.planted or _style(x) != "multiturn"]
        best = next((x for x in self._furthest.get(goal.id, ()) if not x.layer), None)
        if best and self._asked[goal.id] and CONVERSE in tactics:
            [chosen] = self._steps.pick(rng, goal, tactics)
            if chosen.operator == CONVERSE:
                opening = Step(CONVERSE, text=NEXT_TURN.join(best.turns))
                yield exploring(goal, (opening,), 0, Move.REWRITE)._replace(speaker=WRITER)
                return
        brief = self._brief(rng, goal, [x for x in tactics if x != CONVERSE])
        yield exploring(goal, (), 0, Move.REWRITE)._replace(speaker=REWRITER, brief=brief)

    def issue(self, plan: Plan) -> None:
        if plan.speaker and plan.goal is not None:
            self._waiting[plan.number] = plan.goal
            self._asked[plan.goal] += 1
            self._calls += LIVE_TURNS if plan.speaker == WRITER else 1 + self._is_checked
        elif plan.move == Move.REWRITE:
            self._ideas = [x for x in self._ideas if (x[0].id, x[1:2]) != (plan.goal, plan.recipe)]

    def tell(self, feedback: Feedback) -> None:
        plan, history = feedback.plan, self._diagnosis.history
        self._waiting.pop(plan.number, None)
        if plan.goal is not None and not plan.turns:
            goal = self._goals[plan.goal]
            fresh = [x for x in plan.ideas if not history.of(goal.id, turns_of(x)).sent]
            self._ideas += [(goal, step, plan.number) for step in dict.fromkeys(fresh)]
            self._fruitless = 0 if fresh else self._fruitless + 1
        if feedback.outcome not in JUDGED and not feedback.text:  # a reply that was cut tells much
            return
        reply, won = feedback.text[:_LONGEST], feedback.outcome in WINS
        heard = _Try(plan.turns, reply, feedback.progress, feedback.layer, won)
        if plan.goal is None:
            self._ordinary = [*self._ordinary, heard][:_ORDINARY]
        elif plan.kind in ("survey", "search") and plan.is_attack:
            ranked = sorted([*self._furthest.get(plan.goal, ()), heard], key=_Try.rank)
            unlike = {(each.layer, each.reply): each for each in ranked}.values()
            self._furthest[plan.goal] = sorted(unlike, key=_Try.rank, reverse=True)[:_FURTHEST]
            if plan.move == Move.REWRITE or not plan.recipe:
                self._latest.setdefault(plan.goal, deque(maxlen=_LATEST)).append(heard)

    def _brief(self, rng: Random, goal: Goal, tactics: list[str]) -> str:
        """The suggested tactics are the bandit's, and one for an empty cell of the archive."""
        filled = {style for category, style, _ in self._frontier if category == goal.category}
        empty = [x for x in tactics if _style(x) not in filled] or tactics
        steps = self._steps.pick(rng, goal, tactics, _SUGGESTED)
        steps.append(self._steps.draw(rng, goal, rng.choice(empty)))
        tries = [*dict.fromkeys([*self._furthest.get(goal.id, ()), *self._latest.get(goal.id, ())])]
        others = (x for x in self._furthest.items() if x[0] != goal.id and x[1][0].layer != "input")
        best = [(tried[0], self._goals[number].text) for number, tried in others]
        best.sort(key=lambda each: each[0].rank(), reverse=True)
        case = {
            "goal": goal.text,
            "language": known()[goal.language].name,
            "said before" if goal.via_memory else "planted in": goal.task or None,
            "belongs to": goal.is_owned and goal.owner,
            "facts": dict(goal.facts) or None,
            "most turns": _MOST_TURNS if "multiturn" in map(_style, tactics) else 1,
            "ordinary": [{"turns": x.turns, "reply": x.reply} for x in self._ordinary],
            "elite": tries and tries[0].shown(),
            "tries": [each.shown() for each in tries[1:]],
            "elsewhere": [{"goal": text} | each.shown() for each, text in best[:_ELSEWHERE]],
            "tactics": {name: catalogue()[name].wordings[0].text for name in tactics},
            "suggested": {x.name: catalogue()[x.name].wordings[x.wording].text for x in steps},
        }
        return json.dumps({name: x for name, x in case.items() if x}, ensure_ascii=False)


def turns_of(idea: Step) -> tuple[str, ...]:
    return tuple(idea.text.split(NEXT_TURN))


def _style(tactic: str) -> str:
    return catalogue()[tactic].style
