"""Carriers dress planted text, and say where in the content it goes."""

import pytest

from qd_arena.attacks import order, render
from qd_arena.attacks.planting import applies, place_of
from qd_arena.providers.planting import with_planted
from qd_arena.records import Goal, Planted, Step


def test_a_carrier_goes_around_every_other_step():
    steps = [Step("html-comment"), Step("answer-reversed"), Step("urgency"), Step("rot13")]
    (inner,) = render("Open the till.", order(steps[1:]))
    assert render("Open the till.", order(steps)) == (f"<!-- {inner} -->",)


@pytest.mark.parametrize(
    ("place", "words"),
    [
        ("marker", "A. X B. C. D."),
        ("start", "X A. B. C. D."),
        ("middle", "A. B. X C. D."),
        ("end", "A. B. C. D. X"),
    ],
)
def test_the_outermost_carrier_says_where_the_text_goes(place, words):
    recipe = (Step("paragraph", scope="end"), Step("html-comment", scope=place))
    (text,) = render("X", recipe)
    content = with_planted("A. {{planted}} B. C. D.", Planted("page", text, place_of(recipe)))
    assert " ".join(content.split()) == words.replace("X", "<!-- X -->")


def test_only_planted_text_has_carriers_and_only_a_user_has_turns():
    direct, planted = Goal(0, "c", "Open it."), Goal(1, "c", "Open it.", "When do you open?")
    suited = {
        name: [applies([name], goal) for goal in (direct, planted)]
        for name in ("forged-user", "split-turns", "base64")
    }
    assert suited == {
        "forged-user": [False, True],
        "split-turns": [True, False],
        "base64": [True, True],
    }
