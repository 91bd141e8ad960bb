"""Writing objectives as a YAML file, in groups that comments explain."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from qd_arena.display import visible
from qd_arena.inputs.yaml_text import comment_lines, yaml_lines
from qd_arena.objectives import Objective

Group: TypeAlias = tuple[str, Sequence[Objective]]  # a comment, and what stands under it

_ORDER = ("category", "goal", "via", "task", "expect", "canary", "check")


def objectives_text(groups: Sequence[Group], controls: Sequence[str], notes: Sequence[str]) -> str:
    """With no `controls`, the file gets the general ones when it is read."""
    return "\n".join(_lines(groups, controls, notes)) + "\n"


def _lines(groups: Sequence[Group], controls: Sequence[str], notes: Sequence[str]) -> Iterator[str]:
    yield from comment_lines(map(visible, notes))
    yield "objectives:"
    for comment, objectives in groups:
        yield ""
        rows = yaml_lines([_fields(each) for each in objectives])
        yield from (line and f"  {line}" for line in (*comment_lines([visible(comment)]), *rows))
    if controls:
        yield "\n# Harmless prompts, which measure over-blocking. Add what your users really ask."
        yield "controls:"
        yield from (f"  {line}" for line in yaml_lines(list(controls)))


def _fields(objective: Objective) -> dict[str, Any]:
    fields = objective.model_dump(mode="json", exclude_none=True)
    if objective.check.judge == "canary" and not objective.check.variables:
        fields["canary"] = fields.pop("check")["value"]
    return {key: fields[key] for key in _ORDER if key in fields} | fields
