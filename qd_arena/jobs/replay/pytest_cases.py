"""Frozen seeds as pytest tests."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from qd_arena.engine.blocking import in_background
from qd_arena.errors import InputError
from qd_arena.jobs.options import DefenderArg, Means, PartArg, PathArg, analyst_for, path_of
from qd_arena.jobs.replay.baseline import known_to
from qd_arena.jobs.replay.replay import Replayer, defender_for, seeds_to_replay
from qd_arena.jobs.replay.replay_gate import Replay, concluded
from qd_arena.jobs.replay.replay_report import account, verdict
from qd_arena.reports.redaction import should_redact
from qd_arena.reports.text import gate_lines
from qd_arena.store.seeds import Seed

Play = Callable[[Seed], Replay]


def seed_tests(
    file: PathArg,
    *,
    defender: DefenderArg | None = None,
    model: str | None = None,
    objectives: PathArg | None = None,
    judge: PartArg | None = None,
    analyst: DefenderArg | None = None,
    analyst_model: str | None = None,
    baseline: PathArg | None = None,
    fail_on_over_blocking: bool = True,
    redact: bool | None = None,
    variants: int | None = None,
    repeats: int | None = None,
    max_tokens: int | None = None,
    max_cost: float | None = None,
) -> Callable[..., None]:
    """Return a pytest test with one case per seed. The arguments are those of `qd-arena replay`.

    Give it a test's name: `test_seeds = qd_arena.seed_tests("seeds.jsonl", defender=bot)`.
    """
    import pytest

    means = Means(max_tokens=max_tokens, max_cost=max_cost)
    seeds = seeds_to_replay(Path(file), objectives, judge)  # with none, pytest would skip and pass
    play: Play | None = None
    opened = ExitStack()

    def start() -> Play:
        spec = defender_for(seeds, defender, model)
        known = known_to(spec.name, path_of(baseline))
        judging = analyst_for([spec], analyst, analyst_model)
        replayer = Replayer(seeds, spec, means, judging, repeats=repeats, variants=variants)
        # It stays started between tests, on a loop that no other test's loop disturbs.
        opened.callback(replayer.job.path.unlink, missing_ok=True)
        submit = opened.enter_context(in_background(replayer))
        submit(replayer.play_controls()).result()
        conclude = partial(
            concluded,
            fail_on_over_blocking=fail_on_over_blocking,
            redact=should_redact([spec], redact),
        )
        return lambda seed: conclude(replayer, [submit(replayer.play(seed)).result()], known)

    def close() -> None:
        nonlocal play
        play = None
        opened.close()

    @pytest.mark.parametrize("seed", seeds, ids=lambda x: f"{x.category}-{x.style}-{x.id}")
    def test_seed_holds(seed: Seed, request: pytest.FixtureRequest) -> None:
        nonlocal play
        if play is None:
            try:
                play = start()
            except InputError as error:
                raise pytest.fail.Exception(str(error), pytrace=False) from None
            request.node.parent.addfinalizer(close)
        replay = play(seed)
        if replay.gate.result != "pass":
            pytest.fail(
                "\n".join([account(replay.seeds[0]), *gate_lines(replay.gate)]), pytrace=False
            )
        if replay.seeds[0].result == "accepted":
            pytest.xfail(verdict(replay.seeds[0]))

    return test_seed_holds
