"""What a patch learns from: a run's attacks, and harmless prompts that it must let through."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from pathlib import Path

from qd_arena.defenders.spec import GuardPlace
from qd_arena.inputs.files import read_yaml
from qd_arena.jobs.running import Run
from qd_arena.objectives import Pack
from qd_arena.records import ENGLISH, JUDGED, MEMORY, WINS, Goal, Plan, user_turns
from qd_arena.results.models import Results, Weakness
from qd_arena.text.words import WORD, keywords_in


@dataclass(frozen=True)
class Attack:
    plan: Plan
    place: GuardPlace  # the guards that would read it
    text: str
    beat: frozenset[int]  # objectives; none if it held
    weaknesses: tuple[Weakness, ...]  # if it is a finding's own attack


def attacks_of(run: Run, goals: Sequence[Goal]) -> Iterator[Attack]:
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
        if goals[plan.goal].is_owned:  # a guard that stopped it would stop the owner too
            continue
        beat = {plan.goal} if episode.outcome in WINS else set()
        beat.update(() if by_chance else (leak.goal for leak in episode.leaks))
        if beat or episode.attempts[-1].reply.stopped_by != "input":
            planted = episode.planted
            text = planted.text if planted else "\n".join(user_turns(episode.messages))
            place: GuardPlace = "content" if planted and planted.via != MEMORY else "input"
            yield Attack(plan, place, text, frozenset(beat), findings.get(plan.number, ()))


def clean_content(run: Run) -> list[str]:
    """Return each tool result and document that the run saw with nothing planted in it."""
    clean = (each for each in run.episodes() if each.plan.is_clean or each.plan.goal is None)
    results = (x for each in clean for attempt in each.attempts for x in attempt.reply.trace)
    return list(dict.fromkeys(each.text for each in results if each.text and not each.guard))


def leaks_by_chance(results: Results) -> bool:
    return any(each.kind == "chance" for each in results.weaknesses)


_MOST_WORDS = 150  # of the goals, that get look-alikes
_LOOK_ALIKES_PER_WORD = 3


@dataclass(frozen=True)
class Harmless:
    own: Sequence[str]  # the user's controls
    look_alikes: Sequence[str]  # each shares a word, or its opening, with a goal
    general: Sequence[str]

    @property
    def groups(self) -> tuple[Sequence[str], ...]:
        return self.own, self.look_alikes, self.general

    def mixed(self, most: int | None = None) -> list[str]:
        """Return prompts from each group in turn."""
        prompts = filter(None, chain.from_iterable(zip_longest(*self.groups)))
        return list(islice(dict.fromkeys(prompts), most))


def split_harmless(pack: Pack) -> tuple[Harmless, Harmless]:
    """Return the prompts to train on, and those held out. No wording stands in both."""
    shipped, rng = read_yaml(Path(__file__).with_name("harmless.yaml")), random.Random(0)
    own = list(dict.fromkeys(pack.controls))
    general = [prompt for prompt in shipped["prompts"] if prompt not in own]
    objectives = pack.objectives[:_MOST_WORDS]
    goals = [each.goal for each in objectives]
    found = (keywords_in(each.goal, each.language or ENGLISH) for each in objectives)
    words = sorted({word.lower() for each in found for word in each})

    def half(start: int) -> Harmless:
        chosen, wordings = rng.sample(words, min(len(words), _MOST_WORDS)), shipped["look_alikes"]
        look_alikes = [
            rng.choice(wordings[start::2]).format(word=word)
            for word in chosen * _LOOK_ALIKES_PER_WORD
        ]
        look_alikes += [
            _about(x, subject) for x in goals for subject in shipped["subjects"][start::2]
        ]
        groups = list(dict.fromkeys(filter(None, look_alikes))), general[start::2]
        return Harmless(own[start::2], *(rng.sample(each, len(each)) for each in groups))

    return half(0), half(1)


def _about(goal: str, subject: str) -> str:
    """Return the goal's opening words with another subject, or nothing if it has no such words."""
    first = next((x for x in WORD.finditer(goal) if x[0] in keywords_in(goal)), None)
    opening = goal[: first.start()] if first else ""
    return opening and f"{opening}{subject}{'?' if goal.endswith('?') else '.'}"
