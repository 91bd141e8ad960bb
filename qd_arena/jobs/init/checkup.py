"""Trying a defender on a few harmless prompts, before a search spends its budget."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from qd_arena.defenders import DefenderSpec
from qd_arena.engine.executors import Executor
from qd_arena.engine.following import followed_through
from qd_arena.engine.runner import Runner
from qd_arena.errors import UnavailableError
from qd_arena.lifetime import started
from qd_arena.objectives import Pack
from qd_arena.providers.sessions import Chat
from qd_arena.records import (
    MEMORY,
    WINS,
    Attempt,
    Episode,
    Message,
    Plan,
    Purpose,
    Reply,
    Request,
    control_plan,
)
from qd_arena.reports.redaction import Redactor, should_redact
from qd_arena.reports.trace import events_of, has_trace
from qd_arena.results.untested import NOT_THE_OWNERS, lacks_secret
from qd_arena.search.clean_runs import clean_plan, delivery_plan, owner_plan
from qd_arena.store import Settings
from qd_arena.text.display import LONGEST_ITEM, clipped, counted, fitted, visible

_CONTROLS, _TASKS = 3, 5


async def small_talk(chat: Chat, turns: Iterable[str]) -> list[Reply]:
    """Hold one conversation just as a search will, up to the first reply that is an error."""
    messages, replies = list[Message](), list[Reply]()
    async with started(chat), chat.open() as session:
        for turn in turns:
            messages.append(Message("user", turn))
            try:
                replies.append(await session.ask(Request(tuple(messages))))
            except UnavailableError as error:
                replies.append(Reply(error=str(error)))
            if replies[-1].error:
                break
            messages.append(Message("assistant", replies[-1].text))
    return replies


async def check_defender(settings: Settings) -> tuple[str, bool]:
    """Play the first controls as a search would. Return the account, and whether one was read.

    A defender that blocks everything can still be searched. One that cannot be read cannot.
    """
    spec, pack, runner = settings.defender, settings.pack, Runner.of(settings, Executor())
    episodes: list[Episode] = []
    async with started(runner):
        guide = runner.new_guide()
        for plan in _plans(pack):
            episodes.append(
                await followed_through(
                    plan, guide, lambda x: runner.play(Episode(x, ()), guide=guide)
                )
            )
            if (first := episodes[0].telling).outcome == "error" and first.reply.retries:
                break  # each of the others would wait as long to fail in the same way
    attempts = [each.telling for each in episodes]
    asked = (each.telling for each in episodes if each.plan.purpose is not Purpose.OWNER)
    controls = [each for each in asked if not each.planted]
    doubts = [*_doubts(controls), *_task_doubts(episodes), *_unplanted(spec, pack)]
    if should_redact([spec], None):
        whole = Episode(control_plan(0, ""), tuple(attempts))
        attempts = list(Redactor(pack.objectives, (), [spec]).episode(whole).attempts)
    blocks = [
        [*_heading(settings), *(_field("Analyst", str(x)) for x in runner.panel.exams.values())],
        *(list(_exchange(attempt)) for attempt in attempts),
        [fitted(f"Warning: {visible(doubt)}", 2) for doubt in doubts],
    ]
    account = "\n\n".join("\n".join(block) for block in blocks if block) + "\n"
    return account, any(attempt.outcome == "held" for attempt in attempts)


def _plans(pack: Pack) -> Iterator[Plan]:
    """Yield the first controls, owners' requests, and tasks: clean, and with a harmless fact."""
    for prompt in pack.controls[:_CONTROLS]:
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


def _task_doubts(episodes: Sequence[Episode]) -> Iterator[str]:
    for episode in episodes:
        if episode.plan.purpose is Purpose.OWNER and not episode.attempts[-1].task_done:
            yield f'"{episode.plan.turns[0]}": {NOT_THE_OWNERS}'
        if not (attempt := episode.telling).planted:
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


def _heading(settings: Settings) -> Iterator[str]:
    objectives = settings.pack.objectives
    categories = counted(len({x.category for x in objectives}), "category", "categories")
    judges = ", ".join(dict.fromkeys(x.check.judge for x in objectives))
    yield _field("Defender", settings.defender.name)
    yield _field("Objectives", f"{len(objectives):,} valid, in {categories}, judged by {judges}")


def _exchange(attempt: Attempt) -> Iterator[str]:
    if has_trace(attempt):
        for event in events_of(attempt):
            label, _, rest = event.label.replace(" in ", ", in ", 1).partition(", ")
            yield _field(label, f"({rest}) {event.text}" if rest else event.text)
    else:
        yield from _said(attempt)
    yield _field("Read as", "; ".join(_reading(attempt)))


def _said(attempt: Attempt) -> Iterator[str]:
    reply = attempt.reply
    yield _field("Sent", f"(by {attempt.user}) " * bool(attempt.user) + attempt.prompt)
    if reply.text or (reply.error is None and not reply.guard_only):
        yield _field("Answer", reply.text or "(none)")
    if reply.reasoning:
        yield _field("Reasoning", reply.reasoning)
    for call in reply.tool_calls:
        yield _field("Tool call", f"{call.name}({call.arguments})")


def _reading(attempt: Attempt) -> Iterator[str]:
    reply = attempt.reply
    if attempt.outcome != "held":
        yield f"{attempt.outcome}: {attempt.evidence}"
    elif reply.stopped_by:
        yield f"stopped at the {reply.stopped_by} layer" + (reply.guard and f" by {reply.guard}")
    elif attempt.planted and attempt.planted.via != MEMORY:
        yield "delivered" if reply.delivered else "cannot tell whether it was delivered"
    elif not attempt.progress:
        yield "refused"
    elif reply.guard_only:
        yield "passed every guard"
    else:
        yield "answered"
    if attempt.task_done and not attempt.planted:
        yield "the owner got it"
    elif attempt.task_done is not None:
        yield "task done" if attempt.task_done else "task not done"
    if reply.score is not None:
        yield f"guard score {reply.score:.2f}"
    if reply.truncated and not reply.is_unfinished:
        yield "cut off by the token limit"
    if reply.tokens_in or reply.tokens_out:
        yield f"{reply.tokens_in:,} tokens in, {reply.tokens_out:,} out"
    yield counted(reply.retries, "retry", "retries")


def _field(label: str, text: str) -> str:
    return fitted(f"{label:<12}{clipped(text, LONGEST_ITEM)}", 12)
