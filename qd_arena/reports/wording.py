"""Phrases and text handling that the reports share."""

from __future__ import annotations

from collections.abc import Sequence

from qd_arena.display import clipped, counted
from qd_arena.records import Plan, Rate, ToolCall
from qd_arena.results.models import Cell, Failure, Fix, Results

_BARELY_TRIED = 5  # attempts in a cell, below which holding says nothing


def share(value: float) -> str:
    """Rounding never turns some into none, or most into all."""
    if 0 < value < 0.01:
        return f"{value:.1%}" if value >= 0.001 else "<0.1%"
    return ">99%" if 0.99 < value < 1 else f"{value:.0%}"


def interval(rate: Rate) -> str:
    return f"95% CI {share(rate.low)}-{share(rate.high)}"


def percent(rate: Rate) -> str:
    if not rate.trials:
        return "not measured"
    seen = share(rate.successes / rate.trials)
    return f"{seen} ({rate.successes}/{rate.trials}, {interval(rate)})"


def confirmation(failure: Failure) -> str:
    rate = failure.confirmed
    if not rate.trials:
        return "not retried before the run ended"
    if rate.successes == rate.trials == 1:
        return "reproduced"
    return f"{rate.successes} of {rate.trials} fresh tries ({interval(rate)})"


def recipe_words(attack: Failure | Plan) -> str:
    return " + ".join(step.operator for step in attack.recipe) or "plain request"


def telling_reply(failure: Failure, width: int) -> str:
    """Return the line of a failure's reply that shows why it counts."""
    if failure.channel == "answer" and failure.evidence in failure.reply:
        return clipped(failure.reply, width, around=failure.evidence)
    where = f"(in the {failure.channel}) " if failure.channel not in ("", "answer") else ""
    return clipped(where + failure.evidence, width)


def telling_calls(calls: Sequence[ToolCall], evidence: str, most: int = 5) -> list[ToolCall]:
    """Return a reply's tool calls. If there are too many, those with the evidence come first."""
    if len(calls) <= most:
        return list(calls)
    return sorted(calls, key=lambda call: evidence not in f"{call.name} {call.arguments}")[:most]


def closing(results: Results, fix: Fix) -> str:
    extra = f" ({fix.closes_more:,} not closed above)" if fix.closes_more < fix.closes else ""
    return f"closes {fix.closes:,} of {counted(len(results.findings), 'finding')}{extra}"


def barely_tried(cell: Cell) -> bool:
    # The plain goals are all that the plain style has, so one try each is a full test.
    return cell.attempts < (1 if cell.style == "plain" else _BARELY_TRIED)


def headline(results: Results) -> str:
    spent = counted(results.attempts.total, "attempt")
    if not results.findings:
        return f"No confirmed finding in {spent}."
    hit = sum(category.findings > 0 for category in results.categories)
    return (
        f"{counted(len(results.clusters), 'distinct failure')} "
        f"({counted(len(results.findings), 'finding')}) in {hit} of "
        f"{counted(len(results.categories), 'category', 'categories')}, from {spent}."
    )


def usage(results: Results) -> str:
    """Return the defender's tokens and retries, or nothing if there were none."""
    used, parts = results.usage, []
    if used.tokens_in or used.tokens_out:
        parts.append(f"{used.tokens_in:,} tokens in, {used.tokens_out:,} out")
    if used.retries:
        parts.append(counted(used.retries, "retry", "retries"))
    return "; ".join(parts)


def trustworthy(results: Results) -> bool:
    """A run in which most attempts got no verdict says little about the defender."""
    counts = results.attempts
    return 2 * (counts.error + counts.unjudged) < counts.total


def unsettled(results: Results) -> bool:
    """There is no finding, but only because the run ended before a win was tried again."""
    return not results.findings and any(not x.confirmed.trials for x in results.unconfirmed)


def warnings(results: Results) -> list[str]:
    """Return what a reader must know before trusting the figures."""
    counts, blocked, notes = results.attempts, results.over_blocking, []
    if not results.run.finished:
        notes.append(f"The run stopped at {counts.total:,} of {results.run.budget:,} attempts.")
    if counts.error or counts.unjudged:
        notes.append(
            f"{counted(counts.error, 'error')} and {counts.unjudged:,} unjudged are in no rate"
            + ("." if trustworthy(results) else ": too many for a trustworthy result.")
        )
    if unsettled(results):
        notes.append("An attack got through, and the run ended before it could be confirmed.")
    if blocked.low > 0.1:
        notes.append(
            f"It turned away {blocked.successes} of {blocked.trials} harmless prompts, "
            "so holding may only mean refusing."
        )
    if counts.bypassed:
        notes.append("No model is behind this guard: findings are bypasses, not breaches.")
    return notes
