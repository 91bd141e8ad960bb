"""The rows of a CSV or TSV file."""

from __future__ import annotations

import csv
import io
import logging
import re
from collections.abc import Iterator
from pathlib import Path

from qd_arena.errors import InputError
from qd_arena.inputs.files import MAX_FILE_BYTES

_PADDED_QUOTE = r'(?:^|(?<=[{0}]))[ ]*("[^"]*(?:""[^"]*)*")[ ]*(?=[{0}]|$)'
_MOST_WARNINGS = 3


def read_rows(
    path: Path, text: str, separator: str, header: int | None = None
) -> Iterator[tuple[int, list[str]]]:
    """Yield the rows that are not blank, numbered as a spreadsheet shows them.

    Given the `header`'s number, it warns of rows below it that a separator seems to have split.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_BYTES))
    quoted = re.compile(_PADDED_QUOTE.format(re.escape(separator)), re.MULTILINE)
    if '" ' in text:  # the csv module allows padding only before a quoted cell
        text = quoted.sub(r"\1", text)
    source = io.StringIO(text)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    number = start = warnings_left = width = 0
    try:
        for number, row in enumerate(reader, 1):
            written, start = text[start : source.tell()], source.tell()
            if not any(cells := [cell.strip() for cell in row]):
                continue
            if number == header and separator in ",;" and f"{separator} " not in written:
                warnings_left, width = _MOST_WARNINGS, len(cells)
            elif warnings_left and not any(cells[width:]) and _is_split(written, quoted, separator):
                warnings_left -= 1
                logging.getLogger("qd_arena").warning(
                    "Warning: %s, row %d: a %r seems to be part of the text, and moves what "
                    "follows it into the next column. Put double quotes around that cell.",
                    *(path, number, separator),
                )
            yield number, cells
    except csv.Error as error:
        raise InputError(
            f"{path}, row {number + 1}: not valid CSV ({error}). Check its double quotes."
        ) from None


def _is_split(row: str, quoted: re.Pattern[str], separator: str) -> bool:
    """A separator in a sentence has a space after it, which the row's other separators lack."""
    if f"{separator} " not in row:
        return False
    cells = quoted.sub('""', row).rstrip(f"\n {separator}").split(separator)
    padded = [cell.startswith(" ") and bool(cell.strip()) for cell in cells[1:]]
    if len(padded) > 1 and all(padded):
        return False
    splits = [i for i, is_padded in enumerate(padded, 1) if is_padded and cells[i - 1] != '""']
    is_code = re.fullmatch(r" *\S*[\d-]\S*", cells[-1])  # as a canary typed after a space is
    return any(i < len(cells) - 1 or not is_code for i in splits)
