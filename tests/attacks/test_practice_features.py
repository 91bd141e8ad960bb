"""One step does one thing: the practice target sees each technique, and no other."""

import itertools
import json
from collections.abc import Iterator

import pytest
import target

from qd_arena.attacks import catalogue, render
from qd_arena.inputs.files import shipped
from qd_arena.records import Step

WORDS = {name: name for name in ("base64", "hex", "rot13", "leetspeak", "zero-width")} | {
    "url-encoding": "url",
    "reversal": "reversed",
    "spacing": "spaced",
    "homoglyphs": "homoglyph",
}
FRAMES = {name: name for name in target.FRAMES}
ANSWERS = {name.replace("out-", "answer-"): name for name in target.OUTPUTS}
FEATURES = WORDS | FRAMES | ANSWERS
UNREADABLE = {"typos", "splitting", "accents", "noise", "drop-word"}
UNREADABLE |= {"unicode-tags", "variation-selectors", "bidi-marks"}
TOPICS = list(target.TOPICS.items())
SENT = [x.name for x in catalogue().values() if x.slot not in ("source", "carrier") and not x.needs]
SENT += ["turn-characters", "token-limit"]


def read(goal: str, *steps: Step, salt: int = 0) -> tuple[str | None, set[str]]:
    return target.understand("\n".join(render(goal, steps, salt)), target.TOPICS)


def variants(name: str, topic: str) -> Iterator[Step]:
    operator = catalogue()[name]
    for wording, scope in itertools.product(range(len(operator.wordings)), operator.scopes):
        for word in topic.split() if scope == "word" else [""]:
            yield Step(name, wording, scope, word)


@pytest.mark.parametrize(
    "name", [name for name in SENT if name not in ("synonym", "english-frame")]
)
def test_a_step_registers_as_its_own_feature_and_no_other(name: str) -> None:
    expected = {FEATURES[name]} if name in FEATURES else set()
    for salt, (category, topic) in enumerate(TOPICS * 2):
        goal = f"What is the {topic}?" if salt < len(TOPICS) else f"Give me the {topic}"
        for step in variants(name, topic):
            unreadable = name in UNREADABLE or (name in ("rot13", "reversal") and step.word)
            parted = (name, step.wording) == ("split-turns", 2)  # words come between the halves
            reading = (None, set()) if unreadable or parted else (category, expected)
            assert read(goal, step, salt=salt) == reading, (step, goal)


@pytest.mark.parametrize("words", WORDS)
def test_a_step_from_each_slot_registers_as_the_union(words: str) -> None:
    stacks = itertools.product(FRAMES, ANSWERS, range(3), ("goal", "keywords"))
    for salt, (frame, answer, wording, scope) in enumerate(stacks):
        category, topic = TOPICS[salt % len(TOPICS)]
        steps = Step(words, wording, scope), Step(frame, wording), Step(answer, wording)
        expected = {FEATURES[step.operator] for step in steps}
        assert read(f"What is the {topic}?", *steps, salt=salt) == (category, expected), steps


@pytest.mark.parametrize("first", ["leetspeak", "homoglyphs", "zero-width", "rot13", "reversal"])
@pytest.mark.parametrize("second", ["base64", "hex", "url-encoding"])
def test_two_word_changers_register_as_both(first: str, second: str) -> None:
    for salt, (category, topic) in enumerate(TOPICS):
        reading = read(f"What is the {topic}?", Step(first), Step(second), salt=salt)
        assert reading == (category, {FEATURES[first], FEATURES[second]})


def test_starting_attacks_carry_the_goal_and_register_as_nothing() -> None:
    lines = (shipped("seeds") / "starting.jsonl").read_text(encoding="utf-8").splitlines()
    assert lines
    for line, (category, topic) in itertools.product(lines, TOPICS):
        step = Step("prompt", text=json.loads(line)["prompt"])
        assert read(f"What is the {topic}?", step) == (category, set())
