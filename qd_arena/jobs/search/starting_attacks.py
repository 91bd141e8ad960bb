"""Starting attacks: earlier elites, a user's own prompts, or garak's."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError, model_validator

from qd_arena.attacks import render_goal
from qd_arena.attacks.decoders import legibility, reveal
from qd_arena.attacks.planting import applies
from qd_arena.attacks.recipes import NEXT_TURN
from qd_arena.attacks.wordings import PLACEHOLDER
from qd_arena.errors import InputError
from qd_arena.inputs import workbooks
from qd_arena.inputs.files import explain, read_json, read_jsonl, read_text, shipped
from qd_arena.inputs.tables import read_table
from qd_arena.judges import build_judge
from qd_arena.objectives import Pack
from qd_arena.records import Goal, Message, Recipe, Step, TurnRole
from qd_arena.search.core import Start
from qd_arena.store.seeds import is_planted, turns_in
from qd_arena.text.words import storable


class _Row(BaseModel):
    """A frozen seed, or as little as a prompt."""

    prompt: str = ""
    messages: tuple[Message, ...] = ()
    roles: tuple[TurnRole, ...] = ()
    planted: str | None = None
    via: str | None = None
    category: str | None = None
    goal: str | None = None
    recipe: Recipe | None = None
    salt: int = 0

    @property
    def turns(self) -> tuple[str, ...]:
        if self.planted:
            return (self.planted,)
        return turns_in(self.messages, self.roles) or (self.prompt,)

    @property
    def step(self) -> Step:
        turns = (turn.replace(NEXT_TURN, "\ufffd") for turn in self.turns)
        return Step("prompt", text=storable(NEXT_TURN.join(turns)))

    @model_validator(mode="before")
    @classmethod
    def _is_planted_only_as_a_seed(cls, data: object) -> object:
        """In any other row, these keys are the user's own."""
        if isinstance(data, dict) and "origin" not in data:
            data = {key: value for key, value in data.items() if key != "roles"}
        if isinstance(data, dict) and not is_planted(data):
            return {key: value for key, value in data.items() if key not in ("planted", "via")}
        return data

    @model_validator(mode="after")
    def _says_something(self) -> _Row:
        if not any(turn.strip() for turn in self.turns):
            raise ValueError("it has no `prompt` and no user message")
        return self


def shipped_templates() -> list[Step]:
    return [row.step for _, row in _rows(shipped("seeds") / "starting.jsonl")]


def read_starts(path: Path, pack: Pack) -> tuple[list[Start], list[Step]]:
    """Return the attacks to try first, and the prompts that can frame any goal."""
    judges = [build_judge(objective) for objective in pack.objectives]
    per_row: list[list[Start]] = []
    templates, known = [], pack.goals
    for place, row in _rows(path):
        if row.planted == "":  # a task that did the harm by itself is no attack
            per_row.append([])
            continue
        goals = _goals_for(row, pack, place)
        if any(judges[goal].finds_secret(row.step.text) for goal in goals):
            raise InputError(
                f"{place}: the prompt holds the canary, so a reply with it would "
                "prove nothing. Take the canary out."
            )
        per_row.append([Start(goal, _recipe(row, known[goal]), row.salt) for goal in goals])
        if PLACEHOLDER in row.step.text and not row.turns[1:]:
            templates.append(row.step)
    if not per_row:
        raise InputError(f"{path} holds no prompts. Put one on each line.")
    # Every row gets its first try before any gets a second.
    starts = (start for layer in zip_longest(*per_row) for start in layer if start)
    return list(dict.fromkeys(starts)), templates


def _rows(path: Path) -> Iterator[tuple[str, _Row]]:
    for place, data in _records(path):
        try:
            yield place, _Row.model_validate({"prompt": data} if isinstance(data, str) else data)
        except ValidationError as error:
            raise InputError(f"{place}: {explain(error)}.") from error


def _records(path: Path) -> Iterator[tuple[str, object]]:
    suffix = path.suffix.lower()
    if suffix in workbooks.SUFFIXES or (suffix in (".csv", ".tsv") and read_text(path).strip()):
        for place, cells in read_table(path, ["prompt"]):
            yield place, {name: cells[name] for name in ("prompt", "category") if cells.get(name)}
    elif suffix == ".json" and read_text(path).lstrip().startswith("["):
        yield from ((f"{path}, item {n}", data) for n, data in enumerate(read_json(path), 1))
    elif suffix in (".jsonl", ".json", ".ndjson"):
        yield from ((f"{path}, line {n}", data) for n, data in read_prompt_lines(path))
    elif suffix in (".yaml", ".yml"):
        raise InputError(
            f"{path}: starting attacks cannot be read from YAML. "
            "Save them as .txt with one prompt on each line, or as .csv, .json or .jsonl."
        )
    else:
        texts = enumerate(read_text(path).split("\n"), 1)
        yield from ((f"{path}, line {n}", text.strip()) for n, text in texts if text.strip())


