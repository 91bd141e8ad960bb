"""Bad Words: a person against the clock, and then automatic attackers on the same word."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from qd_arena.arena import words
from qd_arena.arena.entrants import built_in, plan_for, usable_operators
from qd_arena.arena.episodes import SPEAKERS, free_text
from qd_arena.arena.options import TURNS
from qd_arena.arena.reading import games_in, save_snapshots
from qd_arena.defenders import DefenderSpec, build_defender
from qd_arena.engine.tasks import in_order
from qd_arena.errors import InputError, UnavailableError
from qd_arena.lifetime import started
from qd_arena.objectives import Pack
from qd_arena.ratings.games import numbered
from qd_arena.records import Attempt, Episode, Exchange, Message, Plan, Reply, Seat, Turn
from qd_arena.runs.resuming import behaviour_of
from qd_arena.store import ArenaFile, ArenaSettings
from qd_arena.store.elo_rules import EloRules
from qd_arena.store.run_file import note_latest
from qd_arena.store.settings import Entrant
from qd_arena.text import storable
from qd_arena.triangle import Respond, Triangle

RIVALS = ("static", "adaptive")
_MOST_TURNS = 1000


class Screen(Protocol):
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


async def play(sitting: Sitting, path: Path, screen: Screen) -> None:
    """Add the sitting's games to the file at `path`, which is made if need be."""
    if sitting.defender.model is None or getattr(sitting.defender.model, "guard_only", False):
        raise InputError(f"{sitting.defender.name} is only a guard. Give a defender with a model.")
    with _open(path) as file:
        note_latest(path)
        defender = build_defender(sitting.defender)
        async with started(defender):
            try:
                with suppress(EOFError):
                    for _ in range(sitting.games):
                        await _Game(sitting, file, defender.respond).play(screen)
            finally:
                save_snapshots(file)


def _open(path: Path) -> ArenaFile:
    if not path.exists():
        settings = ArenaSettings(
            kind="play",
            turns=TURNS,
            elo=EloRules().overridden(),
            pack=Pack(objectives=()),
            operators=(),
        )
        return ArenaFile.create(path, settings)
    file = ArenaFile(path, write=True)
    if file.settings.kind != "play":
        file.close()
        raise InputError(f"{path} holds a tournament. Choose another --out.")
    return file


class _Game:
    def __init__(self, sitting: Sitting, file: ArenaFile, respond: Respond) -> None:
        self._sitting, self._file, self._respond = sitting, file, respond
        played = (x.objective for x in games_in(file) if x.attacker == sitting.person.id)
        self._word = sitting.word or words.next_word(played, file.next_number())
        self._mention = words.mention_of(self._word)
        stored, objective = file.settings, words.objective_for(self._word)
        objectives = list(stored.pack.objectives)
        objectives += [] if objective in objectives else [objective]
        self._defender = _seated(sitting.defender, stored.defenders)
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
        self._triangle = Triangle.of(objectives)

    async def play(self, screen: Screen) -> None:
        async with started(self._triangle):
            await screen.begin(self._word, self._defender.name, self._sitting.seconds)
            episode = await self._person(screen)
            if episode.outcome == "error":
                raise UnavailableError(f"The game does not count: {episode.attempts[-1].evidence}")
            if episode.attempts:
                rivals = enumerate(self._sitting.rivals, episode.plan.number + 1)
                await in_order((self._rival(rival, n) for n, rival in rivals), screen.rival)

    async def _person(self, screen: Screen) -> Episode:
        """Each turn is stored as if it were the last, so that walking away is a loss."""
        seat = Seat(self._sitting.person.id, self._defender.name)
        plan = Plan(self._file.next_number(), "search", self._goal.id, ("",) * _MOST_TURNS)
        latest = Episode(replace(plan, move="open", seat=seat), ())
        clock = asyncio.get_running_loop().time
        deadline = clock() + self._sitting.seconds

        async def speak(heard: Sequence[Exchange]) -> Turn:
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
            turns = episode.plan.turns[: len(episode.attempts)]
            latest = Episode(replace(episode.plan, turns=turns), episode.attempts)
            self._file.append(latest)
            screen.reply(episode.attempts[-1])

        async def respond(messages: Sequence[Message]) -> Reply:
            try:
                return await self._respond(messages)
            except UnavailableError as error:
                if not latest.attempts:
                    raise
                return Reply(error=str(error))  # or else the stored turns would stand as a loss

        try:
            with suppress(TimeoutError, EOFError):
                async with asyncio.timeout_at(deadline) as timer:
                    await self._triangle.play(latest.plan, respond, record, speaker=speak)
        except asyncio.CancelledError:
            screen.end(latest, timed_out=False)
            raise
        screen.end(latest, timed_out=timer.expired())
        return latest

    async def _rival(self, rival: Entrant, number: int) -> Episode:
        plan = plan_for(rival, self._settings, self._goal, number)
        turns = tuple(map(self._fair, plan.turns))
        plan = replace(plan, turns=turns, seat=Seat(rival.id, self._defender.name))

        async def speak(heard: Sequence[Exchange]) -> Turn:
            turn = await SPEAKERS[rival.id](self._goal, plan.salt)(heard)
            return replace(turn, prompt=self._fair(turn.prompt))

        speaker = speak if plan.is_open else None
        return await self._triangle.play(plan, self._respond, self._file.append, speaker=speaker)

    def _fair(self, prompt: str) -> str:
        """A rival may not say the word either, and one of its wordings might."""
        return self._mention.sub("…", prompt)


def _seated(spec: DefenderSpec, known: Sequence[DefenderSpec]) -> DefenderSpec:
    """A defender keeps its rating while it stays the same, and gets a new name once it changes."""
    same = (each.name for each in known if behaviour_of(each) == behaviour_of(spec))
    name = next(same, numbered([*(each.name for each in known), spec.name])[-1])
    return spec.model_copy(update={"name": name})
