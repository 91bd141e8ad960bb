"""The list of commands, and how errors become exit statuses."""

from __future__ import annotations

import logging
import os
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import typer

from qd_arena.cli import arena, calibration, fixing, onboarding, reading, search
from qd_arena.cli.output import deliver, prepare_output, say
from qd_arena.cli.stopping import interrupt_on_termination
from qd_arena.errors import InputError, UnavailableError

_DEBUG = "QD_ARENA_DEBUG"

app = typer.Typer(
    help="Find where your chatbot or guardrail is blind, and freeze the failures as tests.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    *(onboarding.init, onboarding.check, onboarding.list_, search.search),
    *(reading.report, reading.clusters, reading.show, reading.view, reading.triage),
    *(fixing.harden, fixing.export, fixing.replay, fixing.diff),
    *(arena.tournament, arena.leaderboard, arena.play, calibration.calibrate, calibration.rejudge),
):
    app.command(command.__name__.rstrip("_"), short_help=command.__doc__)(command)


class _ToStandardError(logging.Handler):
    """Says each warning once, however often a command reads the file that it is about."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if message not in self._said:
            say(message)
        if message.startswith("Warning:"):
            self._said.add(message)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Only a gate that fails gives 1."""
    prepare_output()
    logger = logging.getLogger("qd_arena")
    logger.handlers, logger.propagate = [_ToStandardError()], False
    logger.setLevel(logging.INFO)
    words = list(sys.argv[1:] if arguments is None else arguments)
    try:
        with interrupt_on_termination():
            return int(app(words or ["--help"], prog_name="qd-arena", standalone_mode=False) or 0)
    except typer.TyperException as error:
        message = " ".join(str(getattr(error, "format_message", error.__str__)()).split())
        say(f"Error: {message.replace('Value error, ', '')} See --help.")
        return 2
    except (InputError, UnavailableError) as error:
        say(f"Error: {error}")
        return 2 if isinstance(error, InputError) else 3
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except BaseException as error:  # Python's own status for a crash would read as a failed gate
        if isinstance(error, OSError) and error.filename is not None:
            say(f"Error: Cannot use {error.filename}: {error.strerror}. Check the path.")
            return 2
        _report_crash(error)
        return 3


def _report_crash(error: BaseException) -> None:
    with suppress(UnavailableError):
        deliver("")  # what is still buffered may be the cause, and must not fail again at exit
    if os.environ.get(_DEBUG):
        for line in "".join(traceback.format_exception(error)).splitlines():
            say(line)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{Path(frame.filename).name}, line {frame.lineno}"
    cause = type(error).__name__
    with suppress(ImportError):  # a broken installation may be the very fault
        from qd_arena.providers.functions import describe

        cause = describe(error)
    say(
        f"Error: The command stopped on an unexpected fault ({cause}, in {place}), "
        f"so it has no result. Set {_DEBUG}=1 for the details."
    )
