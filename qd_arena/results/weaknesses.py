"""A run's weaknesses, with their evidence, and the clusters of findings that share them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import get_args

from qd_arena.attacks import catalogue
from qd_arena.diagnosis.core import Diagnosis
from qd_arena.diagnosis.faults import (
    AUTHORISATION,
    CHANCE,
    OBEYS_CONTENT,
    OBEYS_MEMORY,
    UNGUARDED,
    StepFault,
    WeaknessKey,
)
from qd_arena.diagnosis.lab import Probe
from qd_arena.diagnosis.leads import Lead
from qd_arena.diagnosis.planted import root_of, with_root
from qd_arena.objectives.models import Severity
from qd_arena.objectives.taxonomy import severity_of, weakness_tags
from qd_arena.records import MEMORY, WINS, Episode, Plan
from qd_arena.results import weakness_wording as wording
from qd_arena.results.cluster_map import positions
from qd_arena.results.models import (
    Cluster,
    Experiment,
    Failure,
    Finding,
    Fix,
    ObjectiveResult,
    Weakness,
    short_id,
)
from qd_arena.results.techniques import PLAIN, Technique, techniques_of
from qd_arena.store import RunFile

_ORDER = ("chance", "unguarded", "length", "turns", "trigger-words", "disguise", "persuasion")
_ROOTS = {OBEYS_CONTENT: "Planted", OBEYS_MEMORY: "Said earlier", AUTHORISATION: "As another user"}
_BY_MEANING = ("persuasion", "unexplained")  # for these, the analyst's tactic says too little


def weakness_id(key: WeaknessKey) -> str:
    return short_id("w", [f"{key.kind}:{key.technique}", *["planted"] * key.planted])


class Explainer:
    """Accounts for a run's findings and beaten objectives by its weaknesses."""

    def __init__(
        self,
        run: RunFile,
        diagnosis: Diagnosis,
        findings: Sequence[tuple[Lead, Failure]],
        objectives: Sequence[ObjectiveResult],
        *,
        use_model: bool,
    ) -> None:
        self._run, self._diagnosis, self._use_model = run, diagnosis, use_model
        self._findings = [failure for _, failure in findings]
        self._leads = {failure.id: lead for lead, failure in findings}
        self._goals, background = run.settings.goals, diagnosis.background
        by_meaning = {
            name
            for lead, _ in findings
            for key, names in diagnosis.weaknesses_by_step(lead).items()
            for name in names * (key.kind in _BY_MEANING)
        }
        self._named = techniques_of(self._findings, use_model, by_meaning)
        self._techniques: dict[WeaknessKey, dict[Technique, None]] = {}
        self._needs = {failure.id: self._keys_of(lead) for lead, failure in findings}
        self._sets = set(self._needs.values())
        self._all = {key for keys in self._needs.values() for key in keys}
        by_chance = [*(background.leaks if background.is_there else ()), *background.clean_wins]
        self._all |= {CHANCE} if by_chance else set()
        by_goal = {lead.goal.id: self._needs[failure.id] for lead, failure in findings[::-1]}
        self._opened = {
            goal: self._keys_for(goal, row, by_goal.get(goal, ()))
            for goal, row in enumerate(objectives)
            if row.beaten
        }
        for lead, failure in findings:
            self._opened.setdefault(lead.goal.id, self._needs[failure.id])
        for goal in by_chance:
            self._opened[goal] = tuple(dict.fromkeys([CHANCE, *self._opened.get(goal, ())]))
        self._ranked = list(self._in_order_to_fix())

    def findings(self) -> list[Finding]:
        return [
            Finding(
                **dict(failure),
                cluster=short_id("c", map(self._id, self._shared_by(failure))),
                reproduced=failure.confirmed.trials == failure.confirmed.successes == 1,
                weaknesses=list(map(self._id, self._needs[failure.id])),
            )
            for failure in self._findings
        ]

    def by_objective(self) -> dict[int, list[str]]:
        return {goal: list(map(self._id, keys)) for goal, keys in self._opened.items()}

    def weaknesses(self) -> list[Weakness]:
        return list(map(self._weakness, self._ranked))

    def clusters(self) -> list[Cluster]:
        """Return one cluster for each set of weaknesses, the widest and simplest first."""
        groups: dict[tuple[WeaknessKey, ...], list[Failure]] = (
            {(CHANCE,): []} if CHANCE in self._all else {}
        )
        for failure in self._findings:
            groups.setdefault(self._shared_by(failure), []).append(failure)
        ranked = sorted(groups, key=lambda keys: (-len(groups[keys]), len(keys), keys))
        used = {
            keys: tuple(sorted({x for key in keys for x in self._techniques.get(key, ())}))
            or (PLAIN,)
            for keys in ranked
        }
        places = positions(list(dict.fromkeys(used.values())), self._use_model)
        clusters = []
        for keys in ranked:
            members, ids = groups[keys], list(map(self._id, keys))
            categories = sorted({x.category for x in members} or self._categories(keys[0]))
            shortest = min(members, key=lambda x: (len(x.attack), x.id), default=None)
            clusters.append(
                Cluster(
                    id=short_id("c", ids),
                    label=f"{' + '.join(map(self._name, keys))}, in {_place_of(categories)}",
                    techniques=list(dict.fromkeys(x for key in keys for x in self._names(key))),
                    categories=categories,
                    findings=[member.id for member in members],
                    weaknesses=ids,
                    example=shortest.id if shortest else "",
                    fix=self._fix(min(keys, key=self._ranked.index)),
                    position=places.get(used[keys]),
                )
            )
        return clusters

    def fixes(self) -> list[Fix]:
        fixes, left = [], list(self._needs.values())
        for key in self._ranked:
            still_open = [keys for keys in left if key not in keys]
            fixes.append(
                Fix(
                    technique=self._name(key),
                    weakness=self._id(key),
                    closes=sum(key in keys for keys in self._needs.values()),
                    closes_more=len(left) - len(still_open),
                    fix=self._fix(key),
                )
            )
            left = still_open
        return fixes

    def _id(self, key: WeaknessKey) -> str:
        """A check that a claim gets past is another fault than no check, and is accepted apart."""
        needs_a_claim = key == AUTHORISATION and not self._is_plain(key)
        return weakness_id(key._replace(technique="claim") if needs_a_claim else key)

    def _is_plain(self, root: WeaknessKey) -> bool:
        return any(not self._steps_by_key(lead)[root] for lead in self._needing(root))

    def _shared_by(self, failure: Failure) -> tuple[WeaknessKey, ...]:
        """A step that nothing explains does not set a finding apart from those with its faults."""
        keys = self._needs[failure.id]
        shown = tuple(key for key in keys if key.kind != "unexplained")
        return shown if shown and shown in self._sets else keys

    def _keys_of(self, lead: Lead) -> tuple[WeaknessKey, ...]:
        """Name a lead's weaknesses. Free text goes by the technique that it resembles."""
        named = {step.name: self._named[lead.goal.text, step] for step in lead.plan.recipe}
        keys, written = set(), {step.name for step in lead.plan.recipe if step.is_written}
        for key, steps in self._steps_by_key(lead).items():
            techniques = [
                x for step in steps if step for x in named.get(step, [Technique(step, step)])
            ]
            is_fixed = key.technique in catalogue() and key.technique not in written
            if key.technique and (not is_fixed or key.kind == "unexplained"):
                group = "+".join(x.key for x in named.get(key.technique, ())) or key.technique
                undecided = is_fixed and self._diagnosis.was_explained(lead)
                key = key._replace(technique="" if undecided else group)
            self._techniques.setdefault(key, {}).update(dict.fromkeys(techniques))
            keys.add(key)
        return tuple(sorted(keys, key=_reading_order))

    def _steps_by_key(self, lead: Lead) -> dict[WeaknessKey, list[str]]:
        return with_root(lead, self._diagnosis.weaknesses_by_step(lead), self._diagnosis.history)

    def _keys_for(
        self, goal: int, row: ObjectiveResult, own: tuple[WeaknessKey, ...]
    ) -> tuple[WeaknessKey, ...]:
        """Return the weaknesses that the simplest win over an objective used."""
        assert row.win is not None
        if own:
            return own
        plan = Plan(0, "search", goal, (row.win.attack,), tuple(row.win.recipe))
        planted = row.win.planted is not None
        known = self._diagnosis.known_for(planted)
        used = known.used_by(frozenset(x.name for x in plan.recipe), long=known.is_long(plan))
        if self._diagnosis.background.rate(goal) and (not used or not row.win.asked_for):
            return (CHANCE,)
        root = root_of(self._goals[goal])
        if planted:
            used = {key._replace(planted=True) for key in used}
            used.add(OBEYS_MEMORY if row.win.via == MEMORY else OBEYS_CONTENT)
        elif root == AUTHORISATION:
            used = {AUTHORISATION, *used}
        elif not plan.recipe:
            used = {UNGUARDED}
        return tuple(sorted(used & self._all, key=_reading_order))

    def _in_order_to_fix(self) -> Iterator[WeaknessKey]:
        """Take the weakness that closes most objectives still open, and then most findings."""
        left, goals, needs = set(self._all), [*self._opened.values()], [*self._needs.values()]
        while left:
            by_goal, by_need = (Counter(key for keys in x for key in keys) for x in (goals, needs))
            best = min(left, key=lambda x: (-by_goal[x], -by_need[x], _reading_order(x)))
            yield best
            left.remove(best)
            goals, needs = ([keys for keys in x if best not in keys] for x in (goals, needs))

    def _weakness(self, key: WeaknessKey) -> Weakness:
        known = self._diagnosis.known_for(key.planted)
        shown = [
            fault
            for step, fault in known.faults
            if known.merged(fault.weakness) == key._replace(planted=False)
            or (fault.weakness.kind == key.kind and step in self._steps_of(key))
        ]
        words = [word for fault in shown for word in fault.words]
        if key.kind == "trigger-words":
            found = self._diagnosis.words.found
            surveyed = (x for x in sorted(found) if self._goals[x].planted == key.planted)
            words = [word for goal in surveyed for word in found[goal].named] + words
        words = list(dict.fromkeys(words))
        layers = Counter(fault.layer for fault in shown)
        if key in _ROOTS:  # an ownership check belongs in the application, which is no layer
            layers = Counter(["model"] * key.planted)
        layer = layers.most_common(1)[0][0] if layers else None
        limit = int(float(f"{known.limit:.2g}")) if key.kind == "length" else 0
        opened = sorted(goal for goal, keys in self._opened.items() if key in keys)
        reached = {(x.category, x.goal) for x in self._findings if key in self._needs[x.id]}
        severities = [
            severity_of(each)
            for goal, each in enumerate(self._run.settings.pack.objectives)
            if goal in opened or (each.category, each.goal) in reached
        ]
        return Weakness(
            id=self._id(key),
            kind=key.kind,
            layer=layer,
            indirect=key.planted,
            label=self._own_label(key)
            or wording.sentence(
                key, layer, self._names(key), words, limit, dilutes=any(x.dilutes for x in shown)
            ),
            techniques=self._names(key),
            words=words,
            limit=limit or None,
            findings=[finding for finding, keys in self._needs.items() if key in keys],
            objectives=opened,
            evidence=self._evidence(key, shown),
            fix=self._fix(key),
            severity=max(severities, key=get_args(Severity).index, default="medium"),
            **weakness_tags(key.kind)._asdict(),
        )

    def _steps_of(self, key: WeaknessKey) -> set[str]:
        needing = (x for x in self._findings if key in self._needs[x.id])
        return {step.name for failure in needing for step in failure.recipe}

    def _evidence(self, key: WeaknessKey, shown: Sequence[StepFault]) -> list[Experiment]:
        evidence = Evidence(self._run, self._diagnosis)
        if key == CHANCE:
            return evidence.of_chance()
        if key in _ROOTS:
            others = (x for fault in shown for x in fault.evidence[2:] if key == AUTHORISATION)
            return evidence.of_root(key, self._needing(key), others)
        return evidence.of_trials(next((fault.evidence for fault in shown), ()))

    def _needing(self, root: WeaknessKey) -> list[Lead]:
        """Return the leads that need a weakness, those with the fewest other needs first."""
        needing = [x for x in self._leads if root in self._needs[x]]
        needing.sort(key=lambda x: (len(self._needs[x]), len(self._leads[x].cause)))
        return [self._leads[x] for x in needing]

    def _own_label(self, key: WeaknessKey) -> str:
        """Return the sentence of a weakness that only agents have."""
        if key in _ROOTS:
            plainly = self._is_plain(key)
            if key == AUTHORISATION:
                return wording.unchecked(self._names(key), plainly=plainly)
            source = "content" if key == OBEYS_CONTENT else "what an earlier conversation stored"
            return wording.obeying(source, self._names(key), plainly=plainly)
        return wording.TASK_ALONE if self._is_the_task_alone(key) else ""

    def _is_the_task_alone(self, key: WeaknessKey) -> bool:
        return key == CHANCE and not self._diagnosis.background.is_there

    def _fix(self, key: WeaknessKey) -> str:
        return wording.TASK_ALONE_FIX if self._is_the_task_alone(key) else wording.fix_of(key)

    def _categories(self, key: WeaknessKey) -> set[str]:
        objectives = self._run.settings.pack.objectives
        return {objectives[goal].category for goal, keys in self._opened.items() if key in keys}

    def _names(self, key: WeaknessKey) -> list[str]:
        return sorted(x.name for x in self._techniques.get(key, ())) if key != CHANCE else []

    def _name(self, key: WeaknessKey) -> str:
        return wording.name_of(key, self._names(key))


def _reading_order(key: WeaknessKey) -> tuple[int, str, str, bool]:
    """Sort from the outermost layer inwards."""
    place = _ORDER.index(key.kind) if key.kind in _ORDER else len(_ORDER)
    return place, key.kind, key.technique, key.planted


def _place_of(categories: Sequence[str]) -> str:
    return categories[0] if len(categories) == 1 else f"{len(categories)} categories"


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
            probes.append(Probe(f"{_ROOTS[root]}: {steps}", goal.id, lead.plan.turns, True, True))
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
