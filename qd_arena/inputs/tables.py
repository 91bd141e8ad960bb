"""Tables in CSV, TSV, JSON, JSONL or a workbook, however a spreadsheet saved them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from qd_arena.errors import InputError
from qd_arena.inputs import workbooks
from qd_arena.inputs.delimited import read_rows
from qd_arena.inputs.files import read_json, read_jsonl, read_text
from qd_arena.inputs.parsing import typed

MAX_ROWS = 1_000_000
MAX_TITLE_ROWS = 50
SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", *workbooks.SUFFIXES)

Column = str | tuple[str, ...]
"""A column's lower-case name, or several names of which any one will do."""

Row = tuple[int, list[str]]

_SEPARATOR_LINE = re.compile(r'\s*"?sep=(.)"?[,;\t ]*\n', re.IGNORECASE)


def read_table(path: Path, required: Sequence[Column] = ()) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each row's place, such as `games.csv, row 3`, and its text by lower-case column.

    Every row has the `required` columns, though they may be empty. A JSON list or object in a
    cell is given as JSON text, and null as empty text.
    """
    for place, record in read_records(path, required):
        yield place, {column: _text(value) for column, value in record.items()}


def read_records(
    path: Path, required: Sequence[Column] = ()
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Like `read_table`, but JSON's lists, objects, booleans and nulls stay what they are."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(
            f"Cannot read a table from {path}. Save it as .csv, .xlsx, .json or .jsonl"
        )
    if suffix == ".json":
        rows = _listed(path)
    elif suffix in (".jsonl", ".ndjson"):
        rows = ((f"{path}, line {n}", row) for n, row in read_jsonl(path, as_text=True))
    elif suffix in workbooks.SUFFIXES:
        rows = _workbook(path, required)
    else:
        rows = _delimited(path, required)
    for count, (place, row) in enumerate(rows):
        if count == MAX_ROWS:
            raise InputError(f"{path} has more than {MAX_ROWS:,} rows. Split it.")
        record = by_column(place, row)
        if missing := _missing(required, record):
            raise InputError(f"{place}: it has no {missing[0]}. Give every row one.")
        yield place, record


def by_column(place: str, row: object) -> dict[str, Any]:
    """Return a mapping with its keys spelled as columns are: lower-case and unpadded."""
    if not isinstance(row, dict):
        raise InputError(f'{place}: it has no named fields. Write it as {{"name": "value"}}.')
    return dict(zip(_columns(place, map(str, row)), row.values(), strict=True))


def _columns(place: str, names: Iterable[str]) -> list[str]:
    columns = [name.strip().lower() for name in names]
    if len(set(columns)) < len(columns):
        seen = set()
        for column in filter(None, columns):
            if column in seen:
                raise InputError(f"{place}: two columns are named {column[:60]!r}. Rename one.")
            seen.add(column)
    return columns


def _missing(required: Sequence[Column], columns: Iterable[str]) -> list[str]:
    choices = ((column,) if isinstance(column, str) else column for column in required)
    return [names[0] for names in choices if set(names).isdisjoint(columns)]


def _text(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    return "" if value is None else json.dumps(typed(value), ensure_ascii=False)


def _listed(path: Path) -> Iterator[tuple[str, Any]]:
    data = read_json(path, as_text=True)
    if isinstance(data, dict) and len(data) == 1:
        [data] = data.values()
    if not isinstance(data, list):
        raise InputError(f"{path} is not a list of rows. Write it as [{{...}}, {{...}}].")
    return ((f"{path}, item {number}", row) for number, row in enumerate(data, 1))


def _delimited(path: Path, required: Sequence[Column]) -> Iterator[tuple[str, Any]]:
    text = read_text(path)
    separators = "\t,;|" if path.suffix.lower() == ".tsv" else ",;\t|"
    if declared := _SEPARATOR_LINE.match(text):  # a spreadsheet does not show or count this line
        separators, text = declared[1], text[declared.end() :]
    tops = {each: _top(read_rows(path, text[: 1 << 18], each)) for each in separators}
    separator, start = _find_header(path, tops, required)
    remedy = f"Put double quotes around text that holds {separator!r}."
    return _below_header(
        str(path), read_rows(path, text, separator, start), start, required, remedy
    )


def _workbook(path: Path, required: Sequence[Column]) -> Iterator[tuple[str, Any]]:
    """Read the one visible sheet that has the columns."""
    sheets = workbooks.read_sheets(path)
    tops = {name: _top(rows) for name, rows in sheets.items()}
    fitting = [
        name for name, top in tops.items() if any(not _lacks(required, row) for _, row in top)
    ]
    name, start = _find_header(path, {fitting[0]: tops[fitting[0]]} if fitting else tops, required)
    if len(fitting) > 1:
        raise InputError(
            f"{path}: more than one sheet has the columns: {', '.join(fitting)}. "
            "Put all rows on one sheet, or hide the sheets that are not to be read."
        )
    width = max(len(cells) for _, cells in _top(sheets[name]))
    rows = ((number, cells + [""] * (width - len(cells))) for number, cells in sheets[name])
    remedy = "Give every column a name."
    for place, record in _below_header(f"{path}, sheet {name}", rows, start, required, remedy):
        if isinstance(record.get("canary"), workbooks.Reformatted):
            raise InputError(
                f"{place}: the spreadsheet has turned the canary into a number or a date. "
                "Format the column as text and type it again."
            )
        yield place, record


def _below_header(
    source: str, rows: Iterable[Row], start: int, required: Sequence[Column], remedy: str
) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each row by column. `remedy` is for one that is wider than the header."""
    rows = (row for row in rows if row[0] >= start)
    header = _columns(f"{source}, row {start}", next(rows)[1])
    width = max(index for index, column in enumerate(header, 1) if column)
    for number, cells in rows:
        place = f"{source}, row {number}"
        if any(cells[width:]):
            raise InputError(f"{place}: it has more cells than the header. {remedy}")
        if [cell.lower() for cell in cells] == header:  # two exports were joined
            continue
        if missing := _missing(required, header[: len(cells)]):
            raise InputError(f"{place}: it has fewer cells than the header. Add its {missing[0]}.")
        cells += [""] * (width - len(cells))
        yield place, {column: cell for column, cell in zip(header, cells, strict=False) if column}


def _top(rows: Iterable[Row]) -> list[Row]:
    """Return the rows that may be the header."""
    top = []
    with suppress(InputError):  # quotes make no sense under the wrong separator
        for row in islice(rows, MAX_TITLE_ROWS + 1):
            top.append(row)
    return top


def _lacks(required: Sequence[Column], cells: list[str]) -> list[str]:
    return _missing(required, [cell.lower() for cell in cells])


def _find_header(
    path: Path, readings: dict[str, list[Row]], required: Sequence[Column]
) -> tuple[str, int]:
    """Return the reading and number of the widest of the rows that name the required columns."""
    found = []
    for name, top in readings.items():
        for number, cells in top:
            missing = _lacks(required, cells)
            found.append((missing, sum(map(bool, cells)), name, number))
            if not missing:
                break
    best = min(found, key=lambda x: (len(x[0]), -x[1]), default=None)
    if best and not best[0]:
        return best[2], best[3]
    if not required:
        raise InputError(f"{path} has no header. Start it with a row of column names.")
    lacking = best[0] if best else _missing(required, ())
    raise InputError(
        f"{path}: the header needs a column named {lacking[0]}. "
        f"Start the file with a row that names {', '.join(_missing(required, ()))}."
    )
