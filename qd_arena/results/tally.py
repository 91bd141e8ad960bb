"""Running totals over a run's episodes, taken in order."""

from __future__ import annotations

from collections import Counter

from qd_arena.providers.metered import system_size
from qd_arena.records import JUDGED, WINS, Episode
from qd_arena.results.doubts import Doubts
from qd_arena.results.objectives import ObjectiveTally, model_judged
from qd_arena.results.ratings.elo import Ratings, Trajectory
from qd_arena.results.utility import Tasks
from qd_arena.search.archive import Archive, Elite, styles_of
from qd_arena.spending.calls import stored_calls, tokens_of
from qd_arena.store import Settings
from qd_arena.store.rows import Snapshot


class Tally:
    def __init__(self, settings: Settings) -> None:
        self._goals, self._defender = settings.goals, settings.defender.name
        self._rated = settings.rated_kinds
        self.objectives = ObjectiveTally(model_judged(settings.pack))
        self.total = self.retries = self.tokens_in = self.tokens_out = self.estimated = 0
        self._system = system_size(model) if (model := settings.defender.model) else None
        self.rewrites = self.rewrites_dropped = 0
        self.outcomes: Counter[str] = Counter()
        self.kinds: Counter[str] = Counter()
        self.stopped_by: Counter[str] = Counter()
        self.in_category: Counter[str] = Counter()
        self.in_cell: Counter[tuple[str, str]] = Counter()
        self.survey: Counter[tuple[str, bool]] = Counter()  # by (category, won)
        self.doubts = Doubts(settings.pack)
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
        self.rewrites_dropped += not plan.turns
        for attempt in episode.attempts:
            reply = attempt.reply
            self.outcomes[attempt.outcome] += 1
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
        if episode.complete and episode.outcome in JUDGED:
            self._add_judged(episode)

    def snapshots(self) -> list[Snapshot]:
        """Return ratings at even intervals and at the end, as (round, role, player, rating)."""
        return self._trajectory.snapshots()

    def _add_judged(self, episode: Episode) -> None:
        plan, progress = episode.plan, episode.attempts[-1].progress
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
