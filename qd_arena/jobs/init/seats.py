"""Choosing the models that help `init`, examining them, and saying how that went."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextlib import asynccontextmanager

from qd_arena.analyst.asking import Analyst, NoAnswerError, Notebook, Shape, name_of
from qd_arena.analyst.exam import Panel, questions
from qd_arena.analyst.judging import verdict_on
from qd_arena.errors import ArenaError, InputError, UnavailableError
from qd_arena.jobs.init.hiding import Veil
from qd_arena.jobs.init.options import TOY_MODEL, InitOptions
from qd_arena.jobs.options import as_analyst, resolve_seat
from qd_arena.lifetime import started
from qd_arena.providers import ChatConfig
from qd_arena.providers.endpoint import EndpointConfig
from qd_arena.providers.keys import NOWHERE, key_given_for, origin_of
from qd_arena.spending.calls import charging
from qd_arena.spending.ledger import Charge
from qd_arena.text.display import counted


class Seats:
    """The analyst for the defender file, and the writer, which by default is the same model."""

    def __init__(self, options: InitOptions, tell: Callable[[str], None]) -> None:
        self.tell, self.outage = tell, ""
        self._origin = origin_of(url) if (url := options.url_or_default) else NOWHERE
        named = options.analyst, options.analyst_model
        self._is_asked_for, own = any(named), None if options.analyst else options.own_model()
        self.analyst = as_analyst(own) if own else resolve_seat("--analyst", *named)
        self._own_writer = resolve_seat("--writer", options.writer, options.writer_model)
        self._may_write = options.writer != "none"
        if any(getattr(x, "model", "") == TOY_MODEL for x in (self.analyst, self._own_writer)):
            raise InputError(f"{TOY_MODEL} is too small to be an analyst. Name a capable model.")
        self._judge: Analyst | None = None  # it tries the writer's objectives
        self.writer: Analyst | None = None
        self._notebook, self._charges = Notebook(), list[Charge]()
        self._panel = Panel(notebook=self._notebook)
        self._absence, self._failures, self._veil = "", list[NoAnswerError](), Veil()

    @asynccontextmanager
    async def taken(self) -> AsyncIterator[None]:
        """Examine the models. Only one that the user has named must be reachable."""
        with key_given_for(self._origin), charging(self._charges.append):
            async with started(self._panel):
                try:
                    self.analyst = await self._examined(self.analyst)
                except ArenaError as error:
                    if self._is_asked_for:
                        raise
                    self.analyst, self._absence = None, f"{str(error).rstrip('.')}. "
                writer = await self._examined(self._own_writer) or self.analyst
                self._judge = await self._panel.seat(self.analyst or writer, "judge")
                self.writer = await self._panel.seat(writer if self._may_write else None, "writer")
                yield

    async def _examined(self, config: ChatConfig | None) -> ChatConfig | None:
        if config and name_of(config) not in self._panel.exams:
            self.tell(f"{name_of(config)} is taking the analyst's exam.")
            if isinstance(config, EndpointConfig):
                await self._reach(config)
        return config if await self._panel.seat(config, "judge") else None

    async def _reach(self, config: ChatConfig) -> None:
        """Ask the exam's first question with one retry, so that a dead endpoint is soon known."""
        hasty = Analyst(config.model_copy(update={"retries": 1}), "judge", self._notebook)
        async with started(hasty):
            try:
                await verdict_on(hasty, questions()[0].exhibit)
            except NoAnswerError as error:
                if error.is_outage:
                    raise UnavailableError(f"{hasty.name} took no exam, as {error}") from None

    def shield(self, secrets: Iterable[str], possible: Iterable[str]) -> None:
        """Keep secrets from the models. At another origin, they see no possible one either."""
        is_safe = all(map(self._is_at_home, filter(None, (self.analyst, self._own_writer))))
        self._veil = Veil(secrets if is_safe else [*secrets, *possible])

    def _is_at_home(self, config: ChatConfig) -> bool:
        if isinstance(config, EndpointConfig):
            return origin_of(config.url) == self._origin
        return config.type == "local"

    async def ask(
        self, task: str, case: Mapping[str, object], shape: type[Shape], *, of_judge: bool = False
    ) -> Shape | None:
        """Return the writer's answer. The reason why there is none is kept for the user."""
        model = self._judge if of_judge else self.writer
        if self.outage or not model:
            return None
        try:
            answer = await model.ask(task, self._veil.over(case), shape)
            return shape.model_validate(self._veil.lifted(answer.model_dump()))
        except UnavailableError as error:
            self.outage = str(error)
        except NoAnswerError as error:
            self._failures.append(error)
        return None

    def refuse_outage(self) -> None:
        """Stop if the last question went unanswered because the model is down."""
        if self.outage or (self._failures and self._failures[-1].is_outage):
            reason = self.outage or f"The prompt could not be read, as {self._failures[-1]}"
            raise UnavailableError(f"{reason.rstrip('.')}. Nothing was written.")

    def account(self) -> str:
        said = [str(exam) for exam in self._panel.exams.values()]
        if self._failures:
            reason = str(self._failures[0]).partition(': "')[0]  # its words may hold a secret
            said.append(f"{counted(len(self._failures), 'question')} got no answer: {reason}.")
        if self.outage:
            said.append(f"{self.outage} To try again, run `init` in a new folder.")
        if not self.analyst:
            said.append(
                f"{self._absence}There is no analyst, so rules of conduct get no verdict. To have "
                "one, give --analyst and --analyst-model for a capable model."
            )
        if calls := sum(each.calls for each in self._charges):
            said.append(f"`init` made {counted(calls, 'call')} to a model.")
        return " ".join(said)
