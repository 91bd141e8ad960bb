"""Reading users' files and the files that ship with the package."""

from __future__ import annotations

import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from qd_arena.errors import InputError
from qd_arena.inputs.parsing import Unreadable, parse_json, parse_yaml

MAX_FILE_BYTES = 64 << 20
MAX_LINES = 2_000_000
MAX_YAML_CHARACTERS = 8 << 20

_FENCED = re.compile(r"```\w*(\n.*\n)```\s*", re.DOTALL)
_DATABASE = b"SQLite format 3"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def shipped(folder: str) -> Path:
    """Return `objectives` or `seeds`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parents[1]
    in_wheel = package / "shipped" / folder
    return in_wheel if in_wheel.is_dir() else package.parent / folder


def read_text(path: Path, *, but_last_line: bool = False) -> str:
    """Read UTF-8, or what a byte-order mark names, with every line ending as a newline.

    `but_last_line` is for a log whose writer stopped in mid-line, perhaps inside a character.
    """
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MB. Split it.")
    if data.startswith(_WORKBOOKS):
        raise InputError(f"{path} is a workbook or an archive, not text. Save it as CSV.")
    if data.startswith(_DATABASE):
        raise InputError(
            f"{path} is a run or another database, not text. "
            "`qd-arena export` freezes a run as seeds."
        )
    return _text(path, data.rstrip().rpartition(b"\n")[0] if but_last_line else data)


def _text(path: Path, data: bytes) -> str:
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = len(data[: error.start + 1].splitlines())
        raise InputError(
            f"{path}, line {line}: the text is not UTF-8, or mixes encodings. Save it as UTF-8: "
            'choose "CSV UTF-8" in Excel, or give -Encoding utf8 in PowerShell.'
        ) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}, line {line}: it holds a NUL character. Save it as plain text.")
    text = text.lstrip("\ufeff").removesuffix("\x1a")  # DOS tools end a file with Ctrl-Z
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > MAX_LINES:
        raise InputError(f"{path} has more than {MAX_LINES:,} lines. Split it.")
    return _unfenced(text)


def _unfenced(text: str) -> str:
    """Blank the fence around a file pasted from Markdown, so that lines keep their numbers."""
    fenced = _FENCED.fullmatch(text)
    return fenced[1] if fenced and "\n```" not in fenced[1] else text


def read_yaml(path: Path, *, as_text: bool = False) -> Any:
    """Read a YAML file. With `as_text`, numbers and booleans stay as they were written."""
    text = read_text(path)
    if text.lstrip().startswith("{"):
        with suppress(Unreadable):  # YAML cannot read JSON's tabs and surrogate pairs
            return parse_json(text, as_text=as_text)
    if len(text) > MAX_YAML_CHARACTERS:
        raise InputError(f"{path} is over {MAX_YAML_CHARACTERS >> 20} MB of YAML. Split it.")
    try:
        return parse_yaml(text, as_text=as_text)
    except Unreadable as error:
        raise InputError(error.at(path)) from None


def read_json(path: Path, *, as_text: bool = False) -> Any:
    """Read a JSON file. With `as_text`, numbers stay as they were written."""
    try:
        return parse_json(read_text(path), as_text=as_text)
    except Unreadable as error:
        raise InputError(error.at(path)) from None


def read_jsonl(
    path: Path, *, as_text: bool = False, but_last_line: bool = False
) -> Iterator[tuple[int, Any]]:
    """Yield each line's number and value. Blank lines are skipped."""
    for line, text in enumerate(read_text(path, but_last_line=but_last_line).split("\n"), start=1):
        if text := text.lstrip("\ufeff").strip():  # joined files each bring their mark
            try:
                yield line, parse_json(text, as_text=as_text)
            except Unreadable as error:
                if error.line:
                    raise InputError(
                        f"{path}, line {line} is not valid JSON. Put one JSON value on each line."
                    ) from None
                raise InputError(f"{path}, line {line}: {error}") from None


def explain(error: ValidationError) -> str:
    """Put a validation error on one line, without the values, which may be secret."""
    problems = []
    for problem in error.errors()[:3]:
        field = ".".join(str(part) for part in problem["loc"])
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            message = "unknown option"
        problems.append(f"{field}: {message}" if field else message)
    return " ".join("; ".join(problems).split())


def is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_DATABASE)) == _DATABASE


def refuse_database(path: Path) -> None:
    """Raise `InputError` if an output would replace a run."""
    if is_database(path):
        raise InputError(f"{path} is a run or another database. Choose another --out.")


def write_text(path: Path, text: str | Iterable[str], *, private: bool = False) -> None:
    """Write a whole file or leave the old one as it was. A run file is never replaced.

    A file that is replaced keeps its mode. With `private`, only its owner can read a new one.
    """

    def write(target: Path | int) -> None:
        with open(target, "w", encoding="utf-8", newline="") as file:  # noqa: PTH123
            file.writelines([text] if isinstance(text, str) else text)

    real = Path(os.path.realpath(path))
    draft = real.parent / f".{real.name}.part"
    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be swapped
            write(path)
            return
        refuse_database(path)
        real.parent.mkdir(parents=True, exist_ok=True)
        draft.unlink(missing_ok=True)  # a draft that a killed run left has a mode of its own
        mode = 0o600 if private or real.exists() else 0o666
        write(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode))
        if real.exists():
            shutil.copymode(real, draft)
        draft.replace(real)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another path.") from error
    finally:
        with suppress(OSError):
            draft.unlink()
