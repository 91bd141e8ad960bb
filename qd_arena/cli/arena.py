"""The commands of the arena: `tournament`, `leaderboard` and `play`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from qd_arena.cli import options
from qd_arena.cli.output import deliver, progress_bar, say
from qd_arena.cli.stopping import (
    INCOMPLETE,
    resumable,
)
from qd_arena.engine.blocking import wait_for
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
        typer.Option(
            metavar="NAME|URL|FILE",
            help="Repeat for each. [default: demo, keyword, normalising and semantic]",
        ),
    ] = None,
    model: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Repeat for each model at a URL.")
    ] = None,
    objectives: options.Objectives = None,
    judge: options.Judge = None,
    analyst: options.Analyst = None,
    analyst_model: options.AnalystModel = None,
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
    executor: options.Executor = "local",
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
    given = options.given(**locals())
    from qd_arena.jobs.tournament import tournament as tournaments
    from qd_arena.jobs.tournament.conclusion import is_untrustworthy
    from qd_arena.jobs.tournament.report import arena_report

    for name in given.keys() & {"attacker", "defender", "model"}:
        given[f"{name}s"] = given.pop(name)
    if resume and defender:
        raise InputError("A resumed run keeps its --defender. Drop it.")
    job = options.for_run(given, tournaments.TournamentOptions, tournaments.TournamentAgain).job()
    path = job.path
    if dry_run:
        deliver(tournaments.tournament_dry_run(job))
        return
    with resumable("tournament", path):
        try:
            with progress_bar() as update:
                playing = tournaments.play_tournament(
                    job, lambda done, most, wins: update(done, most, f"{wins} wins")
                )
                standings = wait_for(playing).results
        except tournaments.UnfinishedError:
            deliver(arena_report(path, "text", redact=redact))
            raise
    deliver(arena_report(path, "text", redact=redact))
    if not (standings.run.finished or standings.wins or standings.leaks):
        raise UnavailableError(INCOMPLETE)
    for each in filter(is_untrustworthy, standings.defenders):
        cause = f"The last error: {each.last_error}" if each.last_error else "Check the judge."
        raise UnavailableError(f"Most attempts on {each.name} got no verdict. {cause}")


def leaderboard(
    run: options.RunArgument = None,
    games: Annotated[
        Path | None,
        typer.Option(metavar="FILE.csv", help="Rate its attacker,defender,objective,won instead."),
    ] = None,
    format: options.Format = "text",
    k_factor: options.KFactor = None,
    initial_rating: options.InitialRating = None,
) -> None:
    """Rate the attackers, defenders and objectives of a run, or of a table of games."""
    from qd_arena.jobs.tournament import conclusion, report
    from qd_arena.jobs.tournament.standings import leaderboard_of
    from qd_arena.results.ratings.games import read_games
    from qd_arena.results.ratings.leaderboard import rate
    from qd_arena.store import latest_run
    from qd_arena.store.settings import EloRules

    if run and games:
        raise InputError("A run and --games cannot be rated together. Give one of them.")
    if run and run.suffix.lower() in (".csv", ".tsv", ".xlsx", ".json", ".jsonl"):
        raise InputError(f"{run} is not a run. To rate a table, put --games before it.")
    if games:
        rules = EloRules().overridden(k_factor, initial_rating)
        board, standings = rate(read_games(games), rules), None
    else:
        board, standings = leaderboard_of(run or latest_run(), k_factor, initial_rating)
    if format == "text":
        deliver(report.leaderboard_text(board, standings))
        return
    for warning in conclusion.warnings(standings) if standings else ():
        say(f"Warning: {warning}")
    deliver(report.as_json(board))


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
    from qd_arena.cli.terminal import Terminal
    from qd_arena.defenders import resolve_defender
    from qd_arena.jobs.tournament import bad_words
    from qd_arena.jobs.tournament.report import arena_report

    sitting = bad_words.Sitting(
        person=bad_words.person_named(_login() if name is None else name),
        defender=resolve_defender(defender or "demo", model),
        rivals=bad_words.rivals_named(rival or ()),
        seconds=seconds,
        games=games,
        word=None if word is None else bad_words.checked(word),
    )
    wait_for(bad_words.play(sitting, out, Terminal()))
    deliver("\n" + arena_report(out, "text"))


def _login() -> str:
    import getpass

    try:
        return getpass.getuser()
    except (OSError, KeyError, ImportError):  # a container's user may have no name
        return "player"
