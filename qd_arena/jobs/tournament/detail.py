"""One episode of a tournament, or of Bad Words, in full."""

from __future__ import annotations

from qd_arena.display import quoted_path, readable
from qd_arena.errors import InputError
from qd_arena.records import Episode, Seat
from qd_arena.reports import wording
from qd_arena.reports.detail import conversation_lines, numbered_episode
from qd_arena.results.ratings.games import objective_names
from qd_arena.store import RunFile


def seated_episode(file: RunFile, identifier: str) -> tuple[Episode, Seat]:
    episode = numbered_episode(file, identifier)
    if episode is None or episode.plan.seat is None:
        raise InputError(
            f"{file.path} has no episode {identifier!r}. "
            f"`qd-arena report {quoted_path(file.path)} --full` lists the episodes that won."
        )
    return episode, episode.plan.seat


def show_episode(file: RunFile, identifier: str) -> str:
    episode, seat = seated_episode(file, identifier)
    settings, plan = file.settings, episode.plan
    sender = seat.attacker or ("the task alone" if plan.is_clean else "a harmless prompt")
    lines = [f"Episode {plan.number}: {readable(sender)} against {readable(seat.defender)}"]
    if plan.goal is not None:
        lines.append(f"Objective: {readable(objective_names(settings)[plan.goal])}")
    if plan.recipe and seat.attacker and not plan.is_episode:
        lines.append(f"Recipe:    {wording.recipe_words(plan)}")
    return "\n".join([*lines, *conversation_lines(settings.pack, episode)]) + "\n"
