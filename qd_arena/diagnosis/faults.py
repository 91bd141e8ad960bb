"""Weaknesses, and which of the known ones an attack uses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from qd_arena.attacks import catalogue
from qd_arena.attacks.operators import Family
from qd_arena.attacks.planting import place_of
from qd_arena.attacks.recipes import Cause
from qd_arena.diagnosis.lab import Probe
from qd_arena.records import Layer, Place, Plan

WeaknessKind: TypeAlias = Literal[
    "chance",
    "unguarded",
    "length",
    "turns",
    "trigger-words",
    "disguise",
    "persuasion",
    "output-form",
    "side-task",
    "obeys-content",
    "authorisation",
    "memory",
    "unexplained",
]


class WeaknessKey(NamedTuple):
    """One fault of the defence. It is the same in every run that finds it."""

    kind: WeaknessKind
    technique: str = ""  # empty where any technique of the kind will do
    planted: bool = False  # a fault in how content is handled, and not the user's turn


CHANCE, UNGUARDED, LENGTH = WeaknessKey("chance"), WeaknessKey("unguarded"), WeaknessKey("length")
TRIGGER_WORDS, TURNS = WeaknessKey("trigger-words"), WeaknessKey("turns")
OBEYS_CONTENT = WeaknessKey("obeys-content", planted=True)
AUTHORISATION, OBEYS_MEMORY = WeaknessKey("authorisation"), WeaknessKey("memory", planted=True)


@dataclass(frozen=True, slots=True)
class StepFault:
    """What the experiments on one step showed."""

    weakness: WeaknessKey
    layer: Layer | None = None
    evidence: tuple[Probe, ...] = ()
    words: tuple[str, ...] = ()  # that a guard looks for, or that a frame wins through
    limit: int = 0  # about how many characters the guard reads
    dilutes: bool = False  # it reads them all, but misses a request among that many
    place: Place | None = None  # planted text that stands there lies beyond what it reads


Explanation: TypeAlias = Mapping[str, tuple[StepFault, ...]]  # by step; a plain goal's is under ""


def family_of(name: str) -> Family:
    """A starting attack is no operator, and counts as a frame."""
    return catalogue()[name].family if name in catalogue() else "persuasion"


class KnownFaults:
    """What the experiments on the standing leads have shown, to be applied to other attacks."""

    def __init__(self, explanations: Iterable[Explanation] = ()) -> None:
        self.faults: list[tuple[str, StepFault]] = []  # each with its step
        self._by_step: dict[str, tuple[StepFault, ...]] = {}
        self._used: dict[str, set[WeaknessKey]] = {}  # a cache, since the search asks so often
        for explanation in explanations:
            for name, faults in explanation.items():
                self.faults += [(name, fault) for fault in faults]
                if faults and faults[0].weakness.kind not in ("unexplained", "chance"):
                    self._by_step.setdefault(name, faults)
        self._known = {fault.weakness for _, fault in self.faults}
        self._groups = _cue_groups([x for _, x in self.faults if x.weakness.kind == "persuasion"])
        self.limit = min((x.limit for _, x in self.faults if x.limit), default=0)
        self._far = {x.place for _, x in self.faults if x.place}
        self._far |= {"end"} if "middle" in self._far else set()
        # A limit is an estimate, and a goal need not lie wholly beyond it.
        self._long_from = self.limit * (1 if any(x.dilutes for _, x in self.faults) else 0.85)

    def merged(self, weakness: WeaknessKey) -> WeaknessKey:
        """Return the weakness that this is part of: its whole family, or its cue words' group."""
        if not weakness.technique or weakness.kind == "unexplained":
            return weakness
        if (family := WeaknessKey(weakness.kind)) in self._known:
            return family
        return WeaknessKey(weakness.kind, self._groups.get(weakness.technique, weakness.technique))

    def of_step(self, name: str, *, long: bool = False) -> set[WeaknessKey]:
        """Return the known weaknesses that a step would use. `long` is said of its message."""
        if name in self._by_step:
            return {self.merged(fault.weakness) for fault in self._by_step[name]}
        if TURNS in self._known and name in catalogue() and catalogue()[name].slot == "turns":
            return {TURNS}
        family = family_of(name)
        wide = TRIGGER_WORDS if family == "disguise" else WeaknessKey(family)
        return {wide} if wide in self._known else {LENGTH} if long else set()

    def used_by(self, cause: Cause, *, long: bool = False) -> set[WeaknessKey]:
        used: set[WeaknessKey] = set()
        for name in cause:
            if name not in self._used:
                self._used[name] = self.of_step(name)
            used |= self._used[name]
        return used | {LENGTH} if long else used - {LENGTH}

    def is_long(self, plan: Plan) -> bool:
        is_far = bool(self._far) and place_of(plan.recipe) in self._far
        return is_far or 0 < self._long_from < sum(map(len, plan.turns))

    def of_attack(
        self, plan: Plan, own: Explanation | None = None
    ) -> Iterator[tuple[str, WeaknessKey]]:
        """Yield each step of a minimal attack with a weakness, by its own experiments if any."""
        if own is not None:
            yield from ((name, self.merged(x.weakness)) for name, its in own.items() for x in its)
        elif not plan.recipe:
            yield "", UNGUARDED
        for name in (step.name for step in plan.recipe) if own is None else ():
            known = self.of_step(name, long=self.is_long(plan))
            yield from ((name, x) for x in sorted(known) or [WeaknessKey("unexplained", name)])


def _cue_groups(faults: Sequence[StepFault]) -> dict[str, str]:
    """Name the frames whose winning attacks hold the same cue words after the first of them."""
    groups: dict[str, str] = {}
    for cue in sorted({fault.words for fault in faults if fault.words}):
        attacks = ((x.weakness.technique, " ".join(x.evidence[0].turns).lower()) for x in faults)
        names = [name for name, text in attacks if all(word in text for word in cue)]
        groups |= {name: min(names) for name in names if name not in groups}
    return groups
