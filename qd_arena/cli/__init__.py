"""The command line. Commands import the engine when they run, so that `--help` stays quick."""

from qd_arena.cli.app import main

__all__ = ["main"]
