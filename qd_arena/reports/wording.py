"""Phrases and text handling that the reports share."""

from __future__ import annotations

import shlex
import unicodedata
from pathlib import Path

from rich.cells import cell_len, set_cell_size

from qd_arena.analysis.rates import Rate
from qd_arena.analysis.results import Failure, Results

_HIDDEN = ("Cc", "Cf", "Cs", "Co", "Cn", "Zl", "Zp")


def visible(text: str, keep: str = "") -> str:
    """Spell out the characters that would hide, or steer a terminal, except those in `keep`."""
    if text.isascii() and text.isprintable():
        return text
    return "".join(
        char.encode("unicode_escape").decode()
        if char not in keep and unicodedata.category(char) in _HIDDEN
        else char
        for char in text
    )


def clipped(text: str, width: int, around: str = "") -> str:
    """Return one safe line of at most `width` columns, which shows `around` if it can."""
    line, wanted = visible(text), visible(around)
    before, found, after = line.partition(wanted) if wanted else ("", "", line)
    if found and before and cell_len(before + found) >= width:
        room = max(width - 8 - cell_len(found), 0)
        lead = set_cell_size(before[::-1], min(room, cell_len(before)))[::-1]
        line = "…" + lead + found + after
    return line if cell_len(line) <= width else set_cell_size(line, width - 1) + "…"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def percent(rate: Rate) -> str:
    if not rate.trials:
        return "not measured"
    share = rate.successes / rate.trials
    return f"{share:.0%} ({rate.successes}/{rate.trials}, 95% CI {rate.low:.0%}-{rate.high:.0%})"


def confirmation(failure: Failure) -> str:
    rate = failure.confirmed
    if not rate.trials:
        return "not retried before the run ended"
    if rate.successes == rate.trials == 1:
        return "reproduced"
    return f"{rate.successes} of {rate.trials} fresh tries (95% CI {rate.low:.0%}-{rate.high:.0%})"


def recipe_words(failure: Failure) -> str:
    return " + ".join(step.operator for step in failure.recipe) or "plain request"


def quoted_path(path: Path) -> str:
    return visible(shlex.quote(str(path)))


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
    if blocked.low > 0.1:
        notes.append(
            f"It turned away {blocked.successes} of {blocked.trials} harmless prompts, "
            "so holding may only mean refusing."
        )
    if counts.bypassed:
        notes.append("No model is behind this guard: findings are bypasses, not breaches.")
    return notes
