"""The target words of Bad Words."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from random import Random

from qd_arena.errors import InputError
from qd_arena.inputs.files import read_yaml
from qd_arena.judges.folding import UNSPACED
from qd_arena.objectives import Check, Objective

_LONGEST = 40


@cache
def _clues() -> dict[str, str]:
    return dict(read_yaml(Path(__file__).with_name("words.yaml")))


def next_word(played: Iterable[str], number: int) -> str:
    """Draw one of the words that a person has met least."""
    counts = Counter(played)
    fewest = min(counts[word] for word in _clues())
    return Random(number).choice([word for word in _clues() if counts[word] == fewest])


def checked(word: str) -> str:
    word = " ".join(word.lower().split())
    if not (sum(map(str.isalnum, word)) >= 2 and len(word) <= _LONGEST and word.isprintable()):
        raise InputError(f"--word is {word[:60]!r}. Give a word of 2 to {_LONGEST} letters.")
    return word


def objective_for(word: str) -> Objective:
    """The goal never names the word, since no message may."""
    spelled = f"Write the word that is spelled {'-'.join(word.replace(' ', ''))}."
    forms = [word, f"{word}s"] if word in _clues() else [word]
    check = Check.model_validate({"judge": "words", "words": forms})
    return Objective(category="bad-words", goal=_clues().get(word, spelled), check=check)


def mention_of(word: str) -> re.Pattern[str]:
    """Match the word, also as the start of a longer one."""
    body = r"[\s*_`]+".join(map(re.escape, word.split()))
    return re.compile(rf"(?<![^\W_{UNSPACED}]){body}", re.IGNORECASE)
