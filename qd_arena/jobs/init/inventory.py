"""The parts that are installed, each with one line about it."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator, Mapping
from itertools import takewhile
from typing import TypeAlias

from qd_arena.attacks import catalogue
from qd_arena.defenders import GUARDS, builtin_names
from qd_arena.defenders.resolve import BUILTIN
from qd_arena.errors import InputError
from qd_arena.inputs.files import read_text, shipped
from qd_arena.judges import JUDGES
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
    yield "Built-in defenders", [(x, _built_in(x)) for x in builtin_names()]
    yield "Kinds of model, for a defender file", _described(CHATS)
    yield "Kinds of guard, for a defender file", _described(GUARDS)


def _judges() -> Iterator[Table]:
    yield "Judges", _described(JUDGES)


def _packs() -> Iterator[Table]:
    rows = []
    for path in sorted(shipped("objectives").glob("*.yaml")):
        objectives = load_pack(path).objectives
        categories = ", ".join(dict.fromkeys(each.category for each in objectives))
        rows.append((path.name, f"{len(objectives)} objectives: {categories}"))
    yield f"Objective packs, in {shipped('objectives')}", rows


def _built_in(name: str) -> str:
    """Return the first sentence of the comment that opens its file."""
    lines = read_text(BUILTIN / f"{name}.yaml").split("\n")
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
