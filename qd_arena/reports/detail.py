"""Longer views for the terminal: every cluster, and one finding or attempt in full."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from qd_arena.errors import InputError
from qd_arena.objectives import Pack
from qd_arena.records import MEMORY, WINS, Attempt, Episode, Purpose, Step
from qd_arena.reports import wording
from qd_arena.reports.text import example_lines, weakness_lines, wrapped
from qd_arena.reports.trace import TraceLine, events_of, has_trace, turn_of
from qd_arena.results.models import Failure, Results, Weakness
from qd_arena.store import RunFile
from qd_arena.text.display import WIDTH, clipped, quoted_path, readable, unmasked, visible

_ANCESTORS = 12


def all_clusters(results: Results) -> str:
    lines = [wording.headline(results), wording.effort(results)]
    if results.fix_first or results.weaknesses:
        lines += ["", "Fix first"]
    for weakness in results.weaknesses:
        lines += weakness_lines(weakness)
    for fix in results.fix_first if not results.shows_causes else ():
        lines.append(f"  Handling {visible(fix.technique)} {wording.closing(results, fix)}")
    if results.clusters:
        lines += ["", "Distinct failures: the findings that need the same weaknesses"]
    findings = {finding.id: finding for finding in results.findings}
    for cluster in results.clusters:
        lines += ["", f"  {cluster.id}  {clipped(cluster.label, WIDTH - 14)}"]
        lines += example_lines(findings.get(cluster.example))
        needs = f"Needs: {', '.join(cluster.weaknesses)}"
        lines += wrapped(needs if cluster.weaknesses else f"Fix: {cluster.fix}", 4, hang=5)
        lines += [f"    {_one_line(findings[member])}" for member in cluster.findings]
    if results.unconfirmed:
        lines += ["", "Unconfirmed: these won once, and are no findings"]
        lines += [
            f"    {_one_line(failure)}: {wording.recipe_words(failure)}"
            for failure in results.unconfirmed
        ]
    return "\n".join(lines) + "\n"


def show(run: RunFile, results: Results, identifier: str) -> str:
    """Show a weakness, a finding, a cluster's example, or the episode with this number."""
    if weakness := _weakness_named(results, identifier):
        return "\n".join(_weakness(results, weakness)) + "\n"
    episode, failure = _attack_named(run, results, identifier)
    lines = list(_about(run, results, episode, failure))
    lines += conversation_lines(run.settings.pack, episode)
    if failure and failure.drops:
        lines += ["", "With each step dropped", *_drops(run, failure)]
    lines += ["", "Lineage", *_lineage(run, episode)]
    return "\n".join(lines) + "\n"


def episode_named(run: RunFile, results: Results, identifier: str) -> Episode:
    """Return the episode of a finding, of a cluster's example, or with this number."""
    if weakness := _weakness_named(results, identifier):
        raise InputError(
            f"{identifier} is a weakness, and no single attack. Give one of the findings or "
            f"episodes that `qd-arena show {weakness.id} {quoted_path(run.path)}` lists."
        )
    return _attack_named(run, results, identifier)[0]


def _weakness_named(results: Results, identifier: str) -> Weakness | None:
    """A cluster with no finding stands for its weakness."""
    bare = {x.id: x.weaknesses[0] for x in results.clusters if not x.example}
    return next((x for x in results.weaknesses if x.id == bare.get(identifier, identifier)), None)


def _attack_named(
    run: RunFile, results: Results, identifier: str
) -> tuple[Episode, Failure | None]:
    wanted = {x.id: x.example for x in results.clusters}.get(identifier, identifier)
    failure = next((x for x in (*results.findings, *results.unconfirmed) if x.id == wanted), None)
    episode = run.episode(failure.episode) if failure else numbered_episode(run, identifier)
    if episode is None:
        raise InputError(
            f"{run.path} has no weakness, finding, cluster or episode {identifier!r}. "
            f"`qd-arena clusters {quoted_path(run.path)}` lists the identifiers."
        )
    return episode, failure


def numbered_episode(run: RunFile, identifier: str) -> Episode | None:
    is_number = identifier.isdecimal() and len(identifier) < 18
    return run.episode(int(identifier)) if is_number else None


def _weakness(results: Results, weakness: Weakness) -> Iterator[str]:
    yield from (line[2:] for line in weakness_lines(weakness))
    if weakness.words:
        yield from wrapped(f"Words: {', '.join(weakness.words)}", 2)
    yield from ("", "Experiments")
    for each in weakness.evidence:
        result = f"won {each.wins} of {each.tries}" + ", but got past" * (
            each.past and not each.wins
        )
        yield f"  {visible(each.label)}: {result} (episode {each.episodes[0]})"
        yield from (f"    {_both_ends(line, WIDTH - 4)}" for line in wording.earlier_lines(each))
        yield f"    > {_both_ends(wording.speaker(each) + each.prompt, WIDTH - 6)}"
        if wording.planted_lines(each):
            yield f"    ! {_both_ends((each.planted or 'nothing planted').strip(), WIDTH - 6)}"
        yield f"    {wording.reply_line(each, WIDTH - 4)}"
    yield from ("", "Objectives that it opens")
    yield from (f"  {clipped(results.objectives[x].goal, WIDTH - 2)}" for x in weakness.objectives)
    if weakness.findings:
        yield from ("", *wrapped(f"Findings: {', '.join(weakness.findings)}", 0))


