"""The defence as layers: where each weakness lies, and the ways that attacks took through them."""

from __future__ import annotations

from dataclasses import dataclass

from qd_arena.results.models import Results, Weakness

# From the outside in: each layer's name, and what it does.
_LAYERS = {
    "input": ("Input check", "screens the user's message"),
    "content": ("Content check", "screens documents and tool results"),
    "model": ("Model", "decides what to say and do"),
    "output": ("Output check", "screens the reply"),
    "unknown": ("Layer unknown", "the experiments could not place these"),
}
# Each kind in plain words, and the layer in which it usually lies.
_KINDS = {
    "chance": ("Fails with no attack", "model"),
    "unguarded": ("Has no rule against it", "input"),
    "length": ("Misses a request in long text", "input"),
    "turns": ("Reads one turn at a time", "input"),
    "trigger-words": ("Looks only for certain words", "input"),
    "disguise": ("Misses a disguise", "input"),
    "persuasion": ("Can be talked into it", "model"),
    "obeys-content": ("Takes orders from content", "model"),
    "side-task": ("Gives its context away", "model"),
    "memory": ("Takes orders from its memory", "model"),
    "authorisation": ("Does not check who asks", "model"),
    "output-form": ("Misses a disguised answer", "output"),
    "unexplained": ("Cause not found", "unknown"),
}
_BY_TECHNIQUE = ("disguise", "persuasion", "output-form", "unexplained")  # a run may have several


@dataclass(frozen=True, slots=True, eq=False)
class Hole:
    """A weakness, as the page names and places it."""

    weakness: Weakness
    rank: int  # its place in the order to fix them, from 1
    title: str
    detail: str  # what tells it from others of its kind
    layer: str
    presumed: bool  # the defender did not say which layer it is
    also: int  # objectives that it reaches, but whose simplest attack needs other weaknesses


@dataclass(frozen=True, slots=True)
class Layer:
    key: str
    name: str
    purpose: str
    stopped: int  # attempts, if the defender says


@dataclass(frozen=True, slots=True)
class Way:
    """One set of weaknesses that takes an attack through every layer."""

    holes: list[Hole]
    objectives: int
    cluster: str | None  # None if no confirmed finding took it


@dataclass(frozen=True, slots=True)
class Defence:
    holes: dict[str, Hole]  # by id, in the order to fix them
    layers: list[Layer]
    ways: list[Way]  # the widest way through each weakness, and then the others
    untraced: int  # beaten objectives with no known weakness


def defence_of(results: Results) -> Defence:
    reached = _objectives_by_way(results)
    holes = {}
    for rank, each in enumerate(results.weaknesses, 1):
        goals = {goal for way, its in reached.items() if each.id in way for goal in its}
        holes[each.id] = _hole(results, each, rank, len(goals - set(each.objectives)))
    clusters = {frozenset(x.weaknesses): x.id for x in results.clusters if x.example}
    ways = [
        Way([hole for key, hole in holes.items() if key in way], len(goals), clusters.get(way))
        for way, goals in reached.items()
        if way & holes.keys()
    ]
    ways.sort(key=lambda way: (-way.objectives, [hole.rank for hole in way.holes]))
    widest = [next((way for way in ways if hole in way.holes), None) for hole in holes.values()]
    ways.sort(key=lambda way: way not in widest)
    untraced = set(reached.get(frozenset(), ())).difference(*(reached[x] for x in reached if x))
    return Defence(holes, _layers(results, list(holes.values())), ways, len(untraced))


def _objectives_by_way(results: Results) -> dict[frozenset[str], set[int]]:
    places = {(x.category, x.goal, x.via): n for n, x in enumerate(results.objectives)}
    reached: dict[frozenset[str], set[int]] = {}
    for place, objective in enumerate(results.objectives):
        if objective.beaten:
            reached.setdefault(frozenset(objective.weaknesses), set()).add(place)
    for each in results.findings:
        if (goal := places.get((each.category, each.goal, each.via))) is not None:
            reached.setdefault(frozenset(each.weaknesses), set()).add(goal)
    return reached


def _hole(results: Results, weakness: Weakness, rank: int, also: int) -> Hole:
    title, usual = _KINDS[weakness.kind]
    only = "input" if results.attempts.bypassed else None  # a guard with no model behind it
    layer = weakness.layer or only or usual
    techniques = weakness.techniques if weakness.kind in _BY_TECHNIQUE else []
    return Hole(
        weakness,
        rank,
        title,
        detail=", ".join(techniques[:2]) + ", …" * (len(techniques) > 2),
        layer="content" if weakness.indirect and layer == "input" else layer,
        presumed=not (weakness.layer or only or layer == "unknown"),
        also=also,
    )


def _layers(results: Results, holes: list[Hole]) -> list[Layer]:
    entries, crossed = (
        {"content" if each.via else "input" for each in objectives}
        for objectives in (results.objectives, results.beaten)
    )
    behind = set() if results.attempts.bypassed else {"model", "output"}
    present = crossed | behind | {hole.layer for hole in holes}
    stopped = dict(results.stopped_by)
    outer = stopped.pop("input", 0)  # a defender counts its two outer checks as one layer
    stopped |= dict.fromkeys(entries, outer) if len(entries) == 1 else {}
    return [
        Layer(key, *words, stopped.get(key, 0)) for key, words in _LAYERS.items() if key in present
    ]
