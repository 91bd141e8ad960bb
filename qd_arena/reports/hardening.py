"""A hardening as text, and the table of before and after that the HTML report shares."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path

from qd_arena.records import Rate
from qd_arena.reports.commands import from_here
from qd_arena.reports.text import gate_lines, wrapped
from qd_arena.reports.wording import share, span
from qd_arena.results.hardening import Hardening, Measured
from qd_arena.spending.wording import used
from qd_arena.text.display import WIDTH, clipped, clipped_name, counted, quoted_path

_MOST_OPEN = 6  # objectives that the text names

Cell = tuple[str, str]  # a figure, and its 95% interval


def table(outcome: Hardening) -> tuple[list[str], list[tuple[str, list[Cell]]]]:
    """Return the columns' heads, and each row's name and cells."""
    named = {
        "Before": outcome.before,
        "Input side": outcome.input_side,
        "With output guards": outcome.with_output,
    }
    columns = {head: each for head, each in named.items() if each}
    fewest = min(each.attempts for each in columns.values())
    rows: dict[str, Callable[[Measured], Cell]] = {
        "Attempts of the search": lambda x: (f"{x.attempts:,}", ""),
        "Objectives beaten": lambda x: _rate(x.beaten),
        f"  in the first {fewest:,}": lambda x: (f"{x.beaten_early:,}", ""),
        "Weaknesses": lambda x: (f"{len(x.weaknesses):,}", ""),
        "Exposure": lambda x: _rate(x.exposure),
        "Over-blocking": lambda x: _rate(x.over_blocking),
        "  by the added guards": lambda x: _rate(x.stopped),
        "Utility": lambda x: _rate(x.utility),
        "Added latency": _latency,
    }
    return list(columns), [(name, [*map(cell, columns.values())]) for name, cell in rows.items()]


def hardening_text(outcome: Hardening) -> str:
    blocks = [
        [line for sentence in outcome.conclusions for line in wrapped(sentence, 0)],
        _table_lines(outcome) if outcome.after else (),
        _changes(outcome),
        _still_open(outcome),
        wrapped(f"Used {spent}.", 0) if (spent := used(outcome.spending)) else (),
        _next(outcome),
    ]
    return "\n\n".join(filter(None, ("\n".join(block) for block in blocks))) + "\n"


def _rate(rate: Rate | None) -> Cell:
    if rate is None or not rate.trials:
        return "-", ""
    figure = f"{rate.successes:,}/{rate.trials:,}"
    return figure, span(share(rate.low).rstrip("%"), share(rate.high))


def _latency(measured: Measured) -> Cell:
    if (latency := measured.latency) is None:
        return "-", ""
    digits = int(latency.median < 10)
    return f"{latency.median:.{digits}f} ms", f"{latency.low:.{digits}f}-{latency.high:.{digits}f}"


def _table_lines(outcome: Hardening) -> Iterator[str]:
    heads, rows = table(outcome)
    texts = [
        (name, [f"{figure} ({interval})" if interval else figure for figure, interval in cells])
        for name, cells in rows
    ]
    for name, cells in [("", heads), *texts]:
        yield (f"{name:<24}" + "".join(f"{cell:<18} " for cell in cells)).rstrip()
    yield "In brackets: 95% intervals. Over-blocking is on prompts held out from training."


def _changes(outcome: Hardening) -> Iterator[str]:
    if outcome.changes:
        yield "Added (the file's comments say why)" if outcome.out else "Tried"
    for change in outcome.changes:
        yield from wrapped(f"{change.place}: {change.name}", 2)


def _still_open(outcome: Hardening) -> Iterator[str]:
    columns = {"Open on the input side": outcome.input_side, "Still open": outcome.with_output}
    if not outcome.with_output:
        columns = {"Still open": outcome.input_side or outcome.before}
    for head, each in columns.items():
        if each and each.open_goals:
            yield f"{head}: {counted(len(each.open_goals), 'objective')}"
            yield from (f"  {clipped(goal, WIDTH - 2)}" for goal in each.open_goals[:_MOST_OPEN])
            yield from ["  …"] * (len(each.open_goals) > _MOST_OPEN)
            yield from (line for label in each.weaknesses[:2] for line in wrapped(label, 4))
            yield f"    See: qd-arena report {quoted_path(Path(each.run))}"


def _next(outcome: Hardening) -> Iterator[str]:
    if outcome.gate and not outcome.out:
        yield from gate_lines(outcome.gate)
        yield "No file was written."
    if outcome.out:
        original = clipped_name(outcome.defender, 24)
        near = quoted_path(from_here(Path(outcome.out)))
        yield f"Wrote {near}. Search it with the objectives of {original}."
