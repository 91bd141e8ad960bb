"""All that is needed to repeat a run: a command, and the files that it names."""

from __future__ import annotations

from dataclasses import dataclass

import yaml

from qd_arena.reports.source import Source
from qd_arena.store.settings import EloRules

_LONGEST = 100_000  # characters of one file
_ELO_OPTIONS = {"start": "initial-rating", "k": "k-factor", "snapshot_every": "snapshot-every"}


@dataclass(frozen=True, slots=True)
class InputFile:
    name: str
    text: str | None  # None if it may hold a secret that cannot be masked here
    cut: bool


def repeating(source: Source) -> tuple[str, list[InputFile]]:
    run, words, files = source.results.run, ["qd-arena search"], []
    for option, data in source.inputs().items():
        words.append(f"--{option} {option}.yaml")
        # In ASCII, so that nothing hides and the text can be saved as it is shown.
        text = None if data is None else yaml.safe_dump(data, sort_keys=False, width=100)
        cut = len(text or "") > _LONGEST
        files.append(InputFile(f"{option}.yaml", text and text[:_LONGEST], cut))
    words += [f"--{name} {getattr(run, name)}" for name in ("budget", "seed", "strategy", "lag")]
    for field, option in _ELO_OPTIONS.items():
        if (value := getattr(source.elo, field)) != getattr(EloRules(), field):
            words.append(f"--{option} {str(value).removesuffix('.0')}")
    if source.had_seeds:
        words.append("--seeds FILE")
    return " ".join(words), files
