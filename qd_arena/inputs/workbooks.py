"""The cells of an Excel workbook, as the text that its author sees."""

from __future__ import annotations

import re
import warnings
import zipfile
from contextlib import closing
from pathlib import Path
from typing import Any

from qd_arena.errors import InputError
from qd_arena.inputs.files import MAX_FILE_BYTES

SUFFIXES = (".xlsx", ".xlsm")
MAX_CELLS = 5_000_000

_EXACT_DIGITS = 15  # a spreadsheet rounds a longer number

Rows = list[tuple[int, list[str]]]
"""The rows that are not blank, each with the number that a spreadsheet shows."""


class Reformatted(str):
    """A number or a date, which may not be spelled as it was typed."""


def read_sheets(path: Path) -> dict[str, Rows]:
    """Return the visible sheets by name. No formula is computed, and no macro or link is run."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(each.file_size for each in archive.infolist())
        if size > MAX_FILE_BYTES:
            raise InputError(f"{path} unpacks to over {MAX_FILE_BYTES >> 20} MB. Split it.")
        with (
            warnings.catch_warnings(action="ignore"),  # about styles and other parts that we skip
            closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as values,
            closing(openpyxl.load_workbook(path, read_only=True)) as formulas,
        ):
            return _sheets(path, values, formulas)
    except InputError:
        raise
    except Exception as error:  # a broken archive or its XML raises many kinds
        if isinstance(error, OSError) and error.filename:
            raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
        raise InputError(
            f"{path} is damaged, has a password, or is no .xlsx workbook. "
            "Save it again as .xlsx with no password, or as CSV."
        ) from None


def _sheets(path: Path, values: Any, formulas: Any) -> dict[str, Rows]:
    sheets: dict[str, Rows] = {}
    count = 0
    for sheet in (each for each in values.worksheets if each.sheet_state == "visible"):
        written = formulas[sheet.title]
        sheet.reset_dimensions()  # some programs state too small a size
        written.reset_dimensions()
        rows = sheets[sheet.title] = []
        for number, (cells, sources) in enumerate(zip(sheet.rows, written.rows, strict=True), 1):
            count += len(cells) + 1
            if count > MAX_CELLS:
                raise InputError(f"{path} has more than {MAX_CELLS:,} cells. Split it.")
            for cell, source in zip(cells, sources, strict=True):
                if source.data_type == "f" and cell.value is None and cell.data_type == "n":
                    raise InputError(
                        f"{path}, sheet {sheet.title}, cell {cell.coordinate}: its formula has no "
                        "saved value. Open the file in a spreadsheet, and save it."
                    )
            if any(texts := [_text(cell) for cell in cells]):
                rows.append((number, texts))
    return sheets


def _text(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, str):
        return re.sub(r"(_x000D_|\r)\n?", "\n", value or "").strip()
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, int | float):
        return Reformatted(str(value).removesuffix(" 00:00:00"))
    shown, style = str(value).removesuffix(".0"), cell.number_format
    if sum(map(str.isdigit, shown)) <= _EXACT_DIGITS and "e" not in shown:
        if style.lower() in ("general", "@"):
            return shown
        if shown.isdecimal() and set(style) == {"0"}:
            return shown.zfill(len(style))
    return Reformatted(shown)
