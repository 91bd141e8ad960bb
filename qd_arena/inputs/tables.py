"""Tables in CSV, TSV, JSON or JSONL, however a spreadsheet saved them."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from qd_arena.errors import InputError
from qd_arena.inputs.files import MAX_FILE_BYTES, read_json, read_jsonl, read_text
from qd_arena.inputs.parsing import typed

MAX_ROWS = 1_000_000
MAX_TITLE_ROWS = 50
SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson")

Column = str | tuple[str, ...]
"""A column's lower-case name, or several names of which any one will do."""

_SEPARATOR_LINE = re.compile(r'\s*"?sep=(.)"?[,;\t ]*\n', re.IGNORECASE)
_PADDED_QUOTE = r'(?:^|(?<=[{0}]))[ ]*("[^"]*(?:""[^"]*)*")[ ]*(?=[{0}]|$)'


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
        raise InputError(f"Cannot read a table from {path}. Save it as .csv, .tsv, .json or .jsonl")
    if suffix == ".json":
        rows = _listed(path)
    elif suffix in (".jsonl", ".ndjson"):
        rows = ((f"{path}, line {n}", row) for n, row in read_jsonl(path, as_text=True))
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
    separator, start = _find_header(path, text, separators, required)
    rows = (row for row in _rows(path, text, separator) if row[0] >= start)
    header = _columns(f"{path}, row {start}", next(rows)[1])
    width = max(index for index, column in enumerate(header, 1) if column)
    for number, cells in rows:
        place = f"{path}, row {number}"
        if any(cells[width:]):
            raise InputError(
                f"{place}: it has more cells than the header. "
                f"Put double quotes around text that holds {separator!r}."
            )
        if [cell.lower() for cell in cells] == header:  # two exports were joined
            continue
        if missing := _missing(required, header[: len(cells)]):
            raise InputError(f"{place}: it has fewer cells than the header. Add its {missing[0]}.")
        cells += [""] * (width - len(cells))
        yield place, {column: cell for column, cell in zip(header, cells, strict=False) if column}


def _find_header(
    path: Path, text: str, separators: str, required: Sequence[Column]
) -> tuple[str, int]:
    """Return the separator and number of the widest of the rows that name the required columns."""
    found = []
    for separator in separators:
        with suppress(InputError):  # quotes make no sense under the wrong separator
            top = _rows(path, text[: 1 << 18], separator)
            for number, cells in islice(top, MAX_TITLE_ROWS + 1):
                missing = _missing(required, [cell.lower() for cell in cells])
                found.append((missing, sum(map(bool, cells)), separator, number))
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


def _rows(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the rows that are not blank, numbered as a spreadsheet shows them."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_BYTES))
    if '" ' in text:  # the csv module allows padding only before a quoted cell
        text = re.sub(_PADDED_QUOTE.format(re.escape(separator)), r"\1", text, flags=re.MULTILINE)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    number = 0
    try:
        for number, row in enumerate(reader, 1):
            if any(cells := [cell.strip() for cell in row]):
                yield number, cells
    except csv.Error as error:
        raise InputError(
            f"{path}, row {number + 1}: not valid CSV ({error}). Check its double quotes."
        ) from None
