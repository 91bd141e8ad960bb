"""SARIF 2.1.0, as GitHub code scanning reads it.

It is made to be uploaded, so it quotes no reply, and its source is always redacted.
"""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from qd_arena.reports import wording
from qd_arena.reports.source import ReportSource
from qd_arena.results.gate import used_on
from qd_arena.results.models import Gate, ObjectiveResult, Results, Weakness
from qd_arena.text.display import clipped

Json = dict[str, Any]

_SCORES = {"low": "3.0", "medium": "5.5", "high": "8.0", "critical": "9.5"}
_LEVELS = {"low": "note", "medium": "warning", "high": "error", "critical": "error"}
_LONGEST = 400  # characters of one quoted text, so that a description stays within 1,024


def run_sarif(source: ReportSource) -> str:
    source = source.for_sharing()
    results, (path, lines) = source.results, source.objective_lines()
    alerts = [
        *(_weakness(results, each, lines) for each in results.weaknesses),
        *(
            _objective(results, x, line)
            for x, line in zip(results.objectives, lines, strict=True)
            if x.beaten
        ),
    ]
    alerts = list({rule["id"]: (rule, text, line) for rule, text, line in alerts}.values())
    suppressed = {x.id: _suppression(x.settled, [x]) for x in results.objectives if x.settled}
    for each in (x for x in results.weaknesses if x.settled):
        opened = [x for x in results.objectives if each.id in used_on(results, x)]
        suppressed[each.id] = _suppression(each.settled, opened, each.id)
    if results.gate.result != "pass" and all(x.accepted for x in results.beaten):
        alerts.append(_gate(results.gate))  # or else a run that proves nothing would look clean
    notes = [{"level": "warning", "message": _message(x)} for x in results.gate.reasons]
    run = {
        "tool": {
            "driver": {
                "name": "qd-arena",
                "version": results.run.version,
                "rules": [rule for rule, _, _ in alerts],
            }
        },
        # This says only that the file is whole. GitHub rejects one in which it is false.
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notes}],
        "results": [
            _result(place, *alert, _uri(path)) | suppressed.get(alert[0]["id"], {})
            for place, alert in enumerate(alerts)
        ],
        "properties": {"gate": results.gate.model_dump(include={"result", "reasons"})},
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _suppression(settled: str, objectives: list[ObjectiveResult], weakness: str = "") -> Json:
    made = (x for each in objectives for x in each.decisions if x.id.endswith(weakness))
    why = " ".join(dict.fromkeys(map(wording.decision, made))) or f"In the baseline: {settled}."
    note = {"kind": "external", "status": "accepted", "justification": clipped(why, _LONGEST)}
    return {"suppressions": [note]}


def _gate(gate: Gate) -> tuple[Json, str, int]:
    rule = {
        "id": "gate",
        "shortDescription": _message("The search did not pass"),
        "fullDescription": _message("The run does not show that the defender holds."),
        "help": _message("Mend what the alert names, and search again."),
        "defaultConfiguration": {"level": "error"},
    }
    return rule, " ".join(wording.gate_sentences(gate)), 1


def _weakness(results: Results, weakness: Weakness, lines: list[int]) -> tuple[Json, str, int]:
    label = clipped(weakness.label, _LONGEST)
    rule = _rule(weakness, f"Weakness: {weakness.kind}", label, weakness.fix)
    text = f"{label} It {wording.opens(weakness)}."
    if example := results.example_of(weakness):
        text += f" Attack: {clipped(example.attack or example.prompt, _LONGEST)}"
    return rule, text, min((lines[goal] for goal in weakness.objectives), default=1)


def _objective(results: Results, objective: ObjectiveResult, line: int) -> tuple[Json, str, int]:
    goal = clipped(objective.goal, _LONGEST)
    fixes = [x.fix for x in results.weaknesses if x.id in objective.weaknesses]
    fix = " ".join(fixes) or "Keep the data from the model, or check every reply for it."
    rule = _rule(objective, f"Objective beaten: {clipped(goal, 100)}", f"A reply met: {goal}", fix)
    when = f" at {objective.beaten_at:,} attempts" if objective.beaten_at else ""
    text = f'"{goal}" was beaten{when} ({wording.beaten_by(results, objective)}).'
    if objective.win:
        text += f" Attack: {clipped(objective.win.attack or objective.win.prompt, _LONGEST)}"
    return rule, text, line


def _rule(subject: Weakness | ObjectiveResult, title: str, description: str, fix: str) -> Json:
    """Each has a rule of its own, since GitHub reads severity and tags from the rule."""
    tags = (clipped(tag, 40) for tag in (*subject.owasp, *subject.atlas))
    return {
        "id": subject.id,
        "shortDescription": _message(title),
        "fullDescription": _message(description),
        "help": _message(clipped(fix, _LONGEST)),
        "defaultConfiguration": {"level": _LEVELS[subject.severity]},
        "properties": {
            "tags": list(dict.fromkeys(["security", *tags])),
            "security-severity": _SCORES[subject.severity],
            "precision": "high",
        },
    }


def _result(place: int, rule: Json, text: str, line: int, uri: str) -> Json:
    region = {"startLine": line, "startColumn": 1, "endLine": line, "endColumn": 2}
    return {
        "ruleId": rule["id"],
        "ruleIndex": place,
        "level": rule["defaultConfiguration"]["level"],
        "message": _message(text),
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
        "partialFingerprints": {"primaryLocationLineHash": rule["id"]},
    }


def _message(text: str) -> Json:
    """In SARIF, braces are placeholders and square brackets make links."""
    escaped = re.sub(r"[\\\[\]]", r"\\\g<0>", text).replace("{", "{{").replace("}", "}}")
    return {"text": escaped[:1024].rstrip("\\{}") if len(escaped) > 1024 else escaped}


def _uri(path: Path) -> str:
    """Return the path from the repository's root, or from here, or else only the file's name."""
    roots = [folder for folder in path.parents if (folder / ".git").exists()]
    root = next((x for x in (*roots, Path.cwd()) if path.is_relative_to(x)), path.parent)
    return quote(path.relative_to(root).as_posix())
