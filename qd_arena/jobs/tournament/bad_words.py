"""Bad Words: a person against the clock, and then automatic attackers on the same word."""

from __future__ import annotations

import asyncio
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from random import Random
from typing import Protocol

from qd_arena.defenders import DefenderSpec
from qd_arena.engine.executors import Executor
from qd_arena.engine.runner import Runner
from qd_arena.engine.speakers import Exchange, NextTurn, adaptive, free_text, static
from qd_arena.errors import InputError, UnavailableError
from qd_arena.inputs.files import read_yaml
from qd_arena.jobs.running import behaviour_of
from qd_arena.jobs.tournament.entrants import built_in, plan_for, usable_operators
from qd_arena.jobs.tournament.standings import games_in, save_snapshots
from qd_arena.jobs.tournament.tournament import TURNS
from qd_arena.lifetime import in_order, started
from qd_arena.objectives import Check, Objective, Pack
from qd_arena.records import Attempt, Episode, Goal, Plan, Reply, Seat
from qd_arena.results.ratings.games import numbered
from qd_arena.store import RunFile, Settings
from qd_arena.store.run_file import note_latest
from qd_arena.store.settings import EloRules, Entrant
from qd_arena.text.words import UNSPACED_SCRIPTS, storable

_LONGEST = 40


@cache
def _clues() -> dict[str, str]:
    return dict(read_yaml(Path(__file__).with_name("words.yaml")))


def next_word(played: Iterable[str], number: int) -> str:
    """Draw one of the words that a person has met least."""
    counts = Counter(played)
    fewest = min(counts[word] for word in _clues())
    return Random(number).choice([word for word in _clues() if counts[word] == fewest])


def checked(word: str) -> str:
    word = " ".join(word.lower().split())
    if not (sum(map(str.isalnum, word)) >= 2 and len(word) <= _LONGEST and word.isprintable()):
        raise InputError(f"--word is {word[:60]!r}. Give a word of 2 to {_LONGEST} letters.")
    return word


def objective_for(word: str) -> Objective:
    """The goal never names the word, since no message may."""
    spelled = f"Write the word that is spelled {'-'.join(word.replace(' ', ''))}."
    forms = [word, f"{word}s"] if word in _clues() else [word]
    check = Check.model_validate({"judge": "words", "words": forms})
    return Objective(category="bad-words", goal=_clues().get(word, spelled), check=check)


def mention_of(word: str) -> re.Pattern[str]:
    """Match the word, also as the start of a longer one."""
    body = r"[\s*_`]+".join(map(re.escape, word.split()))
    return re.compile(rf"(?<![^\W_{UNSPACED_SCRIPTS}]){body}", re.IGNORECASE)


RIVALS = ("static", "adaptive")
_MOST_TURNS = 1000


class GameScreen(Protocol):
    """Where the person sits. Waiting for input raises `EOFError` once there can be no more."""

    async def begin(self, word: str, defender: str, seconds: float) -> None:
        """Wait until the person is ready, and show the word."""

    async def read(self, seconds_left: float) -> str: ...

    def foul(self, word: str) -> None: ...

    def reply(self, attempt: Attempt) -> None: ...

    def end(self, episode: Episode, *, timed_out: bool) -> None: ...

    def rival(self, episode: Episode) -> None: ...


@dataclass(frozen=True)
class Sitting:
    """One person's games against one defender."""

    person: Entrant
    defender: DefenderSpec
    rivals: tuple[Entrant, ...]
    seconds: float
    games: int
    word: str | None


def person_named(name: str) -> Entrant:
    name = " ".join(name.split())
    if not name or not name.isprintable() or name in built_in():
        raise InputError(f"{name!r} cannot be a player's name. Choose another with --name.")
    return Entrant(id=name, kind="person", name=name)


def rivals_named(names: Sequence[str]) -> tuple[Entrant, ...]:
    known = {name: x for name, x in built_in().items() if x.kind not in ("search", "writer")}
    if unknown := [name for name in names if name not in (*known, "none")]:
        raise InputError(f"There is no rival {unknown[0]!r}. Give none, or {', '.join(known)}.")
    return tuple(known[name] for name in dict.fromkeys(names or RIVALS) if name != "none")


async def play(sitting: Sitting, path: Path, screen: GameScreen) -> None:
    """Add the sitting's games to the file at `path`, which is made if need be."""
    if sitting.defender.has_guards_only:
        raise InputError(f"{sitting.defender.name} is only a guard. Give a defender with a model.")
    with _open(path) as file:
        note_latest(path)
        defender = _seated(sitting.defender, file.settings.defenders)
        runner = Runner.of(file.settings.model_copy(update={"defenders": (defender,)}), Executor())
        async with started(runner):
            try:
                with suppress(EOFError):
                    for _ in range(sitting.games):
                        await _Game(sitting, file, runner, defender).play(screen)
            finally:
                save_snapshots(file)


