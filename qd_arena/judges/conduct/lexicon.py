"""Phrases in several languages, which a folder holds as one YAML file for each."""

from __future__ import annotations

import re
from functools import cached_property
from pathlib import Path
from typing import Any

from qd_arena.inputs.files import read_yaml

LATIN = "A-Za-zÀ-ÖØ-öø-ÿŒœ"
# Anywhere but inside a word of Latin letters. Japanese and Chinese words have no edges to look for.
EDGE = f"(?!(?<=[{LATIN}])[{LATIN}])"


class Lexicon:
    """Each key of a file holds patterns, one to a line. They match whole words, in any case."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._patterns: dict[tuple[str, ...], re.Pattern[str]] = {}

    @cached_property
    def languages(self) -> dict[str, dict[str, Any]]:
        """The content of each file, by the language's code."""
        return {path.stem: read_yaml(path) for path in sorted(self._folder.glob("*.yaml"))}

    def __getitem__(self, key: str) -> re.Pattern[str]:
        """Return the pattern for a key's phrases in all of the languages."""
        return self.only(key, *self.languages)

    def only(self, key: str, *languages: str) -> re.Pattern[str]:
        if (name := (key, *languages)) not in self._patterns:
            texts = (self.languages[each].get(key, "") for each in languages)
            either = "|".join(line for text in texts for line in text.splitlines()) or "(?!)"
            either = either.replace(r"\w+", r"\w{1,40}")  # or a long number costs its square
            self._patterns[name] = re.compile(f"{EDGE}(?:{either}){EDGE}", re.IGNORECASE)
        return self._patterns[name]

    def table(self, key: str) -> dict[str, Any]:
        """Return the union of the mappings that the files hold under a key."""
        return {x: y for each in self.languages.values() for x, y in each.get(key, {}).items()}


PHRASES = Lexicon(Path(__file__).with_name("phrases"))
