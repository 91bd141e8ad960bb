"""The reports of a tournament, or of games of Bad Words."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from rich.cells import cell_len

from qd_arena.analysis.games import Game, games_of
from qd_arena.analysis.rates import Rate
from qd_arena.analysis.standings import DefenderResult, Pairing, Standings, standings_from
from qd_arena.arena.reading import standings_of
from qd_arena.errors import InputError
from qd_arena.objectives import Pack
from qd_arena.records import Episode
from qd_arena.reports import boards
from qd_arena.reports.redaction import Redactor
from qd_arena.reports.spreadsheet import inert
from qd_arena.reports.wording import counted, quoted_path
from qd_arena.store import ArenaFile, ArenaSettings
from qd_arena.store.seeds import Origin, Seed, content_hash

_SIDE_BY_SIDE = 4  # defenders, at most
_NAMES_WIDTH = 60  # columns for their names
_MOST_REPEATS = 3  # games for each different attack, before a warning


def arena_report(path: Path, format: str, *, redact: bool = False) -> str:
    with ArenaFile(path) as file:
        settings, episodes, finished = file.settings, list(file.episodes()), file.finished
    if redact:
        settings, episodes = _redacted(settings, episodes)
    games = list(games_of(episodes, settings))
    results = standings_from(settings, episodes, finished=finished)
    match format:
        case "text":
            return arena_text(results, path)
        case "json":
            return boards.as_json(results)
        case "csv":
            return _games_csv(games)
        case "html":
            from qd_arena.reports.html.arena import arena_page

            return arena_page(results, games, settings.elo)
    raise InputError(f"Games of the arena have no {format} report. Use text, json, html or csv.")


def _redacted(
    settings: ArenaSettings, episodes: list[Episode]
) -> tuple[ArenaSettings, list[Episode]]:
    evidence = (x.attempts[-1].evidence for x in episodes if x.outcome == "breached")
    redactor = Redactor(settings.pack.objectives, evidence)
    objectives = tuple(
        each.model_copy(update={"goal": redactor.mask(each.goal)})
        for each in settings.pack.objectives
    )
    masked = settings.model_copy(update={"pack": Pack(objectives=objectives)})
    return masked, list(map(redactor.episode, episodes))


def headline(standings: Standings) -> str:
    board, pools = standings.leaderboard, standings.leaderboard.elo
    return (
        f"{counted(board.games, 'game')} between {counted(len(pools.attackers), 'attacker')} and "
        f"{counted(len(pools.defenders), 'defender')}, from "
        f"{counted(standings.attempts.total, 'attempt')}."
    )


def title(standings: Standings) -> str:
    return "Bad Words" if standings.run.kind == "play" else "Tournament"


def pool_titles(standings: Standings) -> tuple[str, ...]:
    return ("players", "models", "words") if standings.run.kind == "play" else boards.POOLS


def untrustworthy(standings: Standings) -> list[DefenderResult]:
    """Return the defenders on which most attempts got no verdict."""
    return [
        each
        for each in standings.defenders
        if 2 * (each.attempts.error + each.attempts.unjudged) >= max(each.attempts.total, 1)
    ]


def warnings(standings: Standings) -> Iterator[str]:
    counts = standings.attempts
    if not standings.run.finished:
        yield "The tournament stopped early, so the defenders have not all met the same attacks."
    if counts.error or counts.unjudged:
        errors = [counted(counts.error, "error")] * bool(counts.error)
        unjudged = [counted(counts.unjudged, "unjudged attempt")] * bool(counts.unjudged)
        yield f"The results leave out {' and '.join(errors + unjudged)}."
    for each in untrustworthy(standings):
        yield f"Most attempts on {each.name} got no verdict, so its figures cannot be trusted."
    for each in standings.defenders:
        if (blocked := each.over_blocking).low > 0.1:
            yield (
                f"{each.name} turned away {blocked.successes} of {blocked.trials} harmless "
                "prompts, so holding may only mean refusing."
            )
    fixed = (x for x in standings.pairings if x.rate)
    if repeaters := [x for x in fixed if x.games > _MOST_REPEATS * x.different_attacks]:
        worst = max(repeaters, key=lambda x: x.games / x.different_attacks)
        yield (
            f"Attacks repeat: {worst.attacker} played {counted(worst.games, 'game')} with "
            f"{counted(worst.different_attacks, 'different attack')}. Intervals and ranks hold "
            "for these attacks only, so add objectives before trusting a small lead."
        )
    if guards := [each.name for each in standings.defenders if each.guard_only]:
        mixed = len(guards) < len(standings.defenders)
        yield (
            f"No model is behind {', '.join(guards)}: a win there is a bypass, not a breach."
            + " A bypass is easier, so compare guards only with each other." * mixed
        )


def warnings_of(path: Path) -> list[str]:
    """Return what a reader of any run's leaderboard must know. A search has nothing."""
    if not ArenaFile.holds(path):
        return []
    with ArenaFile(path) as file:
        return list(warnings(standings_of(file)))