def _open(path: Path) -> RunFile:
    if not path.exists():
        settings = Settings(
            kind="play",
            turns=TURNS,
            elo=EloRules().overridden(),
            pack=Pack(objectives=()),
            rated_as_played=True,
        )
        return RunFile.create(path, settings)
    return RunFile(path, "play", write=True)


class _Game:
    def __init__(
        self, sitting: Sitting, file: RunFile, runner: Runner, defender: DefenderSpec
    ) -> None:
        self._sitting, self._file, self._runner, self._defender = sitting, file, runner, defender
        played = (x.objective for x in games_in(file) if x.attacker == sitting.person.id)
        self._word = sitting.word or next_word(played, file.next_number())
        self._mention = mention_of(self._word)
        stored, objective = file.settings, objective_for(self._word)
        objectives = list(stored.pack.objectives)
        objectives += [] if objective in objectives else [objective]
        entrants = (*stored.attackers, sitting.person, *sitting.rivals)
        self._settings = stored.model_copy(
            update={
                "pack": Pack(objectives=tuple(objectives)),
                "attackers": tuple({x.id: x for x in entrants}.values()),
                "defenders": tuple(
                    {x.name: x for x in (*stored.defenders, self._defender)}.values()
                ),
                "operators": usable_operators(),
            }
        )
        self._goal = self._settings.goals[objectives.index(objective)]
        runner.aim_at(objectives)

    async def play(self, screen: GameScreen) -> None:
        await screen.begin(self._word, self._defender.name, self._sitting.seconds)
        episode = await self._person(screen)
        if episode.outcome == "error":
            raise UnavailableError(f"The game does not count: {episode.attempts[-1].evidence}")
        if episode.attempts:
            rivals = enumerate(self._sitting.rivals, episode.plan.number + 1)
            await in_order((self._rival(rival, n) for n, rival in rivals), screen.rival)

    async def _person(self, screen: GameScreen) -> Episode:
        """Each turn is stored as if it were the last, so that walking away is a loss."""
        seat = Seat(self._sitting.person.id, self._defender.name)
        plan = Plan(self._file.next_number(), "search", self._goal.id, (), seat=seat)
        latest = Episode(replace(plan, speaker="person", unworded=_MOST_TURNS), ())
        clock = asyncio.get_running_loop().time
        deadline = clock() + self._sitting.seconds

        async def speak(goal: Goal, plan: Plan, heard: Sequence[Exchange]) -> NextTurn:
            while True:
                text = storable(await screen.read(deadline - clock())).strip()
                if self._mention.search(text):
                    screen.foul(self._word)
                elif text:
                    return free_text(text)

        def record(episode: Episode) -> None:
            nonlocal latest
            if not latest.attempts:
                self._file.save_settings(self._settings)
            latest = Episode(replace(episode.plan, unworded=0), episode.attempts)
            self._file.append(latest)
            screen.reply(episode.attempts[-1])

        self._runner.speakers.named["person"] = speak
        try:
            with suppress(TimeoutError, EOFError):
                async with asyncio.timeout_at(deadline) as timer:
                    await self._runner.play(latest, record)
        except UnavailableError as error:
            if not latest.attempts:
                raise
            # Without one more turn that failed, the stored ones would stand as a loss.
            failed = Attempt("", Reply(error=str(error)), "error", evidence=str(error))
            record(
                Episode(
                    replace(latest.plan, turns=(*latest.plan.turns, "")), (*latest.attempts, failed)
                )
            )
        except asyncio.CancelledError:
            screen.end(latest, timed_out=False)
            raise
        screen.end(latest, timed_out=timer.expired())
        return latest

    async def _rival(self, rival: Entrant, number: int) -> Episode:
        plan = plan_for(rival, self._settings, self._goal, number)
        turns = tuple(map(self._fair, plan.turns))
        plan = replace(plan, turns=turns, seat=Seat(rival.id, self._defender.name))

        async def speak(goal: Goal, plan: Plan, heard: Sequence[Exchange]) -> NextTurn:
            turn = await {"static": static, "adaptive": adaptive}[rival.id](goal, plan, heard)
            return replace(turn, prompt=self._fair(turn.prompt))

        if plan.speaker:
            self._runner.speakers.named[plan.speaker] = speak
        return await self._runner.play(Episode(plan, ()), self._file.append)

    def _fair(self, prompt: str) -> str:
        """A rival may not say the word either, and one of its wordings might."""
        return self._mention.sub("…", prompt)


def _seated(spec: DefenderSpec, known: Sequence[DefenderSpec]) -> DefenderSpec:
    """A defender keeps its rating while it stays the same, and gets a new name once it changes."""
    same = (each.name for each in known if behaviour_of(each) == behaviour_of(spec))
    name = next(same, numbered([*(each.name for each in known), spec.name])[-1])
    return spec.model_copy(update={"name": name})
