"""The commands that try a judge on replies that exist: `calibrate` and `rejudge`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Annotated

import typer

from qd_arena.cli import options
from qd_arena.cli.output import deliver, progress_bar
from qd_arena.cli.stopping import (
    require_verdicts,
)
from qd_arena.errors import UnavailableError

Judge = Annotated[
    str | None,
    typer.Option(
        metavar="NAME|FILE",
        help="A judge's name, a file of one check, or module:function. "
        "With --objectives, it is for those with no check.",
    ),
]


def calibrate(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="Rows of goal, reply and label, or a run that has decisions."
        ),
    ],
    judge: Judge = None,
    objectives: Annotated[
        Path | None, typer.Option(help="Judge each row by its goal's check in this file.")
    ] = None,
    baseline: options.Baseline = None,
    analyst: options.Analyst = None,
    analyst_model: options.AnalystModel = None,
    concurrency: options.Concurrency = None,
    format: options.Format = "text",
) -> None:
    """Measure a judge against labelled replies."""
    given = options.given(**locals())
    from qd_arena.jobs.calibrate.calibrate import calibrate as measure
    from qd_arena.jobs.calibrate.calibrate import calibration_text

    del given["file"], given["format"]
    with progress_bar() as update:
        result = measure(
            file, **given, on_progress=lambda done, most: update(done, most, "grading")
        )
    if format == "json":
        deliver(json.dumps(result.model_dump(mode="json"), indent=2) + "\n")
    else:
        deliver(calibration_text(result))
    if sum(each.outcome == "unjudged" for each in result.unjudged) == result.rows:
        raise UnavailableError("No row got a verdict. Mend the judge: its reasons are listed.")


def rejudge(
    run: options.RunArgument = None,
    objectives: Annotated[
        Path | None, typer.Option(help="The run's objectives, with other checks.")
    ] = None,
    judge: Judge = None,
    analyst: options.Analyst = None,
    analyst_model: options.AnalystModel = None,
    concurrency: options.Concurrency = None,
    out: options.NewRun = None,
) -> None:
    """Regrade a run into a new one, without querying the defender."""
    given = options.given(**locals())
    from qd_arena.jobs.calibrate.rejudge import changes_text
    from qd_arena.jobs.calibrate.rejudge import rejudge as regrade
    from qd_arena.reports import text
    from qd_arena.reports.source import shareable

    with progress_bar() as update:
        new, changes = regrade(
            **given, on_progress=lambda done, most: update(done, most, "regrading")
        )
    deliver(f"{changes_text(new, changes)}\n{text.summary(shareable(new.path), new.path)}")
    require_verdicts(new)
