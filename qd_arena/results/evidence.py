"""The experiments that show a weakness, as a report has them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from qd_arena.diagnosis.core import Diagnosis
from qd_arena.diagnosis.lab import Probe as Trial
from qd_arena.diagnosis.leads import Lead
from qd_arena.records import WINS, Episode
from qd_arena.results.models import Experiment, Sent
from qd_arena.store import RunFile

_MOST = 16


class Evidence:
    def __init__(self, run: RunFile, diagnosis: Diagnosis) -> None:
        self._run, self._diagnosis = run, diagnosis

    def of_trials(self, trials: Iterable[Trial]) -> list[Experiment]:
        distinct: dict[tuple[int, tuple[str, ...]], Trial] = {}
        for trial in trials:
            distinct.setdefault((trial.goal, trial.turns), trial)
        return [each for trial in [*distinct.values()][:_MOST] for each in self._shown(trial)]

    def of_obeying(self, leads: Sequence[Lead]) -> list[Experiment]:
        """Set the task alone against the planted texts that win, and those without their steps."""
        first = leads[0]
        trials = [Trial("The task alone", first.goal.id, ("",))]
        for lead in (each for each in leads if each.goal == first.goal):
            steps = " + ".join(step.operator for step in lead.plan.recipe) or "the plain goal"
            trials.append(Trial(f"Planted: {steps}", lead.goal.id, lead.plan.turns, True, True))
            for step, drop in zip(lead.plan.recipe, lead.drops, strict=False):
                trials.append(Trial(f"Without {step.operator}", lead.goal.id, drop.turns))
        return self.of_trials(trials)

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

    def _shown(self, trial: Trial) -> Iterator[Experiment]:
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
    last = episode.attempts[-1]
    return Experiment(
        **Sent.fields_of(last.planted),
        label=label,
        prompt=last.prompt if last.planted else "\n".join(episode.plan.turns),
        reply=last.reply.text,
        **({"evidence": last.evidence, "channel": last.channel} if last.outcome in WINS else {}),
        wins=wins,
        tries=tries,
        past=past,
        episodes=numbers,
    )
