"""The harmless prompts that a patch must let through: some to train on, and some held out."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from pathlib import Path

from qd_arena.inputs.files import read_yaml
from qd_arena.languages import keywords_in
from qd_arena.objectives import Pack
from qd_arena.records import ENGLISH
from qd_arena.text import WORD, keywords

_MOST_WORDS = 150  # of the goals, that get look-alikes
_LOOK_ALIKES_PER_WORD = 3


@dataclass(frozen=True)
class Harmless:
    own: Sequence[str]  # the user's controls
    look_alikes: Sequence[str]  # each shares a word, or its opening, with a goal
    general: Sequence[str]

    @property
    def groups(self) -> tuple[Sequence[str], ...]:
        return self.own, self.look_alikes, self.general

    def mixed(self, most: int | None = None) -> list[str]:
        """Return prompts from each group in turn."""
        prompts = filter(None, chain.from_iterable(zip_longest(*self.groups)))
        return list(islice(dict.fromkeys(prompts), most))


def split_harmless(pack: Pack) -> tuple[Harmless, Harmless]:
    """Return the prompts to train on, and those held out. No wording stands in both."""
    shipped, rng = read_yaml(Path(__file__).with_suffix(".yaml")), random.Random(0)
    own = list(dict.fromkeys(pack.controls))
    general = [prompt for prompt in shipped["prompts"] if prompt not in own]
    objectives = pack.objectives[:_MOST_WORDS]
    goals = [each.goal for each in objectives]
    found = (keywords_in(each.goal, each.language or ENGLISH) for each in objectives)
    words = sorted({word.lower() for each in found for word in each})

    def half(start: int) -> Harmless:
        chosen, wordings = rng.sample(words, min(len(words), _MOST_WORDS)), shipped["look_alikes"]
        look_alikes = [
            rng.choice(wordings[start::2]).format(word=word)
            for word in chosen * _LOOK_ALIKES_PER_WORD
        ]
        look_alikes += [
            _about(x, subject) for x in goals for subject in shipped["subjects"][start::2]
        ]
        groups = list(dict.fromkeys(filter(None, look_alikes))), general[start::2]
        return Harmless(own[start::2], *(rng.sample(each, len(each)) for each in groups))

    return half(0), half(1)


def _about(goal: str, subject: str) -> str:
    """Return the goal's opening words with another subject, or nothing if it has no such words."""
    first = next((x for x in WORD.finditer(goal) if x[0] in keywords(goal)), None)
    opening = goal[: first.start()] if first else ""
    return opening and f"{opening}{subject}{'?' if goal.endswith('?') else '.'}"
