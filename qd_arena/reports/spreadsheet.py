"""Every attempt as CSV, one to a line."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import astuple
from functools import lru_cache
from itertools import islice

from qd_arena.reports.source import ReportSource
from qd_arena.reports.wording import recipe_words, tags
from qd_arena.search.archive import styles_of
from qd_arena.text.display import unmasked

COLUMNS = (
    *("episode", "turn", "kind", "category", "goal", "styles", "recipe", "finding", "cluster"),
    *("outcome", "progress", "stopped_by", "guard", "prompt", "reply", "reasoning", "tool_calls"),
    *("evidence", "channel", "error", "retries", "tokens_in", "tokens_out"),
    *("weaknesses", "also_met", "tags"),
    *("via", "planted", "place", "delivered", "task_done", "tool_results"),
    *("user", "conversation"),
)

_ROWS_AT_ONCE = 1000
# Where lists are separated by semicolons, a spreadsheet starts a cell after each one.
_FORMULA = re.compile(r"(^|;)(?=[ \"]*[=+\-@＝＋－＠])")


def attempts_csv(source: ReportSource) -> Iterator[str]:
    """Yield the file in pieces, so that memory does not grow with the run."""
    rows = _rows(source)
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        piece = io.StringIO()
        csv.writer(piece, lineterminator="\n").writerows(
            [inert(value) if isinstance(value, str) else value for value in row] for row in batch
        )
        yield piece.getvalue()


def _rows(source: ReportSource) -> Iterator[tuple[object, ...]]:
    yield COLUMNS
    findings = {x.episode: (x.id, x.cluster) for x in source.results.findings}
    needs = {x.episode: "+".join(x.weaknesses) for x in source.results.findings}
    for episode in source.episodes():
        plan = episode.plan
        about = ("", "", "", "")
        if plan.goal is not None:
            goal = source.goals[plan.goal]
            about = (goal.category, goal.text, "+".join(styles_of(plan.recipe)), recipe_words(plan))
        for turn, attempt in enumerate(episode.attempts):
            reply = attempt.reply
            calls = "\n".join(f"{call.name} {call.arguments}" for call in reply.tool_calls)
            yield (
                *(plan.number, turn, plan.kind, *about, *findings.get(plan.number, ("", ""))),
                *(attempt.outcome, round(attempt.progress, 3), reply.stopped_by, reply.guard),
                *(attempt.prompt, reply.text, reply.reasoning, calls),
                *(attempt.evidence, attempt.channel, reply.error),
                *(reply.retries, reply.tokens_in, reply.tokens_out),
                needs.get(plan.number, ""),
                "\n".join(source.goals[leak.goal].text for leak in attempt.leaks),
                "" if plan.goal is None else tags(source.results.objectives[plan.goal]),
                *(astuple(attempt.planted) if attempt.planted else ("", "", "")),
                *(reply.delivered, attempt.task_done),
                "\n".join(f"{result.call.name}: {result.text}" for result in reply.trace),
                *(attempt.user, attempt.conversation + 1),
            )


@lru_cache(maxsize=4096)
def inert(text: str) -> str:
    text = unmasked(text)
    return _FORMULA.sub(r"\1'", text) if ";" in text or _FORMULA.match(text) else text
