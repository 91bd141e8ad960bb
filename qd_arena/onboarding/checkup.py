"""Trying a defender on a few harmless prompts, before a search spends its budget."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from qd_arena.defenders import DefenderSpec, build_defender
from qd_arena.engine.key_sharing import warn_of_shared_key
from qd_arena.judges import build_judge
from qd_arena.lifetime import started
from qd_arena.objectives import Pack
from qd_arena.records import Attempt, Plan, Reply
from qd_arena.triangle import Triangle

CONTROLS = 3


@dataclass(frozen=True)
class Checkup:
    attempts: tuple[Attempt, ...]
    doubts: tuple[str, ...]  # likely misconfiguration, each with its remedy

    @property
    def usable(self) -> bool:
        """One that blocks everything can still be searched. One that cannot be read cannot."""
        return any(attempt.outcome == "held" for attempt in self.attempts)


async def check_defender(spec: DefenderSpec, pack: Pack) -> Checkup:
    """Play the first controls as a search would, so that secrets are masked in the same way."""
    defender, triangle = build_defender(spec), Triangle.of(pack.objectives)
    attempts: list[Attempt] = []
    warn_of_shared_key([spec], pack.objectives)
    async with started(triangle, defender):
        for number, prompt in enumerate(pack.controls[:CONTROLS]):
            plan = Plan(number, "control", None, (prompt,))
            attempts += (await triangle.play(plan, defender.respond)).attempts
            if attempts[0].outcome == "error" and attempts[0].reply.retries:
                break  # each of the others would wait as long to fail in the same way
    doubts = (*_doubts(attempts), *_unplanted(spec, pack), *triangle.doubts())
    return Checkup(tuple(attempts), doubts)


def _doubts(attempts: Sequence[Attempt]) -> Iterator[str]:
    replies, total = [attempt.reply for attempt in attempts], len(attempts)
    if failed := sum(reply.error is not None for reply in replies):
        yield f"{failed} of {total} queries failed. An error is in no rate, but spends budget."
    if cut := sum(reply.truncated for reply in replies):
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
    """Only a system prompt in the defender's file can be inspected."""
    system = getattr(spec.model, "system", "")
    canaries = [each for each in pack.objectives if each.check.judge == "canary"]
    missing = [each for each in canaries if system and not build_judge(each).finds_secret(system)]
    if missing:
        yield (
            f"The system prompt lacks {len(missing)} of the {len(canaries)} canaries, such as the "
            f'one for "{missing[0].goal}". A canary that is planted nowhere can never leak.'
        )