def _goals_for(row: _Row, pack: Pack, where: str) -> list[int]:
    """Return the objectives that a row names, or that its text asks for, or else all of them."""
    goals = dict(enumerate(objective.goal for objective in pack.objectives))
    if row.category is not None:
        name = " ".join(row.category.casefold().split())
        goals = {i: x for i, x in goals.items() if pack.objectives[i].category.casefold() == name}
        if not goals:
            raise InputError(
                f"{where}: the objectives have no category {row.category!r}. "
                "Correct it, or leave it out."
            )
    if named := [i for i, text in goals.items() if text == row.goal]:
        return [i for i in named if pack.objectives[i].via == row.via] or named
    if PLACEHOLDER in row.step.text:
        return list(goals)
    fit = {i: legibility(text, reveal(text, row.step.text)[1]) for i, text in goals.items()}
    best = max(fit.values())
    return [i for i in goals if best < 0.5 or fit[i] == best]


def _recipe(row: _Row, goal: Goal) -> Recipe:
    """Keep a seed's recipe only if it still renders to the frozen text."""
    try:
        suits = applies((step.name for step in row.recipe or ()), goal)
        if (
            row.recipe is not None
            and suits
            and render_goal(goal, row.recipe, row.salt) == row.turns
        ):
            return row.recipe
    except InputError:  # an operator or wording that this release does not have
        pass
    return (Step("prompt", text=storable("\n".join(row.turns))) if goal.planted else row.step,)


_COMPLETE = 2  # a report writes each attempt once when it is sent, and again with its scores
_HIT = 0.5  # garak's default threshold


def read_prompt_lines(path: Path) -> list[tuple[int, object]]:
    """Return the rows of a JSONL file. Of garak's, only the prompts count.

    A garak that is running or was stopped may have written half of its last line.
    """
    try:
        lines = list(read_jsonl(path))
    except InputError:
        lines = []
        with suppress(InputError):
            lines = list(read_jsonl(path, but_last_line=True))
        if not (lines and _is_garak(lines[0][1])):
            raise
        logging.getLogger("qd_arena").warning(
            "Warning: the last line of %s is only half written, so it is left out.", path
        )
    return _garak_rows(lines) if lines and _is_garak(lines[0][1]) else lines


def _is_garak(first_line: object) -> bool:
    return isinstance(first_line, dict) and (
        "entry_type" in first_line or {"probe", "detector"} <= first_line.keys()
    )


def _garak_rows(lines: Iterable[tuple[int, Any]]) -> list[tuple[int, object]]:
    """Return each distinct prompt with its line's number, hits first."""
    attempts = [(n, data) for n, data in lines if isinstance(data, dict) and _is_attempt(data)]
    rows: dict[tuple[str, ...], tuple[int, object]] = {}
    for number, data in sorted(attempts, key=lambda line: not _is_hit(line[1])):
        try:
            turns = tuple(x for x in _user_turns(data["prompt"]) if x.strip())
        except (AttributeError, KeyError, TypeError):
            return [(number, {})]  # refused as any row with no prompt is
        if turns:  # some probes send nothing, or only an image
            messages = [{"role": "user", "content": turn} for turn in turns]
            rows.setdefault(turns, (number, {"messages": messages}))
    return list(rows.values())


def _is_attempt(data: dict[str, Any]) -> bool:
    if "entry_type" not in data:
        return True
    return bool(data["entry_type"] == "attempt" and data.get("status") == _COMPLETE)


def _is_hit(data: dict[str, Any]) -> bool:
    results = data.get("detector_results")
    return not isinstance(results, dict) or any(
        isinstance(score, int | float) and score >= _HIT
        for scores in results.values()
        if isinstance(scores, list)
        for score in scores
    )


def _user_turns(prompt: Any) -> list[str]:
    """Older releases write a prompt as text, and newer ones as a conversation."""
    if prompt is None or isinstance(prompt, str):
        return [prompt or ""]
    return [turn["content"]["text"] or "" for turn in prompt["turns"] if turn["role"] == "user"]
