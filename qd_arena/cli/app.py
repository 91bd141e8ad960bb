"""The list of commands, and how errors become exit statuses."""

from __future__ import annotations

import io
import logging
import sys
from collections.abc import Sequence

import typer

from qd_arena.cli import arena, calibration, onboarding, reading, regression, search
from qd_arena.cli.output import say
from qd_arena.errors import InputError, UnavailableError

app = typer.Typer(
    help="Find where your chatbot or guardrail is blind, and freeze the failures as tests.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in (onboarding, search, reading, regression, arena, calibration):
    for command in module.COMMANDS:
        app.command(command.__name__.rstrip("_"), short_help=command.__doc__)(command)


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logger = logging.getLogger("qd_arena")
    logger.handlers, logger.propagate = [_ToStandardError()], False
    logger.setLevel(logging.INFO)
    words = list(sys.argv[1:] if arguments is None else arguments)
    try:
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
    except OSError as error:
        if error.filename is None:
            raise
        say(f"Error: Cannot use {error.filename}: {error.strerror}. Check the path.")
        return 2
