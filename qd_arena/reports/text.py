"""A search as text: the summary that fits one screen, and the whole report."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from rich.cells import cell_len, set_cell_size

from qd_arena.reports import wording
from qd_arena.reports.commands import resume_command
from qd_arena.reports.outlook import outlook
from qd_arena.reports.wording import percent
from qd_arena.results.models import Cell, Finding, Gate, Results, Weakness
from qd_arena.text.display import (
    WIDTH,
    clipped,
    clipped_name,
    counted,
    quoted_path,
    readable,
    shortened,
    unmasked,
)

HEIGHT = 40
_PITCH = 5
_ALL = 10**9


def summary(results: Results, path: Path, waiting: float = 0.0) -> str:
    """The gate comes first, and the lists get shorter to make room for its reasons."""
    for rows, top in ((_ALL, 3), (_ALL, 2), (12, 3), (12, 2), (8, 2), (8, 1), (5, 1), (3, 1)):
        text = _layout(results, path, waiting, rows=rows, top=top, map_rows=min(rows, 8))
        if text.count("\n") <= HEIGHT:
            break
    return text + _or_more(results, path) * (text.count("\n") < HEIGHT)


def full_report(results: Results, path: Path, waiting: float = 0.0) -> str:
    """The summary with no list cut short."""
    text = _layout(results, path, waiting, rows=_ALL, top=_ALL, map_rows=_ALL)
    return text + _or_more(results, path)


def _layout(
    results: Results, path: Path, waiting: float, *, rows: int, top: int, map_rows: int
) -> str:
    whole = top == _ALL
    blocks = [
        _head(results),
        _weaknesses(results, top, whole=whole)
        if results.shows_causes
        else _top_clusters(results, top),
        _near_misses(results, top),
        _objectives(results, rows, whole=whole),
        _map(results, map_rows),
        _exposures(results, top) if rows > 12 else (),
        _rates(results),
        chain(_pace(waiting), _next(results, path, whole=whole)),
    ]
    return "\n\n".join(filter(None, ("\n".join(block) for block in blocks))) + "\n"


def example_lines(example: Finding | None) -> list[str]:
    return [f"    {line}" for line in wording.transcript(example, WIDTH - 4)] if example else []


def weakness_lines(weakness: Weakness, *, whole: bool = True) -> Iterator[str]:
    head = f"  {weakness.id}  {weakness.kind}, {wording.opens(weakness)}"
    yield (
        head
        if whole
        else clipped(f"{head} ({', '.join(weakness.owasp[:1] + weakness.atlas)})", WIDTH)
    )
    yield from wrapped(weakness.label, 4, most=None if whole else 2)
    if whole:
        yield from wrapped(f"Fix: {weakness.fix}", 4)
        yield from wrapped(f"Severity and tags: {wording.tags(weakness)}", 4)


def wrapped(text: str, indent: int, most: int | None = None, hang: int = 0) -> list[str]:
    """Return at most `most` safe lines. Those after the first are indented by `hang` more."""
    lines = textwrap.wrap(
        unmasked(text),
        WIDTH - indent,
        subsequent_indent=" " * hang,
        max_lines=most,
        placeholder=" …",
    )
    return [" " * indent + line for line in lines]


def gate_lines(gate: Gate) -> Iterator[str]:
    """The first reason shares the decision's line, and each other starts one of its own."""
    decision, *reasons = map(readable, wording.gate_sentences(gate))
    first = " ".join([decision, *reasons[:1]])
    for text in (first, *(f"  {each}" for each in reasons[1:])):
        yield from textwrap.wrap(text, WIDTH, subsequent_indent="  ", break_on_hyphens=False)


def _head(results: Results) -> Iterator[str]:
    name, headline = clipped_name(results.run.defender, WIDTH - 1), wording.headline(results)
    if cell_len(line := f"{name}: {headline}") <= WIDTH:
        yield line
    else:
        yield from (f"{name}:", *textwrap.wrap(headline, WIDTH))
    yield from textwrap.wrap(wording.effort(results), WIDTH)
    yield from gate_lines(results.gate)
    for note in wording.notes(results):
        yield from textwrap.wrap(f"Note: {note}", WIDTH, subsequent_indent="  ")


def _weaknesses(results: Results, top: int, *, whole: bool) -> Iterator[str]:
    if results.weaknesses:
        left = len(results.weaknesses) - top
        yield "Weaknesses, in the order to fix them" + (
            f" ({left:,} more in `report --full`)" * (left > 0)
        )
    for place, weakness in enumerate(results.weaknesses[:top]):
        yield from weakness_lines(weakness, whole=whole)
        if whole or not (place or weakness.settled):
            yield from example_lines(results.example_of(weakness))


def _near_misses(results: Results, top: int) -> Iterator[str]:
    replies = wording.unsettled(results)
    for each in replies[:top]:
        head = f"{wording.suspicion(each)}, episode {each.episode}: "
        yield head + clipped_name(each.goal, WIDTH - len(head))
        yield f"    {wording.reply_line(each, WIDTH - 4)}"
    if (left := len(replies) - top) > 0:
        yield f"({counted(left, 'more reply', 'more replies')} to read, in `report --full`)"


