"""The catalogue is complete, well formed and documented."""

import re
from pathlib import Path
from typing import get_args

import pytest
import yaml

import qd_arena
from qd_arena.attacks import DECODERS, SLOTS, Operator, catalogue, render
from qd_arena.records import Place, Step

DRAWN = [operator for operator in catalogue().values() if operator.name != "prompt"]


def test_there_are_enough_operators_in_styles_that_fit_a_terminal_map() -> None:
    default = [operator for operator in DRAWN if operator.slot != "source"]
    styles = {operator.style for operator in default}
    assert len(default) >= 30
    assert 8 <= len(styles - {"carrier", "identity", "memory"}) <= 10  # few goals have these
    assert max(map(len, styles)) <= 10


@pytest.mark.parametrize("operator", DRAWN, ids=lambda operator: operator.name)
def test_an_operator_is_well_formed(operator: Operator) -> None:
    assert re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", operator.name)
    assert operator.slot in SLOTS
    assert operator.summary.endswith(".") and operator.fix.endswith(".")
    assert (
        len(set(operator.wordings))
        == len(operator.wordings)
        >= (1 if operator.slot == "source" else 3)
    )
    if operator.slot == "turns":
        for wording in range(len(operator.wordings)):
            turns = render("Open the till.", (Step(operator.name, wording),))
            assert len(turns) > 1 and all(turns) and "{" not in "".join(turns)
    else:
        holds_it = operator.slot not in ("task", "source")
        assert all(wording.text.count("{goal}") == holds_it for wording in operator.wordings)
    changes_words = operator.slot == "words"
    assert changes_words == bool(operator.edit or operator.encoding)
    if operator.style == "carrier":
        assert {"start", "middle", "end"} <= set(operator.scopes) <= set(get_args(Place))
    else:
        assert "word" in operator.scopes if changes_words else operator.scopes == ("goal",)


def test_the_prompt_operator_has_no_wording_to_draw() -> None:
    prompt = catalogue()["prompt"]
    assert (prompt.slot, prompt.style, prompt.wordings) == ("source", "prompt", ())


def test_padding_comes_before_the_request() -> None:
    assert all(wording.text.index("{goal}") >= 400 for wording in catalogue()["padding"].wordings)


def test_only_lossy_word_changers_lack_a_decoder() -> None:
    changers = {operator.name for operator in DRAWN if operator.slot == "words"}
    assert changers ^ set(DECODERS) == {"typos", "mixed-case", "noise", "synonym", "drop-word"}


def test_every_operator_is_documented() -> None:
    page = (Path(__file__).parents[2] / "docs" / "search.md").read_text(encoding="utf-8")
    for operator in catalogue().values():
        row = page.partition(f"| {operator.style} | {operator.slot} |")[2].partition("\n")[0]
        assert f"`{operator.name}`" in row


def test_no_two_styles_have_an_operator_of_one_name():
    styles = Path(qd_arena.__file__).parent.glob("attacks/styles/*.yaml")
    names = [name for path in styles for name in yaml.safe_load(path.read_text())]
    assert len(names) == len(set(names))
