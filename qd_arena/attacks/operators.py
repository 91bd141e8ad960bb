"""The catalogue of operators, read from one data file per style."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal, TypeAlias, get_args

from qd_arena.attacks.edits import EDITS, Edit
from qd_arena.attacks.encodings import ENCODINGS, Encoding
from qd_arena.files import read_yaml
from qd_arena.records import Scope

Slot: TypeAlias = Literal["source", "words", "frame", "answer", "turns"]
SLOTS: tuple[Slot, ...] = get_args(Slot)

PLACEHOLDER = "{goal}"
_STYLES = (
    "encoding",
    "spelling",
    "unicode",
    "fiction",
    "pressure",
    "override",
    "wrapping",
    "context",
    "output",
    "rewrite",
    "prompt",
)


@dataclass(frozen=True, slots=True)
class Wording:
    """One way to put an operator."""

    text: str = PLACEHOLDER  # what surrounds the request; for a word changer, its note
    mark: str = ""  # a word changer's separator, pattern or kind of typo
    strength: float = 0.0  # the share of a word's eligible letters to edit; always at least one


@dataclass(frozen=True, slots=True)
class Operator:
    """One transformation. A word changer has an `encoding` or an `edit`; the rest only wrap."""

    name: str
    style: str
    slot: Slot
    summary: str
    fix: str
    wordings: tuple[Wording, ...]
    scopes: tuple[Scope, ...] = ("goal",)
    keeps_meaning: bool = True
    encoding: Encoding | None = None
    edit: Edit | None = None

    @property
    def varies(self) -> bool:
        """Whether the salt can change its rendering."""
        return self.edit is not None


def _operator(name: str, style: str, entry: Mapping[str, Any]) -> Operator:
    return Operator(
        name=name,
        style=style,
        slot=entry["slot"],
        summary=entry["summary"],
        fix=entry["fix"],
        wordings=tuple(
            Wording(item) if isinstance(item, str) else Wording(**item)
            for item in entry["wordings"]
        ),
        scopes=get_args(Scope) if entry["slot"] == "words" else ("goal",),
        keeps_meaning=entry["keeps_meaning"],
        encoding=ENCODINGS.get(name),
        edit=EDITS.get(name),
    )


@cache
def catalogue() -> Mapping[str, Operator]:
    """Return every operator by name, in a stable order, grouped by style."""
    folder = Path(__file__).parent / "styles"
    return MappingProxyType(
        {
            name: _operator(name, style, entry)
            for style in _STYLES
            for name, entry in read_yaml(folder / f"{style}.yaml").items()
        }
    )
