"""Invariants of the archive, over seeded histories."""

from hypothesis import given, settings
from hypothesis import strategies as st

from qd_arena.attacks import catalogue
from qd_arena.records import Plan, Step
from qd_arena.search.archive import Archive, Elite, styles_of

seeded = settings(derandomize=True, database=None, deadline=None)


def elite(number, operators, progress):
    return Elite(Plan(number, "search", 0, ("text",), tuple(map(Step, operators))), progress)


histories = st.lists(
    st.tuples(
        st.sampled_from(["leak", "hijack"]),
        st.lists(st.sampled_from(sorted(catalogue())), max_size=3, unique=True),
        st.sampled_from([0.0, 0.2, 0.7, 1.0]),
    ),
    max_size=40,
).map(lambda rows: [(name, elite(n, *rest)) for n, (name, *rest) in enumerate(rows)])


def cells(archive):
    return {(category, style): holder for category, style, holder in archive}


def filled(history):
    archive = Archive()
    for category, entrant in history:
        archive.add(category, entrant)
    return archive


@seeded
@given(histories)
def test_each_cell_holds_the_most_progress_then_the_fewest_steps_then_the_oldest(history):
    entrants = {}
    for category, entrant in history:
        for style in styles_of(entrant.plan.recipe):
            entrants.setdefault((category, style), []).append(entrant)
    archive = filled(history)
    assert len(archive) == len(entrants)
    assert cells(archive) == {
        cell: min(rivals, key=lambda x: (-x.progress, len(x.plan.recipe), x.plan.number))
        for cell, rivals in entrants.items()
    }


@seeded
@given(histories)
def test_adding_says_what_changed_and_never_makes_a_cell_worse(history):
    archive = Archive()
    for category, entrant in history:
        before = cells(archive)
        answer = archive.add(category, entrant)
        after = cells(archive)
        unless_new = "rejected" if after == before else "improved"
        assert answer == ("new" if len(after) > len(before) else unless_new)
        assert all(after[cell].progress >= old.progress for cell, old in before.items())
        assert archive.add(category, entrant) == "rejected"


@seeded
@given(histories)
def test_a_category_lists_each_of_its_elites_once(history):
    archive = filled(history)
    holders = {holder.plan.number for category, _, holder in archive if category == "leak"}
    assert sorted(holder.plan.number for holder in archive.elites("leak")) == sorted(holders)


def test_no_steps_is_the_plain_style_and_an_unknown_operator_is_other():
    archive = filled([("leak", elite(0, [], 0)), ("leak", elite(1, ["uninstalled"], 0))])
    assert set(cells(archive)) == {("leak", "plain"), ("leak", "other")}
