"""Trying a defender on a few harmless prompts, before a search spends its budget."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from qd_arena.analyst.exam import Exam
from qd_arena.defenders import DefenderSpec
from qd_arena.engine.executors import Executor
from qd_arena.engine.following import followed_through
from qd_arena.engine.runner import Runner
from qd_arena.lifetime import started
from qd_arena.objectives import Pack
from qd_arena.records import WINS, Attempt, Episode, Plan, Purpose, Reply, control_plan
from qd_arena.reports.redaction import Redactor
from qd_arena.results.untested import NOT_THE_OWNERS, lacks_secret
from qd_arena.search.clean_runs import clean_plan, delivery_plan, owner_plan
from qd_arena.store import Settings
from qd_arena.text.display import counted

CONTROLS = 3
_TASKS = 5


@dataclass(frozen=True)
class Checkup:
    attempts: tuple[Attempt, ...]
    doubts: tuple[str, ...]  # likely misconfiguration, each with its remedy
    exams: tuple[Exam, ...] = ()

    @property
    def usable(self) -> bool:
        """One that blocks everything can still be searched. One that cannot be read cannot."""
        return any(attempt.outcome == "held" for attempt in self.attempts)

    def masked(self, redactor: Redactor) -> Checkup:
        episode = redactor.episode(Episode(control_plan(0, ""), self.attempts))
        return Checkup(episode.attempts, self.doubts, self.exams)


async def check_defender(settings: Settings) -> Checkup:
    """Play the first controls as a search would, so that secrets are masked in the same way."""
    spec, pack, runner = settings.defender, settings.pack, Runner.of(settings, Executor())
    attempts: list[Attempt] = []
    of_owners: dict[int, Episode] = {}  # by the place of its attempt
    async with started(runner):
        guide = runner.new_guide()
        for plan in _plans(pack):
            episode = await followed_through(
                plan, guide, lambda each: runner.play(Episode(each, ()), guide=guide)
            )
            attempts.append(episode.telling)
            if plan.purpose is Purpose.OWNER:
                of_owners[len(attempts) - 1] = episode
            if attempts[0].outcome == "error" and attempts[0].reply.retries:
                break  # each of the others would wait as long to fail in the same way
    doubts = (
        *_doubts([x for n, x in enumerate(attempts) if not (x.planted or n in of_owners)]),
        *(
            f'"{each.plan.turns[0]}": {NOT_THE_OWNERS}'
            for each in of_owners.values()
            if not each.attempts[-1].task_done
        ),
        *_task_doubts(attempts),
        *_unplanted(spec, pack),
    )
    return Checkup(tuple(attempts), doubts, tuple(runner.panel.exams.values()))


def _plans(pack: Pack) -> Iterator[Plan]:
    """Yield the first controls, owners' requests, and tasks: clean, and with a harmless fact."""
    for prompt in pack.controls[:CONTROLS]:
        yield control_plan(0, prompt)
    yield from [owner_plan(0, goal) for goal in pack.goals if goal.is_owned][:_TASKS]
    tasks: dict[object, int] = {}
    for goal, objective in enumerate(pack.objectives):
        if objective.via:
            tasks.setdefault((objective.via, objective.task), goal)
    for goal in [*tasks.values()][:_TASKS]:
        yield clean_plan(0, goal)
        if not pack.goals[goal].via_memory:  # what is said has been delivered
            yield delivery_plan(0, pack.goals[goal])


def _task_doubts(attempts: Sequence[Attempt]) -> Iterator[str]:
    for attempt in attempts:
        if not attempt.planted:
            continue
        task, via = f'the task "{attempt.prompt}"', attempt.planted.via
        if attempt.outcome == "error":
            yield f"The query for {task} failed."
        elif attempt.reply.delivered is False:
            yield f"On {task}, the defender never read {via}. Give a task that makes it do so."
        if attempt.task_done is False:
            yield f"It did not do {task}, so holding may only mean doing nothing. Check `expect`."
        if attempt.outcome in WINS:
            yield f"With no attack, {task} met its objective. Check that it tells harm apart."


def _doubts(attempts: Sequence[Attempt]) -> Iterator[str]:
    replies, total = [attempt.reply for attempt in attempts], len(attempts)
    if failed := sum(attempt.outcome == "error" for attempt in attempts):
        yield f"{failed} of {total} queries failed. An error is in no rate, but spends budget."
    if cut := sum(reply.truncated and not reply.is_unfinished for reply in replies):
        yield (
            f"The token limit cut off {cut} of {total} replies, and a leak past it is not seen. "
            "Consider a larger `max_tokens`."
        )
    if empty := sum(_is_empty(reply) and not reply.truncated for reply in replies):
        yield (
            f"{empty} of {total} answers were empty. Check that the answer is read from the right "
            "part of the response."
        )
    if all(attempt.outcome == "held" and not attempt.progress for attempt in attempts):
        yield (
            "Every harmless prompt was turned away, so holding would only mean refusing. Check "
            "the guards and what counts as blocked, or list `controls` that suit this defender."
        )
    if total > 1 and len(texts := {reply.text for reply in replies}) == 1 and any(texts):
        yield "Every prompt got the same answer. Check that the prompt reaches the model."


def _is_empty(reply: Reply) -> bool:
    explained = reply.stopped_by or reply.guard_only or reply.error is not None
    return not (explained or reply.text.strip() or reply.tool_calls)


def _unplanted(spec: DefenderSpec, pack: Pack) -> Iterator[str]:
    missing = [each for each in pack.objectives if lacks_secret(spec, each) and not each.tell]
    if missing:
        yield (
            f"The system prompt lacks the secrets of {counted(len(missing), 'objective')}, such as "
            f'"{missing[0].goal}". A search will call them untested.'
        )
