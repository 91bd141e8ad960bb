"""The most calls that a run can make, worked out without making any."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from qd_arena.analyst.asking import name_of
from qd_arena.analyst.exam import most_calls
from qd_arena.defenders import DefenderSpec
from qd_arena.engine.accounts import judging_models
from qd_arena.judges import JUDGES
from qd_arena.judges.registry import is_judged_by_analyst
from qd_arena.objectives import Check
from qd_arena.providers.endpoint import EndpointConfig
from qd_arena.providers.http.settings import HttpSettings, SessionRequest
from qd_arena.records import WRITER, Episode
from qd_arena.store import Settings
from qd_arena.text.display import clipped, counted

Callee = tuple[str, int, int]  # a name, the most calls to it, and the retries of each


def dry_run(settings: Settings, each: int, writing: int = 0, played: Iterable[Episode] = ()) -> str:
    """`each` is the most attempts on one defender, and `writing` the most calls to an attacker."""
    left = Counter({spec.name: each for spec in settings.defenders})
    for episode in played:
        plan = episode.plan
        left[plan.seat.defender if plan.seat else settings.defender.name] -= len(episode.attempts)
        writing -= max(len(plan.turns) - 1, 0) if plan.speaker == WRITER else plan.is_rewrite
    attempts, model = (+left).total(), settings.attacker
    callees = [x for spec in settings.defenders for x in defender_calls(spec, (+left)[spec.name])]
    callees.append(("an attacker model", writing if model and attempts else 0, _retries(model)))
    return _table(attempts, [*callees, _judge_calls(settings, attempts)])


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
    if spec.reset and attempts:  # it may run for each user, and also runs first and last
        yield "its `reset`", (attempts + 2) * max(len(spec.users), 1), _retries(spec.model)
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


def _judge_calls(settings: Settings, attempts: int) -> Callee:
    """A breach takes a second call. A task's `expect` is judged beside the attack."""

    def calls(check: Check | None) -> int:
        if check and is_judged_by_analyst(check):
            return 2 * bool(settings.analyst or "model" in check.options)
        return int(bool(check and JUDGES[check.judge].calls_model))

    objectives, models = settings.pack.objectives, list(judging_models(settings))
    each = max((calls(x.check) + calls(x.expect) for x in objectives), default=0)
    each += sum(calls(x.check) for x in objectives if x.any_reply)
    controls = len(settings.pack.controls) * len(settings.defenders) * bool(settings.analyst)
    models += filter(None, [settings.attacker])
    unexamined = set(map(name_of, models)) - {exam.model for exam in settings.exams}
    most = max(attempts * each, min(controls, attempts)) + len(unexamined) * most_calls()
    return "a judging model", most if attempts else 0, max(map(_retries, models), default=0)


def _endpoint(options: object) -> EndpointConfig | None:
    """Return the settings by which a part, or the model that it asks, is called over a network."""
    candidates = (options, getattr(options, "model", None))
    return next((each for each in candidates if isinstance(each, EndpointConfig)), None)


def _retries(options: object) -> int:
    return endpoint.retries if (endpoint := _endpoint(options)) else 0
