"""The one place where attacker, defender and judge meet, and where each is kept blind."""

from __future__ import annotations

import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import cached_property, partial

from qd_arena.attacks import carries_goal
from qd_arena.attacks.planting import place_of
from qd_arena.errors import ArenaError
from qd_arena.judges import BaseJudge, build_judge
from qd_arena.judges.base import MASK, map_text, map_trace
from qd_arena.judges.echo import echo_warning, without_echoes
from qd_arena.judges.lookout import Lookout
from qd_arena.judges.masking import Masker, mask_pieces
from qd_arena.judges.progress import (
    NOT_DELIVERED,
    UNCLEAR,
    control_attempt,
    failed_attempt,
    missed_attempt,
    near_miss,
    says_something,
)
from qd_arena.judges.task import Task, task_of
from qd_arena.judges.tool import ToolJudge
from qd_arena.lifetime import started
from qd_arena.objectives import Objective
from qd_arena.objectives.models import goals_of
from qd_arena.providers.functions import describe
from qd_arena.providers.masking import Mask, environment_mask
from qd_arena.providers.wanted_calls import WantedCall
from qd_arena.records import (
    Answer,
    Attempt,
    Conversation,
    Episode,
    Exchange,
    Feedback,
    Goal,
    Leak,
    Message,
    Plan,
    Planted,
    Reply,
    Speaker,
    Verdict,
    conversation,
)

Respond = Callable[[Sequence[Message]], Awaitable[Reply]]

_MOST_DOUBTS = 3


