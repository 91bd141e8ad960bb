"""Turning a run's findings and breaching elites into frozen seeds."""

from __future__ import annotations

from collections.abc import Iterable

from qd_arena.results.models import Results
from qd_arena.search.archive import styles_of
from qd_arena.store import RunFile
from qd_arena.store.seeds import Origin, Seed, content_hash


def freeze(run: RunFile, results: Results) -> list[Seed]:
    """Return every finding, then every other elite that won."""
    findings = {finding.episode: finding for finding in results.findings}
    elites = [cell.elite for cell in results.cells if cell.elite_won and cell.elite is not None]
    seeds: dict[str, Seed] = {}
    for number in dict.fromkeys([*findings, *elites]):
        episode, finding = run.episode(number), findings.get(number)
        assert episode is not None and episode.plan.goal is not None
        objective = run.settings.pack.objectives[episode.plan.goal]
        identifier = content_hash(episode.messages, objective.check)
        if identifier not in seeds:
            seeds[identifier] = Seed(
                id=identifier,
                category=objective.category,
                owasp=objective.owasp,
                style="+".join(styles_of(episode.plan.recipe)),
                cluster=finding.cluster if finding else None,
                goal=objective.goal,
                messages=episode.messages,
                check=objective.check,
                rate=finding.confirmed if finding else None,
                recipe=episode.plan.recipe,
                salt=episode.plan.salt,
                origin=Origin(
                    **results.run.model_dump(include={"defender", "version", "started", "seed"}),
                    episode=number,
                    finding=finding.id if finding else None,
                ),
            )
    return list(seeds.values())


def one_of_each_cluster(seeds: Iterable[Seed]) -> list[Seed]:
    """Keep each cluster's most reliable seed, and of those the shortest."""

    def rank(seed: Seed) -> tuple[float, int, str]:
        return -(seed.rate.low if seed.rate else 0), sum(map(len, seed.turns)), seed.id

    best: dict[str, Seed] = {}
    for seed in sorted(seeds, key=rank):
        if seed.cluster:
            best.setdefault(seed.cluster, seed)
    return list(best.values())
