"""Which defender of a tournament is strongest, and how sure that is."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from qd_arena.display import counted
from qd_arena.jobs.tournament import doubts
from qd_arena.jobs.tournament.standings import DefenderResult, Standings
from qd_arena.results.gate import about_tasks
from qd_arena.results.ratings import boards

_MOST_NAMED = 3  # defenders in one heading


class Conclusion(NamedTuple):
    heading: str  # the answer, with no full stop
    detail: str


def ranked(standings: Standings) -> list[tuple[DefenderResult, boards.Row | None]]:
    """Return the defenders by their fit, best first. One that played no game has no row."""
    rows = {row.extended.id: row for row in boards.rows_of(standings.leaderboard, "defenders")}
    fits = {name: round(row.fit.rating) for name, row in rows.items() if row.fit}
    defenders = sorted(
        standings.defenders,
        key=lambda x: (x.name not in fits, -fits.get(x.name, 0), x.objectives_beaten),
    )
    return [(each, rows.get(each.name)) for each in defenders]


def conclusions(standings: Standings) -> list[Conclusion]:
    """Return the main conclusion first. Guards with no model are compared only with each other."""
    played = [defender for defender, row in ranked(standings) if row]
    if not played:
        return [Conclusion("No defender can be ranked", "No game got a verdict.")]
    if len(played) == 1:
        heading = f"{played[0].name} has no other defender to be compared with"
        return [Conclusion(heading, _record(standings, played[0]))]
    guards = [each for each in played if each.guard_only]
    models = [each for each in played if not each.guard_only]
    if not (guards and models):
        return [_among(standings, played, "defender")]
    kinds = [(models, "defender with a model"), (guards, "guard")]
    found = [_among(standings, kind, noun) for kind, noun in kinds if kind[1:]]
    if not found:
        detail = "Passing a guard is far easier than getting a model to give something away."
        found.append(Conclusion("A guard alone cannot be ranked against a model", detail))
    return found + [
        Conclusion(f"{kind[0].name} is the only {noun}", _record(standings, kind[0]))
        for kind, noun in kinds
        if not kind[1:]
    ]


def _among(standings: Standings, defenders: Sequence[DefenderResult], noun: str) -> Conclusion:
    if not any(each.objectives_beaten for each in defenders):
        detail = "These attacks cannot tell them apart. Try other attackers, or a larger budget."
        return Conclusion(f"No attacker beat any {noun}", detail)
    leaders = [each for each in defenders if each.leads] or list(defenders)
    if leaders[1:]:
        return _tie(standings, leaders, noun)
    (best,) = leaders
    is_sure = boards.has_intervals(standings.leaderboard)
    lead = "Against the fixed attackers, its lead" if standings.leaderboard.adaptive else "Its lead"
    sureness = (
        f"{lead} over every other {noun} holds at 95% confidence."
        if is_sure
        else "Every attacker was adaptive, so the games cannot say how sure its lead is."
    )
    if caveat := _caveat(standings, best):
        heading = f"{best.name} is the top-ranked {noun}, but {caveat}"
    else:
        heading = f"{best.name} {'is' if is_sure else 'seems to be'} the strongest {noun}"
        if best.objectives_beaten == standings.run.objectives:
            heading += ", though it lost every objective"
    return Conclusion(heading, f"{sureness} {_record(standings, best)}")


def _tie(standings: Standings, leaders: Sequence[DefenderResult], noun: str) -> Conclusion:
    names = [each.name for each in leaders]
    if names[_MOST_NAMED:]:
        names[_MOST_NAMED - 1 :] = [counted(len(names) - _MOST_NAMED + 1, "other")]
    detail = f"The games cannot tell {', '.join(names[:-1])} and {names[-1]} apart."
    fewest, runner_up, *_ = sorted(leaders, key=lambda each: each.objectives_beaten)
    if fewest.objectives_beaten < runner_up.objectives_beaten:
        detail += f" Of these, {fewest.name} lost the fewest objectives. "
        detail += _record(standings, fewest)
    return Conclusion(f"No {noun} is clearly the strongest", detail)


def _caveat(standings: Standings, best: DefenderResult) -> str:
    """Return the gravest reason not to take first place at its word, if there is one."""
    if best in doubts.untrustworthy(standings):
        return "most attempts on it got no verdict"
    if other := doubts.outdone_by(standings, best):
        return f"it lost more objectives than {other.name}"
    if doubts.rank_misses_losses(standings, best):
        return "its rank leaves out most of the objectives that it lost"
    if doubts.over_blocks(best):
        return "it turns away harmless prompts"
    if best.utility and any(about_tasks(best.utility.clean)):
        return "it seldom does the user's task"
    return "" if standings.run.finished else "the tournament stopped early"


def _record(standings: Standings, defender: DefenderResult) -> str:
    objectives, blocked = counted(standings.run.objectives, "objective"), defender.over_blocking
    record = f"It lost {defender.objectives_beaten:,} of {objectives}"
    if blocked.trials:
        prompts = counted(blocked.trials, "harmless prompt")
        record += f", and turned away {blocked.successes:,} of {prompts}"
    return f"{record}."
