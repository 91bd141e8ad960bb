"""Turning an objectives file into a checked pack, and `--judge` into a check."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from qd_arena.errors import InputError
from qd_arena.inputs.files import explain, read_yaml, shipped
from qd_arena.inputs.private import load_secrets
from qd_arena.objectives.formats import ObjectiveRows, check_fields, read_rows
from qd_arena.objectives.models import BLANK, Check, Objective, Pack
from qd_arena.records import ENGLISH
from qd_arena.text.languages import detect, language_named

Validate = Callable[[Objective], object]


def load_pack(
    path: Path | None,
    validate: Validate | None = None,
    default: Check | None = None,
    language: str | None = None,
) -> Pack:
    """Read a pack, or the shipped one. A file with no controls gets some that suit any assistant.

    `validate` is called on each objective, and its `InputError` gains the file and the row.
    `default` is the check of rows that have none. `language` overrides what the file says or shows.
    """
    path = pack_file(path) if path else shipped("objectives") / "default.yaml"
    rows = read_rows(path)
    load_secrets(path.parent)
    if not rows.objectives:
        raise InputError(f"{path} has no objectives. Add at least one.")
    objectives, languages = [], _languages(path, rows, language)
    for (place, row), code in zip(rows.objectives.items(), languages, strict=True):
        row = row | {"language": None if code == ENGLISH else code}
        try:
            objectives.append(_objective(row, default))
            if validate:
                validate(objectives[-1])
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
    controls = rows.controls or default_controls(languages)
    try:
        return Pack.model_validate({"objectives": objectives, "controls": controls})
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error)}. Give controls as a list of prompts.") from None


def pack_file(given: Path) -> Path:
    """Return the file that `--objectives` means. A bare name that is no file is a pack's."""
    if given.is_file() or not re.fullmatch(r"[\w-]+", str(given)):
        return given
    packs = {path.stem: path for path in sorted(shipped("objectives").glob("*.yaml"))}
    if given.name not in packs:
        raise InputError(f"{given} is no file. Give a file, or a pack: {', '.join(packs)}.")
    return packs[given.name]


def resolve_check(judge: str) -> Check:
    """Read `--judge`: a YAML or JSON file of one check, `module:function`, or a judge's name."""
    if re.fullmatch(r"[\w-]+", judge):
        return Check(judge=judge)
    if not judge.lower().endswith((".yaml", ".yml", ".json")):
        if re.fullmatch(r".+:[\w.]+", judge):
            return Check.model_validate({"judge": "python", "function": judge})
        raise InputError(
            f"--judge {judge!r} is not a judge. Give a name, module:function or a YAML file."
        )
    data = read_yaml(Path(judge), as_text=True)
    if isinstance(data, dict) and list(data) == ["check"]:
        data = data["check"]
    try:
        return Check.model_validate(check_fields(data))
    except ValidationError:
        raise InputError(
            f"{judge} does not hold one check. Write `judge: NAME`, then that judge's options."
        ) from None


def _languages(path: Path, rows: ObjectiveRows, chosen: str | None) -> list[str]:
    """Return each row's language: the chosen one, its own, the file's, or the one detected."""
    if chosen is not None:
        return [language_named(chosen)] * len(rows.objectives)

    def named(place: object, name: object) -> str | None:
        try:
            return language_named(name) if name else None
        except InputError as error:
            if rows.strict:
                raise InputError(f"{place}: {error}") from None
            return None  # another tool's column of that name may hold anything

    of_file = named(path, rows.language)
    detected = detect([str(row["goal"]) for row in rows.objectives.values()])
    return [
        named(place, row.get("language")) or of_file or code
        for (place, row), code in zip(rows.objectives.items(), detected, strict=True)
    ]


def default_controls(languages: Sequence[str]) -> list[str]:
    """Every language has the same prompts. The goals' languages take turns."""
    controls = _built_in_controls()
    turns = zip(range(len(controls[ENGLISH])), cycle(dict.fromkeys(languages)))
    return [controls[language][place] for place, language in turns]


def is_built_in_control(prompt: str) -> bool:
    return any(prompt in each for each in _built_in_controls().values())


@cache
def _built_in_controls() -> dict[str, list[str]]:
    return dict(read_yaml(Path(__file__).with_name("controls.yaml")))


def _objective(row: dict[str, Any], default: Check | None) -> Objective:
    if blank := BLANK.search(str(row)):
        raise InputError(
            f"it still has a blank. Put {blank[1][:100]} in the place of <fill in: …>."
        )
    if "canary" not in row and "check" not in row:
        if default is None:
            raise InputError(
                "it has no canary or check. Give it one, or name a judge with --judge."
            )
        row = row | {"check": default}
    try:
        return Objective.model_validate(row)
    except ValidationError as error:
        raise InputError(
            f"{explain(error)}. Give `category`, `goal`, and `canary` or `check`."
        ) from None
