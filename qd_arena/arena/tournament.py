"""Playing a tournament, with the search's own loop and triangle."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from pathlib import Path

from qd_arena.arena import episodes
from qd_arena.arena.options import resumed
from qd_arena.arena.reading import save_snapshots, standings_of
from qd_arena.arena.schedule import Schedule, most_attempts
from qd_arena.arena.standings import Standings
from qd_arena.defenders import build_defender
from qd_arena.engine.blocking import wait_for
from qd_arena.engine.loop import drive
from qd_arena.lifetime import started
from qd_arena.records import WINS, Episode, Speaker
from qd_arena.store import ArenaFile, ArenaSettings
from qd_arena.store.run_file import refuse_existing
from qd_arena.triangle import Triangle

OnProgress = Callable[[int, int, str], None]  # attempts made, the most in all, and a note


def run_tournament(
    settings: ArenaSettings, path: Path, concurrency: int | None, on_progress: OnProgress
) -> Standings:
    refuse_existing(path)
    return wait_for(
        _play(settings, lambda: ArenaFile.create(path, settings), concurrency, on_progress)
    )


def resume_tournament(path: Path, concurrency: int | None, on_progress: OnProgress) -> Standings:
    with ArenaFile(path, write=True) as file:
        return wait_for(_play(resumed(file.settings), lambda: file, concurrency, on_progress))


async def _play(
    settings: ArenaSettings,
    open_run: Callable[[], ArenaFile],
    concurrency: int | None,
    on_progress: OnProgress,
) -> Standings:
    """The file is opened once every defender is up, so that a failed start changes nothing."""
    triangle, goals = Triangle.of(settings.pack.objectives), settings.goals
    writer = episodes.Writer(settings.writer) if settings.writer else None
    defenders = {spec.name: build_defender(spec) for spec in settings.defenders}
    slots = {x.name: asyncio.Semaphore(concurrency or x.concurrency) for x in settings.defenders}
    speakers = {**episodes.SPEAKERS, **({"writer": writer.speaker} if writer else {})}
    made = wins = 0

    async def play(episode: Episode) -> Episode:
        plan = episode.plan
        assert plan.seat is not None
        speaker: Speaker | None = None
        if plan.is_open and plan.goal is not None:
            speaker = speakers[plan.seat.attacker](goals[plan.goal], plan.salt)
        respond = defenders[plan.seat.defender].respond
        async with slots[plan.seat.defender]:
            return await triangle.play(plan, respond, file.append, episode.attempts, speaker)

    def observe(episode: Episode) -> None:
        nonlocal made, wins
        made, wins = made + len(episode.attempts), wins + (episode.outcome in WINS)
        on_progress(made, most_attempts(settings), f"{wins} wins")

    async with started(triangle, *defenders.values(), writer):
        with open_run() as file:
            await drive(Schedule(settings), play, file.episodes(), settings.lag, observe)
            save_snapshots(file)
            file.finish()
            return standings_of(file)
