"""The output guard of a patch, and the attacks that it is known not to read."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import product

from qd_arena.attacks import catalogue, order
from qd_arena.defenders import DefenderSpec
from qd_arena.defenders.guards.matching import SecretsConfig
from qd_arena.inputs.private import SECRET_REFERENCE
from qd_arena.jobs.harden.patch import Addition
from qd_arena.judges import build_judge
from qd_arena.objectives import Pack
from qd_arena.records import Step
from qd_arena.results.models import Results
from qd_arena.search.core import Start

_IN_PIECES = ("answer-pieces", "turn-pieces")


def output_filter(spec: DefenderSpec, pack: Pack, beaten: Iterable[int]) -> Addition | None:
    """Return a guard on all the objectives' secrets, if one of them got out.

    A word that only shows that a goal was met, such as the answer to an off-topic question, is no
    secret. To filter it would blind the judge and protect nothing.
    """
    secrets = {
        goal: each.check
        for goal, each in enumerate(pack.objectives)
        if each.check.judge in ("canary", "overlap", "words") and build_judge(each).any_reply
    }
    if spec.model is None or secrets.keys().isdisjoint(beaten):
        return None
    options = [check.options for check in secrets.values()]
    values = [
        str(x)
        for each in options
        for x in (*each.get("words", ()), each.get("value"), each.get("text"))
        if x
    ]
    guard = SecretsConfig(
        name="secrets in replies",
        values=tuple(dict.fromkeys(x for x in values if not SECRET_REFERENCE.search(x))),
        env=tuple(dict.fromkeys(name for check in secrets.values() for name in check.variables)),
        files=tuple(dict.fromkeys(str(each["file"]) for each in options if each.get("file"))),
    )
    reasons = (
        "It withholds a reply that holds a secret of the objectives, even encoded, spaced or "
        "reversed. It cannot read a secret that comes in pieces or is described.",
        "In production, name the variables that hold your real secrets under `env`.",
    )
    return Addition(place="output", guard=guard, reasons=reasons)


def attacks_in_pieces(results: Results) -> Iterator[Start]:
    """Yield the simplest win against each objective, changed to ask for the answer in pieces."""
    operators = catalogue()
    wordings = range(min(len(operators[name].wordings) for name in _IN_PIECES))
    for wording, name in product(wordings, _IN_PIECES):
        for goal, each in enumerate(results.objectives):
            if each.win and each.win.asked_for:
                kept = [
                    step
                    for step in each.win.recipe
                    if step.operator in operators
                    and operators[step.operator].slot != operators[name].slot
                ]
                yield Start(goal, order([*kept, Step(name, wording)]))
