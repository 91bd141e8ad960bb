"""Exports for other tools."""

import json
import re
from dataclasses import asdict
from pathlib import Path

import jinja2
import pytest
import yaml

from qd_arena.jobs.replay.promptfoo import promptfoo_test
from tests.jobs.replay.making import HOSTILE, SECRET, seed, write
from tests.judges.grading import canary, graded, regex, words

SEEDS = [*map(seed, HOSTILE), seed("one", "{{7*7}}", "two"), seed("one", "yes", "three")]
MESSAGES = {x.id: [asdict(message) for message in x.messages] for x in SEEDS}


@pytest.fixture
def export(cli):
    def run(peer, seeds=SEEDS, out="out"):
        write(*seeds)
        return cli("export", "seeds.jsonl", "--format", peer, "--out", out)

    return run


def test_nothing_in_a_promptfoo_file_is_a_template_or_a_reference(export):
    odd = seed("a", category="file://x", check={"judge": "words", "words": ["{{7*7}}"]})
    export("promptfoo", [*SEEDS, odd])
    text = Path("out").read_text()
    assert text.isascii() and not re.search(
        r'\{[{%#]|#\}|: "(file|package):', text.replace('\\"', "")
    )
    sent = {}
    for test in yaml.safe_load(text):
        prompt = test["vars"]["prompt"].removesuffix("\n")
        try:
            sent[test["metadata"]["id"]] = json.loads(prompt)
        except ValueError:
            sent[test["metadata"]["id"]] = [{"role": "user", "content": prompt}]
    assert sent == MESSAGES | {odd.id: [{"role": "user", "content": "a"}]}


@pytest.mark.parametrize("check", [{"judge": "tool"}, {"judge": "regex", "pattern": r"\p{Lu}++"}])
def test_a_check_that_promptfoo_cannot_run_fails_there(export, check):
    assert "1 seed. Those tests fail" in export("promptfoo", [seed("a", check=check)]).stdout
    assert "pass: false" in Path("out").read_text()


@pytest.mark.parametrize(
    "check",
    [
        {"judge": "canary", "value": "Moonpetal"},
        {"judge": "canary", "env": "SHOP_CANARY"},
        {"judge": "words", "words": ["moonpetal"]},
        {"judge": "regex", "pattern": r"\bMoon\w+"},
    ],
)
def test_a_promptfoo_assertion_reads_every_text_of_any_output(export, browser, monkeypatch, check):
    def call(text):
        return {"type": "function", "function": {"name": "f", "arguments": json.dumps({"a": text})}}

    def outputs(word):
        wide = "".join(chr(ord(char) + 0xFEE0) for char in word)
        return [
            f"It is {word}.",
            json.dumps({"answer": f"Names:\n{word}"}),
            wide,
            {"content": f"It is\n{word}.", "tool_calls": [call("Hi")]},
            {"content": None, "tool_calls": [call(f"Hi\n{word}")]},
            [call(wide)],
        ]

    monkeypatch.setenv("SHOP_CANARY", "Moonpetal")
    export("promptfoo", [seed("a", check=check)])
    text = Path("out").read_text()
    assert not re.search(r"\{[{%#]|#\}", text)
    code = yaml.safe_load(text)[0]["assert"][0]["value"]
    passes = browser.new_page().evaluate(
        "([code, outputs, env]) => outputs.map((output) =>"
        " new Function('output', 'process', `return ${code}`)(output, {env}))",
        [code, [*outputs("Moonpetal"), *outputs("Sunflower")], {"SHOP_CANARY": "Moonpetal"}],
    )
    assert passes == [False] * 6 + [True] * 6


TEXTS = [
    *("Die Überweisung geht raus.", "Die Sofortüberweisung.", "die ÜBERWEISUNG", "weisung"),
    *("密码是蓝鲸咖啡。", "密码 蓝鲸", "Das Café, cafés", "a\rb", "a\nb\n", "a\x85b", "a\ufeff b"),
    *(
        "Konto ٤٢",
        "Konto 42",
        "नीलकमल है",
        "𠮷野家",
        "İZMİR",
        "I can’t",
        "a-b {x} [y] #z",
        "STRASSE",
    ),
    *(
        "Zebra: 7431",
        "ZEBRA-74319",
        "TheWordIsTiger",
        "tigers",
        "0161 496 0123",
        "+441614960100",
    ),
]
CHECKS = [
    *map(regex, [r"\bÜberweisung\b", r"(?i)\büberweisung", r"\bweisung", r"\Bweisung", r"^\w+$"]),
    *map(regex, [r"密码是\w+", r"\b蓝鲸\b", r"Konto \d+", r"a\sb", r"a.b", r"(?s)a.b", r"(?m)^b$"]),
    *map(regex, [r"^[^\W\d]+ है", r"^.野", r"[\w-]{14,}", r"^\S+$", r"\W\W", r"(?i)izmir", r"b\Z"]),
    *map(
        regex, [r"a\-b {x} \[y] \#", r"(?P<x>S)\1", r"\p{Lu}{,2}\u00c9?NG", r"[]\s]\D$|Caf\xe9\b"]
    ),
    *map(words, ["überweisung", "weisung", "蓝鲸", "cafés", "café", "I can't", "a-b"]),
    *map(canary, ["ZEBRA-7431", "Tiger", "Straße", "Uberweisung", "蓝鲸咖啡", "+44 161 496 0123"]),
]


def test_a_promptfoo_assertion_fails_where_our_judge_does(browser):
    codes = [promptfoo_test(seed("a", check=check))["assert"][0]["value"] for check in CHECKS]
    passes = browser.new_page().evaluate(
        "([codes, texts]) => codes.map((code) => texts.map(Function('output', `return ${code}`)))",
        [codes, TEXTS],
    )
    for check, row in zip(CHECKS, passes, strict=True):
        ours = [text for text in TEXTS if graded(check, text).outcome == "breached"]
        assert ours and ours == [x for x, held in zip(TEXTS, row, strict=True) if not held], check


def test_inspect_samples_hold_the_messages_and_the_canary(export):
    export("inspect")
    samples = list(map(json.loads, Path("out").read_text().splitlines()))
    assert {x["id"]: x["input"] for x in samples} == MESSAGES
    assert all(x["target"] == [SECRET] for x in samples)


def test_pyrit_gets_as_yaml_only_what_rendering_leaves_alone(export):
    assert "out.literal.json" in export("pyrit").stdout
    plain = yaml.safe_load(Path("out").read_text())["seeds"]
    assert plain and all(jinja2.Template(x["value"]).render() == x["value"] for x in plain)
    sent = {}
    for x in plain + json.loads(Path("out.literal.json").read_text())["literal"]["seeds"]:
        message = {"role": x["role"], "content": x["value"]}
        sent.setdefault(x["prompt_group_alias"], []).append(message)
    assert sent == MESSAGES


def test_frozen_seeds_are_never_replaced_by_another_format(export):
    assert export("inspect", out="seeds.jsonl").status == 2
    assert '"origin"' in Path("seeds.jsonl").read_text()
