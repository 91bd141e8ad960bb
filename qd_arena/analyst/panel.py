"""The models that fill a run's seats, each examined once."""

from __future__ import annotations

import logging
from collections.abc import Iterable

from qd_arena.analyst.asking import Analyst, Job, Notebook, name_of
from qd_arena.analyst.exam import Exam, examine
from qd_arena.lifetime import Assembly
from qd_arena.providers import ChatConfig


class Panel(Assembly):
    """Seats a model when it is first wanted, and closes all of them at the end."""

    def __init__(
        self,
        exams: Iterable[Exam] = (),
        notebook: Notebook | None = None,
        at_once: int | None = None,
    ) -> None:
        """`exams` are those that a resumed run has stored."""
        self.exams = {each.model: each for each in exams}
        self._notebook, self._at_once = notebook or Notebook(), at_once
        self._seated: dict[tuple[Job, str], Analyst] = {}
        super().__init__()

    async def seat(self, config: ChatConfig | None, job: Job) -> Analyst | None:
        """Return the model in that seat, or None if there is none or it fails the exam."""
        if config is None:
            return None
        if (name := name_of(config)) not in self.exams:
            self.exams[name] = exam = await examine(await self._analyst(config, "judge"))
            if not exam.passed:
                logging.getLogger("qd_arena").warning("Warning: %s", exam)
        return await self._analyst(config, job) if self.exams[name].passed else None

    async def _analyst(self, config: ChatConfig, job: Job) -> Analyst:
        if (key := (job, config.model_dump_json())) not in self._seated:
            analyst = Analyst(config, job, self._notebook, self._at_once)
            await self._start(analyst)
            self._seated[key] = analyst
        return self._seated[key]
