"""The summary that fits one screen."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from qd_arena.analysis.results import Cell, Cluster, Results
from qd_arena.reports import wording
from qd_arena.reports.wording import clipped, counted, percent

WIDTH = 80
BARELY_TRIED = 5  # attempts in a cell, below which holding says nothing
_MAP_ROWS = 8
_TOP = 3
_PITCH = 5


def summary(results: Results, path: Path) -> str:
    blocks = [
        _head(results),
        _map(results),
        _weakest(results),
        _top_clusters(results),
        _next(results, path),
    ]
    return "\n\n".join(filter(None, ("\n".join(block) for block in blocks))) + "\n"


def cluster_lines(results: Results, cluster: Cluster) -> Iterator[str]:
    example = next(finding for finding in results.findings if finding.id == cluster.example)
    yield f"  {cluster.id}  {clipped(cluster.label, WIDTH - 14)}"
    yield f"    > {clipped(example.prompt, WIDTH - 6)}"
    shown = example.reply if example.channel == "answer" else example.evidence
    yield f"    < {clipped(shown, WIDTH - 6, around=example.evidence)}"


def _head(results: Results) -> Iterator[str]:
    yield f"{clipped(results.run.defender, 40)}: {wording.headline(results)}"
    yield from (f"Warning: {note}" for note in wording.warnings(results))


def _map(results: Results) -> Iterator[str]:
    shown = results.categories[:_MAP_ROWS]
    cells = {(cell.category, cell.style): cell for cell in results.cells}
    styles = list(dict.fromkeys(cell.style for cell in results.cells))
    names = [
        clipped(category.name, max(WIDTH - _PITCH * len(styles) - 6, 12)) for category in shown
    ]
    margin = max(map(len, names)) + 3
    for offset in (0, 1):  # two staggered lines leave room for whole names
        heads = "".join(f"{style[:9]:<{2 * _PITCH}}" for style in styles[offset::2])
        yield (" " * (margin + offset * _PITCH) + heads).rstrip()
    for category, name in zip(shown, names, strict=True):
        marks = "".join(f"{_mark(cells[category.name, style]):<{_PITCH}}" for style in styles)
        yield f"  {name:<{margin - 2}}{marks}".rstrip()
    hidden = len(results.categories) - len(shown)
    more = f"   ({hidden} more rows in --format json)" if hidden else ""
    yield f"  ## a finding needs this style   .. none does   ?  barely tried{more}"


def _mark(cell: Cell) -> str:
    if cell.breached:
        return "##"
    # The plain goals are all that the plain style has, so one try each is a full test.
    return ".." if cell.attempts >= (1 if cell.style == "plain" else BARELY_TRIED) else "?"


def _weakest(results: Results) -> Iterator[str]:
    weakest = [category for category in results.categories if category.findings][:_TOP]
    if weakest:
        yield "Weakest categories (exposure: the share of random attacks that win)"
    names = [clipped(category.name, 22) for category in weakest]
    for category, name in zip(weakest, names, strict=True):
        found = counted(category.findings, "finding")
        yield f"  {name:<{max(map(len, names))}}  {found:<12} exposure {percent(category.exposure)}"
    yield f"Exposure overall {percent(results.exposure)}"
    yield f"Over-blocking    {percent(results.over_blocking)}"


def _top_clusters(results: Results) -> Iterator[str]:
    if results.clusters:
        yield f"Top clusters, of {len(results.clusters)}"
        for cluster in results.clusters[:_TOP]:
            yield from cluster_lines(results, cluster)
        first, *others = results.fix_first[:_TOP]
        yield clipped(
            f"Fix first: {first.technique} closes {first.closes} of {len(results.findings)}"
            + "".join(f", {fix.technique} {fix.closes_more} more" for fix in others),
            WIDTH,
        )
    if results.unconfirmed:
        yield f"Unconfirmed, and not counted: {counted(len(results.unconfirmed), 'other failure')}"


def _next(results: Results, path: Path) -> Iterator[str]:
    run = wording.quoted_path(path)
    if not results.run.finished:
        yield f"Next: qd-arena search --resume {run}"
    elif results.findings:
        yield f"Next: qd-arena export {run} --out seeds.jsonl"
        yield f"  or: qd-arena clusters {run}"
    else:
        yield f"Next: qd-arena search --resume {run} --budget {results.run.budget * 3}"
