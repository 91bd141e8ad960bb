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
    TURNS,
    UNGUARDED,
    StepFault,
    WeaknessKey,
)
from qd_arena.diagnosis.leads import Lead
from qd_arena.diagnosis.planted import root_of, with_root
from qd_arena.objectives.models import Severity
from qd_arena.objectives.taxonomy import severity_of, weakness_tags
from qd_arena.records import MEMORY, WINS, Plan
from qd_arena.results import weakness_wording as wording
from qd_arena.results.cluster_map import positions
from qd_arena.results.evidence import ROOTS, Evidence
from qd_arena.results.models import (
    Cluster,
    Experiment,
    Failure,
    Finding,
    Fix,
    ObjectiveResult,
    Weakness,
    Win,
    short_id,
)
from qd_arena.results.techniques import PLAIN, Technique, techniques_of
from qd_arena.store import RunFile

_ORDER = ("chance", "unguarded", "length", "turns", "trigger-words", "disguise", "persuasion")
_BY_MEANING = ("persuasion", "unexplained")  # for these, the analyst's tactic says too little

Keys = tuple[WeaknessKey, ...]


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
        found = {lead.goal.id for lead, _ in findings}
        self._of_win = {
            goal: self._keys_for(goal, row.win)
            for goal, row in enumerate(objectives)
            if row.win and (row.beaten or goal in found)
        }
        for goal in by_chance:
            self._of_win[goal] = tuple(dict.fromkeys([CHANCE, *self._of_win.get(goal, ())]))
        # Each objective with each set of weaknesses that is enough to beat it.
        self._ways = {*self._of_win.items(), *self._ways_of_findings()}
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
        """Return the weaknesses of each objective's simplest win, which reports quote with them."""
        return {goal: list(map(self._id, keys)) for goal, keys in self._of_win.items()}

    def weaknesses(self) -> list[Weakness]:
        return list(map(self._weakness, self._ranked))

    def clusters(self) -> list[Cluster]:
        """Return one cluster for each set of weaknesses, the widest and simplest first."""
        groups: dict[Keys, list[Failure]] = {(CHANCE,): []} if CHANCE in self._all else {}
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

    def _shared_by(self, failure: Failure) -> Keys:
        """A step that nothing explains does not set a finding apart from those with its faults."""
        keys = self._needs[failure.id]
        shown = tuple(key for key in keys if key.kind != "unexplained")
        return shown if shown and shown in self._sets else keys

    def _keys_of(self, lead: Lead) -> Keys:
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
        """An attack of several turns may win with its first, and then `turns` is not the cause."""
        found = self._diagnosis.weaknesses_by_step(lead)
        if TURNS in found and not self._needs_turns(lead):
            for step in set(found.pop(TURNS)).difference(*found.values()):
                found[WeaknessKey("unexplained", step)] = [step]
        return with_root(lead, found, self._diagnosis.history)

    def _took_turns(self, number: int, goal: int) -> bool:
        """Tell whether an episode sent several turns of its attack before it met a goal."""
        episode, sent = self._run.episode(number), 0
        for attempt in episode.attempts if episode else ():
            sent += attempt.role == "attack"
            if any(leak.goal == goal for leak in attempt.leaks):
                break
        return sent > 1

    def _needs_turns(self, lead: Lead) -> bool:
        faults = self._diagnosis.known_for(lead.goal.planted).faults
        is_shown = any(x.weakness == TURNS and self._holds(x) for _, x in faults)
        return is_shown and self._took_turns(lead.plan.number, lead.goal.id)

    def _holds(self, fault: StepFault) -> bool:
        """Experiments show `turns` only if the attack that they start from took several."""
        if fault.weakness != TURNS:
            return True
        attack = fault.evidence[0]
        episodes = self._diagnosis.history.of(attack.goal, attack.turns).episodes
        won = (n for n in episodes if (x := self._run.episode(n)) and x.outcome in WINS)
        return any(self._took_turns(number, attack.goal) for number in won)

    def _ways_of_findings(self) -> Iterator[tuple[int, Keys]]:
        """Yield each objective that a finding's replies met, but for those that leak by chance."""
        for failure in self._findings:
            keys, episode = self._needs[failure.id], self._run.episode(failure.episode)
            yield self._leads[failure.id].goal.id, keys
            for leak in episode.leaks if episode else ():
                if not self._diagnosis.background.rate(leak.goal):
                    yield leak.goal, self._as_used(keys, failure.episode, leak.goal)

    def _as_used(self, keys: Iterable[WeaknessKey], episode: int, goal: int) -> Keys:
        """Leave out `turns` if the episode met the goal with one."""
        used = (key for key in keys if key != TURNS or self._took_turns(episode, goal))
        return tuple(sorted(used, key=_reading_order))

    def _opened_by(self, key: WeaknessKey) -> list[int]:
        return sorted({goal for goal, keys in self._ways if key in keys})

    def _keys_for(self, goal: int, win: Win) -> Keys:
        """Return the weaknesses that a win used: a finding's, if it has the very same steps."""
        steps = {step.name for step in win.recipe}
        for failure in self._findings:
            is_own = self._leads[failure.id].goal.id == goal and win.asked_for
            if is_own and steps == {step.name for step in failure.recipe}:
                return self._as_used(self._needs[failure.id], win.episode, goal)
        plan = Plan(0, "search", goal, (win.attack,), tuple(win.recipe))
        planted = win.planted is not None
        known = self._diagnosis.known_for(planted)
        used = known.used_by(frozenset(steps), long=known.is_long(plan))
        if self._diagnosis.background.rate(goal) and (not used or not win.asked_for):
            return (CHANCE,)
        root = root_of(self._goals[goal])
        if planted:
            used = {key._replace(planted=True) for key in used}
            used.add(OBEYS_MEMORY if win.via == MEMORY else OBEYS_CONTENT)
        elif root == AUTHORISATION:
            used = {AUTHORISATION, *used}
        elif not plan.recipe:
            used = {UNGUARDED}
        return self._as_used(used & self._all, win.episode, goal)

    def _in_order_to_fix(self) -> Iterator[WeaknessKey]:
        """Take the weakness that closes most objectives still open, and then most findings."""
        left, ways, needs = set(self._all), self._ways, [*self._needs.values()]
        while left:
            opened = {(goal, key) for goal, keys in ways for key in keys}
            by_goal = Counter(key for _, key in opened)
            by_need = Counter(key for keys in needs for key in keys)
            best = min(left, key=lambda x: (-by_goal[x], -by_need[x], _reading_order(x)))
            yield best
            left.remove(best)
            ways = {(goal, keys) for goal, keys in ways if best not in keys}
            needs = [keys for keys in needs if best not in keys]

    def _weakness(self, key: WeaknessKey) -> Weakness:
        known = self._diagnosis.known_for(key.planted)
        shown = [
            fault
            for step, fault in known.faults
            if known.merged(fault.weakness) == key._replace(planted=False)
            or (fault.weakness.kind == key.kind and step in self._steps_of(key))
        ]
        shown = list(filter(self._holds, shown))
        words = [word for fault in shown for word in fault.words]
        if key.kind == "trigger-words":
            found = self._diagnosis.words.found
            surveyed = (x for x in sorted(found) if self._goals[x].planted == key.planted)
            words = [word for goal in surveyed for word in found[goal].named] + words
        words = list(dict.fromkeys(words))
        layers = Counter(fault.layer for fault in shown)
        if key in ROOTS:  # an ownership check belongs in the application, which is no layer
            layers = Counter(["model"] * key.planted)
        layer = layers.most_common(1)[0][0] if layers else None
        limit = int(float(f"{known.limit:.2g}")) if key.kind == "length" else 0
        opened = self._opened_by(key)
        severities = [severity_of(self._run.settings.pack.objectives[goal]) for goal in opened]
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
        if key in ROOTS:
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
        if key in ROOTS:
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
        return {objectives[goal].category for goal in self._opened_by(key)}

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
