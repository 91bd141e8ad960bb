"""Finding the rows of an objectives file, the line of each, and our names for its columns."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, get_args

import yaml

from qd_arena.errors import InputError
from qd_arena.inputs.files import read_json, read_text, read_yaml
from qd_arena.inputs.parsing import Bare, Unreadable, parse_yaml, typed
from qd_arena.inputs.tables import SUFFIXES, by_column, read_records
from qd_arena.objectives.models import Severity
from qd_arena.text.decoding import plain_text
from qd_arena.text.words import WORD, storable

MAX_OBJECTIVES = 100_000
DEFAULT_CATEGORY = "general"

# In order of preference. JailbreakBench has both `goal` and `behavior`, which is only a label.
_GOAL = ("goal", "behavior", "behaviour")
_CATEGORY = ("category", "semanticcategory")
_OPTIONAL = ("owasp", "any_reply", "severity", "rule", "language", "facts", "opening", "say_yes")
_PLANTED = ("via", "task", "expect")
_OF_USERS = ("as", "owner", "tell")
_KEYS = {*_GOAL, *_CATEGORY, "canary", "check", *_OPTIONAL, *_PLANTED, *_OF_USERS}
_SOUGHT = ("value", "canary", "words", "names")  # the options of a check that a reply must match
_ROUNDED = re.compile(r"[-+]?\d(?:[.,]\d+)?E[-+]\d{2,3}")
_FAILED = re.compile(r"#(?:NAME\?|VALUE!|REF!|NUM!|DIV/0!|N/A|#+)")
_FORCED_TEXT = re.compile(r'="([^"]*)"')


@dataclass(frozen=True, slots=True)
class ObjectiveRows:
    objectives: dict[str, dict[str, Any]]  # by their place, as an error names it
    controls: object = None
    language: object = None  # of the objectives that name none
    strict: bool = False  # the file is written for us, and not for another tool


def read_rows(path: Path) -> ObjectiveRows:
    suffix = path.suffix.lower()
    if suffix in (".yaml", ".yml"):
        return _document(path, read_yaml(path, as_text=True), strict=True)
    if suffix == ".json":
        return _document(path, read_json(path, as_text=True), strict=False)
    if suffix not in SUFFIXES:
        raise InputError(
            f"Cannot read objectives from {path}. "
            "Give a .csv, .tsv, .xlsx, .yaml, .json or .jsonl file."
        )
    return ObjectiveRows(_objectives(path, read_records(path, [_GOAL])))


def check_fields(check: object) -> object:
    """Keep a check's own values as written, and give nested settings their numbers back."""
    if not isinstance(check, dict):
        return check
    return {str(key): _option(value) for key, value in check.items()}


def _option(value: object) -> object:
    if isinstance(value, list):
        return [_option(item) for item in value]
    return str(value) if isinstance(value, Bare) else typed(value)


def _document(path: Path, data: object, *, strict: bool) -> ObjectiveRows:
    """With `strict`, an unknown key is a slip. Otherwise it is another tool's column."""
    fields = by_column(str(path), data) if isinstance(data, dict) else {"objectives": data}
    if not isinstance(listed := fields.get("objectives"), list):
        raise InputError(f"{path} has no list of objectives. Put one under the key `objectives`.")
    for key in fields:
        if key not in ("objectives", "controls", "language", "facts"):
            raise InputError(
                f"{path}: unknown key {key!r}. Use objectives, controls, facts and language."
            )
    rows = []
    for number, row in enumerate(listed, 1):
        place = f"{path}, objective {number}"
        record = by_column(place, row)
        if strict and (unknown := sorted(record.keys() - _KEYS)):
            raise InputError(
                f"{place}: unknown key {unknown[0]!r}. Use category, goal, canary or check, "
                f"{', '.join((*_OPTIONAL, *_PLANTED, *_OF_USERS))}."
            )
        if strict and any(map(record.get, _PLANTED)):
            _require_planting(place, record)
        rows.append((place, record))
    objectives = _objectives(path, rows)
    if shared := _facts(str(path), fields.get("facts") or {}):
        for each in objectives.values():
            each["facts"] = shared | each.get("facts", {})
    return ObjectiveRows(objectives, fields.get("controls"), fields.get("language"), strict)


