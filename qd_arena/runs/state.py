"""All that a run's attempts add up to: the search and the totals."""

from __future__ import annotations

from qd_arena.attacks import catalogue
from qd_arena.records import Episode
from qd_arena.results.tally import Tally
from qd_arena.search.core import Search
from qd_arena.search.palette import Palette
from qd_arena.search.qd import Parts
from qd_arena.store import RunFile, checkpoints
from qd_arena.triangle import feedback_of


def restore(run: RunFile, parts: Parts | None = None) -> tuple[Search, Tally]:
    """Return the state at the run's checkpoint, or at its start if it has none to use."""
    settings = run.settings
    goals = settings.goals
    palette = Palette([x for x in settings.operators if x in catalogue()], settings.templates)
    if len(palette.operators) == len(settings.operators):
        match checkpoints.unpack(run.saved_checkpoint(), palette):
            case (Search() as search, Tally() as tally):
                search.budget = settings.budget
                return search, tally
    search = Search(
        goals,
        palette,
        budget=settings.budget,
        seed=settings.seed,
        strategy=settings.strategy,
        controls=settings.pack.controls,
        starts=settings.starts,
        parts=parts,
    )
    return search, Tally(goals, settings.defender.name, settings.elo)


def in_flight(run: RunFile, search: Search) -> list[Episode]:
    """Return the plans that await their feedback, with what has been played of them."""
    return [run.episode(number) or Episode(plan, ()) for number, plan in search.waiting.items()]


def rebuild(run: RunFile) -> tuple[Search, Tally]:
    """Return the state after every stored attempt."""
    search, tally = restore(run)
    for episode in run.episodes(start=search.told):
        tally.add(episode)
        if episode.complete:
            if episode.plan.number not in search.waiting:
                search.issue(episode.plan)
            search.tell(feedback_of(episode))
    return search, tally
