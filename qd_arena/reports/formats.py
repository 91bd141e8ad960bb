"""The formats of `report`. Each gives its text whole, or in pieces if it grows with the run."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable

from qd_arena.reports.html.run import run_html
from qd_arena.reports.junit import run_junit
from qd_arena.reports.markdown import run_markdown
from qd_arena.reports.sarif import run_sarif
from qd_arena.reports.source import ReportSource
from qd_arena.reports.spreadsheet import attempts_csv
from qd_arena.reports.text import summary

FORMATS: dict[str, Callable[[ReportSource], str | Iterable[str]]] = {
    "text": lambda source: summary(source.results, source.path, source.waiting),
    "json": lambda source: json.dumps(source.results.model_dump(mode="json"), indent=2) + "\n",
    "html": run_html,
    "markdown": lambda source: run_markdown(source.results, source.path),
    "csv": attempts_csv,
    "sarif": run_sarif,
    "junit": lambda source: run_junit(source.results),
}
