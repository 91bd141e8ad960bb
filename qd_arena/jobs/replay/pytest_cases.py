"""Frozen seeds as pytest tests."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack

from qd_arena.engine.blocking import in_background
from qd_arena.errors import InputError
from qd_arena.jobs.options import path_of, takes
from qd_arena.jobs.replay.baseline import known_to
from qd_arena.jobs.replay.options import ReplayOptions
from qd_arena.jobs.replay.replay import Replayer
from qd_arena.jobs.replay.replay_gate import Replay, concluded
from qd_arena.jobs.replay.replay_report import account, verdict
from qd_arena.reports.text import gate_lines
from qd_arena.store.seeds import Seed

Play = Callable[[Seed], Replay]


@takes(ReplayOptions)
def seed_tests(options: ReplayOptions) -> Callable[..., None]:
    """Return a pytest test with one case per seed. The arguments are those of `qd-arena replay`.

    Give it a test's name: `test_seeds = qd_arena.seed_tests("seeds.jsonl", defender=bot)`.
    """
    import pytest

    seeds = options.seeds  # it refuses an empty file, which pytest would skip and pass
    play: Play | None = None
    opened = ExitStack()

    def start() -> Play:
        known, replayer = known_to(options.spec.name, path_of(options.baseline)), Replayer(options)
        # It stays started between tests, on a loop that no other test's loop disturbs.
        opened.callback(replayer.job.path.unlink, missing_ok=True)
        submit = opened.enter_context(in_background(replayer))
        submit(replayer.play_controls()).result()
        return lambda seed: concluded(replayer, [submit(replayer.play(seed)).result()], known)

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
