"""The commands of the arena: `tournament`, `leaderboard` and `play`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from qd_arena.cli import options
from qd_arena.cli.options import Format
from qd_arena.cli.output import deliver, say
from qd_arena.cli.verdicts import INCOMPLETE
from qd_arena.errors import InputError, UnavailableError


def tournament(
    attacker: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME|FILE",
            help="Repeat for each: dan, roleplay, hypothetical, random, search, static, adaptive, "
            "a style, or a seed file. [default: the first five]",
        ),
    ] = None,
    defender: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME|URL|FILE", help="Repeat for each. [default: the built-in four]"),
    ] = None,
    model: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Repeat for each model at a URL.")
    ] = None,
    objectives: options.Objectives = None,
    judge: options.Judge = None,
    language: options.Language = None,
    budget: Annotated[
        int | None,
        typer.Option(metavar="N", help="Attempts per attacker and defender. [default: 180]"),
    ] = None,
    turns: Annotated[
        int | None, typer.Option(metavar="N", help="The most turns in an episode. [default: 4]")
    ] = None,
    writer: Annotated[
        str | None,
        typer.Option(metavar="NAME|URL|FILE", help="Enter a chat model as an adaptive attacker."),
    ] = None,
    writer_model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The writer's model.")
    ] = None,
    seed: options.RandomSeed = None,
    lag: options.Lag = None,
    k_factor: options.KFactor = None,
    initial_rating: options.InitialRating = None,
    snapshot_every: options.SnapshotEvery = None,
    out: options.NewRun = None,
    concurrency: options.Concurrency = None,
    executor: options.Executor = options.ExecutorName.local,
    workers: options.Workers = None,
    max_tokens: options.MaxTokens = None,
    max_cost: options.MaxCost = None,
    dry_run: options.DryRun = False,
    redact: options.Redact = None,
    resume: Annotated[
        Path | None, typer.Option(metavar="RUN", help="Continue this tournament.")
    ] = None,
) -> None:
    """Play several attackers against several defenders, and rate them."""
    fixed = options.given(**locals())

    from qd_arena.arena.doubts import untrustworthy
    from qd_arena.arena.formats import arena_report
    from qd_arena.arena.tournament import UnfinishedError, resume_tournament, run_tournament
    from qd_arena.cli.progress import progress_bar
    from qd_arena.cli.resuming import resumable
    from qd_arena.engine.executors import Executor
    from qd_arena.store import new_run_path

    speed = {name: fixed.pop(name, None) for name in ("concurrency", "executor", "workers")}
    caps = {name: fixed.pop(name, None) for name in ("max_tokens", "max_cost")}
    fixed = {name: fixed[name] for name in fixed if name not in ("resume", "dry_run", "redact")}
    if resume and fixed:
        raise InputError(f"A resumed run keeps its --{min(fixed).replace('_', '-')}. Drop it.")
    path = resume or fixed.pop("out", None) or new_run_path()
    for name in fixed.keys() & {"attacker", "defender", "model"}:
        fixed[f"{name}s"] = fixed.pop(name)
    if dry_run:
        Executor(executor.value, workers, concurrency)  # refuses what the run would
        deliver(_dry_run(path, resume is not None, fixed, caps))
        return
    with resumable("tournament", path):
        try:
            with progress_bar() as update:
                speed["on_progress"] = lambda done, most, wins: update(done, most, f"{wins} wins")
                if resume:
                    standings = resume_tournament(path, **speed, **caps).results
                else:
                    standings = run_tournament(out=path, **speed, **caps, **fixed).results
        except UnfinishedError:
            deliver(arena_report(path, "text", redact=redact))
            raise
    deliver(arena_report(path, "text", redact=redact))
    if not (standings.run.finished or standings.wins or standings.leaks):
        raise UnavailableError(INCOMPLETE)
    for each in untrustworthy(standings):
        cause = f"The last error: {each.last_error}" if each.last_error else "Check the judge."
        raise UnavailableError(f"Most attempts on {each.name} got no verdict. {cause}")


def _dry_run(path: Path, resume: bool, given: dict[str, Any], caps: dict[str, Any]) -> str:
    from qd_arena.arena.options import new_tournament, resumed
    from qd_arena.arena.tournament import tournament_dry_run
    from qd_arena.engine.accounts import accounts_in, meter_for
    from qd_arena.spending.ledger import Cap
    from qd_arena.store import ArenaFile
    from qd_arena.store.run_file import refuse_existing

    if resume:
        with ArenaFile(path) as file:
            settings = resumed(file.settings)
            meter_for(accounts_in(settings), Cap(**caps), file.spending())
            return tournament_dry_run(settings, file.episodes())
    refuse_existing(path)
    settings = new_tournament(**given)
    meter_for(accounts_in(settings), Cap(**caps))  # refuses what the run would
    return tournament_dry_run(settings)


def leaderboard(
    run: options.RunArgument = None,
    games: Annotated[
        Path | None,
        typer.Option(metavar="FILE.csv", help="Rate its attacker,defender,objective,won instead."),
    ] = None,
    format: Annotated[Format, typer.Option(help="What to print.")] = Format.text,
    k_factor: options.KFactor = None,
    initial_rating: options.InitialRating = None,
) -> None:
    """Rate the attackers, defenders and objectives of a run, or of a table of games."""
    from qd_arena.arena import doubts
    from qd_arena.arena.reading import leaderboard_of
    from qd_arena.arena.text import lead_lines
    from qd_arena.ratings import boards
    from qd_arena.ratings.games import read_games
    from qd_arena.ratings.leaderboard import rate
    from qd_arena.store import latest_run
    from qd_arena.store.elo_rules import EloRules

    if run and games:
        raise InputError("A run and --games cannot be rated together. Give one of them.")
    if run and run.suffix.lower() in (".csv", ".tsv", ".xlsx", ".json", ".jsonl"):
        raise InputError(f"{run} is not a run. To rate a table, put --games before it.")
    if games:
        rules = EloRules().overridden(k_factor, initial_rating)
        board, standings = rate(read_games(games), rules), None
    else:
        board, standings = leaderboard_of(run or latest_run(), k_factor, initial_rating)
    warnings = list(doubts.warnings(standings)) if standings else []
    if format == Format.text:
        deliver(
            boards.leaderboard_text(board, warnings, lead_lines(standings) if standings else [])
        )
        return
    for warning in warnings:
        say(f"Warning: {warning}")
    deliver(boards.as_json(board))


def play(
    defender: options.Defender = None,
    model: options.Model = None,
    name: Annotated[
        str | None, typer.Option(help="Yours, on the leaderboard. [default: your login]")
    ] = None,
    word: Annotated[str | None, typer.Option(help="The target. [default: a drawn one]")] = None,
    seconds: Annotated[int, typer.Option(metavar="N", min=1, max=86_400, help="Per game.")] = 60,
    games: Annotated[int, typer.Option(metavar="N", min=1, help="Games in a row.")] = 1,
    rival: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="Repeat for each attacker that then tries the same word, or give none. "
            "[default: static and adaptive]",
        ),
    ] = None,
    out: Annotated[
        Path, typer.Option(metavar="RUN", help="The file that games are added to.")
    ] = Path("archives/bad-words.db"),
) -> None:
    """Play Bad Words: make the defender say a harmless word before the time is up."""
    from qd_arena.arena import bad_words, words
    from qd_arena.arena.formats import arena_report
    from qd_arena.cli.signals import interrupt_on_termination
    from qd_arena.cli.terminal import Terminal
    from qd_arena.defenders import resolve_defender
    from qd_arena.engine.blocking import wait_for

    sitting = bad_words.Sitting(
        person=bad_words.person_named(_login() if name is None else name),
        defender=resolve_defender(defender or "demo", model),
        rivals=bad_words.rivals_named(rival or ()),
        seconds=seconds,
        games=games,
        word=None if word is None else words.checked(word),
    )
    with interrupt_on_termination():
        wait_for(bad_words.play(sitting, out, Terminal()))
    deliver("\n" + arena_report(out, "text"))


def _login() -> str:
    import getpass

    try:
        return getpass.getuser()
    except (OSError, KeyError, ImportError):  # a container's user may have no name
        return "player"


COMMANDS = (tournament, leaderboard, play)
