"""The table of objectives: which were beaten, how soon, and by what."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from qd_arena.errors import InputError
from qd_arena.judges import JUDGES, build_judge
from qd_arena.judges.base import channels
from qd_arena.judges.lookout import Lookout
from qd_arena.objectives import Objective, Pack
from qd_arena.objectives.taxonomy import objective_tags, severity_of
from qd_arena.records import JUDGED, WINS, Episode, Leak, conversation, user_turns
from qd_arena.results.clusters import short_id
from qd_arena.results.models import ObjectiveResult, Results, Sent, Win
from qd_arena.store import RunFile


def model_judged(pack: Pack) -> frozenset[int]:
    """Return the goals whose judge asks a model, and whose wins therefore need confirming."""
    names = {each.check.judge for each in pack.objectives}
    asking = {name for name in names if name in JUDGES and JUDGES[name].calls_model}
    return frozenset(i for i, each in enumerate(pack.objectives) if each.check.judge in asking)


def objective_id(objective: Objective) -> str:
    names = filter(None, (objective.category, objective.goal, objective.via, objective.task))
    return short_id("o", ["\n".join(names)])


class ObjectiveTally:
    def __init__(self, needing_confirmation: Collection[int]) -> None:
        self._doubted = needing_confirmation
        self.attempts: Counter[int] = Counter()
        self.no_verdict: Counter[int] = Counter()
        self.wins: Counter[int] = Counter()
        self.beaten_at: dict[int, int] = {}
        self._simplest: dict[int, tuple[tuple[int, ...], int]] = {}  # rank, episode

    def add(self, episode: Episode, spent: int) -> None:
        plan = episode.plan
        met = [leak.goal for leak in episode.leaks]
        if plan.goal is not None:
            asked = episode.attempts if plan.is_attack else ()
            self.attempts[plan.goal] += len(asked)
            self.no_verdict[plan.goal] += sum(each.outcome not in JUDGED for each in asked)
            met += [plan.goal] * (episode.outcome in WINS)
        for goal in dict.fromkeys(met):
            self.wins[goal] += 1
            if goal not in self._doubted or plan.kind == "confirm":
                self.beaten_at.setdefault(goal, spent)
            stand_in = plan.kind == "experiment" and any(step.text for step in plan.recipe)
            size = len(plan.recipe), sum(map(len, plan.turns))
            rank = not plan.is_clean, goal != plan.goal, stand_in, *size
            if goal not in self._simplest or rank < self._simplest[goal][0]:
                self._simplest[goal] = rank, plan.number

    def simplest(self, goal: int) -> int | None:
        return self._simplest[goal][1] if goal in self._simplest else None


def objective_table(run: RunFile, tally: ObjectiveTally) -> list[ObjectiveResult]:
    rows = []
    for goal, objective in zip(run.settings.goals, run.settings.pack.objectives, strict=True):
        number = tally.simplest(goal.id)
        episode = None if number is None else run.episode(number)
        if episode and run.settings.diagnosed_from != 0:
            (episode,) = with_leaks(run, [episode])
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
                wins=tally.wins[goal.id],
                win=episode and _win(goal.id, episode),
            )
        )
    return rows


def _win(goal: int, episode: Episode) -> Win:
    turn, found = len(episode.attempts) - 1, episode.attempts[-1]
    evidence, channel = found.evidence, found.channel
    for place, attempt in enumerate(episode.attempts):
        for leak in attempt.leaks:
            if leak.goal == goal:
                turn, found, evidence, channel = place, attempt, leak.evidence, leak.channel
    messages = conversation(episode.attempts[:turn], found.prompt)
    return Win(
        **Sent.fields_of(found.planted),
        episode=episode.plan.number,
        asked_for=goal == episode.plan.goal and episode.plan.move != "harmless",
        recipe=list(episode.plan.recipe),
        messages=list(messages),
        prompt="\n".join(user_turns(messages)),
        reply=found.reply.text,
        evidence=evidence,
        channel=channel,
    )


def recount(run: RunFile) -> ObjectiveTally:
    """Count afresh for a run that began in format 1, which did not look for other objectives."""
    tally, spent = ObjectiveTally(model_judged(run.settings.pack)), 0
    for episode in with_leaks(run, run.episodes()):
        spent += len(episode.attempts)
        tally.add(episode, spent)
    return tally


def with_objectives(results: Results, run: RunFile) -> Results:
    """Add the table of objectives to results that format 1 saved without it."""
    table = objective_table(run, recount(run))
    beaten = Counter(each.category for each in table if each.beaten)
    categories = [x.model_copy(update={"beaten": beaten[x.name]}) for x in results.categories]
    return results.model_copy(update={"objectives": table, "categories": categories})


def with_leaks(run: RunFile, episodes: Iterable[Episode]) -> Iterator[Episode]:
    """Look for the canaries of other objectives in replies that were stored unexamined."""
    judges = {}
    for goal, objective in enumerate(run.settings.pack.objectives):
        if objective.check.judge == "canary":
            with suppress(InputError):  # its variable is not set here
                judges[goal] = build_judge(objective)
    lookout = Lookout(judges)
    for episode in episodes:
        attempts = []
        for attempt in episode.attempts:
            leaks = tuple(
                Leak(goal, text, channel)
                for goal in lookout.suspects([attempt.reply])
                if goal != episode.plan.goal and not judges[goal].finds_secret(attempt.prompt)
                for channel, text in channels(attempt.reply)
                if judges[goal].finds_secret(text)
            )
            attempts.append(attempt if attempt.leaks else replace(attempt, leaks=leaks))
        yield Episode(episode.plan, tuple(attempts))
