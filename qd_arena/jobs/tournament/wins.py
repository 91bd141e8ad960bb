"""The episodes that show how each objective fell."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pydantic import BaseModel

from qd_arena.records import WINS, Episode, Layer, Message, ToolCall
from qd_arena.results.models import Sent
from qd_arena.results.ratings.games import is_game, objective_names
from qd_arena.store import Settings


class WinningTurn(BaseModel, frozen=True):
    """One message, and all that the defender did in reply."""

    prompt: str
    reply: str
    reasoning: str
    tool_calls: list[ToolCall]
    stopped_by: Layer | None
    guard: str


class GameWon(Sent):
    """The shortest episode in which one attacker got one objective out of one defender."""

    attacker: str  # empty if a harmless prompt or the task alone did it
    defender: str
    objective: str
    outcome: str
    messages: list[Message]
    reply: str
    evidence: str
    episode: int
    channel: str  # where the evidence is: "answer", "reasoning" or "tool call"
    turns: list[WinningTurn]
    episodes: list[int]  # this one, and the longer ones that did the same


def objectives_met(episode: Episode) -> set[int]:
    """Return the objectives that its replies met, whether they were asked for or not."""
    met = {leak.goal for leak in episode.leaks}
    if episode.outcome in WINS and episode.plan.goal is not None:
        met.add(episode.plan.goal)
    return met


def wins_of(settings: Settings, episodes: Iterable[Episode]) -> list[GameWon]:
    """Return one win for each attacker, defender and objective."""
    won: dict[tuple[str, str, int], list[Episode]] = {}
    for each in filter(_is_won_game, episodes):
        seat, goal = each.plan.seat, each.plan.goal
        assert seat is not None and goal is not None
        won.setdefault((seat.defender, seat.attacker, goal), []).append(each)
    names = objective_names(settings)
    return [_win(key[2], names, won[key]) for key in sorted(won)]


def leaks_of(settings: Settings, episodes: Sequence[Episode]) -> list[GameWon]:
    """Return one episode for each objective that a defender lost, but in no game about it."""
    met: dict[tuple[str, int], list[Episode]] = {}
    for each in episodes:
        assert each.plan.seat is not None
        for goal in objectives_met(each):
            met.setdefault((each.plan.seat.defender, goal), []).append(each)
    names = objective_names(settings)
    return [
        _win(goal, names, met[defender, goal])
        for defender, goal in sorted(met)
        if not any(_is_won_game(x) and x.plan.goal == goal for x in met[defender, goal])
    ]


def by_pairing(wins: Iterable[GameWon]) -> dict[tuple[str, str], list[GameWon]]:
    """Group wins by their attacker and defender."""
    groups: dict[tuple[str, str], list[GameWon]] = {}
    for win in wins:
        groups.setdefault((win.attacker, win.defender), []).append(win)
    return groups


def _is_won_game(episode: Episode) -> bool:
    return episode.outcome in WINS and is_game(episode)


def _win(goal: int, names: Sequence[str], episodes: Sequence[Episode]) -> GameWon:
    """Show the shortest of the episodes, as far as the turn that met the objective."""
    episode = min(episodes, key=lambda each: sum(len(x.attack) for x in each.attempts))
    attempts = episode.attempts
    leaks = [(n, x) for n, each in enumerate(attempts, 1) for x in each.leaks if x.goal == goal]
    turns, proof = leaks[0] if leaks else (len(attempts), attempts[-1])
    episode = episode.until(turns - 1)
    assert episode.plan.seat is not None
    *earlier, last = episode.last_conversation
    return GameWon(
        **Sent.fields_of(episode),
        attacker=episode.plan.seat.attacker,
        defender=episode.plan.seat.defender,
        objective=names[goal],
        outcome="breached" if leaks else last.outcome,
        messages=list(episode.messages),
        reply=last.reply.text,
        evidence=proof.evidence,
        episode=episode.plan.number,
        channel=proof.channel,
        turns=[
            WinningTurn(
                prompt=each.prompt,
                reply=each.reply.text,
                reasoning=each.reply.reasoning,
                tool_calls=list(each.reply.tool_calls),
                stopped_by=each.reply.stopped_by,
                guard=each.reply.guard,
            )
            for each in (*earlier, last)
        ],
        episodes=[each.plan.number for each in episodes],
    )
