"""Running the real engine and store on an in-process defender."""

from __future__ import annotations

import asyncio
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.targets import InProcess
from qd_arena.engine.runner import Opponent, Runner
from qd_arena.engine.triangle import Triangle
from qd_arena.jobs.search.api import SearchOptions, play_search
from qd_arena.records import Defender
from qd_arena.results.models import Results
from qd_arena.store import RunFile


def search_in_process(
    answer: Callable[[str], str] | Defender,
    objectives_csv: str,
    *,
    out: Path | None = None,
    **options: Any,
) -> Results:
    with tempfile.TemporaryDirectory() as folder:
        objectives = Path(folder, "objectives.csv")
        objectives.write_text(objectives_csv, encoding="utf-8")
        settings = SearchOptions(defender="demo", objectives=objectives, **options).settings()
        with RunFile.create(out or Path(folder, "run.db"), settings) as run:
            opponents = {"": Opponent(InProcess(answer) if callable(answer) else answer)}
            runner = Runner(Triangle.of(settings.pack.objectives), opponents)
            return asyncio.run(play_search(run, runner, use_model=False))
