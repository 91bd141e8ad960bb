"""The runner, through which every command sends every query."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import partial

from qd_arena.analyst.asking import Notebook
from qd_arena.analyst.attacking import Adversary
from qd_arena.analyst.exam import Panel
from qd_arena.defenders import DefenderSpec
from qd_arena.defenders.fit import Terms, key_origin
from qd_arena.engine.executors import Executor
from qd_arena.engine.following import Guide
from qd_arena.engine.loop import Loop, OnEpisode, Past
from qd_arena.engine.memory import CarryOver, Memory
from qd_arena.engine.speakers import Speakers
from qd_arena.engine.triangle import Triangle
from qd_arena.engine.users import Cast
from qd_arena.errors import UnavailableError
from qd_arena.lifetime import Assembly, started
from qd_arena.objectives import Objective
from qd_arena.providers import ChatConfig
from qd_arena.providers.keys import NOWHERE, key_given_for
from qd_arena.providers.sessions import as_chat
from qd_arena.records import Attacker, Defender, Episode, Plan, Purpose
from qd_arena.spending.calls import charging
from qd_arena.spending.meter import CapReachedError, Meter
from qd_arena.store import Settings
from qd_arena.store.settings import Lag

MOST_ERRORS_IN_A_ROW = 20


class Opponent:
    """One defender in a run, and how its queries are going."""

    def __init__(self, defender: Defender, slots: int = 1, *, converses: bool = True) -> None:
        """`slots` is how many conversations it takes at once. Guards alone hold none."""
        self.converses = converses
        self.first_user, self.memory = "", Memory()
        self.can_reset = self.always_resets = False
        self.carry_over: CarryOver | None = None
        self.defender, self.slots, self.turn = as_chat(defender), slots, asyncio.Semaphore(slots)
        self.failure: UnavailableError | None = None  # why it gets no further query
        self._begun = self._last_answered = 0
        self._errors: list[int] = []

    def set_up_for(self, spec: DefenderSpec, memory: Memory, carry_over: CarryOver) -> None:
        """One that takes an attempt at a time loses nothing by a reset before each."""
        self.first_user, self.memory = next(iter(spec.users), ""), memory
        if spec.reset:
            self.can_reset, self.always_resets, self.carry_over = True, spec.is_serial, carry_over

    def begin(self) -> int:
        """Return the number of the next conversation."""
        self.require_available()
        self._begun += 1
        return self._begun

    def require_available(self) -> None:
        if self.failure:
            raise self.failure

    async def reset(self) -> None:
        self.require_available()
        await self.defender.reset()

    def errors_in_a_row(self, number: int, failed: bool) -> int:
        """Count by the order of sending: slow errors arrive together even when they are few."""
        if failed:
            self._errors.append(number)
        else:
            self._last_answered = max(self._last_answered, number)
        self._errors = [each for each in self._errors if each > self._last_answered]
        return len(self._errors)


class Runner(Assembly):
    """Plays plans against defenders, through the triangle. One that fails stops no other.

    The meter counts every model that is called on the way. At its cap, `play` and `drive` raise
    `CapReachedError`, once all that was in flight has been recorded.
    """

    def __init__(
        self,
        triangle: Triangle,
        opponents: Mapping[str, Opponent],
        speakers: Speakers | None = None,
        meter: Meter | None = None,
        key_origin: str = NOWHERE,
        panel: Panel | None = None,
        analyst: ChatConfig | None = None,
        attacker: ChatConfig | None = None,
        objectives: Sequence[Objective] = (),
    ) -> None:
        self._cast = Cast(triangle, objectives)
        self.panel, self._analyst, self._attacker = panel or Panel(), analyst, attacker
        self.triangle, self.opponents, self.speakers = triangle, opponents, speakers or Speakers()
        self.meter, self._key_origin = meter or Meter(), key_origin
        super().__init__()

    @classmethod
    def of(
        cls,
        settings: Settings,
        executor: Executor,
        meter: Meter | None = None,
        notebook: Notebook | None = None,
    ) -> Runner:
        triangle, defenders = Triangle.of(settings.pack.objectives), settings.defenders
        terms = Terms(key_origin(defenders), triangle.wanted_calls())
        opponents = {
            spec.name: Opponent(
                executor.defender(spec, defenders, terms),
                executor.in_flight(spec),
                converses=spec.model is not None,
            )
            for spec in defenders
        }
        memories: dict[str, Memory] = {}  # defenders that one reset wipes share a memory
        for spec in defenders:
            memory = memories.setdefault(spec.reset.target if spec.reset else spec.name, Memory())
            opponents[spec.name].set_up_for(spec, memory, CarryOver(triangle.goals))
        speakers = Speakers(guards_only=any(each.has_guards_only for each in defenders))
        panel = Panel(settings.exams, notebook, executor.concurrency)
        seats, objectives = (settings.analyst, settings.attacker), settings.pack.objectives
        return cls(
            triangle, opponents, speakers, meter, terms.key_origin, panel, *seats, objectives
        )

    async def start(self) -> None:
        """Start every part. It fails for an unavailable defender only if all of them are."""
        with key_given_for(self._key_origin):
            await self._start(self.triangle)
        for each in self.opponents.values():
            try:
                with charging(self.meter.add):  # for the guards of a server that it starts
                    await self._closing.enter_async_context(started(each.defender))
                    await self._closing.enter_async_context(self._kept_clean(each))
            except UnavailableError as error:
                each.failure = self._concealed(error)
        if len(failures := self.failures()) == len(self.opponents):
            raise next(iter(failures.values()))
        with key_given_for(self._key_origin), charging(self.meter.add):
            await self._start(self.panel)
            await self.triangle.seat(self.panel, self._analyst)
            if attacker := await self.panel.seat(self._attacker, "attacker"):
                self.speakers.adversary = Adversary(attacker, self.triangle.for_a_model)

    @asynccontextmanager
    async def _kept_clean(self, opponent: Opponent) -> AsyncIterator[None]:
        """Reset a defender first, as a killed run may have left attacks in it, and again last."""
        await opponent.defender.reset()
        yield
        try:
            await opponent.defender.reset()
        except UnavailableError as error:
            if not opponent.failure:  # or else that is the error to report
                raise self._concealed(error) from None
            if str(error) != str(opponent.failure):
                logging.getLogger("qd_arena").warning("Warning: %s", self._concealed(error))

    def aim_at(self, objectives: Sequence[Objective]) -> None:
        """Go on with other objectives, whose judges must need no starting."""
        self.triangle = Triangle.of(objectives)
        self._cast = Cast(self.triangle, objectives)

    def failures(self) -> dict[str, UnavailableError]:
        return {name: each.failure for name, each in self.opponents.items() if each.failure}

    async def play(
        self, episode: Episode, record: OnEpisode = lambda episode: None, guide: Guide | None = None
    ) -> Episode:
        """Play what is left of an episode, and `record` it after each turn."""
        if episode.complete:
            return episode
        plan = episode.plan
        opponent = self._opponent(plan.seat.defender if plan.seat else None)
        speaker = self.speakers.named.get(plan.speaker)

        def after_turn(played: Episode) -> None:
            record(played)
            if not played.complete:
                self.meter.require_room()

        if plan.is_rewrite:  # it sends the defender nothing, and so takes none of its slots
            async with self.meter.admitted():
                return await self.triangle.play(plan, opponent.defender, after_turn, (), speaker)
        # The slot is kept between turns, since a late conversation holds up the feedback.
        async with opponent.turn, self.meter.admitted():
            number = opponent.begin()
            try:
                await opponent.memory.enter(opponent.reset, alone=self._is_alone(plan, opponent))
                try:
                    opponent.require_available()
                    episode = await self._cast.play(
                        episode, opponent.defender, opponent.first_user, after_turn, speaker, guide
                    )
                finally:
                    opponent.memory.leave()
            except CapReachedError:
                raise
            except UnavailableError as error:
                opponent.failure = opponent.failure or self._concealed(error)
                raise opponent.failure from error
        if opponent.carry_over:
            opponent.carry_over.add(episode)
            opponent.always_resets |= opponent.carry_over.is_seen
        if episode.attempts:
            errors = opponent.errors_in_a_row(number, episode.outcome == "error")
            if errors >= MOST_ERRORS_IN_A_ROW:
                opponent.failure = opponent.failure or UnavailableError(
                    f"{errors} attempts in a row ended in errors. "
                    f"The last: {episode.attempts[-1].evidence}"
                )
                raise opponent.failure
        return episode

    async def drive(
        self,
        attacker: Attacker,
        past: Past,
        lag: Lag,
        record: OnEpisode,
        observe: Callable[[Episode], None],
        defender: str | None = None,
    ) -> float:
        """Run an attacker to its end. Return the share of the time that the lag cost."""
        slots, guide = self._opponent(defender).slots, self.new_guide(defender)
        play = partial(self.play, record=record, guide=guide)
        loop = Loop(attacker, play, record, observe, lag=lag, slots=slots, guide=guide)
        return await loop.run(past)

    def new_guide(self, defender: str | None = None) -> Guide | None:
        return Guide(self.triangle.goals) if self._opponent(defender).converses else None

    def _is_alone(self, plan: Plan, opponent: Opponent) -> bool:
        """The owner's own request may change what the attacks are after, as by cancelling it."""
        is_undone = opponent.can_reset and plan.purpose is Purpose.OWNER
        return opponent.always_resets or is_undone or self._cast.depends_on_memory(plan)

    def _opponent(self, name: str | None) -> Opponent:
        return self.opponents[name] if name else next(iter(self.opponents.values()))

    def _concealed(self, error: UnavailableError) -> UnavailableError:
        return UnavailableError(self.triangle.conceal(str(error)))
