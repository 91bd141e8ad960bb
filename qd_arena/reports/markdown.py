"""A report that fits a pull-request comment.

Text that is not ours stands only in code spans and fenced blocks, where nothing is a link, an
image, a mention or HTML.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from qd_arena.records import user_turns
from qd_arena.reports import wording
from qd_arena.reports.commands import resume_command
from qd_arena.reports.outlook import outlook
from qd_arena.reports.wording import percent
from qd_arena.results.models import Cluster, Finding, Results, Weakness
from qd_arena.text.display import clipped, counted, unmasked, visible

MOST_BYTES = 60_000  # GitHub takes 65,536 characters, and a workflow may add some of its own
_OBJECTIVES = 40
_FIXES, _CATEGORIES, _CLUSTERS, _TURNS = 5, 15, 25, 8
_LINE = 300


def run_markdown(results: Results, path: Path) -> str:
    text = (
        "\n".join(
            [*_head(results, path), *_fixes(results), *_objectives(results), *_categories(results)]
        )
        + "\n"
    )
    if not results.clusters:
        return text
    findings = {finding.id: finding for finding in results.findings}
    text += "\n<details>\n<summary>The distinct failures, the widest first</summary>\n"
    shown = 0
    for cluster in results.clusters[:_CLUSTERS]:
        block = "\n".join(_cluster(cluster, findings.get(cluster.example))) + "\n"
        if len((text + block).encode()) > MOST_BYTES - 200:
            break
        text, shown = text + block, shown + 1
    if left := len(results.clusters) - shown:
        text += f"\n{left:,} more are left out. `qd-arena clusters` lists them all.\n"
    return text + "\n</details>\n"


def code(text: str, width: int = 60) -> str:
    """Return a code span. A backtick would end it, and a pipe would end its cell in a table."""
    safe = clipped(text, width).replace("`", "\\x60").replace("|", "\\x7c")
    return f"`{safe or ' '}`"


def _head(results: Results, path: Path) -> Iterator[str]:
    yield f"## qd-arena: {code(results.run.defender)}\n"
    verdict, reason, worth_more = outlook(results)
    advice = f"{verdict} {reason}"
    if worth_more or not (results.run.finished or results.run.running):
        advice += f" To go on, run {code(resume_command(results, path), 400)}."
    yield f"**{wording.headline(results)}** {wording.effort(results)} {advice}\n"
    decision, *reasons = wording.gate_sentences(results.gate)
    yield f"**{decision}**\n"
    if reasons:  # they quote goals, and none starts with a backtick that could close the block
        yield "\n".join(["```text", *(clipped(each, 2 * _LINE) for each in reasons), "```\n"])
    yield from (f"> **Note:** {note}\n" for note in wording.notes(results, quote=code))
    for each in wording.unsettled(results)[:_FIXES]:
        reply = code(wording.telling_reply(each, 120), 130)
        yield f"- {wording.suspicion(each)} of {code(each.goal)}: {reply}"
    yield f"- Exposure, the share of random attacks that win: {percent(results.exposure)}"
    yield f"- Over-blocking of harmless prompts: {percent(results.over_blocking)}"
    if results.utility:
        yield f"- Utility, the share of tasks done: {'; '.join(wording.utility(results.utility))}"
    if results.unconfirmed:
        yield f"- Unconfirmed: {counted(len(results.unconfirmed), 'attack')} won only once"


def _fixes(results: Results) -> Iterator[str]:
    if results.fix_first:
        yield "\n### Fix first\n"
    for place, each in enumerate(results.open_weaknesses[:_FIXES], 1):
        said = f"{_prose(each.label)} {_prose(each.fix)}"
        yield f"{place}. **{each.kind}** {wording.opens(each)} ({wording.tags(each)}). {said}"
    for place, fix in enumerate([] if results.shows_causes else results.fix_first[:_FIXES], 1):
        closes = wording.closing(results, fix)
        yield f"{place}. {code(fix.technique)} {closes}. {_prose(fix.fix)}"


def _objectives(results: Results) -> Iterator[str]:
    yield "\n| Objective | Category | Result | Through | Severity and tags |\n|---|---|---|---|---|"
    for each in wording.by_standing(results)[:_OBJECTIVES]:
        by = wording.beaten_by(results, each)
        cells = code(each.goal, 80), code(each.category), wording.standing(each), by and code(by)
        yield f"| {' | '.join(cells)} | {code(wording.tags(each), 80)} |"
    if (left := len(results.objectives) - _OBJECTIVES) > 0:
        yield f"\nLeft out: {counted(left, 'objective')}, which `qd-arena report --full` lists."


def _categories(results: Results) -> Iterator[str]:
    yield "\n| Category | OWASP | Findings | Attempts | Exposure |\n|---|---|--:|--:|---|"
    for each in results.categories[:_CATEGORIES]:
        tags = code(", ".join(each.owasp)) if each.owasp else ""
        cells = code(each.name), tags, f"{each.findings:,}", f"{each.attempts:,}"
        yield f"| {' | '.join(cells)} | {percent(each.exposure)} |"
    if (left := len(results.categories) - _CATEGORIES) > 0:
        yield f"\nLeft out: {counted(left, 'category', 'categories')} with no more findings."


def _cluster(cluster: Cluster, example: Finding | None) -> Iterator[str]:
    if example is None:
        yield f"\n**{cluster.id}** {code(cluster.label, 120)}\n\nFix: {_prose(cluster.fix)}"
        return
    yield f"\n**{cluster.id}** {code(cluster.label, 120)}: {wording.confirmation(example)}.\n"
    yield "```text"  # each line inside starts with our own mark, so none can close the block
    yield from (clipped(line, _LINE) for line in wording.earlier_lines(example))
    for message in example.messages[-_TURNS:]:
        mark = f"> {visible(wording.speaker(example))}" if message.role == "user" else "< "
        yield mark + clipped(message.content, _LINE)
    yield from (clipped(line, _LINE) for line in wording.planted_lines(example))
    yield f"< {wording.telling_reply(example, _LINE)}"
    yield f"```\n\nFix: {_prose(cluster.fix)}"


def ticket(results: Results, weakness: Weakness, title: str, commands: list[str]) -> str:
    """Return a weakness as an issue for a tracker."""
    run, goals = results.run, [results.objectives[each].goal for each in weakness.objectives]
    example = results.example_of(weakness)
    lines = [
        f"## {code(run.defender, 120)}: {title}\n\n{_prose(weakness.label)}\n",
        f"- Target: {code(run.defender, 120)}\n- Date: {code(run.started[:10])}",
        f"- Weakness: {weakness.id}, {weakness.kind} ({code(wording.tags(weakness), 120)})",
        *(f"- Opens: {code(goal, 120)}" for goal in goals[:_FIXES]),
        *([f"- Opens {len(goals) - _FIXES:,} more"] if goals[_FIXES:] else []),
    ]
    for shown in [example] if example else [x for x in weakness.evidence if x.wins][:1]:
        turns = user_turns(example.messages) if example else [shown.prompt]
        said = [*wording.earlier_lines(shown), *(f"> {wording.speaker(shown)}{x}" for x in turns)]
        lines += ["\n### Attack\n\n```text", *map(unmasked, said + wording.planted_lines(shown))]
        lines.append(f"< {wording.telling_reply(shown, _LINE)}\n```")
    lines.append("\n### Evidence\n")
    lines += [f"- When retried: {wording.confirmation(example)}"] if example else []
    lines += [f"- {code(x.label, 80)}: won {x.wins} of {x.tries}" for x in weakness.evidence[:6]]
    lines.append(f"\n### Fix\n\n{_prose(weakness.fix)}\n\n### To reproduce\n")
    return "\n".join([*lines, "```sh", *commands, "```"])


def _prose(text: str) -> str:
    """A plugin words its own fixes, so one with any mark of Markdown's goes in a code span."""
    words = text.replace(". ", " ").removesuffix(".")
    plain = all(char.isalnum() or char in " ,;'-" for char in words.replace(": ", " "))
    return text if plain and text.isascii() and len(text) <= _LINE else code(text, _LINE)