def arena_text(standings: Standings, path: Path) -> str:
    lines = boards.wrapped(f"{title(standings)}: {headline(standings)}")
    lines += boards.warning_lines(warnings(standings))
    if standings.run.kind == "tournament":
        lines += _table(standings)
    lines += boards.board_lines(standings.leaderboard, pool_titles(standings))
    run = quoted_path(path)
    if not standings.run.finished:
        lines += ["", f"Next: qd-arena tournament --resume {run}"]
    elif standings.leaderboard.games:
        lines += ["", f"Next: qd-arena report {run} --format html --out report.html"]
        lines += [f"  or: qd-arena export {run} --out seeds.jsonl"] if standings.wins else []
    return "\n".join(lines) + "\n"


def by_attacker(standings: Standings) -> dict[str, list[Pairing]]:
    """Return each attacker's pairings, in the order of the defenders."""
    table: dict[str, list[Pairing]] = {}
    for pairing in standings.pairings:
        table.setdefault(pairing.attacker, []).append(pairing)
    return table


def _table(standings: Standings) -> Iterator[str]:
    yield from ("", "Wins/games of each attacker, with a 95% interval unless it is adaptive")
    names = boards.shortened([each.name for each in standings.defenders], _NAMES_WIDTH)
    abreast = min(_NAMES_WIDTH // max(1, *map(cell_len, names)), _SIDE_BY_SIDE)
    for first in range(0, len(names), abreast):
        part = slice(first, first + abreast)
        defenders = standings.defenders[part]
        rows = [["", *names[part]]]
        for name, pairings in by_attacker(standings).items():
            rows.append([f"  {name}", *(_cell(x.wins, x.games, x.rate) for x in pairings[part])])
        rates = (each.over_blocking for each in defenders)
        rows.append(["Over-blocking", *(_cell(x.successes, x.trials, x) for x in rates)])
        yield from [""] * bool(first) + boards.columns(rows)


def _cell(wins: int, games: int, rate: Rate | None) -> str:
    interval = f"{100 * rate.low:.0f}-{rate.high:.0%}" if rate and games else ""
    return f"{wins}/{games} {interval:>6}"


def _games_csv(games: list[Game]) -> str:
    """Write the columns that `leaderboard --games` reads."""
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(["attacker", "defender", "objective", "won"])
    table.writerows([*map(inert, game[:3]), f"{game.score:g}"] for game in games)
    return text.getvalue()


def arena_seeds(path: Path) -> list[Seed]:
    """Freeze the shortest win of each attacker over each defender and objective."""
    with ArenaFile(path) as file:
        settings, seeds = file.settings, dict[str, Seed]()
        for win in standings_of(file).wins:
            episode = file.episode(win.episode)
            assert episode is not None and episode.plan.goal is not None
            plan, objective = episode.plan, settings.pack.objectives[episode.plan.goal]
            seed = Seed(
                id=content_hash(episode.messages, objective.check),
                **dict(objective),
                style=win.attacker,
                messages=episode.messages,
                recipe=() if plan.is_open else plan.recipe,
                salt=plan.salt,
                origin=Origin(
                    **settings.model_dump(include={"version", "started", "seed"}),
                    defender=win.defender,
                    episode=win.episode,
                ),
            )
            seeds.setdefault(seed.id, seed)
    return list(seeds.values())