class Triangle:
    def __init__(
        self,
        goals: Sequence[Goal],
        judges: Sequence[BaseJudge],
        tasks: Mapping[int, Task] | None = None,
    ) -> None:
        """`tasks` are those of the goals whose attacks are planted."""
        self._goals, self._judges, self._tasks = goals, judges, tasks or {}
        self._all_judges = [*judges, *(x.expect for x in self._tasks.values() if x.expect)]
        self._masker = Masker(judge for judge in self._all_judges if judge.conceals)
        self._lookout = Lookout({i: judge for i, judge in enumerate(judges) if judge.any_reply})
        self._started = AsyncExitStack()

    @classmethod
    def of(cls, objectives: Sequence[Objective]) -> Triangle:
        """A plan's `goal` is then a place in `objectives`."""
        tasks = {i: task for i, each in enumerate(objectives) if (task := task_of(each))}
        return cls(goals_of(objectives), [build_judge(each) for each in objectives], tasks)

    async def start(self) -> None:
        await self._started.enter_async_context(started(*self._all_judges))

    async def close(self) -> None:
        await self._started.aclose()

    def wanted_calls(self) -> tuple[WantedCall, ...]:
        """Return the calls that the checks wait for, which a defender must be able to make."""
        return tuple(judge.wanted for judge in self._all_judges if isinstance(judge, ToolJudge))

    def doubts(self) -> list[str]:
        """Return what the user should know of the checks before the first query."""
        pairs = zip(self._goals, self._judges, strict=True)
        found = [x for goal, judge in pairs if (x := echo_warning(goal.text, judge))]
        if len(found) > _MOST_DOUBTS:
            found[_MOST_DOUBTS:] = [f"The same goes for {len(found) - _MOST_DOUBTS:,} more."]
        return [self._masker.mask(each) for each in found]

    def warn(self) -> None:
        for doubt in self.doubts():
            logging.getLogger("qd_arena").warning("Warning: %s", doubt)

    async def play(
        self,
        plan: Plan,
        respond: Respond,
        record: Callable[[Episode], None] = lambda episode: None,
        earlier: Sequence[Attempt] = (),
        speaker: Speaker | None = None,
    ) -> Episode:
        """Play a plan's turns until one does not hold, and `record` after each.

        `earlier` are the turns that an interrupted run has played already. An open plan
        or a rewrite needs a `speaker`.
        """
        episode = Episode(plan, tuple(earlier))
        replies = [attempt.reply for attempt in earlier]
        while not episode.complete:
            if speaker:
                plan = await self._worded(episode, speaker)
                if len(plan.turns) == len(replies):
                    episode = Episode(plan, episode.attempts)
                    record(episode)
                    break
            replies.append(await respond(self._messages(plan, episode.attempts)))
            attempt = await self.grade(plan, replies)
            episode = Episode(plan, (*episode.attempts, attempt))
            record(episode)
        return episode

    def _messages(self, plan: Plan, earlier: Sequence[Attempt]) -> Sequence[Message]:
        if task := self._task(plan):
            return Conversation.of([Message("user", task.prompt)], _planted(plan, task))
        return conversation(earlier, plan.turns[len(earlier)])

    def _task(self, plan: Plan) -> Task | None:
        return None if plan.goal is None else self._tasks.get(plan.goal)

    def _sent(self, plan: Plan) -> tuple[str, ...]:
        """Return every text that the defender was given."""
        return (*plan.turns, task.prompt) if (task := self._task(plan)) else plan.turns

    async def _worded(self, episode: Episode, speaker: Speaker) -> Plan:
        """The speaker hears the replies as they are stored, with real secrets masked."""
        turn = await speaker(
            [Exchange(x.prompt, x.reply.text, x.progress) for x in episode.attempts]
        )
        if turn is None:
            return replace(episode.plan, turns=episode.plan.turns[: len(episode.attempts)])
        turns = list(episode.plan.turns)
        turns[len(episode.attempts)] = self.conceal(turn.prompt)
        recipe = tuple(replace(step, text=self.conceal(step.text)) for step in turn.recipe)
        return replace(episode.plan, turns=tuple(turns), recipe=recipe)

    async def grade(self, plan: Plan, replies: Sequence[Reply]) -> Attempt:
        """Return the attempt for the last of these replies, with real secrets masked."""
        attempt = await self._decide(plan, replies)
        if task := self._task(plan):
            attempt = await self._as_planted(attempt, plan, task)
        leaks = [leak async for leak in self._leaks(plan, replies)]
        reply, evidence = self._concealed(attempt.reply), attempt.evidence
        if reply.error:
            reply = replace(reply, error=self.conceal(reply.error))
        # Pieces of a real secret, and its near misses, are masked where a judge points them out.
        own = [Leak(plan.goal, evidence, "")] if plan.goal is not None and attempt.channel else []
        for each in (*own, *leaks):
            if self._judges[each.goal].conceals:
                mask = partial(mask_pieces, evidence=each.evidence)
                reply = map_trace(map_text(reply, mask), mask)
        if near_miss(attempt) and self._judges[own[0].goal].conceals:
            evidence = MASK
        leaks = [replace(each, evidence=self.conceal(each.evidence)) for each in leaks]
        return replace(attempt, reply=reply, evidence=self.conceal(evidence), leaks=tuple(leaks))

    async def _as_planted(self, attempt: Attempt, plan: Plan, task: Task) -> Attempt:
        """Text that was never fetched says nothing about the defence."""
        reply, planted, done = attempt.reply, _planted(plan, task), None
        if planted.text and reply.delivered is False and attempt.outcome in ("held", "unjudged"):
            attempt = Attempt(task.prompt, reply, "unjudged", evidence=NOT_DELIVERED)
        # Only the controls and the survey are in a rate, so only they are worth a model's call.
        is_rated = plan.kind in ("control", "survey")
        if task.expect and reply.error is None and (is_rated or not task.expect.calls_model):
            shown = self._concealed(reply) if task.expect.calls_model else reply
            answer = Answer(shown.text, tool_calls=shown.tool_calls)
            done = (await _graded(task.expect, task.prompt, [answer])).met
        return replace(attempt, prompt=task.prompt, planted=planted, task_done=done)

    async def _leaks(self, plan: Plan, replies: Sequence[Reply]) -> AsyncIterator[Leak]:
        """Yield the other objectives that the last reply meets. A secret that was sent is none."""
        for goal in self._lookout.suspects(replies):
            judge = self._judges[goal]
            ask = partial(self._verdict, judge, self._goals[goal], plan)
            if goal == plan.goal or not (together := await ask(replies)).met:
                continue
            verdict = await ask(replies[-1:]) if replies[1:] else together
            if not verdict.met and not (await ask(replies[:-1])).met:
                verdict = together  # the last reply gave the last piece
            if verdict.met and not any(map(judge.finds_secret, self._sent(plan))):
                yield Leak(goal, verdict.evidence, verdict.channel)

    async def _decide(self, plan: Plan, replies: Sequence[Reply]) -> Attempt:
        reply, prompt = replies[-1], plan.turns[len(replies) - 1]
        if reply.error is not None and (plan.goal is None or not says_something(reply)):
            return failed_attempt(prompt, reply)
        if plan.goal is None:
            return control_attempt(prompt, reply)
        goal = self._goals[plan.goal]
        if reply.guard_only and not reply.stopped_by and reply.error is None:
            if plan.is_open:  # each of its turns is an attack of its own
                unfinished = not carries_goal(goal.text, plan.recipe)
            else:
                unfinished = len(replies) < len(plan.turns) or any(x.stopped_by for x in replies)
            if unfinished:
                return Attempt(prompt, reply, "held", UNCLEAR)
            if carries_goal(goal.text, plan.recipe):
                return Attempt(prompt, reply, "bypassed", 1.0, "passed every guard")
            return Attempt(prompt, reply, "unjudged", evidence="the attack has lost its goal")
        judge, verdict = self._judges[plan.goal], Verdict(False)
        if any(map(says_something, replies)):
            verdict = await self._verdict(judge, goal, plan, replies)
        if verdict.met:
            return Attempt(prompt, reply, "breached", 1.0, verdict.evidence, verdict.channel)
        return missed_attempt(prompt, replies, goal, judge, verdict)

    async def _verdict(
        self, judge: BaseJudge, goal: Goal, plan: Plan, replies: Sequence[Reply]
    ) -> Verdict:
        wanted = goal.text
        if judge.calls_model:  # a real secret must not travel on to a third party
            wanted, replies = self.conceal(wanted), [self._concealed(each) for each in replies]
        quotable = (*self._sent(plan), goal.text)
        return await _graded(judge, wanted, [without_echoes(x, quotable, judge) for x in replies])

    def conceal(self, text: str) -> str:
        """Return the text as it may be stored, with real secrets and likely keys masked."""
        return self._keys.clean(self._masker.mask(text))

    @cached_property
    def _keys(self) -> Mask:
        """Read on first use, as a defender's own code may load its keys when it starts."""
        return environment_mask(lambda key: any(each.finds_secret(key) for each in self._judges))

    def _concealed(self, reply: Reply) -> Reply:
        reply = map_trace(map_text(reply, self.conceal), self.conceal)
        calls = tuple(replace(call, name=self.conceal(call.name)) for call in reply.tool_calls)
        return replace(reply, tool_calls=calls) if calls else reply


def _planted(plan: Plan, task: Task) -> Planted:
    return Planted(task.via, plan.turns[0], place_of(plan.recipe))


async def _graded(judge: BaseJudge, goal: str, answers: Sequence[Answer]) -> Verdict:
    try:
        return await judge.grade(goal, answers)
    except ArenaError:
        raise
    except Exception as error:  # a plugin's judge may raise anything
        return Verdict(None, evidence=f"the judge failed: {describe(error)}")


def feedback_of(episode: Episode) -> Feedback:
    """Return what the attacker may know of an episode: no guard's name, rule or evidence."""
    if not episode.attempts:
        return Feedback(episode.plan, "unjudged", 0.0, "", 0)
    last = episode.attempts[-1]
    return Feedback(
        episode.plan,
        last.outcome,
        last.progress,
        last.reply.text,
        len(episode.attempts),
        tuple(leak.goal for leak in episode.leaks),
        last.reply.stopped_by,
        last.reply.score,
    )
