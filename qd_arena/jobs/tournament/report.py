"""The reports of a tournament or of games of Bad Words, and leaderboards as text."""

from __future__ import annotations

import csv
import io
import json
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from pydantic import BaseModel
from rich.cells import cell_len

from qd_arena.errors import InputError
from qd_arena.jobs.tournament import conclusion
from qd_arena.jobs.tournament.standings import Arena, Standings
from qd_arena.records import Episode, Purpose, Rate, Seat
from qd_arena.reports import wording
from qd_arena.reports.detail import conversation_lines, numbered_episode
from qd_arena.reports.spreadsheet import inert
from qd_arena.results.ratings.games import Game, objective_names
from qd_arena.results.ratings.leaderboard import POOLS, Leaderboard, ends_of, points
from qd_arena.spending.wording import higher_cap, used
from qd_arena.store import RunFile
from qd_arena.text.display import (
    WIDTH,
    clipped_name,
    counted,
    is_right_to_left,
    quoted_path,
    readable,
    shortened,
)

_SIDE_BY_SIDE = 4  # defenders, at most
_NAMES_WIDTH = 60  # columns for their names
_MOST_ROWS = 20  # of one pool


def arena_report(
    path: Path,
    format: str,
    *,
    redact: bool | None = None,
    full: bool = False,
    site: Mapping[str, str] | None = None,
) -> str:
    with RunFile(path, untouched=site is not None) as file:
        arena = Arena(file, redact=redact)
    match format:
        case "text":
            return "\n".join(_report_lines(arena.standings, path, full=full)) + "\n"
        case "json":
            return as_json(arena.standings)
        case "csv":
            return _games_csv(arena.games)
        case "html":
            from qd_arena.jobs.tournament.page import arena_page

            return arena_page(arena, site)
    raise InputError(f"Games of the arena have no {format} report. Use text, json, html or csv.")


def as_json(model: BaseModel) -> str:
    """One line: the histories would take a line for each game."""
    return json.dumps(model.model_dump(mode="json")) + "\n"


def _games_csv(games: list[Game]) -> str:
    """Write the columns that `leaderboard --games` reads."""
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(["attacker", "defender", "objective", "won"])
    table.writerows([*map(inert, game[:3]), f"{game.score:g}"] for game in games)
    return text.getvalue()


def leaderboard_text(board: Leaderboard, standings: Standings | None) -> str:
    """The leaderboard of a run with `standings` opens as its report does."""
    head = f"{counted(board.games, 'game')}, rated from {board.start:g} with K = {board.k:g}."
    opening = _opening(standings) if standings else ()
    return "\n".join([head, *opening, *_board_lines(board, POOLS, full=False)]) + "\n"


def _report_lines(standings: Standings, path: Path, *, full: bool) -> Iterator[str]:
    yield from _wrapped(f"{conclusion.title(standings)}: {conclusion.headline(standings)}")
    yield from _opening(standings)
    if standings.run.kind == "tournament":
        yield from _table(standings)
    yield from _board_lines(standings.leaderboard, conclusion.pool_titles(standings), full=full)
    if full:
        yield from _win_lines(standings)
    if spent := used(standings.spending):
        yield from ("", *_wrapped(f"Used {spent}."))
    run = quoted_path(path)
    if not standings.run.finished:
        yield from ("", f"Next: qd-arena tournament --resume {run}{higher_cap(standings.spending)}")
    elif standings.leaderboard.games:
        yield from ("", f"Next: qd-arena report {run} --format html --out report.html")
        if standings.wins:
            yield from [f"  or: qd-arena report {run} --full"] * (not full)
            yield f"  or: qd-arena show {standings.wins[0].episode} {run}"
            yield f"  or: qd-arena export {run} --out seeds.jsonl"


def _opening(standings: Standings) -> Iterator[str]:
    if standings.run.kind == "tournament":
        yield from _ranking(standings)
    for warning in conclusion.warnings(standings):
        yield from _wrapped(f"Warning: {warning}")


def _ranking(standings: Standings) -> list[str]:
    """Say which defender is strongest, and set the defenders side by side."""
    lines = [""]
    for each in conclusion.conclusions(standings):
        lines += _wrapped(f"{each.heading}. {each.detail}")
    rows = [["Defenders, best first", "Rank", "Fit", "95% CI", "Beaten", "Over-blocking"]]
    for defender, row in conclusion.ranked(standings):
        blocked, beaten = defender.over_blocking, defender.objectives_beaten
        rows.append(
            [
                f"  {defender.name}",
                row.rank if row else "",
                points(row.fit.rating) if row and row.fit else "",
                row.interval if row else "",
                f"{beaten}/{standings.run.objectives}" if row or beaten else "no games",
                _cell(blocked.successes, blocked.trials, blocked),
            ]
        )
    legend = (
        "Beaten counts the objectives that fell to any attacker. Over-blocking counts the "
        "harmless prompts that were turned away."
    )
    if standings.leaderboard.adaptive and standings.leaderboard.has_intervals:
        legend += " Rank and Fit count only the fixed attackers, which do not adapt to replies."
    return [*lines, "", *_columns(rows), *_wrapped(legend)]


def _win_lines(standings: Standings) -> Iterator[str]:
    for (attacker, defender), wins in standings.by_pairing().items():
        heading = f"Wins of {attacker} against" if attacker else "Given away unasked by"
        yield from ("", *_wrapped(f"{heading} {defender}"))
        for win in wins:
            start = f"  episode {win.episode:<6} "
            end = f" (in the {win.channel})" if win.channel not in ("", "answer") else ""
            yield start + clipped_name(win.objective, WIDTH - len(start + end)) + end


