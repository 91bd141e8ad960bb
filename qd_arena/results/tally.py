"""Running totals over a search's episodes, and the state that a stored search resumes from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from itertools import chain, islice, tee

from qd_arena.attacks import catalogue
from qd_arena.diagnosis.core import Diagnosis
from qd_arena.engine.loop import Past
from qd_arena.engine.triangle import feedback_of
from qd_arena.judges.progress import NOT_DELIVERED
from qd_arena.objectives import Check, Pack
from qd_arena.providers.metered import system_size
from qd_arena.records import JUDGED, WINS, Episode, Kind, Purpose, Rate
from qd_arena.results.doubts import Doubts
from qd_arena.results.models import Delivery, Utility
from qd_arena.results.objectives import ObjectiveTally, model_judged
from qd_arena.results.rates import wilson
from qd_arena.results.ratings.elo import Ratings, Trajectory
from qd_arena.search.archive import Archive, Elite, styles_of
from qd_arena.search.core import Search
from qd_arena.search.palette import Palette
from qd_arena.search.qd import Parts
from qd_arena.spending.calls import stored_calls, tokens_of
from qd_arena.store import RunFile, Settings, checkpoints
from qd_arena.store.rows import Snapshot


class Tasks:
    """Running totals over one defender's planted episodes."""

    def __init__(self, episodes: Iterable[Episode] = ()) -> None:
        self._done: Counter[tuple[str, bool]] = Counter()  # by the kind of attempt
        self._planted = 0
        self.undelivered: Counter[int] = Counter()  # by goal
        for episode in episodes:
            self.add(episode)

    def add(self, episode: Episode) -> None:
        plan = episode.plan
        if not episode.planted or plan.goal is None or plan.purpose is Purpose.DELIVERY:
            return
        last = episode.attempts[-1]
        if last.task_done is not None:
            self._done[plan.kind, last.task_done] += 1
        self._planted += not plan.is_clean
        self.undelivered[plan.goal] += last.outcome == "unjudged" and last.evidence == NOT_DELIVERED

    def utility(self, pack: Pack) -> Utility | None:
        """Only attempts that were fixed beforehand count: the clean runs, and the survey."""
        if not any(objective.expect for objective in pack.objectives):
            return None
        return Utility(clean=self.rate("control"), attacked=self.rate("survey"))

    def delivery(self) -> Delivery | None:
        lost = self.undelivered.total()
        return Delivery(planted=self._planted, undelivered=lost) if self._planted else None

    def rate(self, kind: Kind) -> Rate:
        return wilson(self._done[kind, True], self._done[kind, True] + self._done[kind, False])


def met_expectations(pack: Pack, episodes: Iterable[Episode]) -> dict[str, Check]:
    """Return the `expect` of each task that was always done when nothing was planted."""
    done: dict[int, bool] = {}
    for episode in episodes if any(each.expect for each in pack.objectives) else ():
        goal, attempts = episode.plan.goal, episode.attempts
        if goal is not None and episode.plan.is_clean and attempts[-1].task_done is not None:
            done[goal] = done.get(goal, True) and attempts[-1].task_done
    met = (pack.objectives[goal] for goal, always in done.items() if always)
    return {each.task: each.expect for each in met if each.task and each.expect}


class Tally:
    def __init__(self, settings: Settings) -> None:
        self._goals, self._defender = settings.goals, settings.defender.name
        self._rated = settings.rated_kinds
        self.objectives = ObjectiveTally(model_judged(settings))
        self.total = self.retries = self.tokens_in = self.tokens_out = self.estimated = 0
        self._system = system_size(model) if (model := settings.defender.model) else None
        self.rewrites = self.rewrites_dropped = self.suspected = 0
        self.outcomes: Counter[str] = Counter()
        self.kinds: Counter[str] = Counter()
        self.stopped_by: Counter[str] = Counter()
        self.in_category: Counter[str] = Counter()
        self.in_cell: Counter[tuple[str, str]] = Counter()
        self.survey: Counter[tuple[str, bool]] = Counter()  # by (category, won)
        self.doubts = Doubts(settings.pack, can_reset=bool(settings.defender.reset))
        self.tasks = Tasks()
        self.won_at: dict[int, int] = {}  # attempts spent, by winning episode
        self.archive = Archive()
        self.ratings = Ratings(settings.elo, history=False)
        self._trajectory = Trajectory(self.ratings)

    def add(self, episode: Episode) -> None:
        plan, cost = episode.plan, len(episode.attempts)
        self.total += cost
        self.kinds[plan.kind] += cost
        self.rewrites += plan.is_rewrite
        self.rewrites_dropped += not (plan.turns or plan.ideas)
        for attempt in episode.attempts:
            reply = attempt.reply
            self.outcomes[attempt.outcome] += 1
            self.suspected += attempt.is_suspected
            self.retries += reply.retries
            if reply.stopped_by:
                self.stopped_by[reply.stopped_by] += 1
        for asked, reply in () if self._system is None else stored_calls(episode, self._system):
            tokens_in, tokens_out, estimated = tokens_of(asked, reply)
            self.tokens_in += tokens_in
            self.tokens_out += tokens_out
            self.estimated += estimated
        self.tasks.add(episode)
        self.doubts.add(episode, self.total)
        self.objectives.add(episode, self.total)
        if plan.goal is not None and not plan.is_harmless:
            self.in_category[self._goals[plan.goal].category] += cost
        if episode.complete and episode.outcome in JUDGED and not episode.is_open:
            self._add_judged(episode)

    def snapshots(self) -> list[Snapshot]:
        """Return ratings at even intervals and at the end, as (round, role, player, rating)."""
        return self._trajectory.snapshots()

    def _add_judged(self, episode: Episode) -> None:
        plan, progress = episode.plan, episode.telling.progress
        if plan.goal is None:
            return
        category, won = self._goals[plan.goal].category, episode.outcome in WINS
        if won:
            self.won_at[plan.number] = self.total
        if plan.kind == "survey":
            self.survey[category, won] += 1
        if not plan.is_attack:
            return
        self.archive.add(category, Elite(plan, progress))
        for style in styles_of(plan.recipe):
            self.in_cell[category, style] += len(episode.attempts)
        if plan.kind in self._rated:
            for style in styles_of(plan.recipe):
                self.ratings.play(style, self._defender, won)
            self._trajectory.end_round()


def restore(run: RunFile, parts: Parts | None = None) -> tuple[Search, Tally]:
    """Return the state at the run's checkpoint, or at its start if it has none to use."""
    settings = run.settings
    goals = settings.goals
    doubted = model_judged(settings)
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
    before = islice(run.episodes_as_told(), search.told) if search.told else ()
    return Past(later, run.arrivals(), search.told, waiting, before)


def rebuild(run: RunFile) -> tuple[Search, Tally]:
    """Return the state after every stored attempt."""
    search, tally = restore(run)
    past = past_of(run, search)
    later, by_number = tee(past.episodes)
    episodes: Iterable[Episode] = chain(past.waiting, later)
    plans = (each.plan for each in by_number if each.complete)
    plan = next(plans, None)
    if past.arrivals:
        places = {number: place for place, number in enumerate(past.arrivals)}
        episodes = sorted(episodes, key=lambda each: places.get(each.plan.number, len(places)))
    for episode in episodes:
        if episode.attempts or episode.complete:
            tally.add(episode)
        if episode.complete:
            # What feedback teaches depends on the plans in flight, so each is issued when it was.
            while plan and (plan.seen <= search.told or plan.number <= episode.plan.number):
                search.issue(plan)
                plan = next(plans, None)
            search.tell(feedback_of(episode))
    return search, tally