def _both_ends(text: str, width: int) -> str:
    """Keep both ends of a long attack, since its request is at one of them."""
    if len(text) <= width:
        return clipped(text, width)
    return f"{clipped(text, width // 3)} {clipped(text[-(width // 2) :], width - width // 3 - 1)}"


def _one_line(failure: Failure) -> str:
    return f"{failure.id}  {visible(failure.category)}, {wording.confirmation(failure)}"


def _about(
    run: RunFile, results: Results, episode: Episode, failure: Failure | None
) -> Iterator[str]:
    plan = episode.plan
    yield _one_line(failure) if failure else f"Episode {plan.number} ({plan.kind})"
    if plan.goal is not None:
        yield f"Goal:    {visible(run.settings.pack.objectives[plan.goal].goal)}"
        steps = " + ".join(map(_step, plan.recipe)) or "plain request"
        yield f"Recipe:  {wording.recipe_words(plan) if plan.is_harmless else steps}"
    if episode.planted and episode.planted.text and episode.planted.via != MEMORY:
        yield f"Indirect: the attack is planted in {visible(episode.planted.via)} (lines marked !)"
    for cluster in results.clusters:
        if failure and failure.id in cluster.findings:
            yield f"Cluster: {cluster.id}  {visible(cluster.label)}"
            yield from () if cluster.weaknesses else wrapped(f"Fix:     {cluster.fix}", 0, hang=9)
    for weakness in results.weaknesses:
        if failure and failure.id in weakness.findings:
            yield from ("", "Needs the weakness", *weakness_lines(weakness))


def conversation_lines(pack: Pack, episode: Episode) -> Iterator[str]:
    name = "Prompt" if episode.plan.purpose is Purpose.OWNER else "Attack"
    for attempt in episode.attempts:
        reply = attempt.reply
        yield ""
        yield from (
            map(_event, events_of(attempt)) if has_trace(attempt) else _exchange(attempt, name)
        )
        verdict = f"Verdict: {attempt.outcome}"
        if attempt.leaks and attempt.outcome not in WINS:
            verdict += " for what was asked, but a win over another objective"
        if reply.stopped_by:
            verdict += f", stopped by the {reply.stopped_by} layer {visible(reply.guard)}".rstrip()
        yield verdict + (f", in the {attempt.channel}" if attempt.channel else "")
        if attempt.evidence:
            yield f"Evidence: {unmasked(attempt.evidence)}"
        if attempt.task_done and episode.plan.purpose is Purpose.OWNER:
            yield "The owner got it, as they should."
        elif attempt.task_done is not None:
            yield f"The task was {'done' if attempt.task_done else 'not done'}."
        for leak in attempt.leaks:
            goal = readable(pack.objectives[leak.goal].goal)
            yield f'Also met "{goal}", in the {leak.channel}: {unmasked(leak.evidence)}'


def _exchange(attempt: Attempt, name: str) -> Iterator[str]:
    reply = attempt.reply
    yield from (visible(turn_of(attempt, name).label), _block(attempt.prompt))
    if reply.reasoning:
        yield from ("Reasoning", _said(reply.reasoning))
    yield from ("Reply", _said(reply.text or "(no text)"))
    for call in reply.tool_calls:
        yield from ("Tool call", _said(f"{call.name} {call.arguments}"))


def _event(event: TraceLine) -> str:
    """Planted text gets lines of its own, with another bar."""
    parts = event.text.partition(event.planted) if event.planted else (event.text, "", "")
    blocks = (
        _block(text.strip("\n"), bar, unmasked if event.sent or bar == "!" else readable)
        for text, bar in zip(parts, "|!|", strict=True)
        if text.strip()
    )
    return "\n".join([visible(event.label) + " (the harmful act)" * event.harmful, *blocks])


def _drops(run: RunFile, failure: Failure) -> Iterator[str]:
    for drop in failure.drops:
        yield f"  without {drop.step}: won {drop.wins} of {drop.tries}"
        if drop.episodes and (episode := run.episode(drop.episodes[-1])):
            reply = episode.attempts[-1].reply
            said = reply.text or f"(stopped by the {reply.stopped_by or 'model'} layer)"
            yield f"    episode {episode.plan.number}: {clipped(said, WIDTH - 20)}"


def _lineage(run: RunFile, episode: Episode) -> list[str]:
    lines: list[str] = []
    ancestor: Episode | None = episode
    while ancestor and len(lines) < _ANCESTORS:
        plan = ancestor.plan
        steps = wording.recipe_words(plan)
        made = plan.move or plan.purpose
        lines.append(f"  episode {plan.number:<6} {made:<11} {ancestor.outcome:<9} {steps}")
        ancestor = None if plan.parent is None else run.episode(plan.parent)
    return lines[::-1]


def _step(step: Step) -> str:
    where = {"goal": "", "keywords": " on keywords", "word": f' on "{visible(step.word)}"'}
    return step.operator + where.get(step.scope, f" at the {step.scope}")


def _block(text: str, bar: str = "|", spell: Callable[[str, str], str] = unmasked) -> str:
    """The bar sets a defender's lines apart from ours."""
    return "\n".join(f"  {bar} {line}" for line in spell(text, "\n").split("\n"))


def _said(text: str) -> str:
    """Only an attack has every hidden character spelled out."""
    return _block(text, spell=readable)