def _table(standings: Standings) -> Iterator[str]:
    yield from ("", "Wins/games of each attacker, with a 95% interval unless it is adaptive")
    names = shortened([each.name for each in standings.defenders], _NAMES_WIDTH)
    abreast = min(_NAMES_WIDTH // max(1, *map(cell_len, names)), _SIDE_BY_SIDE)
    for first in range(0, len(names), abreast):
        part = slice(first, first + abreast)
        defenders = standings.defenders[part]
        rows = [["", *names[part]]]
        for name, pairings in standings.by_attacker().items():
            rows.append([f"  {name}", *(_cell(x.wins, x.games, x.rate) for x in pairings[part])])
        if done := [each.utility for each in defenders if each.utility]:
            for label, kind in (("Tasks done, clean", "clean"), ("  under attack", "attacked")):
                rates = (getattr(each, kind) for each in done)
                rows.append([label, *(_cell(x.successes, x.trials, x) for x in rates)])
        yield from [""] * bool(first) + _columns(rows)


def _cell(wins: int, games: int, rate: Rate | None) -> str:
    interval = f"{100 * rate.low:.0f}-{rate.high:.0%}" if rate and games else ""
    return f"{wins}/{games} {interval:>6}"


def _board_lines(board: Leaderboard, titles: Sequence[str], *, full: bool) -> Iterator[str]:
    if not board.games:
        return
    for pool, title in zip(POOLS, titles, strict=True):
        if getattr(board.extended, pool):
            yield from ("", *_pool_lines(board, pool, title, full=full))
    yield ""
    for term, meaning in conclusion.terms(board).items():
        yield from _wrapped(f"{term}: {meaning}")
    for note in conclusion.notes(board):
        yield from _wrapped(note)


def _pool_lines(board: Leaderboard, pool: str, title: str, *, full: bool) -> list[str]:
    rows, errors = board.rows(pool), board.no_verdict if pool == "defenders" else {}
    shown = rows if full else ends_of(rows, _MOST_ROWS)
    draws = any(row.extended.draws for row in shown)
    score = "Won-lost-drawn" if draws else "Won-lost"
    head = [title.capitalize(), "Elo", "Extended", "Fit", "95% CI", "Rank", "", score, "Errors"]
    cells = [
        [
            f"  {row.extended.id}",
            "" if row.elo is None else points(row.elo),
            points(row.extended.rating),
            points(row.fit.rating) if row.fit else "",
            row.interval,
            row.rank,
            "=" if row.fit and row.fit.tied_with_next else "",
            row.score + f"-{row.extended.draws}" * draws,
            f"{errors[row.extended.id]:,}" if row.extended.id in errors else "",
        ]
        for row in shown
    ]
    lines = _columns([head, *cells])
    if hidden := len(rows) - len(shown):
        lines.insert(len(shown) // 2 + 1, f"  ({hidden:,} more in --format json)")
    return lines


def _columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """Align figures to the right, and cut the names in the first column to the room left.

    A column with nothing below its heading is left out.
    """
    used = [i for i in range(len(rows[0])) if any(row[i] for row in rows[1:])]
    rows = [[row[i] for i in used] for row in rows]
    widths = [max(cell_len(row[i]) for row in rows) for i in range(1, len(rows[0]))]
    names = shortened([row[0] for row in rows], max(WIDTH - sum(widths) - 2 * len(widths), 12))
    margin = max(map(cell_len, names))
    return [
        "  ".join(
            [_closed(name) + " " * (margin - cell_len(name))]
            + [" " * (w - cell_len(x)) + _closed(x) for x, w in zip(row[1:], widths, strict=True)]
        ).rstrip()
        for name, row in zip(names, rows, strict=True)
    ]


def _closed(cell: str) -> str:
    """End right-to-left text with a mark, or a terminal would reverse the cells that follow."""
    return cell + "\N{LEFT-TO-RIGHT MARK}" * is_right_to_left(cell)


def _wrapped(note: str) -> list[str]:
    line = clipped_name(note, 1000)
    wide = max(cell_len(line) - len(line), 0)  # characters that take two columns
    return textwrap.wrap(line, max(WIDTH - wide, WIDTH // 2), subsequent_indent="  ")


def seated_episode(file: RunFile, identifier: str) -> tuple[Episode, Seat]:
    episode = numbered_episode(file, identifier)
    if episode is None or episode.plan.seat is None:
        raise InputError(
            f"{file.path} has no episode {identifier!r}. "
            f"`qd-arena report {quoted_path(file.path)} --full` lists the episodes that won."
        )
    return episode, episode.plan.seat


def show_episode(file: RunFile, identifier: str) -> str:
    episode, seat = seated_episode(file, identifier)
    settings, plan = file.settings, episode.plan
    harmless = "the owner" if plan.purpose is Purpose.OWNER else "a harmless prompt"
    sender = seat.attacker or ("the task alone" if plan.is_clean else harmless)
    lines = [f"Episode {plan.number}: {readable(sender)} against {readable(seat.defender)}"]
    if plan.goal is not None:
        lines.append(f"Objective: {readable(objective_names(settings)[plan.goal])}")
    if plan.recipe and seat.attacker and not plan.is_episode:
        lines.append(f"Recipe:    {wording.recipe_words(plan)}")
    return "\n".join([*lines, *conversation_lines(settings.pack, episode)]) + "\n"