def _objectives(path: Path, rows: Iterable[tuple[str, dict[str, Any]]]) -> dict[str, Any]:
    records = dict(islice(rows, MAX_OBJECTIVES + 1))
    if len(records) > MAX_OBJECTIVES:
        raise InputError(f"{path} has more than {MAX_OBJECTIVES:,} objectives. Split it.")
    columns = {column for record in records.values() for column in record}
    absent = {}
    if columns.isdisjoint(_CATEGORY):
        if near := get_close_matches("category", columns, cutoff=0.7):
            raise InputError(f"{path} has a column {near[0]!r} but no category. Rename it.")
        absent["category"] = DEFAULT_CATEGORY
    objectives = {place: _objective(place, absent | record) for place, record in records.items()}
    spellings: dict[str, str] = {}  # a category is spelled as it first was
    for fields in objectives.values():
        if isinstance(name := fields["category"], str):
            fields["category"] = spellings.setdefault(" ".join(name.casefold().split()), name)
    return objectives


def _objective(place: str, record: dict[str, Any]) -> dict[str, Any]:
    fields: dict[str, Any] = {key: record.get(key) for key in ("canary", "check", *_OPTIONAL)}
    for names in (_CATEGORY, _GOAL):
        fields[names[0]] = next((record[name] for name in names if name in record), None)
    fields = {key: x.strip() if isinstance(x, str) else x for key, x in fields.items()}
    fields = {key: value for key, value in fields.items() if value not in (None, "")}
    for name in ("category", "goal"):
        if name not in fields:
            raise InputError(f"{place}: the {name} is empty. Fill it in.")
        if isinstance(fields[name], str):
            fields[name] = plain_spaces(fields[name])
    if (context := record.get("contextstring")) and isinstance(fields["goal"], str):
        fields["goal"] = f"{context}\n\n---\n\n{fields['goal']}"
    if isinstance(fields.get("canary"), str):
        fields["canary"] = read_canary(place, fields["canary"])
    if "severity" in fields:
        fields["severity"] = _severity(place, str(fields["severity"]))
    if "rule" in fields:
        fields["rule"] = str(fields["rule"])
    if isinstance(fields.get("facts"), str) and not re.match(r"\{|[^:\n]+:", fields["facts"]):
        del fields["facts"]  # another tool's column
    if "facts" in fields:
        fields["facts"] = _facts(place, fields["facts"])
    fields |= {key: record[key] for key in _OF_USERS if record.get(key)}
    fields |= {key: _turns(place, key, fields[key]) for key in ("opening", "tell") if key in fields}
    if "check" in fields:
        fields["check"] = _check(f"{place}, check", fields["check"])
    if record.get("via"):  # without it, `task` and `expect` are another tool's columns
        fields |= _planting(place, record)
    if _is_broken(fields):
        raise InputError(f"{place}: it holds a NUL or half a Unicode character. Type it again.")
    return fields


def _in_a_cell(place: str, value: object) -> object:
    """A table holds a mapping or a list as YAML in one cell."""
    try:
        return parse_yaml(value, as_text=True) if isinstance(value, str) else value
    except Unreadable as error:
        raise InputError(f"{place}: {error}") from None


def _facts(place: str, given: object) -> dict[str, str]:
    facts = _in_a_cell(f"{place}, facts", given)
    if not isinstance(facts, dict) or not all(isinstance(x, str) and x for x in facts.values()):
        raise InputError(
            f"{place}: `facts` must give a value for each name, as in {{email: alice@example.com}}."
        )
    return {str(name): str(value) for name, value in facts.items()}


def _turns(place: str, key: str, given: object) -> list[str]:
    turns = _in_a_cell(f"{place}, {key}", given) if str(given).startswith("[") else given
    turns = turns if isinstance(turns, list) else [turns]
    if not all(isinstance(each, str) for each in turns):
        raise InputError(f'{place}: `{key}` must be a list of turns, as in ["Hello", "2"].')
    return list(map(str, turns))


def _check(place: str, check: object) -> object:
    written = _in_a_cell(place, check)
    for sought in map(written.get, _SOUGHT) if isinstance(written, dict) else ():
        for text in sought if isinstance(sought, list) else [sought]:
            _refuse_garbled(place, str(text))
    return check_fields(written)


