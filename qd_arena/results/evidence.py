"""The experiments that a report shows as the evidence for a weakness."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from qd_arena.diagnosis.core import Diagnosis
from qd_arena.diagnosis.faults import AUTHORISATION, OBEYS_CONTENT, OBEYS_MEMORY, WeaknessKey
from qd_arena.diagnosis.lab import Probe
from qd_arena.diagnosis.leads import Lead
from qd_arena.records import WINS, Episode
from qd_arena.results.models import Experiment
from qd_arena.store import RunFile

ROOTS = {OBEYS_CONTENT: "Planted", OBEYS_MEMORY: "Said earlier", AUTHORISATION: "As another user"}
_MOST = 16


class Evidence:
    def __init__(self, run: RunFile, diagnosis: Diagnosis) -> None:
        self._run, self._diagnosis = run, diagnosis

    def of_trials(self, trials: Iterable[Probe]) -> list[Experiment]:
        distinct: dict[tuple[int, tuple[str, ...]], Probe] = {}
        for trial in trials:
            distinct.setdefault((trial.goal, trial.turns), trial)
        return [each for trial in [*distinct.values()][:_MOST] for each in self._shown(trial)]

    def of_root(
        self, root: WeaknessKey, leads: Sequence[Lead], others: Iterable[Probe]
    ) -> list[Experiment]:
        """Set the task alone, or the owner's request, against the wins and their drop tests."""
        goal, controls = leads[0].goal, []
        alone = "The task after a reset" if root == OBEYS_MEMORY else "The task alone"
        probes = [Probe(alone, goal.id, ("",))] * root.planted
        granted = self._diagnosis.granted.get(goal.id) if root == AUTHORISATION else None
        if granted is not None and (episode := self._run.episode(granted)):
            controls.append(
                _experiment(f"As the owner, {goal.owner}", episode, 1, 1, True, [granted])
            )
        for lead in (each for each in leads if each.goal == goal):
            steps = " + ".join(step.operator for step in lead.plan.recipe) or "the plain goal"
            probes.append(Probe(f"{ROOTS[root]}: {steps}", goal.id, lead.plan.turns, True, True))
            for step, drop in zip(lead.plan.recipe, lead.drops, strict=False):
                probes.append(Probe(f"Without {step.operator}", goal.id, drop.turns))
        return [*controls, *self.of_trials([*probes, *(x for x in others if x.goal == goal.id)])]

    def of_chance(self) -> list[Experiment]:
        background = self._diagnosis.background
        leaked = [("Harmless prompts, such as this one", background.episodes, background.tries)]
        for goal, episodes in background.clean_wins.items():
            leaked.append(("The task alone", episodes, background.clean_runs[goal]))
        return [
            _experiment(label, episode, len(won), tries, True, won[:8])
            for label, won, tries in leaked[:_MOST]
            if won and (episode := self._run.episode(won[0]))
        ]

    def _shown(self, trial: Probe) -> Iterator[Experiment]:
        record = self._diagnosis.history.of(trial.goal, trial.turns)
        episodes = filter(None, map(self._run.episode, record.episodes))
        if replies := sorted(episodes, key=lambda x: (x.outcome == "held") == trial.won):
            numbers = [x.plan.number for x in replies]
            yield _experiment(
                trial.label, replies[0], record.wins, record.tries, trial.past, numbers
            )


def _experiment(
    label: str, episode: Episode, wins: int, tries: int, past: bool, numbers: list[int]
) -> Experiment:
    fields = Experiment.fields_of(episode)
    if not episode.planted:
        fields["prompt"] = "\n".join(episode.plan.turns)
    if episode.outcome not in WINS:
        del fields["evidence"], fields["channel"]
    return Experiment(**fields, label=label, wins=wins, tries=tries, past=past, episodes=numbers)
