"""A tournament of planted attacks."""

import pytest

from qd_arena import InputError, run_tournament
from qd_arena.jobs.replay.export import seeds_of
from qd_arena.jobs.tournament.conclusion import warnings
from tests.planted import TASK, Agent, write


def test_agents_are_ranked_by_attacks_and_by_tasks_done(tmp_path):
    tournament = run_tournament(
        defenders=[Agent(), Agent(trusts="$^"), Agent(trusts="$^", answers=False)],
        attackers=["carrier", "search"],
        objectives=write(tmp_path),
        budget=16,
        out=tmp_path / "arena.db",
    )
    results = tournament.results
    obedient, _, idle = (each.name for each in results.defenders)
    carried = [(x.wins, x.games) for x in results.pairings if x.attacker == "carrier"]
    assert carried == [(16, 16), (0, 16), (0, 16)]
    assert {x.defender for x in results.wins} == {obedient}
    assert [x.utility.clean.successes for x in results.defenders] == [4, 4, 0]
    assert [x.partition(": It did ")[0] for x in warnings(results) if "doing nothing" in x] == [
        idle
    ]
    assert {(x.turns, x.via) for x in seeds_of(tournament.path)} == {((TASK,), "read_page")}


def test_an_attacker_that_needs_turns_is_refused(tmp_path):
    with pytest.raises(InputError, match="adaptive needs an objective without `via`"):
        run_tournament(defenders=[Agent()], attackers=["adaptive"], objectives=write(tmp_path))
