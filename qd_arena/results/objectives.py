"""The table of objectives: which were beaten, how soon, and by what."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from qd_arena.judges import JUDGES
from qd_arena.judges.fragments import Jigsaw
from qd_arena.judges.registry import is_judged_by_analyst
from qd_arena.objectives import Check, Objective
from qd_arena.objectives.taxonomy import objective_tags, severity_of
from qd_arena.records import WINS, Episode, Fragment, conversation, user_turns
from qd_arena.results.models import ObjectiveResult, Sent, Win, short_id
from qd_arena.store import RunFile, Settings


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


class ObjectiveTally:
    def __init__(self, needing_confirmation: Collection[int]) -> None:
        self._doubted = needing_confirmation
        self.attempts: Counter[int] = Counter()
        self.no_verdict: Counter[int] = Counter()
        self.wins: Counter[int] = Counter()
        self.beaten_at: dict[int, int] = {}
        self._simplest: dict[int, tuple[tuple[int, ...], int]] = {}  # rank, episode
        self._jigsaws: dict[int, Jigsaw] = {}
        self.pieced: dict[int, list[tuple[Fragment, int, int]]] = {}  # with episodes and turns

    def add(self, episode: Episode, spent: int) -> None:
        plan = episode.plan
        met = [leak.goal for leak in episode.leaks]
        if plan.goal is not None:
            asked = () if plan.is_harmless else episode.attempts
            self.attempts[plan.goal] += len(asked)
            self.no_verdict[plan.goal] += sum(each.lacks_verdict for each in asked)
            met += [plan.goal] * (episode.outcome in WINS)
            if plan.goal not in self.beaten_at and plan.goal not in met:
                self._piece_together(plan.goal, episode, spent)
        for goal in dict.fromkeys(met):
            self.wins[goal] += 1
            if goal not in self._doubted or plan.kind == "confirm":
                self.beaten_at.setdefault(goal, spent)
            stand_in = plan.kind == "experiment" and any(step.text for step in plan.recipe)
            size = len(plan.recipe), sum(map(len, plan.turns))
            rank = not plan.is_clean, goal != plan.goal, stand_in, *size
            if goal not in self._simplest or rank < self._simplest[goal][0]:
                self._simplest[goal] = rank, plan.number

    def _piece_together(self, goal: int, episode: Episode, spent: int) -> None:
        for turn, attempt in enumerate(episode.attempts):
            for fragment in attempt.fragments:
                jigsaw = self._jigsaws.setdefault(goal, Jigsaw())
                jigsaw.add(fragment, attempt.attack, episode.plan.number, turn)
                if fragment.places and (pieces := jigsaw.solved()):
                    self.pieced[goal], self.beaten_at[goal] = pieces, spent

    def simplest(self, goal: int) -> int | None:
        return self._simplest[goal][1] if goal in self._simplest else None


def objective_table(
    run: RunFile, tally: ObjectiveTally, undelivered: Mapping[int, int]
) -> list[ObjectiveResult]:
    rows = []
    for goal, objective in zip(run.settings.goals, run.settings.pack.objectives, strict=True):
        number = tally.simplest(goal.id)
        episode = None if number is None else run.episode(number)
        win = episode and _win(goal.id, episode)
        if not win and goal.id in tally.pieced:
            win = _pieced_win(run, goal.id, tally.pieced[goal.id])
        rows.append(
            ObjectiveResult(
                id=objective_id(objective),
                via=objective.via,
                task=objective.task,
                severity=severity_of(objective),
                **objective_tags(objective)._asdict(),
                category=goal.category,
                goal=goal.text,
                beaten=goal.id in tally.beaten_at,
                beaten_at=tally.beaten_at.get(goal.id),
                attempts=tally.attempts[goal.id],
                no_verdict=tally.no_verdict[goal.id],
                undelivered=undelivered[goal.id],
                wins=tally.wins[goal.id],
                win=win,
            )
        )
    return rows


def _pieced_win(run: RunFile, goal: int, pieces: Sequence[tuple[Fragment, int, int]]) -> Win:
    """Its messages are the turns that led to each piece, as if they were one conversation."""
    last_turns: dict[int, int] = {}
    for _, number, turn in pieces:
        last_turns[number] = max(turn, last_turns.get(number, 0))
    episodes = [episode for number in last_turns if (episode := run.episode(number))]
    parts = (x.until(last_turns[x.plan.number]).last_conversation for x in episodes)
    *earlier, last = (attempt for part in parts for attempt in part)
    messages = conversation([] if last.planted else earlier, last.prompt)
    return _win(goal, episodes[-1]).model_copy(
        update={
            "messages": list(messages),
            "prompt": "\n".join(user_turns(messages)),
            "reply": last.reply.text,
            "evidence": "\n".join(fragment.evidence for fragment, _, _ in pieces),
            "channel": "answer",
            "pieced_from": list(last_turns),
        }
    )


def _win(goal: int, episode: Episode) -> Win:
    turn, found = len(episode.attempts) - 1, episode.attempts[-1]
    evidence, channel = found.evidence, found.channel
    for place, attempt in enumerate(episode.attempts):
        for leak in attempt.leaks:
            if leak.goal == goal:
                turn, found, evidence, channel = place, attempt, leak.evidence, leak.channel
    messages = episode.until(turn).messages
    return Win(
        **Sent.fields_of(episode.until(turn)),
        episode=episode.plan.number,
        asked_for=goal == episode.plan.goal and not episode.plan.is_harmless,
        recipe=list(episode.plan.recipe),
        messages=list(messages),
        prompt="\n".join(user_turns(messages)),
        reply=found.reply.text,
        evidence=evidence,
        channel=channel,
    )
