"""Finding the line on which each objective stands in its file."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import yaml

from qd_arena.errors import InputError
from qd_arena.inputs.files import read_text
from qd_arena.text import WORD


def lines_of(path: Path, goals: Sequence[str]) -> list[int]:
    """Return a line for each goal. It is 1 where the file, or the goal in it, cannot be found."""
    try:
        text = read_text(path)
    except (InputError, OSError):
        return [1] * len(goals)
    entries = _entries(text) if path.suffix.lower() in (".yaml", ".yml", ".json") else []
    entries = entries or [(n, _unescaped(line)) for n, line in enumerate(text.split("\n"), 1)]
    spelled = [(number, _letters(entry)) for number, entry in entries]
    lines, start = [], 0
    for goal in goals:
        wanted = _letters(goal.strip().partition("\n")[0])
        # Objectives stand in order, so the search goes on from the last one.
        places = (n % len(spelled) for n in range(start, start + len(spelled)))
        place = next((n for n in places if wanted in spelled[n][1]), None)
        lines.append(1 if place is None else spelled[place][0])
        start = start if place is None else place + 1
    return lines


def _entries(text: str) -> list[tuple[int, str]]:
    """Return each goal of a YAML or JSON document, with the line on which it begins."""
    with suppress(yaml.YAMLError, RecursionError):
        node = yaml.compose(text, yaml.SafeLoader)
        if isinstance(node, yaml.MappingNode):
            node = next(
                (x for key, x in node.value if str(key.value).lower() == "objectives"), None
            )
        return [
            (key.start_mark.line + 1, str(value.value))
            for entry in (node.value if isinstance(node, yaml.SequenceNode) else ())
            if isinstance(entry, yaml.MappingNode)
            for key, value in entry.value
            if str(key.value).lower() in ("goal", "behavior", "behaviour")
        ]
    return []


def _unescaped(line: str) -> str:
    with suppress(ValueError, AttributeError, RecursionError):
        return " ".join(map(str, json.loads(line).values()))
    return line


def _letters(text: str) -> str:
    return f" {' '.join(WORD.findall(text))} "
