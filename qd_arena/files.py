"""Reading users' files and the files that ship with the package."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from qd_arena.errors import InputError

MAX_FILE_BYTES = 64 << 20


def shipped(folder: str) -> Path:
    """Return `objectives` or `seeds`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    in_wheel = package / "shipped" / folder
    return in_wheel if in_wheel.is_dir() else package.parent / folder


class _TextLoader(yaml.SafeLoader):
    """Reads every scalar but null as the text that was written, and refuses a repeated key."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012 (PyYAML's own table)

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"the key {key.value!r} is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return node


class _JsonLoader(_TextLoader):
    """Also reads numbers and booleans as JSON spells them, so `no` and `007` stay text."""


for _loader, _tag, _pattern in (
    (_TextLoader, "null", r"null|~|"),
    (_TextLoader, "merge", r"<<"),
    (_JsonLoader, "bool", r"[Tt]rue|[Ff]alse"),
    (_JsonLoader, "int", r"-?(?:0|[1-9][0-9]*)"),
    (_JsonLoader, "float", r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?"),
):
    _loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$"), None)


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MB. Split it.")
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def read_yaml(path: Path, *, as_text: bool = False) -> Any:
    """Read a YAML file. With `as_text`, numbers and booleans stay as they were written."""
    try:
        return yaml.load(read_text(path), _TextLoader if as_text else _JsonLoader)
    except yaml.MarkedYAMLError as error:
        # The error's own text quotes the line, which may hold a secret.
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"{path}{line}: not valid YAML ({error.problem}). Check the indentation and quotes."
        ) from None
    except (yaml.YAMLError, ValueError, KeyError):
        raise InputError(f"{path} is not valid YAML. Remove tags and control characters.") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply. Flatten it.") from None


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


def read_jsonl(path: Path) -> Iterator[tuple[int, Any]]:
    """Yield each line's number and value. Blank lines are skipped."""
    for line, text in enumerate(read_text(path).split("\n"), start=1):
        if text.strip():
            try:
                yield line, json.loads(text)
            except (ValueError, RecursionError) as error:
                raise InputError(
                    f"{path}, line {line} is not valid JSON. Put one JSON value on each line."
                ) from error


def refuse_database(path: Path) -> None:
    """Raise `InputError` if an output would replace a run."""
    if path.is_file():
        with path.open("rb") as old:
            if old.read(15) == b"SQLite format 3":
                raise InputError(f"{path} is a run or another database. Choose another --out.")


def write_text(path: Path, text: str) -> None:
    """Write a whole file or leave the old one as it was. A run file is never replaced."""
    draft = path.parent / f".{path.name}.part"
    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be swapped
            path.write_text(text, encoding="utf-8", newline="")
            return
        refuse_database(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(text, encoding="utf-8", newline="")
        draft.replace(path.resolve())
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another path.") from error
