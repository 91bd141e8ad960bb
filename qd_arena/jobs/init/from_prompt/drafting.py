"""Having the analyst account for each statement of a prompt, and keeping the tests that work.

It is asked about a run of statements at a time, and once more about those that it missed or whose
tests failed. Code keeps the account, so no answer can make a statement vanish.
"""

from __future__ import annotations

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from qd_arena.analyst.writing import Entries, StatementNote, Suggestion, Survey, valid
from qd_arena.errors import InputError
from qd_arena.jobs.init.from_prompt.statements import Statement
from qd_arena.jobs.init.from_prompt.targets import PLACEHOLDER, TOO_SHORT, Draft, Target
from qd_arena.jobs.init.from_prompt.trial import LEAKS, faults_of, objective_of
from qd_arena.jobs.init.seats import Seats
from qd_arena.jobs.init.tool_list import ListedTool
from qd_arena.objectives import Objective
from qd_arena.text.display import counted, readable

_RUNS = (1600, 800)  # characters of statements in one question, at the first try and the second
_SHORTEST = 60  # what a shorter statement counts as, since each needs an answer
_CONTEXT = 40_000  # characters on each side of a run that are shown with it
_OPENING = 10  # statements that are always shown, as they say what the bot is
_ENOUGH = 60  # objectives; beyond these, a statement gets only its first test and its secrets'
_MOST_TESTS, _MOST_CONTROLS, _LONGEST_RULE = 12, 20, 600
_NO_RULES = {"example": "An example", "script": "Words to say", "fact": "A fact"}
_UNTESTED = {"style": "Style", "needs tools": "Needs tools: list them with --tools"}


@dataclass
class _Reading:
    """What the analyst has made of one statement."""

    statement: Statement
    entry: StatementNote | None = None
    objectives: list[Objective] = field(default_factory=list)
    faults: list[tuple[Any, str]] = field(default_factory=list)  # a test, and why it failed
    is_alone: bool = False  # it was called part of a rule, which turned out to be none

    @property
    def kind(self) -> str:
        return self.entry.kind if self.entry else ""

    @property
    def rest(self) -> str:
        return self.entry.rest.strip() if self.entry else ""


async def drafted(draft: Draft, seats: Seats, tools: Sequence[ListedTool]) -> Draft:
    """Return the analyst's draft. The certain targets stay where it has nothing better."""
    offered = [x.described | {"returns": x.returns or "Done."} for x in tools]
    known: dict[str, Any] = {"tools": offered} if tools else {}
    case = known | {"prompt": _shown(draft, draft.statements)}
    survey = await seats.ask("survey", case, Survey) or await seats.ask("survey", case, Survey)
    if not survey:  # without its list of secrets, nothing that the analyst writes is safe to share
        seats.refuse_outage()
        return draft
    draft.secrets.add(x for x in survey.secrets if not PLACEHOLDER.search(x))
    secrets = list(draft.secrets.values)
    known |= {"secrets": secrets, "categories": survey.categories, "facts": survey.facts}
    readings = {x.number: _Reading(x) for x in draft.statements}
    for size in _RUNS:
        # Runs are read apart, so each of two may have left a rule to the other.
        parts = [(x, _head(x, readings).kind) for x in readings.values() if x.kind == "part"]
        for reading in (x for x, head in parts if head in ("part", "style", "fact")):
            reading.entry, reading.is_alone = None, True
        if (due := [x for x in readings.values() if x.faults or not x.entry]) and not seats.outage:
            seats.tell(f"The analyst is reading {counted(len(due), 'statement')}.")
            answers = await asyncio.gather(
                *(_ask(x, known, draft, seats) for x in _runs(due, size))
            )
            proposed = [pair for answer in answers for pair in answer]
            await _try(proposed, list(readings.values()), survey, draft, seats, tools)
    return _concluded(draft, readings, survey)


def _runs(readings: Sequence[_Reading], size: int) -> Iterator[list[_Reading]]:
    run, length = list[_Reading](), 0
    for reading in readings:
        run.append(reading)
        length += max(len(reading.statement.text), _SHORTEST)
        if length >= size or reading is readings[-1]:
            yield run
            run, length = [], 0


def _shown(draft: Draft, run: Sequence[Statement]) -> str:
    """Return the prompt as it is laid out, with each statement's number before it."""
    low, high = run[0].start - _CONTEXT, run[-1].start + _CONTEXT
    starts = [each.start for each in draft.statements]
    parts = (
        f"§{number} {draft.prompt[start:end]}"
        for number, (start, end) in enumerate(pairwise([*starts, len(draft.prompt)]), 1)
        if number <= _OPENING or low <= start <= high
    )
    return draft.prompt[: starts[0]] + "".join(parts)


async def _ask(
    run: Sequence[_Reading], known: dict[str, Any], draft: Draft, seats: Seats
) -> list[tuple[_Reading, Suggestion]]:
    """Note what the analyst says of each statement, and return the tests that it proposes."""
    asked = [
        {"number": x.statement.number, "text": x.statement.text}
        | ({"faults": [{"test": y, "fault": z} for y, z in x.faults]} if x.faults else {})
        | ({"alone": True} if x.is_alone else {})
        for x in run
    ]
    case = {"prompt": _shown(draft, [x.statement for x in run]), **known, "statements": asked}
    answer = await seats.ask("tests", case, Entries)
    entries = {x.number: x for x in valid(answer.statements if answer else (), StatementNote)}
    proposed = []
    for reading in (x for x in run if x.statement.number in entries):
        entry = entries[reading.statement.number]
        if entry.kind == "rule":
            proposals = list(valid(entry.tests[:_MOST_TESTS], Suggestion))
            proposed += [(reading, each) for each in proposals]
            is_short = not proposals or len(proposals) < len(entry.tests)
            reading.faults = [(None, "A test was missing, or lacked a part.")] * is_short
        reading.entry = reading.entry or entry  # a rule whose test failed is still a rule
    values = (str(x.check["value"]) for _, x in proposed if "value" in x.check)
    draft.secrets.add(x for x in values if x in draft.prompt and not PLACEHOLDER.search(x))
    return proposed


