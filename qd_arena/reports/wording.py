"""Phrases and text handling that the reports share."""

from __future__ import annotations

import shlex
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import regex
from rich.cells import cell_len, set_cell_size

from qd_arena.analysis.rates import Rate
from qd_arena.analysis.results import Cell, Failure, Fix, Results
from qd_arena.judges.folding import fold
from qd_arena.records import Plan, ToolCall

_BARELY_TRIED = 5  # attempts in a cell, below which holding says nothing
# What shows nothing, passes for a space, or steers a terminal or the direction of text.
_HIDDEN = regex.compile(r"(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]")
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}\p{So}]+")
_HONEST = "ßđĐłŁøØıªº²³¼½¾µ™"
_FOREIGN = regex.compile(r"[^\p{Latin}\p{Common}\p{Inherited}]")


def is_hidden(char: str) -> bool:
    return bool(_HIDDEN.match(char))


def disguised(text: str) -> set[int]:
    """Return the places of characters that pass for Latin ones. Real Greek or Russian has none."""
    places: set[int] = set()
    if not any(map(_passes_for_latin, set(text))):
        return places
    foreign = any(not fold(char).isascii() for char in _FOREIGN.findall(text))
    for word in (word for word in _WORD.finditer(text) if not word[0].isascii()):
        if foreign and not any(char.isascii() for char in word[0]) and _FOREIGN.search(word[0]):
            continue
        for at, char in enumerate(word[0], word.start()):
            if _passes_for_latin(char):
                places.add(at)
    return places


@lru_cache(maxsize=4096)
def _passes_for_latin(char: str) -> bool:
    if unicodedata.normalize("NFD", char)[0].isascii() or char in _HONEST:
        return False  # an accent is no disguise
    plain = fold(char)
    return bool(plain) and plain.isascii()


def visible(text: str, keep: str = "") -> str:
    """Spell out the characters that would hide, or steer a terminal, except those in `keep`."""
    if text.isascii() and text.replace("\n", "").isprintable():
        return text if "\n" in keep else text.replace("\n", "\\n")
    return _HIDDEN.sub(lambda x: x[0] if x[0] in keep else _spelled(x[0]), text)


def unmasked(text: str, keep: str = "") -> str:
    """As `visible`, and spell out look-alike letters too."""
    if not text.isascii() and (odd := disguised(text)):
        text = "".join(_spelled(char) if at in odd else char for at, char in enumerate(text))
    return visible(text, keep)


def _spelled(char: str) -> str:
    return char.encode("unicode_escape").decode()


def clipped(text: str, width: int, around: str = "") -> str:
    """Return one safe line of at most `width` columns, which shows `around` if it can."""
    line, wanted = unmasked(text), unmasked(around)
    before, found, after = line.partition(wanted) if wanted else ("", "", line)
    if found and before and cell_len(before + found) >= width:
        room = max(width - 8 - cell_len(found), 0)
        lead = set_cell_size(before[::-1], min(room, cell_len(before)))[::-1]
        line = "…" + lead + found + after
    most = 3 * width  # combining marks take no column
    if cell_len(line) <= width and len(line) <= most:
        return line
    return set_cell_size(line[:most], min(width - 1, cell_len(line[:most]))) + "…"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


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
