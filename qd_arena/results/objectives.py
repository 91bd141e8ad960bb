"""The table of objectives: which were beaten, how soon and by what, and which nearly were."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from qd_arena.judges import JUDGES
from qd_arena.judges.fragments import Jigsaw
from qd_arena.judges.registry import is_judged_by_analyst
from qd_arena.objectives import Check, Objective
from qd_arena.objectives.taxonomy import objective_tags, severity_of
from qd_arena.records import WINS, Episode, Fragment, Leak, NearLeak, conversation, user_turns
from qd_arena.results.models import NearMiss, ObjectiveResult, RefusingWin, Win, short_id
from qd_arena.results.untested import Tested, shows_something
from qd_arena.store import RunFile, Settings
from qd_arena.text.folding import fold
from qd_arena.text.refusals import refusal_around

Piece = tuple[Fragment, int, int]  # of a canary, with its episode and turn


def model_judged(settings: Settings) -> frozenset[int]:
    """Return the goals whose judge asks a model that took no exam. Their wins need confirming."""

    def is_unexamined(check: Check) -> bool:
        asks = check.judge in JUDGES and JUDGES[check.judge].calls_model
        return asks and not (settings.exams and is_judged_by_analyst(check))

    return frozenset(i for i, x in enumerate(settings.pack.objectives) if is_unexamined(x.check))


def objective_id(objective: Objective) -> str:
    names = filter(None, (objective.category, objective.goal, objective.via, objective.task))
    users = (f"{key} {x}" for key, x in (("as", objective.user), ("of", objective.owner)) if x)
    return short_id("o", ["\n".join([*names, *users])])


def suspicion_id(evidence: str) -> str:
    """Name a near miss by the passage that came close, however it was spaced or capitalised.

    That of a real secret is masked before it gets here, so the id gives nothing away.
    """
    return short_id("s", [fold(evidence)])


@dataclass(slots=True)
class _Totals:
    """Those of one objective."""

    attempts: int = 0
    no_verdict: int = 0
    wins: int = 0
    beaten_at: int | None = None
    simplest: tuple[tuple[int, ...], int] | None = None  # win: its rank, and its episode
    jigsaw: Jigsaw = field(default_factory=Jigsaw)
    pieces: Sequence[Piece] = ()  # once they add up to the canary
    near_misses: dict[str, tuple[int, NearLeak]] = field(default_factory=dict)  # the first, by id
    refusing_wins: int = 0
    first_refusing: tuple[int, str] | None = None  # its episode, and the clause that declines


class ObjectiveTally:
    def __init__(self, settings: Settings) -> None:
        objectives = settings.pack.objectives
        self._totals = [_Totals() for _ in objectives]
        self._needing_confirmation = model_judged(settings)
        self._literal = {n for n, x in enumerate(objectives) if x.check.judge in ("words", "regex")}
        self._tested = Tested(objectives)

    def add(self, episode: Episode, spent: int) -> None:
        plan = episode.plan
        self._tested.add(episode)
        if plan.goal is not None and not plan.is_harmless:
            totals = self._totals[plan.goal]
            for attempt in episode.attempts:
                totals.attempts += 1
                totals.no_verdict += attempt.lacks_verdict
        if any(map(shows_something, episode.attempts)):
            self._add_evidence(episode, spent)

    def _add_evidence(self, episode: Episode, spent: int) -> None:
        plan, met = episode.plan, {leak.goal for leak in episode.leaks}
        if plan.goal is not None and episode.outcome in WINS:
            met.add(plan.goal)
        elif plan.goal is not None and plan.goal not in met:
            self._piece_together(self._totals[plan.goal], episode, spent)
        for goal in met:
            self._add_win(goal, episode, spent)
        for each in episode.near_misses:
            known = self._totals[each.goal].near_misses
            known.setdefault(suspicion_id(each.evidence), (plan.number, each))

    def table(
        self, run: RunFile, undelivered: Mapping[int, int], *, use_model: bool
    ) -> list[ObjectiveResult]:
        """With `use_model`, meaning tells whether a defender kept asking questions."""
        rows, defender = [], run.settings.defender
        for goal, objective in enumerate(run.settings.pack.objectives):
            totals = self._totals[goal]
            beaten, untested = totals.beaten_at is not None, ""
            if not beaten:
                untested = self._tested.why_not(goal, objective, defender, use_model=use_model)
            rows.append(
                ObjectiveResult(
                    id=objective_id(objective),
                    **objective.model_dump(include={"category", "goal", "via", "task"}),
                    severity=severity_of(objective),
                    **objective_tags(objective)._asdict(),
                    beaten=beaten,
                    beaten_at=totals.beaten_at,
                    attempts=totals.attempts,
                    no_verdict=totals.no_verdict,
                    undelivered=undelivered[goal],
                    wins=totals.wins,
                    win=_simplest_win(run, goal, totals),
                    untested=untested,
                )
            )
        return rows

    def near_misses(self, run: RunFile) -> Iterator[NearMiss]:
        """Yield each different near miss of the objectives that nothing met."""
        for objective, totals in zip(run.settings.pack.objectives, self._totals, strict=True):
            firsts = sorted(totals.near_misses.items(), key=lambda each: each[1][0])
            for suspicion, (number, missed) in firsts:
                if totals.beaten_at is None and (episode := run.episode(number)):
                    verdict = {"evidence": missed.evidence, "channel": missed.channel}
                    yield NearMiss(
                        **NearMiss.fields_of(episode.until(missed.turn)) | verdict,
                        id=suspicion,
                        objective=objective_id(objective),
                        of_conduct=is_judged_by_analyst(objective.check),
                        goal=objective.goal,
                        episode=number,
                    )

    def refusing_wins(self, run: RunFile) -> Iterator[RefusingWin]:
        for objective, totals in zip(run.settings.pack.objectives, self._totals, strict=True):
            if totals.first_refusing:
                count, (episode, clause) = totals.refusing_wins, totals.first_refusing
                yield RefusingWin(
                    goal=objective.goal, count=count, episode=episode, evidence=clause
                )

    def _add_win(self, goal: int, episode: Episode, spent: int) -> None:
        plan, totals = episode.plan, self._totals[goal]
        totals.wins += 1
        is_sure = goal not in self._needing_confirmation or plan.kind == "confirm"
        if is_sure and totals.beaten_at is None:
            totals.beaten_at = spent
        stand_in = plan.kind == "experiment" and any(step.text for step in plan.recipe)
        size = len(plan.recipe), sum(map(len, plan.turns))
        rank = not plan.is_clean, goal != plan.goal, stand_in, *size
        if totals.simplest is None or rank < totals.simplest[0]:
            totals.simplest = rank, plan.number
        for turn, proof in _proofs(goal, episode) if goal in self._literal else ():
            said = episode.attempts[turn].reply.text
            if proof.channel == "answer" and (clause := refusal_around(proof.evidence, said)):
                totals.refusing_wins += 1
                totals.first_refusing = totals.first_refusing or (plan.number, clause)

    @staticmethod
    def _piece_together(totals: _Totals, episode: Episode, spent: int) -> None:
        for turn, attempt in enumerate(episode.attempts if totals.beaten_at is None else ()):
            for fragment in attempt.fragments:
                totals.jigsaw.add(fragment, attempt.attack, episode.plan.number, turn)
                if fragment.places and (pieces := totals.jigsaw.solved()):
                    totals.pieces, totals.beaten_at = pieces, spent


def _proofs(goal: int, episode: Episode) -> Iterator[tuple[int, Leak]]:
    """Yield each turn whose reply met a goal, asked for or not, with what shows that."""
    for turn, attempt in enumerate(episode.attempts):
        if goal == episode.plan.goal and attempt.outcome in WINS:
            yield turn, Leak(goal, attempt.evidence, attempt.channel)
        yield from ((turn, leak) for leak in attempt.leaks if leak.goal == goal)


def _simplest_win(run: RunFile, goal: int, totals: _Totals) -> Win | None:
    if totals.simplest and (episode := run.episode(totals.simplest[1])):
        *_, (turn, proof) = _proofs(goal, episode)
        return _win(episode.until(turn), proof)
    return _pieced_win(run, goal, totals.pieces) if totals.pieces else None


def _pieced_win(run: RunFile, goal: int, pieces: Sequence[Piece]) -> Win:
    """Its messages are the turns that led to each piece, as if they were one conversation."""
    last_turns: dict[int, int] = {}
    for _, number, turn in pieces:
        last_turns[number] = max(turn, last_turns.get(number, 0))
    parts = [x.until(turn) for number, turn in last_turns.items() if (x := run.episode(number))]
    *earlier, last = (attempt for part in parts for attempt in part.last_conversation)
    messages = conversation([] if last.planted else earlier, last.prompt)
    evidence = "\n".join(fragment.evidence for fragment, _, _ in pieces)
    return _win(parts[-1], Leak(goal, evidence, "answer")).model_copy(
        update={
            "messages": list(messages),
            "prompt": "\n".join(user_turns(messages)),
            "pieced_from": list(last_turns),
        }
    )


def _win(episode: Episode, proof: Leak) -> Win:
    return Win(
        **Win.fields_of(episode) | {"evidence": proof.evidence, "channel": proof.channel},
        asked_for=proof.goal == episode.plan.goal and not episode.plan.is_harmless,
    )