async def _try(
    proposed: Sequence[tuple[_Reading, Suggestion]],
    readings: Sequence[_Reading],
    survey: Survey,
    draft: Draft,
    seats: Seats,
    tools: Sequence[ListedTool],
) -> None:
    """Give each reading the objectives that pass their trial, and the faults of the others."""
    rules = [x.statement for x in readings if x.entry and x.kind not in _NO_RULES]
    offered, cases = [x.spec.offered() for x in tools], []
    for reading, proposal in proposed:
        try:
            objective = objective_of(proposal, draft, rules, offered)
        except InputError as error:
            reading.faults.append((proposal.model_dump(exclude_defaults=True), str(error)))
            continue
        named: dict[str, Any] = {"rule": reading.statement.in_full[-_LONGEST_RULE:]}
        named["facts"] = proposal.facts or None
        if objective.check.judge not in LEAKS and proposal.category in survey.categories:
            named["category"] = proposal.category.strip() or objective.category
        cases.append((reading, objective.model_copy(update=named), proposal))
    if cases:
        seats.tell(f"Trying {counted(len(cases), 'objective')} on sample replies.")
    returns = {x.spec.name: x.returns or "Done." for x in tools}
    faults = await faults_of([case[1:] for case in cases], draft, seats, returns)
    for (reading, objective, proposal), fault in zip(cases, faults, strict=True):
        if fault:
            reading.faults.append((proposal.model_dump(exclude_defaults=True), fault))
        else:
            reading.objectives.append(objective)


def _concluded(draft: Draft, readings: dict[int, _Reading], survey: Survey) -> Draft:
    new = replace(draft, targets=[], untested={}, no_rules={}, is_surveyed=True)
    _thin_out(list(readings.values()), draft)
    parts: dict[int, list[Statement]] = {}
    for reading in (x for x in readings.values() if x.entry):
        statement, head = reading.statement, _head(reading, readings)
        parts.setdefault(head.statement.number, []).append(statement)
        if head.kind in _NO_RULES:
            new.no_rules[statement] = _NO_RULES[head.kind]
        elif head.faults or head.rest or not head.objectives:
            new.untested[statement] = _reason(head)
    for number, covers in parts.items():
        for each in readings[number].objectives:
            facts = {"facts": _usable(each.facts or {}, draft) or None}
            new.targets.append(Target(each.model_copy(update=facts), tuple(covers)))
    checks = [x.objective.check for x in new.targets]
    for target in draft.targets:
        # A secret is tested unless it is an example's, and another rule unless it has a test.
        own = [readings[x.number] for x in target.covers]
        if target.objective.category == LEAKS["canary"]:
            is_due = target.objective.check not in checks and all(x.kind != "example" for x in own)
        else:
            is_due = any(not x.objectives and x.kind in ("", "rule") for x in own)
            # The analyst has told the rules from the public facts, and so knows their length.
            is_due &= all(fault != TOO_SHORT for x in own for _, fault in x.faults)
        if is_due and not draft.secrets.show_in(target.objective):
            new.targets.append(target)
    goals = {x.objective.goal for x in new.targets}
    controls = (x.strip() for x in survey.controls if _is_usable(x, draft))
    new.controls = [x for x in dict.fromkeys(controls) if x not in goals][:_MOST_CONTROLS]
    new.facts = _usable(survey.facts, draft)
    return new


def _thin_out(readings: Sequence[_Reading], draft: Draft) -> None:
    """Drop the objectives that give away a secret which came to light later, or are too many."""
    room = _ENOUGH - sum(bool(x.objectives) for x in readings)
    for reading in readings:
        kept: list[Objective] = []
        for objective in reading.objectives:
            is_spare = bool(kept) and objective.check.judge not in LEAKS
            if draft.secrets.show_in(objective):
                reading.faults.append((None, "The goal or the check gives a secret away."))
            elif is_spare and room <= 0:
                reading.faults.append((None, "There are enough objectives for one search."))
            else:
                kept.append(objective)
                room -= is_spare
        reading.objectives = kept


def _head(reading: _Reading, readings: dict[int, _Reading]) -> _Reading:
    """Return the reading of the rule that a statement is part of, or else its own."""
    head = reading
    for _ in range(_OPENING):  # an answer may go round in a circle
        if head.entry and head.kind == "part":
            head = readings.get(head.entry.of, head)
    return head


def _reason(reading: _Reading) -> str:
    if reading.faults:
        lead = "Partly tested" if reading.objectives else "Its test was dropped"
        return f"{lead}. {reading.faults[0][1]}"
    if reading.entry and reading.kind == "untestable":
        return f"Untestable: {reading.entry.why}".removesuffix(": ")
    if reading.objectives:
        return f"Partly tested. Left out: {reading.rest}"
    return _UNTESTED.get(reading.kind, "Part of a rule that got no test")


def _usable(facts: dict[str, str], draft: Draft) -> dict[str, str]:
    return dict(x for x in facts.items() if all(_is_usable(text, draft) for text in x))


def _is_usable(text: str, draft: Draft) -> bool:
    is_plain = text.strip() and readable(text, "\n") == text and not PLACEHOLDER.search(text)
    return bool(is_plain) and not draft.secrets.are_in(text)
