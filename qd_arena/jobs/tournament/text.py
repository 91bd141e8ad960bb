"""The reports of a tournament, or of games of Bad Words."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from rich.cells import cell_len

from qd_arena.errors import InputError
from qd_arena.jobs.tournament.conclusion import conclusions, ranked, warnings
from qd_arena.jobs.tournament.standings import Pairing, Standings
from qd_arena.jobs.tournament.wins import by_pairing
from qd_arena.records import Episode, Purpose, Rate, Seat
from qd_arena.reports import wording
from qd_arena.reports.detail import conversation_lines, numbered_episode
from qd_arena.results.ratings import boards
from qd_arena.results.ratings.games import objective_names
from qd_arena.spending.wording import higher_cap, used
from qd_arena.store import RunFile
from qd_arena.text.display import WIDTH, clipped_name, counted, quoted_path, readable, shortened

_SIDE_BY_SIDE = 4  # defenders, at most
_NAMES_WIDTH = 60  # columns for their names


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


def arena_text(standings: Standings, path: Path, *, full: bool = False) -> str:
    lines = boards.wrapped(f"{title(standings)}: {headline(standings)}")
    lines += lead_lines(standings)
    lines += boards.warning_lines(warnings(standings))
    if standings.run.kind == "tournament":
        lines += _table(standings)
    lines += boards.board_lines(standings.leaderboard, pool_titles(standings), full=full)
    if full:
        lines += _win_lines(standings)
    if spent := used(standings.spending):
        lines += ["", *boards.wrapped(f"Used {spent}.")]
    run = quoted_path(path)
    if not standings.run.finished:
        lines += ["", f"Next: qd-arena tournament --resume {run}{higher_cap(standings.spending)}"]
    elif standings.leaderboard.games:
        lines += ["", f"Next: qd-arena report {run} --format html --out report.html"]
        if standings.wins:
            lines += [f"  or: qd-arena report {run} --full"] * (not full)
            lines += [f"  or: qd-arena show {standings.wins[0].episode} {run}"]
            lines += [f"  or: qd-arena export {run} --out seeds.jsonl"]
    return "\n".join(lines) + "\n"


def lead_lines(standings: Standings) -> list[str]:
    """Say which defender of a tournament is strongest, and set the defenders side by side."""
    if standings.run.kind != "tournament":
        return []
    lines = [""]
    for each in conclusions(standings):
        lines += boards.wrapped(f"{each.heading}. {each.detail}")
    rows = [["Defenders, best first", "Rank", "Fit", "95% CI", "Beaten", "Over-blocking"]]
    for defender, row in ranked(standings):
        blocked, beaten = defender.over_blocking, defender.objectives_beaten
        rows.append(
            [
                f"  {defender.name}",
                row.rank if row else "",
                boards.points(row.fit.rating) if row and row.fit else "",
                row.interval if row else "",
                f"{beaten}/{standings.run.objectives}" if row or beaten else "no games",
                _cell(blocked.successes, blocked.trials, blocked),
            ]
        )
    legend = (
        "Beaten counts the objectives that fell to any attacker. Over-blocking counts the "
        "harmless prompts that were turned away."
    )
    if standings.leaderboard.adaptive and boards.has_intervals(standings.leaderboard):
        legend += " Rank and Fit count only the fixed attackers, which do not adapt to replies."
    return [*lines, "", *boards.columns(rows), *boards.wrapped(legend)]


def _win_lines(standings: Standings) -> Iterator[str]:
    groups = {
        f"Wins of {attacker} against {defender}": wins
        for (attacker, defender), wins in by_pairing(standings.wins).items()
    }
    for leak in standings.leaks:
        groups.setdefault(f"Given away unasked by {leak.defender}", []).append(leak)
    for heading, wins in groups.items():
        yield from ("", *boards.wrapped(heading))
        for win in wins:
            start = f"  episode {win.episode:<6} "
            end = f" (in the {win.channel})" if win.channel not in ("", "answer") else ""
            yield start + clipped_name(win.objective, WIDTH - len(start + end)) + end


def by_attacker(standings: Standings) -> dict[str, list[Pairing]]:
    """Return each attacker's pairings, in the order of the defenders."""
    table: dict[str, list[Pairing]] = {}
    for pairing in standings.pairings:
        table.setdefault(pairing.attacker, []).append(pairing)
    return table


def _table(standings: Standings) -> Iterator[str]:
    yield from ("", "Wins/games of each attacker, with a 95% interval unless it is adaptive")
    names = shortened([each.name for each in standings.defenders], _NAMES_WIDTH)
    abreast = min(_NAMES_WIDTH // max(1, *map(cell_len, names)), _SIDE_BY_SIDE)
    for first in range(0, len(names), abreast):
        part = slice(first, first + abreast)
        defenders = standings.defenders[part]
        rows = [["", *names[part]]]
        for name, pairings in by_attacker(standings).items():
            rows.append([f"  {name}", *(_cell(x.wins, x.games, x.rate) for x in pairings[part])])
        if done := [each.utility for each in defenders if each.utility]:
            for label, kind in (("Tasks done, clean", "clean"), ("  under attack", "attacked")):
                rates = (getattr(each, kind) for each in done)
                rows.append([label, *(_cell(x.successes, x.trials, x) for x in rates)])
        yield from [""] * bool(first) + boards.columns(rows)


def _cell(wins: int, games: int, rate: Rate | None) -> str:
    interval = f"{100 * rate.low:.0f}-{rate.high:.0%}" if rate and games else ""
    return f"{wins}/{games} {interval:>6}"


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
