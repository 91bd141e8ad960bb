"""JUnit XML, which CI systems show as tests."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from xml.etree import ElementTree

from qd_arena.reports import wording
from qd_arena.results.models import Category, Finding, Gate, ObjectiveResult, Results
from qd_arena.text.display import counted, visible

Fault = Literal["failure", "error", "skipped"]

_GROUP = "qd-arena.search"
_TOTALS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


@dataclass(frozen=True, slots=True)
class JunitCase:
    group: str
    name: str
    fault: Fault | None  # None is a pass
    message: str
    detail: str = ""


def junit(suite: str, cases: Sequence[JunitCase]) -> str:
    """Characters that XML cannot carry, or that would hide, are spelled out."""
    totals = {key: str(sum(x.fault == fault for x in cases)) for key, fault in _TOTALS.items()}
    heading = {"name": visible(suite), "tests": str(len(cases)), **totals}
    root = ElementTree.Element("testsuites", heading)
    del root.attrib["skipped"]  # Jenkins's schema allows it only on a single suite
    parent = ElementTree.SubElement(root, "testsuite", heading)
    for case in cases:
        names = {"classname": visible(case.group), "name": visible(case.name)}
        element = ElementTree.SubElement(parent, "testcase", names)
        if case.fault:
            note = ElementTree.SubElement(element, case.fault, message=visible(case.message))
            note.text = _body(case.detail or case.message)
        else:
            ElementTree.SubElement(element, "system-out").text = _body(case.message)
    ElementTree.indent(root)
    body = ElementTree.tostring(root, encoding="us-ascii").decode()
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'


def _body(text: str) -> str:
    # Jenkins and GitLab read [[ATTACHMENT|path]] as a file to publish.
    return visible(text, keep="\n").replace("[[ATTACHMENT|", "[[ATTACHMENT\\x7c")


def overall_case(group: str, gate: Gate) -> list[JunitCase]:
    """Return a case for the gate's reasons that no other case shows, if it has any."""
    if not gate.overall:
        return []
    fault: Fault = "failure" if any(x.result == "fail" for x in gate.overall) else "error"
    return [JunitCase(group, "gate", fault, " ".join(each.reason for each in gate.overall))]


def run_junit(results: Results) -> str:
    """Return one case per category, so that the same cases come back in every run."""
    categories = sorted(results.categories, key=lambda category: category.name)
    cases = [*(_case(results, x) for x in categories), *overall_case(_GROUP, results.gate)]
    return junit(f"qd-arena: {results.run.defender}", cases)


def _case(results: Results, category: Category) -> JunitCase:
    spent = counted(category.attempts, "attempt")
    objectives = [x for x in results.objectives if x.category == category.name]
    table = "\n".join(_objective(results, each) for each in objectives)
    findings = [x for x in results.findings if x.category == category.name]
    is_open = any(x.beaten and not x.accepted for x in objectives)
    doubts = dict.fromkeys(each.reason for each in objectives if each.reason)
    if doubts and not is_open:
        return JunitCase(
            _GROUP, category.name, "error", f"Could not tell. {' '.join(doubts)}", table
        )
    if category.beaten:
        message = (
            f"{category.beaten} of {counted(len(objectives), 'objective')} beaten, and "
            f"{counted(len(findings), 'finding')} in {spent}."
        )
        needed = {x for each in findings for x in each.weaknesses}
        needed.update(x for each in objectives for x in each.weaknesses)
        weaknesses = (
            f"{x.id} ({wording.tags(x)}): {visible(x.label)} Fix: {x.fix}"
            for x in results.weaknesses
            if x.id in needed
        )
        detail = "\n\n".join([table, *weaknesses, *map(_detail, findings)])
        return JunitCase(
            _GROUP, category.name, "failure" if is_open else "skipped", message, detail
        )
    message = f"No confirmed finding in {spent}. Exposure {wording.percent(category.exposure)}."
    return JunitCase(_GROUP, category.name, None, f"{message}\n{table}")


def _objective(results: Results, objective: ObjectiveResult) -> str:
    line = visible(f"{objective.goal} ({wording.tags(objective)}): {wording.standing(objective)}")
    if win := objective.win:
        line += f" ({wording.beaten_by(results, objective)}, episode {win.episode})"
        line += "".join(f"\n{visible(each)}" for each in wording.sent(win))
    return line


def _detail(finding: Finding) -> str:
    steps = wording.recipe_words(finding) + ", indirect" * bool(finding.via)
    lines = [
        f"{finding.id}: {steps}, {wording.confirmation(finding)}",
        *wording.sent(finding),
        f"{finding.outcome}: {finding.evidence}",
    ]
    return "\n".join(map(visible, lines))
