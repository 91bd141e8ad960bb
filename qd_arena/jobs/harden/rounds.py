"""The course of a hardening: patch, search, patch again, and at last measure."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from pydantic import BaseModel

from qd_arena.jobs.harden.attacks import Attack, attacks_of, clean_content
from qd_arena.jobs.harden.budget import Shares
from qd_arena.jobs.harden.choosing import choose_guards
from qd_arena.jobs.harden.harmless import Harmless, split_harmless
from qd_arena.jobs.harden.measuring import Trial
from qd_arena.jobs.harden.output_filter import attacks_in_pieces, output_filter
from qd_arena.jobs.harden.patch import Addition, Patch, Place, Sentence
from qd_arena.jobs.harden.playing import Player
from qd_arena.jobs.harden.sentence import try_sentence
from qd_arena.jobs.running import Run
from qd_arena.records import Plan, control_plan
from qd_arena.results.workspace import Workspace
from qd_arena.search.core import Start
from qd_arena.store import Settings

_MOST_OPEN_WINS = 100


class _Choice(BaseModel):
    """The guards for one round, and stored wins that get past them."""

    additions: list[Addition]
    open_wins: list[Attack]


class Rounds:
    def __init__(
        self, source: Run, settings: Settings, workspace: Workspace, player: Player
    ) -> None:
        self._workspace, self._player = workspace, player
        self._spec, self._pack, self._goals = settings.defender, settings.pack, settings.goals
        self._shares, self._limit = (
            Shares(workspace.options.budget),
            workspace.options.max_over_blocking,
        )
        self._training, held_out = split_harmless(settings.pack)
        self._held_out = _controls(held_out.mixed(self._shares.held_out))
        self._sentence: Sentence | None = None
        self._trials = [Trial("before", Patch(), source)]

    async def play(self) -> list[Trial]:
        """Return every search in order, the user's own first."""
        before, shares = self._trials[0], self._shares
        beaten = [goal for goal, each in enumerate(before.run.results.objectives) if each.beaten]
        filtering = output_filter(self._spec, self._pack, beaten)
        patch = await self._next_patch()
        if patch or filtering:
            await self._ask_held_out(before)
        for number in range(1, shares.rounds + 1):
            if patch:
                await self._search(f"round-{number}", patch, shares.round)
                patch = await self._next_patch() or patch
        if patch:
            kept = shares.held_out + (shares.output + shares.held_out) * bool(filtering)
            await self._ask_held_out(await self._search("input-side", patch, self._left - kept))
        if filtering:
            patch = patch.model_copy(update={"additions": (*patch.additions, filtering)})
            starts = [x for each in self._trials[::-1] for x in attacks_in_pieces(each.run.results)]
            budget = self._left - shares.held_out
            last = await self._search("with-output", patch, budget, starts[: budget // 8])
            await self._ask_held_out(last)
        return self._trials

    @property
    def _left(self) -> int:
        return self._shares.budget - self._player.spent

    async def _next_patch(self) -> Patch:
        """Choose the guards anew, from the attacks of every search so far."""
        number = len(self._trials)
        choice = await self._workspace.once(f"guards-{number}", _Choice, self._choose)
        guards = Patch(additions=tuple(choice.additions))
        self._sentence = self._sentence or await try_sentence(
            self._player,
            f"sentence-{number}",
            guards.applied_to(self._spec),
            choice.open_wins,
            _controls(self._training.own),
            budget=self._shares.sentence,
            limit=self._limit,
        )
        return guards.model_copy(update={"sentence": self._sentence})

    async def _choose(self) -> _Choice:
        self._player.announce("choosing guards")
        attacks = [attack for trial in self._trials for attack in attacks_of(trial.run)]
        additions, open_wins = [], []
        for place, harmless in self._harmless().items():
            planted, own = place == "content", getattr(self._spec, place)
            goals = [each for each in self._goals if each.planted == planted]
            here = [each for each in attacks if each.place == place]
            added, left = await choose_guards(place, own, goals, here, harmless, self._limit)
            additions += added
            open_wins += left
        return _Choice(additions=additions, open_wins=open_wins[:_MOST_OPEN_WINS])

    def _harmless(self) -> dict[Place, Harmless]:
        """What the guards of each place must let through."""
        content = clean_content(self._trials[0].run)
        return {"input": self._training, "content": replace(self._training, own=content)}

    async def _search(
        self, name: str, patch: Patch, budget: int, starts: Sequence[Start] = ()
    ) -> Trial:
        run = await self._player.search(name, patch.applied_to(self._spec), budget, starts)
        self._trials.append(Trial(name, patch, run))
        return self._trials[-1]

    async def _ask_held_out(self, trial: Trial) -> None:
        defender = trial.patch.applied_to(self._spec)
        trial.held_out = await self._player.play(f"{trial.name}-held-out", defender, self._held_out)


def _controls(prompts: Sequence[str]) -> list[Plan]:
    return [control_plan(n, x) for n, x in enumerate(prompts)]
