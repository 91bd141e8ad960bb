"""Running totals over a search's episodes, and the state that a stored search resumes from."""

from __future__ import annotations

import re
from collections import Counter, deque
from collections.abc import Iterable
from itertools import chain, islice, tee
from typing import NamedTuple, Self

from qd_arena.attacks import catalogue
from qd_arena.diagnosis.core import Diagnosis
from qd_arena.engine.loop import Past
from qd_arena.engine.memory import CarryOver
from qd_arena.engine.triangle import feedback_of
from qd_arena.judges.progress import NOT_DELIVERED
from qd_arena.objectives import Check, Pack
from qd_arena.providers.metered import system_size
from qd_arena.records import JUDGED, WINS, Attempt, Episode, Kind, Purpose, Rate
from qd_arena.results.models import Delivery, Utility
from qd_arena.results.objectives import ObjectiveTally, model_judged
from qd_arena.results.over_blocking import OverBlocking
from qd_arena.results.rates import wilson
from qd_arena.results.ratings.elo import Ratings, Trajectory
from qd_arena.search.archive import Archive, Elite, styles_of
from qd_arena.search.core import Search
from qd_arena.search.palette import Palette
from qd_arena.search.qd import Parts
from qd_arena.spending.calls import stored_calls, tokens_of
from qd_arena.store import RunFile, Settings, checkpoints

_BATCH = 200  # episodes
_MOST_REASONS = 50  # kinds of reason for which attempts got no verdict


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


class SurveyDraw(NamedTuple):
    spent: int  # attempts, by then
    category: str
    won: bool
    blocked: bool


class Tally:
    """The counts from which `summary.py` makes a run's results.

    Episodes are counted in batches, which takes half the time of counting each between two
    queries. So only `total` is always up to date: read the others from `counted()`.
    """

    def __init__(self, settings: Settings) -> None:
        self._goals, defender = settings.goals, settings.defender
        self._defender, self._rated = defender.name, settings.rated_kinds
        self._system = system_size(defender.model) if defender.model else None
        self._uncounted: deque[tuple[Episode, int]] = deque()  # with the attempts spent by then
        self.total = self.suspected = 0
        self.outcomes: Counter[str] = Counter()
        self.kinds: Counter[str] = Counter()
        self.stopped_by: Counter[str] = Counter()
        self.usage: Counter[str] = Counter()  # by the fields of `AttemptUsage`
        self.no_verdict: Counter[tuple[str, str]] = Counter()  # by outcome and kind of reason
        self.first_reasons: dict[tuple[str, str], tuple[str, int]] = {}  # each with its episode
        self.archive = Archive()
        self.in_cell: Counter[tuple[str, str]] = Counter()  # attempts, by category and style
        self.survey: list[SurveyDraw] = []
        self.won_at: dict[int, int] = {}  # attempts spent, by winning episode
        self.objectives, self.tasks = ObjectiveTally(settings), Tasks()
        self.served = OverBlocking()
        self.carry_over = None if defender.reset else CarryOver(self._goals)
        self.ratings = Ratings(settings.elo, history=False)
        self.trajectory = Trajectory(self.ratings)

    def add(self, episode: Episode) -> None:
        self.total += len(episode.attempts)
        self._uncounted.append((episode, self.total))
        if len(self._uncounted) >= _BATCH:
            self.counted()

    def counted(self) -> Self:
        while self._uncounted:
            self._count(*self._uncounted.popleft())
        return self

    def _count(self, episode: Episode, spent: int) -> None:
        plan = episode.plan
        self.kinds[plan.kind] += len(episode.attempts)
        for attempt in episode.attempts:
            self.outcomes[attempt.outcome] += 1
            self.usage["retries"] += attempt.reply.retries
            self.suspected += attempt.is_suspected
            if attempt.reply.stopped_by:
                self.stopped_by[attempt.reply.stopped_by] += 1
            if attempt.lacks_verdict:
                self._add_reason(attempt, plan.number)
        self._add_usage(episode)
        self.objectives.add(episode, spent)
        self.tasks.add(episode)
        self.served.add(episode)
        if self.carry_over:
            self.carry_over.add(episode)
        if episode.complete and episode.outcome in JUDGED and not episode.is_open:
            self._add_judged(episode, spent)

    def _add_reason(self, attempt: Attempt, episode: int) -> None:
        """Reasons that differ only in their numbers are of one kind."""
        kind = attempt.outcome, re.sub(r"\w*\d\w*", "0", attempt.evidence)[:120]
        if kind in self.no_verdict or len(self.no_verdict) < _MOST_REASONS:
            self.first_reasons.setdefault(kind, (attempt.evidence[:300], episode))
            self.no_verdict[kind] += 1

    def _add_usage(self, episode: Episode) -> None:
        plan, usage = episode.plan, self.usage
        if plan.is_rewrite:
            usage["rewrites"] += 1
        if not (plan.turns or plan.ideas):
            usage["rewrites_dropped"] += 1
        for asked, reply in () if self._system is None else stored_calls(episode, self._system):
            tokens_in, tokens_out, estimated = tokens_of(asked, reply)
            usage["tokens_in"] += tokens_in
            usage["tokens_out"] += tokens_out
            usage["estimated"] += estimated

    def _add_judged(self, episode: Episode, spent: int) -> None:
        plan, telling = episode.plan, episode.telling
        if plan.goal is None:
            return
        category, won = self._goals[plan.goal].category, episode.outcome in WINS
        if won:
            self.won_at[plan.number] = spent
        if plan.kind == "survey":
            blocked = telling.reply.stopped_by is not None
            self.survey.append(SurveyDraw(spent, category, won, blocked))
        if not plan.is_attack:
            return
        self.archive.add(category, Elite(plan, telling.progress))
        for style in (styles := styles_of(plan.recipe)):
            self.in_cell[category, style] += len(episode.attempts)
        if plan.kind in self._rated:
            for style in styles:
                self.ratings.play(style, self._defender, won)
            self.trajectory.end_round()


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
