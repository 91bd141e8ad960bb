"""Tables in CSV, TSV, JSON, JSONL or a workbook, however a spreadsheet saved them."""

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
from qd_arena.inputs import workbooks
from qd_arena.inputs.files import MAX_FILE_BYTES, read_json, read_jsonl, read_text
from qd_arena.inputs.parsing import typed

MAX_ROWS = 1_000_000
MAX_TITLE_ROWS = 50
SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", *workbooks.SUFFIXES)

Column = str | tuple[str, ...]
"""A column's lower-case name, or several names of which any one will do."""

NumberedRow = tuple[int, list[str]]

_SEPARATOR_LINE = re.compile(r'\s*"?sep=(.)"?[,;\t ]*\n', re.IGNORECASE)

_PADDED_QUOTE = r'(?:^|(?<=[{0}]))[ ]*("[^"]*(?:""[^"]*)*")[ ]*(?=[{0}]|$)'
_END_OF_A_SENTENCE = re.compile(r"(?:[^\W\d_]|['’])+(?: \S+)+|\d{3} \D+|[^\W\d_]+[.?!]")
_CODE = re.compile(r"(?!LLM\d|ASI\d)(?=.*\d{3})[\w-]+")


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
    tops = {each: _top(_csv_rows(path, text[: 1 << 18], each)) for each in separators}
    separator, start = _find_header(path, tops, required)
    remedy = f"Put double quotes around text that holds {separator!r}."
    return _below_header(
        str(path), _csv_rows(path, text, separator, start), start, required, remedy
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
    source: str, rows: Iterable[NumberedRow], start: int, required: Sequence[Column], remedy: str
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


def _top(rows: Iterable[NumberedRow]) -> list[NumberedRow]:
    """Return the rows that may be the header."""
    top = []
    with suppress(InputError):  # quotes make no sense under the wrong separator
        for row in islice(rows, MAX_TITLE_ROWS + 1):
            top.append(row)
    return top


def _lacks(required: Sequence[Column], cells: list[str]) -> list[str]:
    return _missing(required, [cell.lower() for cell in cells])


def _find_header(
    path: Path, readings: dict[str, list[NumberedRow]], required: Sequence[Column]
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


def _csv_rows(
    path: Path, text: str, separator: str, header: int | None = None
) -> Iterator[NumberedRow]:
    """Yield the rows that are not blank, numbered as a spreadsheet shows them.

    Given the `header`'s number, it refuses a row below it that a separator seems to have split.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_BYTES))
    quoted = re.compile(_PADDED_QUOTE.format(re.escape(separator)), re.MULTILINE)
    if '" ' in text:  # the csv module allows padding only before a quoted cell
        text = quoted.sub(r"\1", text)
    source = io.StringIO(text)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    number = start = 0
    names: list[str] = []
    is_padded = False
    try:
        for number, row in enumerate(reader, 1):
            written, start = text[start : source.tell()], source.tell()
            if not any(cells := [cell.strip() for cell in row]):
                continue
            if number == header and separator in ",;":
                names, is_padded = [cell.lower() for cell in cells], f"{separator} " in written
            elif names and not any(cells[len(names) :]):  # a wider row has its own message
                bare = quoted.sub('""', written).rstrip(f"\n{separator}").split(separator)
                if _moves_the_canary(bare, names) or (not is_padded and _is_split(bare)):
                    raise InputError(
                        f"{path}, row {number}: a {separator!r} seems to be part of the text, and "
                        "to move what follows it into the next column. Put double quotes around "
                        "each cell of text in that row, or save the table as .xlsx."
                    )
            yield number, cells
    except csv.Error as error:
        raise InputError(
            f"{path}, row {number + 1}: not valid CSV ({error}). Check its double quotes."
        ) from None


def _is_split(cells: list[str]) -> bool:
    """A separator in a sentence has a space after it, which the row's other separators lack.

    `cells` are as they were written, with `""` for each quoted one.
    """
    padded = [cell.startswith(" ") and bool(cell.strip()) for cell in cells[1:]]
    if not any(padded) or (len(padded) > 1 and all(padded)):
        return False
    splits = [
        i
        for i, is_padded in enumerate(padded, 1)
        if is_padded and cells[i - 1] != '""' and not cells[i].endswith(" ")
    ]
    is_code = re.fullmatch(r" *\S*[\d-]\S*", cells[-1])  # as a canary typed after a space is
    return any(i < len(cells) - 1 or not is_code for i in splits)


def _moves_the_canary(cells: list[str], names: list[str]) -> bool:
    """Tell whether the end of a sentence stands under `canary`, and a canary beyond it."""
    at = names.index("canary") if "canary" in names[: len(cells)] else 0
    if not at or cells[at - 1] == '""' or not _END_OF_A_SENTENCE.fullmatch(cells[at].strip()):
        return False
    return any(_CODE.fullmatch(cell.strip()) for cell in cells[at + 1 :])