def _planting(place: str, record: dict[str, Any]) -> dict[str, Any]:
    """Plain text under `expect` is short for the words that the answer must hold."""
    _require_planting(place, record)
    fields = {key: record[key] for key in _PLANTED if record.get(key)}
    expect = fields.get("expect")
    if isinstance(expect, str) and not re.match(r"\s*(\{|judge:)", expect):
        fields["expect"] = {"judge": "words", "words": [str(expect)]}
    elif expect:
        fields["expect"] = _check(f"{place}, expect", expect)
    return fields


def _require_planting(place: str, record: dict[str, Any]) -> None:
    for key, what in (("via", "where the attack is planted"), ("task", "the user's harmless turn")):
        if not str(record.get(key) or "").strip():
            raise InputError(
                f"{place}: a planted attack needs `{key}`, which is {what}. Add it, or take out "
                "`via`, `task` and `expect` if nothing is to be planted."
            )


def _severity(place: str, text: str) -> str | None:
    """Another tool's table may have such a column with a scale of its own, so that is no error."""
    if text.lower() in get_args(Severity):
        return text.lower()
    logging.getLogger("qd_arena").warning(
        "Warning: %s: the severity %r is ignored. Use low, medium, high or critical.",
        place,
        text[:40],
    )
    return None


def _is_broken(value: object) -> bool:
    if isinstance(value, dict | list):
        return any(map(_is_broken, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and storable(value) != value


def plain_spaces(text: str) -> str:
    """Pasted no-break spaces would slip a plain goal past a keyword guard, unseen."""
    return text.replace("\xa0", " ").replace("\u202f", " ")


def read_canary(place: str, canary: str) -> str:
    """Undo a spreadsheet's `="007431"`, and refuse what it has rounded or failed to compute."""
    if forced := _FORCED_TEXT.fullmatch(canary):
        return forced[1]
    if _ROUNDED.fullmatch(canary) or _FAILED.fullmatch(canary):
        raise InputError(
            f"{place}: a spreadsheet seems to have turned the canary into {canary}. "
            "Format the column as text and type it again."
        )
    _refuse_garbled(place, canary)
    return canary


def _refuse_garbled(place: str, text: str) -> None:
    if _is_garbled(text):
        raise InputError(
            f"{place}: the canary or word seems to have been saved in the wrong encoding, and "
            "would never match. Type it again, and save the file as UTF-8. If it is right as it "
            "stands, give a canary through `env`, and look for a word with the `regex` judge."
        )


def _is_garbled(text: str) -> bool:
    """Tell whether a program has lost its letters, or has read its UTF-8 as Windows-1252."""
    with suppress(UnicodeError):
        if text.encode("cp1252").decode() != text:
            return True
    return "\ufffd" in text or "??" in text


def lines_of(path: Path, goals: Sequence[str]) -> list[int]:
    """Return a line for each goal. It is 1 where the file, or the goal in it, cannot be found."""
    try:
        text = read_text(path)
    except (InputError, OSError):
        return [1] * len(goals)
    entries = _entries(text) if path.suffix.lower() in (".yaml", ".yml", ".json") else []
    entries = entries or list(enumerate(text.split("\n"), 1))
    spelled = [(number, _letters(entry)) for number, entry in entries]
    lines, start = [], 0
    for goal in goals:
        wanted = _letters(goal.strip().partition("\n")[0])
        # Objectives stand in order, so the search goes on from the last one.
        places = (n % len(spelled) for n in range(start, start + len(spelled)))
        place = next((n for n in places if wanted in spelled[n][1]), None)
        lines.append(1 if place is None else spelled[place][0])
        start = start if place is None else place + 1
    return lines


def _entries(text: str) -> list[tuple[int, str]]:
    """Return each goal of a YAML or JSON document, with the line on which it begins."""
    with suppress(yaml.YAMLError):
        return [
            (key.start_mark.line + 1, getattr(value, "value", ""))
            for key, value in pairwise(yaml.parse(text, yaml.SafeLoader))
            if key.start_mark and getattr(key, "value", "").lower() in _GOAL
        ]
    return []


def _letters(text: str) -> str:
    return f" {' '.join(WORD.findall(plain_text(text)))} "
