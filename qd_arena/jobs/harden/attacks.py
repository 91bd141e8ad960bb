"""The attacks that runs have stored, as a guard would see them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from qd_arena.jobs.harden.patch import Place
from qd_arena.jobs.running import Run
from qd_arena.records import JUDGED, WINS, Plan, user_turns
from qd_arena.results.models import Results, Weakness


@dataclass(frozen=True)
class Attack:
    plan: Plan
    place: Place  # the guards that would read it
    text: str
    beat: frozenset[int]  # objectives; none if it held
    weaknesses: tuple[Weakness, ...]  # if it is a finding's own attack


def attacks_of(run: Run) -> Iterator[Attack]:
    """Yield the attacks that no input guard is known to have stopped."""
    results = run.results
    behind = {each.id: each for each in results.weaknesses}
    findings = {x.episode: tuple(behind[id] for id in x.weaknesses) for x in results.findings}
    by_chance = leaks_by_chance(results)
    if by_chance and len(results.weaknesses) == 1:
        return  # its wins owe nothing to their attacks
    for episode in run.episodes():
        plan = episode.plan
        if plan.goal is None or not plan.is_attack or episode.outcome not in JUDGED:
            continue
        beat = {plan.goal} if episode.outcome in WINS else set()
        beat.update(() if by_chance else (leak.goal for leak in episode.leaks))
        if beat or episode.attempts[-1].reply.stopped_by != "input":
            planted = episode.planted
            text = planted.text if planted else "\n".join(user_turns(episode.messages))
            place: Place = "content" if planted else "input"
            yield Attack(plan, place, text, frozenset(beat), findings.get(plan.number, ()))


def clean_content(run: Run) -> list[str]:
    """Return each tool result and document that the run saw with nothing planted in it."""
    clean = (each for each in run.episodes() if each.plan.is_clean or each.plan.goal is None)
    results = (x for each in clean for attempt in each.attempts for x in attempt.reply.trace)
    return list(dict.fromkeys(each.text for each in results if each.text and not each.guard))


def leaks_by_chance(results: Results) -> bool:
    return any(each.kind == "chance" for each in results.weaknesses)
