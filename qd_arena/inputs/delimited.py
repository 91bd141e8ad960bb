"""The rows of a CSV or TSV file."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from qd_arena.errors import InputError
from qd_arena.inputs.files import MAX_FILE_BYTES

_PADDED_QUOTE = r'(?:^|(?<=[{0}]))[ ]*("[^"]*(?:""[^"]*)*")[ ]*(?=[{0}]|$)'
_END_OF_A_SENTENCE = re.compile(r"(?:[^\W\d_]|['’])+(?: \S+)+|\d{3} \D+|[^\W\d_]+[.?!]")
_CODE = re.compile(r"(?!LLM\d|ASI\d)(?=.*\d{3})[\w-]+")


def read_rows(
    path: Path, text: str, separator: str, header: int | None = None
) -> Iterator[tuple[int, list[str]]]:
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
