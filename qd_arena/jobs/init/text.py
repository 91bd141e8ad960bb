"""What `init`, `check`, `list` and `search --dry-run` print."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from qd_arena.jobs.init.checkup import Checkup
from qd_arena.objectives import Pack
from qd_arena.records import MEMORY, Attempt
from qd_arena.reports.trace import events_of, has_trace
from qd_arena.text.display import WIDTH, clipped, counted, quoted_path, visible

_LONGEST = 400  # columns of one text in a check


def started(written: Sequence[Path], paragraphs: Sequence[str], commands: Sequence[str]) -> str:
    """Each of the paragraphs ends its own last line."""
    wrote = f"Wrote {', '.join(map(quoted_path, written))}."
    return "\n".join([wrote, *paragraphs, "Next:", *(f"  qd-arena {x}" for x in commands), ""])


def paragraph(text: str, items: Sequence[str] = ()) -> str:
    lines = (_wrapped(f"  - {clipped(each, _LONGEST)}", 4) for each in items)
    return "\n".join([_wrapped(visible(text), 0), *lines]) + "\n"


def checkup(name: str, pack: Pack, result: Checkup) -> str:
    categories = {objective.category for objective in pack.objectives}
    judges = dict.fromkeys(objective.check.judge for objective in pack.objectives)
    head = [
        _field("Defender", name),
        _field(
            "Objectives",
            f"{len(pack.objectives):,} valid, in "
            f"{counted(len(categories), 'category', 'categories')}, judged by {', '.join(judges)}",
        ),
        *(_field("Analyst", str(exam)) for exam in result.exams),
    ]
    doubts = [_wrapped(f"Warning: {visible(doubt)}", 2) for doubt in result.doubts]
    blocks = [head, *(list(_exchange(attempt)) for attempt in result.attempts), doubts]
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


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


def listing(title: str, rows: Sequence[tuple[str, str]]) -> str:
    """Lay out names and their descriptions under a title."""
    margin = max(len(name) for name, _ in rows) + 4
    lines = (_wrapped(visible(f"  {name}".ljust(margin) + text), margin) for name, text in rows)
    return "\n".join([title, *lines]) + "\n"


def _field(label: str, text: str) -> str:
    return _wrapped(f"{label:<12}{clipped(text, _LONGEST)}", 12)


def _wrapped(line: str, indent: int) -> str:
    return textwrap.fill(line, WIDTH, subsequent_indent=" " * indent, break_on_hyphens=False)
