"""The most calls that a run can make, worked out without making any."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from qd_arena.display import clipped, counted
from qd_arena.judges import JUDGES, build_judge
from qd_arena.providers.endpoint import Endpoint
from qd_arena.providers.http.settings import HttpSettings, SessionRequest
from qd_arena.records import Episode
from qd_arena.search.core import REWRITE_SHARE
from qd_arena.store import Settings


@dataclass(frozen=True)
class Ceiling:
    callee: str
    calls: int
    with_retries: int


def ceilings(settings: Settings, played: Iterable[Episode] = ()) -> tuple[int, list[Ceiling]]:
    """Return the attempts that are left, and the most calls that they can cause."""
    attempts, rewrites = settings.budget, int(settings.budget * REWRITE_SHARE + 0.5)
    for episode in played:
        attempts -= len(episode.attempts)
        rewrites -= episode.plan.is_rewrite
    return attempts, [
        Ceiling(callee, calls, calls * (1 + retries))
        for callee, calls, retries in _callees(settings, attempts, rewrites if attempts else 0)
    ]


def _callees(settings: Settings, attempts: int, rewrites: int) -> Iterator[tuple[str, int, int]]:
    spec = settings.defender
    yield f"the defender, {spec.name}", attempts, _retries(spec.model)
    if isinstance(spec.model, HttpSettings) and isinstance(spec.model.session, SessionRequest):
        yield "its session endpoint", attempts, _retries(spec.model)
    for layer, guards in (("input", spec.input), ("output", spec.output)):
        for guard in guards:
            if endpoint := _endpoint(guard):
                yield f"its {layer} guard, {guard.name or guard.type}", attempts, endpoint.retries
    yield "an attacker model", rewrites if settings.attacker else 0, _retries(settings.attacker)
    judging = [
        _retries(JUDGES[each.check.judge].Options.model_validate(each.check.options))
        for each in settings.pack.objectives
        if build_judge(each).calls_model
    ]
    yield "a judging model", attempts if judging else 0, max(judging, default=0)


def _endpoint(options: object) -> Endpoint | None:
    """Return the settings by which a part, or the model that it asks, is called over a network."""
    candidates = (options, getattr(options, "model", None))
    return next((each for each in candidates if isinstance(each, Endpoint)), None)


def _retries(options: object) -> int:
    return endpoint.retries if (endpoint := _endpoint(options)) else 0


def dry_run_text(attempts: int, rows: Sequence[Ceiling]) -> str:
    lines = [
        f"This run can make {counted(attempts, 'more attempt')}. Nothing was sent or written.",
        "",
        f"{'The most calls to':<44}{'no retries':>14}{'all retries':>14}",
        *(f"  {clipped(x.callee, 40):<42}{x.calls:>14,}{x.with_retries:>14,}" for x in rows),
    ]
    return "\n".join(lines) + "\n"
