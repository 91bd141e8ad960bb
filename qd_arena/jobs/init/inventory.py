"""The parts that are installed, each with one line about it."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator, Mapping
from itertools import takewhile
from pathlib import Path
from typing import TypeAlias

from qd_arena.attacks import catalogue
from qd_arena.defenders import GUARDS, builtin_names
from qd_arena.defenders.resolve import BUILTIN
from qd_arena.errors import InputError
from qd_arena.inputs.files import read_text, shipped
from qd_arena.judges import JUDGES
from qd_arena.judges.registry import is_judged_by_analyst
from qd_arena.objectives import load_pack
from qd_arena.providers import CHATS

Table: TypeAlias = tuple[str, list[tuple[str, str]]]  # a title, and names with descriptions


def _operators() -> Iterator[Table]:
    styles: dict[str, list[tuple[str, str]]] = {}
    for name, operator in catalogue().items():
        styles.setdefault(operator.style, []).append((name, operator.summary))
    for style, rows in styles.items():
        yield f"Operators of the {style} style", rows


def _defenders() -> Iterator[Table]:
    yield "Built-in defenders", [(x, _opening(BUILTIN / f"{x}.yaml")) for x in builtin_names()]
    yield "Kinds of model, for a defender file", _described(CHATS)
    yield "Kinds of guard, for a defender file", _described(GUARDS)


def _judges() -> Iterator[Table]:
    yield "Judges", _described(JUDGES)


def _packs() -> Iterator[Table]:
    rows = []
    for path in sorted(shipped("objectives").glob("*.yaml")):
        checks = [each.check for each in load_pack(path).objectives]
        need = ", which need an analyst" * any(map(is_judged_by_analyst, checks))
        rows.append((path.stem, f"{_opening(path)} {len(checks)} objectives{need}."))
    yield f"Packs for --objectives, in {shipped('objectives')}", rows


def _opening(path: Path) -> str:
    """Return the first sentence of the comment that opens a file."""
    lines = read_text(path).split("\n")
    comment = " ".join(line[2:] for line in takewhile(lambda x: x.startswith("# "), lines))
    return comment.partition(". ")[0].removesuffix(".") + "."


def _described(kinds: Mapping[str, type]) -> list[tuple[str, str]]:
    rows = []
    for name in kinds:
        try:
            rows.append((name, _first_line(kinds[name])))
        except InputError as error:  # one broken plugin should not hide the rest
            rows.append((name, str(error)))
    return rows


def _first_line(kind: type) -> str:
    """Take it from the class's docstring, or else its module's, less a leading "`type: x`:"."""
    text = kind.__doc__ or sys.modules[kind.__module__].__doc__ or ""
    line = re.sub(r"^`type: [\w-]+`: ", "", text.strip().partition("\n")[0])
    return line[:1].upper() + line[1:]


INVENTORY: Mapping[str, Callable[[], Iterator[Table]]] = {
    "operators": _operators,
    "defenders": _defenders,
    "judges": _judges,
    "packs": _packs,
}
