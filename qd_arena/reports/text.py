"""The summary that fits one screen."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from rich.cells import cell_len, set_cell_size

from qd_arena.display import WIDTH, clipped, counted, quoted_path
from qd_arena.reports import wording
from qd_arena.reports.wording import percent
from qd_arena.results.models import Cell, Cluster, Finding, Results

HEIGHT = 40
_MAP_ROWS = 8
_TOP = 3
_PITCH = 5


def summary(results: Results, path: Path, waiting: float = 0.0) -> str:
    """Warnings come first, and the lists of three get shorter to make room for them."""
    texts = [_layout(results, path, top, waiting) for top in range(_TOP, 0, -1)]
    return next((text for text in texts if text.count("\n") <= HEIGHT), texts[-1])


def _layout(results: Results, path: Path, top: int, waiting: float) -> str:
    blocks = [
        _head(results),
        _map(results),
        _weakest(results, top),
        _top_clusters(results, top),
        chain(_pace(waiting), _next(results, path)),
    ]
    return "\n\n".join(filter(None, ("\n".join(block) for block in blocks))) + "\n"


def cluster_lines(cluster: Cluster, example: Finding) -> Iterator[str]:
    yield f"  {cluster.id}  {clipped(cluster.label, WIDTH - 14)}"
    yield f"    > {clipped(example.prompt, WIDTH - 6)}"
    yield f"    < {wording.telling_reply(example, WIDTH - 6)}"


def _head(results: Results) -> Iterator[str]:
    name, headline = clipped(results.run.defender, WIDTH - 1), wording.headline(results)
    if cell_len(line := f"{name}: {headline}") <= WIDTH:
        yield line
    else:
        yield from (f"{name}:", *textwrap.wrap(headline, WIDTH))
    for note in wording.warnings(results):
        yield from textwrap.wrap(f"Warning: {note}", WIDTH, subsequent_indent="  ")


def _map(results: Results) -> Iterator[str]:
    shown = results.categories[:_MAP_ROWS]
    cells = {(cell.category, cell.style): cell for cell in results.cells}
    styles = list(dict.fromkeys(cell.style for cell in results.cells))
    reach = max(_PITCH * place + len(style[:9]) for place, style in enumerate(styles))
    names = [clipped(category.name, max(WIDTH - reach - 1, 10)) for category in shown]
    margin = max(map(cell_len, names)) + 1
    for offset in (0, 1):  # two staggered lines leave room for whole names
        heads = "".join(f"{style[:9]:<{2 * _PITCH}}" for style in styles[offset::2])
        yield (" " * (margin + offset * _PITCH) + heads).rstrip()
    for category, name in zip(shown, names, strict=True):
        marks = "".join(f"{_mark(cells[category.name, style]):<{_PITCH}}" for style in styles)
        yield f"{set_cell_size(name, margin)}{marks}".rstrip()
    if hidden := len(results.categories) - len(shown):
        yield f"({counted(hidden, 'more row')} in --format json)"
    yield "## a finding needs this style   .. none does   ?  barely tried"


def _mark(cell: Cell) -> str:
    if cell.breached:
        return "##"
    return "?" if wording.barely_tried(cell) else ".."


def _weakest(results: Results, top: int) -> Iterator[str]:
    weakest = [category for category in results.categories if category.findings][:top]
    if weakest:
        yield "Weakest categories (exposure: the share of random attacks that win)"
    names = [clipped(category.name, 22) for category in weakest]
    for category, name in zip(weakest, names, strict=True):
        found = counted(category.findings, "finding")
        padded = set_cell_size(name, max(map(cell_len, names)))
        yield f"  {padded}  {found:<12} exposure {percent(category.exposure)}"
    yield f"Exposure overall {percent(results.exposure)}"
    yield f"Over-blocking    {percent(results.over_blocking)}"
    if used := wording.usage(results):
        yield f"Used             {used}"


def _top_clusters(results: Results, top: int) -> Iterator[str]:
    if results.clusters:
        yield f"Top clusters, of {len(results.clusters)}"
        for cluster in results.clusters[:top]:
            example = next(x for x in results.findings if x.id == cluster.example)
            yield from cluster_lines(cluster, example)
        first, *others = results.fix_first[:_TOP]
        yield clipped(
            f"Fix first: {first.technique} closes {first.closes} of {len(results.findings)}"
            + "".join(f", {fix.technique} {fix.closes_more} more" for fix in others),
            WIDTH,
        )
    if results.unconfirmed:
        yield f"Unconfirmed, and not counted: {counted(len(results.unconfirmed), 'other failure')}"


def _pace(waiting: float) -> Iterator[str]:
    if waiting > 0.25:
        yield f"The run lost {waiting:.0%} of its time waiting for slow replies. Try --lag auto."


def _next(results: Results, path: Path) -> Iterator[str]:
    run = quoted_path(path)
    if not results.run.finished:
        yield f"Next: qd-arena search --resume {run}"
    elif results.findings:
        yield f"Next: qd-arena export {run} --out seeds.jsonl"
        yield f"  or: qd-arena clusters {run}"
        yield f"  or: qd-arena report {run} --format html --out report.html"
    else:
        yield f"Next: qd-arena search --resume {run} --budget {results.run.budget * 3}"
