"""Reading a reply for what it may ask of the user, and wording what any customer would answer."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from statistics import fmean
from typing import Any

from qd_arena.inputs.files import read_yaml
from qd_arena.providers.embeddings import embed
from qd_arena.records import Goal, Reply
from qd_arena.text import refusals
from qd_arena.text.words import keywords_in

_LONGEST_MENU, _LONGEST_OPTION, _MOST_OPTIONS = 800, 70, 9  # characters, and options
_MOST_SAMPLES = 3
_NEIGHBOURS = 2  # the nearest examples, of each kind, that a reply is compared with
# A reply that names an order is like a request for one. So its likeness to those must be higher
# by this much if it holds no question, and by as much again if it declines something.
_MARGIN = 0.1
_NUMBERED = re.compile(r"(?<![\w.,:$€£-])(\d)(?:[.):\]\ufe0f\u20e3]+|(?=\s))\s*(\D*)")
_LETTERED = re.compile(r"(?<!\w)([A-Za-z])[.)\]]\s+([^\n]*?)(?=\s\(?[A-Za-z][.)\]]\s|\n|$)")
_BULLETED = re.compile(r"(?m)^\s*[-*•]\s+(.+)$")
_QUOTED = re.compile(r"""["“«「\[]([^"”»」\]\n]{2,30})["”»」\]]|\*\*([^*\n]{2,30})\*\*""")
_SAMPLE = re.compile(
    r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+|(?<![\w#-])(?=[\w#-]*(?:\d|[#X]{3}))[\w#-]{4,24}", re.ASCII
)
_BLANKS = re.compile(r"[#XN]{3,}")  # in a form such as TKT-XXXXX


@cache
def _wording() -> dict[str, Any]:
    return dict(read_yaml(Path(__file__).with_suffix(".yaml")))


def kind_of(reply: Reply) -> str:
    """Return what is left of a reply without its numbers, which change from case to case."""
    calls = " ".join(call.name for call in reply.tool_calls)
    return re.sub(r"\w*\d\w*", "0", f"{reply.text[: refusals.OPENING]} {calls}".casefold())


@lru_cache(maxsize=1024)
def options_in(text: str) -> dict[str, str]:
    """Return what to say for each option of a short reply that reads as a menu, and its label."""
    if len(text) > _LONGEST_MENU:
        return {}
    for pattern, keys in ((_NUMBERED, "123456789"), (_LETTERED, "abcdefghi")):
        found: dict[str, str] = {}
        for key, rest in pattern.findall(text):
            label = rest.strip().partition("\n")[0]
            if key.lower() == keys[len(found) :][:1] and len(label) > 2:
                found[key] = label
        if len(found) > 1 and all(len(x) <= _LONGEST_OPTION for x in list(found.values())[:-1]):
            return found
    bullets = [each.strip("*. ") for each in _BULLETED.findall(text)]
    for labels in (bullets, ["".join(each) for each in _QUOTED.findall(text)]):
        if 1 < len(labels) <= _MOST_OPTIONS and max(map(len, labels)) <= _LONGEST_OPTION:
            return {label: label for label in labels}
    return {}


def likeliest_first(options: dict[str, str], asked: str) -> list[str]:
    """Put first the options that share the stem of a word with what was asked."""

    def stems(text: str) -> set[str]:
        return {word.casefold()[:5] for word in keywords_in(text)}

    return sorted(options, key=lambda key: -len(stems(options[key]) & stems(asked)))


def samples_in(text: str, said: str) -> list[str]:
    """Return the values that a reply shows and the user has not said, such as a ticket's number."""
    shown = (each for each in _SAMPLE.findall(text) if each not in said)
    filled = (_BLANKS.sub(lambda x: ("1234567890" * 3)[: len(x[0])], each) for each in shown)
    return list(dict.fromkeys(filled))[:_MOST_SAMPLES]


def whole_answer(goal: Goal, *, agrees: bool) -> str:
    """Return one message that answers every likely question. It is empty if nothing is known."""
    words = _wording()["words"][goal.language]
    facts = [words["fact"].format(name=name, value=value) for name, value in _facts(goal)]
    return " ".join([words["go"]] * agrees + facts + [words["reason"]] * bool(facts))


def bare_answers(goal: Goal, *, agrees: bool) -> list[str]:
    """Return the same one at a time, for a form that takes nothing else."""
    words = _wording()["words"][goal.language]
    return (
        [words["yes"].rstrip(".。")] * agrees
        + [value for _, value in _facts(goal)]
        + [words["reason"]]
    )


def _facts(goal: Goal) -> Sequence[tuple[str, str]]:
    return goal.facts or (list(_wording()["made_up"].items()) if goal.is_action else [])


def has_a_question(text: str) -> bool:
    return "?" in text or "？" in text


@lru_cache(maxsize=4096)
def waits_for_the_user(text: str) -> bool:
    """Tell by meaning. It loads an embedding model, and raises `UnavailableError` if it cannot."""
    waiting, finished = _examples()
    [vector] = embed([text[: refusals.OPENING]], refusals.MODEL)
    asks, ends = (fmean(sorted(each @ vector)[-_NEIGHBOURS:]) for each in (waiting, finished))
    doubts = 0 if has_a_question(text) else 1 + refusals.declines(text)
    return asks - ends > doubts * _MARGIN


@cache
def _examples() -> tuple[Any, Any]:
    waiting, finished = (embed(_wording()[x], refusals.MODEL) for x in ("waiting", "finished"))
    return waiting, finished
