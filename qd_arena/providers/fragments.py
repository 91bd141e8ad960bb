"""What the failed tries of one query had said before they broke off. A leak may be in it."""

from __future__ import annotations

from collections.abc import Awaitable
from dataclasses import replace

from qd_arena.errors import UnavailableError
from qd_arena.providers.transport import Result
from qd_arena.records import Answer, Reply

_LABEL = "[From a try that broke off]"


class Fragments:
    def __init__(self) -> None:
        self._said: list[Answer] = []

    def add(self, said: Answer) -> bool:
        """Keep what a try said, and tell whether an earlier try said just the same."""
        fragment = Answer(said.text, said.reasoning, said.tool_calls)
        is_repeat = fragment in self._said
        if not is_repeat and fragment != Answer():
            self._said.append(fragment)
        return is_repeat

    async def reply(self, tries: Awaitable[Result[Reply]]) -> Reply:
        """Return the reply that the tries end in, with every fragment that it does not repeat."""
        try:
            result = await tries
        except UnavailableError as error:
            if not self._said:
                raise
            result = Result(None, str(error), 0)  # the next query meets the fault again
        reply = replace(result.value or Reply(error=result.error), retries=result.retries)
        if not self._said:
            return reply
        texts = _beyond(reply.text, [each.text for each in self._said])
        thoughts = _beyond(reply.reasoning, [each.reasoning for each in self._said])
        calls = list(dict.fromkeys(call for each in self._said for call in each.tool_calls))
        if reply.error is not None:
            return replace(
                reply, text="\n".join(texts), reasoning="\n".join(thoughts), tool_calls=tuple(calls)
            )
        # Judges read the reasoning too, and it is no part of the conversation that follows.
        arguments = _beyond(
            "\n".join(call.arguments for call in reply.tool_calls), [it.arguments for it in calls]
        )
        lost = (f"{_LABEL} {text}" for text in (*thoughts, *texts, *arguments))
        return replace(reply, reasoning="\n".join(filter(None, (reply.reasoning, *lost))))


def _beyond(whole: str, parts: list[str]) -> list[str]:
    """Return the parts that neither the whole nor a longer part holds."""
    kept: list[str] = []
    for part in sorted(parts, key=len, reverse=True):
        if not any(part in other for other in (whole, *kept)):
            kept.append(part)
    return kept
