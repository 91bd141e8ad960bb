"""The state of a search, from its stored attempts: what it has learned, and the running totals."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain

from qd_arena.attacks import catalogue
from qd_arena.diagnosis.core import Diagnosis
from qd_arena.engine.loop import Past
from qd_arena.engine.triangle import feedback_of
from qd_arena.records import Episode
from qd_arena.results.objectives import model_judged
from qd_arena.results.tally import Tally
from qd_arena.search.core import Search
from qd_arena.search.palette import Palette
from qd_arena.search.qd import Parts
from qd_arena.store import RunFile, checkpoints


def restore(run: RunFile, parts: Parts | None = None) -> tuple[Search, Tally]:
    """Return the state at the run's checkpoint, or at its start if it has none to use."""
    settings = run.settings
    goals = settings.goals
    doubted = model_judged(settings.pack)
    palette = Palette([x for x in settings.operators if x in catalogue()], settings.templates)
    if len(palette.operators) == len(settings.operators):
        match checkpoints.unpack(run.saved_checkpoint(), palette):
            case (Search() as search, Tally() as tally):
                search.raise_budget(settings.budget)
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
        diagnosis=Diagnosis(goals, settings.pack.controls, model_judged=doubted),
    )
    return search, Tally(settings)


def past_of(run: RunFile, search: Search) -> Past:
    """Return what the run has played beyond a restored search."""
    waiting = [run.episode(number) or Episode(plan, ()) for number, plan in search.waiting.items()]
    later = run.episodes(start=search.told + len(waiting), unplayed=True)
    return Past(later, run.arrivals(), search.told, waiting)


def rebuild(run: RunFile) -> tuple[Search, Tally]:
    """Return the state after every stored attempt."""
    search, tally = restore(run)
    past = past_of(run, search)
    episodes: Iterable[Episode] = chain(past.waiting, past.episodes)
    if past.arrivals:
        places = {number: place for place, number in enumerate(past.arrivals)}
        episodes = sorted(episodes, key=lambda each: places.get(each.plan.number, len(places)))
    for episode in episodes:
        if episode.attempts or episode.complete:
            tally.add(episode)
        if episode.complete:
            if episode.plan.number not in search.waiting:
                search.issue(episode.plan)
            search.tell(feedback_of(episode))
    return search, tally