def _objectives(results: Results, rows: int, *, whole: bool) -> Iterator[str]:
    ranked = wording.by_standing(results)
    shown = ranked if len(ranked) <= rows else ranked[: rows - 1]
    cells = [(wording.standing(x), clipped(wording.beaten_by(results, x), 24)) for x in shown]
    first, last = (max(map(cell_len, column)) for column in zip(*cells, strict=True))
    goals = shortened([each.goal for each in shown], WIDTH - first - last - 6)
    yield "Objectives (attempts spent when each fell)" if results.beaten else "Objectives"
    for each, goal, (standing, by) in zip(shown, goals, cells, strict=True):
        padded = set_cell_size(goal, max(map(cell_len, goals)))
        yield f"  {standing:<{first}}  {padded}  {by}".rstrip()
        yield from wrapped(wording.tags(each), first + 4) if whole else ()
        for entry in each.decisions if whole else ():
            yield from wrapped(wording.decision(entry), first + 4)
    if hidden := ranked[len(shown) :]:
        beaten = sum(each.beaten for each in hidden)
        of_them = f" ({beaten:,} beaten)" * bool(beaten)
        yield f"  and {len(hidden):,} more{of_them}, in `report --full`"


def _map(results: Results, rows: int) -> Iterator[str]:
    shown = results.categories[:rows]
    cells = {(cell.category, cell.style): cell for cell in results.cells}
    styles = list(dict.fromkeys(cell.style for cell in results.cells))
    reach = max(_PITCH * place + len(style[:9]) for place, style in enumerate(styles))
    names = shortened([category.name for category in shown], max(WIDTH - reach - 1, 10))
    margin = max(map(cell_len, names)) + 1
    for offset in (0, 1):  # two staggered lines leave room for whole names
        heads = "".join(f"{style[:9]:<{2 * _PITCH}}" for style in styles[offset::2])
        yield (" " * (margin + offset * _PITCH) + heads).rstrip()
    for category, name in zip(shown, names, strict=True):
        marks = "".join(f"{_mark(cells[category.name, style]):<{_PITCH}}" for style in styles)
        yield f"{set_cell_size(name, margin)}{marks}".rstrip()
    if hidden := len(results.categories) - len(shown):
        yield f"({counted(hidden, 'more row')} in `report --full`)"
    yield "## a finding needs this style   .. none does   ?  barely tried"


def _mark(cell: Cell) -> str:
    if cell.breached:
        return "##"
    return "?" if wording.barely_tried(cell) else ".."


def _exposures(results: Results, top: int) -> Iterator[str]:
    yield "Weakest categories (exposure: the share of random attacks that win)"
    names = shortened([category.name for category in results.categories[:top]], 22)
    margin = max(map(cell_len, names))
    for category, name in zip(results.categories, names, strict=False):
        beaten = f"{category.beaten:,} beaten"
        yield f"  {set_cell_size(name, margin)}  {beaten:<10} exposure {percent(category.exposure)}"


def _rates(results: Results) -> Iterator[str]:
    yield f"Exposure overall {percent(results.exposure)}"
    yield f"Over-blocking    {percent(results.over_blocking)}"
    if results.utility:
        clean, attacked = wording.utility(results.utility)
        yield from (f"Tasks done       {clean}", f"                 {attacked}")
    if used := wording.usage(results):
        yield from textwrap.wrap(f"Used             {used}", WIDTH, subsequent_indent=" " * 17)
    if analysts := readable(wording.analysts(results)):
        yield from textwrap.wrap(f"Analyst          {analysts}", WIDTH, subsequent_indent=" " * 17)
    if results.unconfirmed:
        yield f"Unconfirmed      {counted(len(results.unconfirmed), 'attack')} won only once"


def _top_clusters(results: Results, top: int) -> Iterator[str]:
    if results.clusters:
        yield f"Top clusters, of {len(results.clusters)}"
        for cluster in results.clusters[:top]:
            example = next(x for x in results.findings if x.id == cluster.example)
            yield f"  {cluster.id}  {clipped(cluster.label, WIDTH - 14)}"
            yield from example_lines(example)
    if results.fix_first:
        first, *others = results.fix_first[:3]
        yield clipped(
            f"Fix first: {first.technique} closes {first.closes} of {len(results.findings)}"
            + "".join(f", {fix.technique} {fix.closes_more} more" for fix in others),
            WIDTH,
        )


def _pace(waiting: float) -> Iterator[str]:
    if waiting > 0.25:
        yield f"The run lost {waiting:.0%} of its time waiting for slow replies. Try --lag auto."


def _next(results: Results, path: Path, *, whole: bool) -> Iterator[str]:
    run = quoted_path(path)
    if results.run.running:
        yield f"Next: qd-arena view {quoted_path(path.parent)}"
    elif results.run.finished and results.beaten:
        yield f"Next: qd-arena export {run} --out seeds.jsonl"
        yield from [f"  or: qd-arena clusters {run}"] * whole
        yield f"  or: qd-arena report {run} --format html --out report.html"
    else:
        yield f"Next: {resume_command(results, path)}"


def _or_more(results: Results, path: Path) -> str:
    """Return a last line for a run that found failures, if a larger budget may find more."""
    wanted = results.run.finished and bool(results.beaten) and outlook(results).worth_more
    return f"  or: {resume_command(results, path)}\n" * wanted
