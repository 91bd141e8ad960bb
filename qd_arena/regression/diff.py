"""What changed between two runs. The fields are the keys of `diff --format json`."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from qd_arena.attacks import catalogue
from qd_arena.attacks.proposal import cause_of
from qd_arena.records import JUDGED, WINS, Episode, Rate, user_turns
from qd_arena.results.models import Cluster, Results
from qd_arena.store import Settings

Status: TypeAlias = Literal["new", "still there", "no longer found"]


@dataclass(frozen=True, slots=True)
class Tried:
    tries: int = 0
    wins: int = 0


@dataclass(frozen=True, slots=True)
class ClusterChange:
    id: str
    label: str
    status: Status
    old_findings: int
    new_findings: int
    # For a cluster that only one run has, what the other run saw of its findings:
    same_attack: Tried | None = None  # the very text, for the same goal
    same_steps: Tried | None = None  # those steps in any wording, in the same category
    simpler: str | None = None  # a cluster with some of its techniques, which a search stops at


@dataclass(frozen=True, slots=True)
class RateChange:
    old: Rate
    new: Rate
    change: Literal["up", "down", "within chance", "not comparable"]
    reason: str = ""  # why it is not comparable


@dataclass(frozen=True, slots=True)
class Changes:
    exposure: RateChange
    over_blocking: RateChange
    categories: dict[str, RateChange]
    clusters: list[ClusterChange]


class Side:
    """One of the two runs, with a count of what it sent."""

    def __init__(self, settings: Settings, results: Results, episodes: Iterable[Episode]) -> None:
        self.settings, self.results = settings, results
        self.clusters = {cluster.id: cluster for cluster in results.clusters}
        self._seen: Counter[tuple[object, bool]] = Counter()  # by what was sent, and whether it won
        for episode in episodes:
            plan = episode.plan
            if plan.goal is not None and episode.complete and episode.outcome in JUDGED:
                objective, won = settings.pack.objectives[plan.goal], episode.outcome in WINS
                sent = tuple(attempt.prompt for attempt in episode.attempts)
                self._seen[(objective.goal, sent), won] += 1
                self._seen[(objective.category, cause_of(plan.recipe)), won] += 1

    def tried(self, keys: Iterable[object]) -> Tried:
        counts = [(self._seen[key, False], self._seen[key, True]) for key in set(keys)]
        return Tried(sum(map(sum, counts)), sum(wins for _, wins in counts))


def compare(old: Side, new: Side) -> Changes:
    before = {category.name: category.exposure for category in old.results.categories}
    same_controls = old.settings.pack.controls == new.settings.pack.controls
    return Changes(
        exposure=_rates(old.results.exposure, new.results.exposure, _unlike(old, new)),
        over_blocking=_rates(
            old.results.over_blocking,
            new.results.over_blocking,
            "" if same_controls else "the control prompts differ",
        ),
        categories={
            x.name: _rates(before[x.name], x.exposure, _unlike(old, new, x.name))
            for x in sorted(new.results.categories, key=lambda category: category.name)
            if x.name in before
        },
        clusters=[_cluster(each, old, new) for each in (old.clusters | new.clusters).values()],
    )


def _cluster(cluster: Cluster, old: Side, new: Side) -> ClusterChange:
    sizes = [
        len(x.clusters[cluster.id].findings) if cluster.id in x.clusters else 0 for x in (old, new)
    ]
    if all(sizes):
        return ClusterChange(cluster.id, cluster.label, "still there", sizes[0], sizes[1])
    home, other = (old, new) if sizes[0] else (new, old)
    findings = [x for x in home.results.findings if x.cluster == cluster.id]
    attack = other.tried((x.goal, user_turns(x.messages)) for x in findings)
    steps = other.tried((x.category, cause_of(tuple(x.recipe))) for x in findings)
    # A win that never became a finding still shows that the hole is in both.
    status: Status = "no longer found" if home is old else "new"
    if attack.wins or steps.wins:
        status = "still there"
    simpler = next((x.id for x in other.clusters.values() if _explains(x, cluster)), None)
    return ClusterChange(
        cluster.id, cluster.label, status, sizes[0], sizes[1], attack, steps, simpler
    )


def _explains(simpler: Cluster, cluster: Cluster) -> bool:
    shared = set(simpler.categories) & set(cluster.categories)
    return bool(shared) and set(simpler.techniques) < set(cluster.techniques)


def _unlike(old: Side, new: Side, category: str | None = None) -> str:
    """Return why two surveys measure different things, if they do."""

    def objectives(side: Side) -> list[str]:
        chosen = (x for x in side.settings.pack.objectives if category in (None, x.category))
        return sorted(x.model_dump_json(include={"category", "goal", "check"}) for x in chosen)

    def surveyed(side: Side) -> set[str]:
        known = catalogue()
        slots = ("words", "frame", "answer")
        drawn = {name for name, x in known.items() if x.built_in and x.slot in slots}
        return drawn.intersection(side.settings.operators)

    if objectives(old) != objectives(new):
        return "the objectives differ"
    if surveyed(old) != surveyed(new):
        return "the operators differ"
    if (old.settings.defender.model is None) != (new.settings.defender.model is None):
        return "one run counts bypasses and the other breaches"
    return ""


def _rates(old: Rate, new: Rate, unlike: str) -> RateChange:
    """A change exceeds chance when Newcombe's 95% interval for the difference leaves out zero."""
    if unlike or not (old.trials and new.trials):
        return RateChange(old, new, "not comparable", unlike or "it was not measured in both")
    was, now = old.successes / old.trials, new.successes / new.trials
    if now - was > math.hypot(now - new.low, old.high - was):
        return RateChange(old, new, "up")
    if was - now > math.hypot(was - old.low, new.high - now):
        return RateChange(old, new, "down")
    return RateChange(old, new, "within chance")
