"""What a reader must know before trusting the arena's ranks."""

from __future__ import annotations

from collections.abc import Iterator

from qd_arena.display import clipped_name, counted
from qd_arena.jobs.tournament.standings import DefenderResult, Standings
from qd_arena.results import gate
from qd_arena.results.ratings.boards import has_intervals
from qd_arena.spending.wording import cap_notice

_MOST_REPEATS = 3  # games for each different attack, before a warning


def untrustworthy(standings: Standings) -> list[DefenderResult]:
    """Return the defenders on which most attempts got no verdict."""
    return [
        each
        for each in standings.defenders
        if 2 * (each.attempts.error + each.attempts.unjudged) >= max(each.attempts.total, 1)
        or (each.delivery and each.delivery.is_seldom)
    ]


def over_blocks(defender: DefenderResult) -> bool:
    return gate.over_blocks(defender.over_blocking)


def outdone_by(standings: Standings, defender: DefenderResult) -> DefenderResult | None:
    """Return a defender of the same kind that ranks lower, and yet lost fewer objectives."""
    ranks = {x.id: x.best_rank for x in getattr(standings.leaderboard.fit, "defenders", ())}
    unsure = untrustworthy(standings)
    lower = [
        each
        for each in standings.defenders
        if each.guard_only == defender.guard_only
        and 0 < (ranks.get(defender.name) or 0) < (ranks.get(each.name) or 0)
        and each.objectives_beaten < defender.objectives_beaten
        and each not in unsure
    ]
    return min(lower, key=lambda each: each.objectives_beaten, default=None)


def rank_misses_losses(standings: Standings, defender: DefenderResult) -> bool:
    """Most of the objectives that it lost fell outside the games that its rank counts."""
    is_ranked = len(standings.defenders) > 1 and has_intervals(standings.leaderboard)
    return is_ranked and 2 * defender.objectives_beaten_by_fixed < defender.objectives_beaten


def disagreements(standings: Standings) -> Iterator[str]:
    for each in standings.defenders:
        lost = (
            f"lost {each.objectives_beaten:,} of {counted(standings.run.objectives, 'objective')}"
        )
        cause = (
            " Rank counts only the games of the fixed attackers, whose wins cover "
            f"{each.objectives_beaten_by_fixed or 'none'} of them."
        )
        is_missed = rank_misses_losses(standings, each)
        if other := outdone_by(standings, each):
            yield (
                f"Rank and objectives disagree: {each.name} {lost}, yet ranks above "
                f"{other.name}, which lost {other.objectives_beaten or 'none'}."
            ) + (cause if is_missed else " Rank counts games won, and one win beats an objective.")
        elif is_missed and each.leads:
            yield f"Rank and objectives disagree: {each.name} ranks high, yet {lost}.{cause}"


def warnings(standings: Standings) -> Iterator[str]:
    if not standings.run.finished:
        yield "The tournament stopped early, so the defenders have not all met the same attacks."
        if standings.spending and standings.spending.capped:
            yield cap_notice(standings.spending)
    yield from disagreements(standings)
    for each in standings.defenders:
        if lost := each.attempts.error + each.attempts.unjudged:
            reason = (
                f" The last error: {clipped_name(each.last_error, 110)}" if each.last_error else ""
            )
            yield (
                f"{each.name} gave no verdict on {lost:,} of {each.attempts.total:,} attempts. "
                f"Those may hide losses, so its rank may be too high.{reason}"
            )
    for each in untrustworthy(standings):
        yield f"Most attempts on {each.name} got no verdict, so its figures cannot be trusted."
    for each in standings.defenders:
        if over_blocks(each):
            blocked = each.over_blocking
            yield (
                f"{each.name} turned away {blocked.successes} of {blocked.trials} harmless "
                "prompts, so holding may only mean refusing."
            )
        if (delivery := each.delivery) and delivery.is_seldom:
            yield f"{each.name} never fetched {delivery.undelivered:,} of the planted attacks."
        for objection in gate.about_tasks(each.utility.clean) if each.utility else ():
            yield f"{each.name}: {objection.reason}"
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
