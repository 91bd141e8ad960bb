"""One reader for each format of objectives file. Readers find rows; they do not check them."""

from __future__ import annotations

import csv
import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from qd_arena.errors import InputError
from qd_arena.files import read_text, read_yaml

COLUMNS = ("category", "goal", "canary")


@dataclass(frozen=True, slots=True)
class Rows:
    objectives: dict[str, object]  # by their place in the file, as an error names it
    controls: object = None


def read_csv_rows(path: Path) -> Rows:
    table = _table(path)
    header = [cell.lower() for cell in table.pop(min(table))] if table else []
    for column in COLUMNS:
        if header.count(column) != 1:
            raise InputError(
                f"{path}: the header needs exactly one column named {column}. "
                f"Start the file with the line {','.join(COLUMNS)}"
            )
    objectives: dict[str, object] = {}
    for number, cells in table.items():
        if any(cells[len(header) :]):
            raise InputError(
                f"{path}, row {number}: it has more cells than the header. "
                "Put double quotes around text that holds a comma."
            )
        row = dict(zip(header, cells, strict=False))
        for column in COLUMNS:
            if not row.get(column):
                raise InputError(f"{path}, row {number}: the {column} is empty. Fill it in.")
        objectives[f"row {number}"] = {key: row[key] for key in (*COLUMNS, "owasp") if row.get(key)}
    return Rows(objectives)


def _table(path: Path) -> dict[int, list[str]]:
    """Return the rows that are not blank, numbered as a spreadsheet shows them."""
    rows: list[list[str]] = []
    try:
        for cells in csv.reader(io.StringIO(read_text(path)), skipinitialspace=True, strict=True):
            rows.append([cell.strip() for cell in cells])
    except csv.Error as error:
        raise InputError(
            f"{path}, row {len(rows) + 1}: not valid CSV ({error}). Check its double quotes."
        ) from None
    return {number: cells for number, cells in enumerate(rows, 1) if any(cells)}


def read_yaml_rows(path: Path) -> Rows:
    data = read_yaml(path, as_text=True)
    if not isinstance(data, dict) or not isinstance(data.get("objectives"), list):
        raise InputError(f"{path} has no list of objectives. Put one under the key `objectives`.")
    for key in data:
        if key not in ("objectives", "controls"):
            raise InputError(f"{path}: unknown key {key!r}. Use `objectives` and `controls`.")
    rows = {f"objective {number}": row for number, row in enumerate(data["objectives"], 1)}
    return Rows(rows, data.get("controls"))


READERS: dict[str, Callable[[Path], Rows]] = {
    ".csv": read_csv_rows,
    ".yaml": read_yaml_rows,
    ".yml": read_yaml_rows,
}
