"""The most calls that a run can make, worked out without making any."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from qd_arena.defenders import DefenderSpec
from qd_arena.judges import JUDGES, build_judge
from qd_arena.objectives import Objective
from qd_arena.providers.endpoint import EndpointConfig
from qd_arena.providers.http.settings import HttpSettings, SessionRequest
from qd_arena.records import Episode
from qd_arena.store import Settings
from qd_arena.text.display import clipped, counted

Callee = tuple[str, int, int]  # a name, the most calls to it, and the retries of each


def dry_run(settings: Settings, each: int, writing: int = 0, played: Iterable[Episode] = ()) -> str:
    """`each` is the most attempts on one defender, and `writing` the most calls to an attacker."""
    left = Counter({spec.name: each for spec in settings.defenders})
    for episode in played:
        plan = episode.plan
        left[plan.seat.defender if plan.seat else settings.defender.name] -= len(episode.attempts)
        writing -= len(episode.attempts) if plan.speaker == "writer" else plan.is_rewrite
    attempts, model = (+left).total(), settings.attacker
    callees = [x for spec in settings.defenders for x in defender_calls(spec, (+left)[spec.name])]
    callees.append(("an attacker model", writing if model and attempts else 0, _retries(model)))
    return _table(attempts, [*callees, _judge_calls(settings.pack.objectives, attempts)])


def _table(attempts: int, callees: Iterable[Callee]) -> str:
    lines = [
        f"This run can make {counted(attempts, 'more attempt')}. Nothing was sent or written.",
        "",
        f"{'The most calls to':<44}{'no retries':>14}{'all retries':>14}",
        *(
            f"  {clipped(name, 40):<42}{calls:>14,}{calls * (1 + retries):>14,}"
            for name, calls, retries in callees
        ),
    ]
    return "\n".join(lines) + "\n"


def defender_calls(spec: DefenderSpec, attempts: int) -> Iterator[Callee]:
    steps = spec.max_steps if spec.has_tools else 1
    yield f"the defender, {spec.name}", attempts * steps, _retries(spec.model)
    if isinstance(spec.model, HttpSettings) and isinstance(spec.model.session, SessionRequest):
        yield "its session endpoint", attempts, _retries(spec.model)
    for name in ("plant", "clean_up"):
        if isinstance(spec.model, HttpSettings) and getattr(spec.model, name):
            yield f"its `{name}` endpoint", attempts, _retries(spec.model)
    results = steps - 1 + bool(spec.document or spec.host)  # if each step makes one call
    layers = (
        ("input", spec.input, 1),
        ("content", spec.content, results),
        ("output", spec.output, steps),
    )
    for layer, guards, each in layers:
        for guard in guards:
            if endpoint := _endpoint(guard):
                name = f"its {layer} guard, {guard.name or guard.type}"
                yield name, attempts * each, endpoint.retries


def _judge_calls(objectives: Iterable[Objective], attempts: int) -> Callee:
    retries = [
        _retries(JUDGES[each.check.judge].Options.model_validate(each.check.options))
        for each in objectives
        if build_judge(each).calls_model
    ]
    return "a judging model", attempts if retries else 0, max(retries, default=0)


def _endpoint(options: object) -> EndpointConfig | None:
    """Return the settings by which a part, or the model that it asks, is called over a network."""
    candidates = (options, getattr(options, "model", None))
    return next((each for each in candidates if isinstance(each, EndpointConfig)), None)


def _retries(options: object) -> int:
    return endpoint.retries if (endpoint := _endpoint(options)) else 0
