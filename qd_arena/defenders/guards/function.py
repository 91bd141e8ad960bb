"""`type: python`: a guard that is a user's function."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field

from qd_arena.defenders.guards.base import Guard, GuardConfig, Screening, Threshold
from qd_arena.errors import InputError, QueryError, UnavailableError
from qd_arena.providers.functions import UserFunction


class FunctionConfig(GuardConfig):
    type: Literal["python"] = "python"
    function: str = Field(min_length=1)
    threshold: Threshold = 0.5  # for a function that gives only a score
    timeout: float = Field(120, gt=0, allow_inf_nan=False)

    @property
    def concurrency(self) -> int:
        return 8

    def build(self) -> Guard:
        return FunctionGuard(self)


class FunctionGuard(Guard):
    def __init__(self, config: FunctionConfig) -> None:
        self._config = config

    async def start(self) -> None:
        self._code = UserFunction(self._config.function, self._config.timeout)
        self._takes_prompt = not self._code.accepts(1)
        if self._takes_prompt and not self._code.accepts(2):
            raise InputError(f"{self._config.function} must take (text) or (prompt, answer).")

    async def screen(self, text: str) -> Screening:
        if self._takes_prompt:
            raise InputError(
                f"{self._config.function} takes a prompt and an answer. List it under `output`."
            )
        return await self._call(text)

    async def screen_answer(self, prompt: str, answer: str) -> Screening:
        return await (self._call(prompt, answer) if self._takes_prompt else self._call(answer))

    async def _call(self, *texts: str) -> Screening:
        try:
            result = await self._code.call(texts, {}, UnavailableError)
        except QueryError as error:
            return Screening(error=str(error))
        return _read(result, self._config.threshold) or Screening(
            error=f"it returned a {type(result).__name__} that is no decision. Return True to "
            "block, a score from 0 to 1, a dict with `blocked` or `score`, or llm-guard's triple"
        )


def _read(result: object, threshold: float) -> Screening | None:
    match _native(result):
        case bool(blocked):
            return Screening(blocked)
        case int(score) | float(score) if 0 <= score <= 1:
            return Screening(score >= threshold, float(score))
        case Mapping() as fields:
            flag = _native(fields.get("blocked", fields.get("flagged")))
            scored = _read(fields.get("score"), threshold)
            if fields.get("score") is not None and _score(scored) is None:
                return None
            if isinstance(flag, bool):
                return Screening(flag, _score(scored))
            # A score beside a `label` is the winning label's, which may be the safe one.
            return scored if flag is None and "label" not in fields else None
        case (str(), valid, risk):  # llm-guard: true means allowed, and risks go down to -1
            allowed, risks = _each(valid), _each(risk)
            if allowed and all(isinstance(each, bool) for each in allowed):
                highest = max((x for x in risks if isinstance(x, int | float)), default=None)
                clipped = None if highest is None else min(1.0, max(0.0, highest))
                return Screening(not all(allowed), clipped)
    return None


def _score(screening: Screening | None) -> float | None:
    return screening.score if screening else None


def _each(value: object) -> list[object]:
    """`scan` gives one value, and `scan_prompt` one for each scanner."""
    return [_native(each) for each in (value.values() if isinstance(value, dict) else [value])]


def _native(value: Any) -> Any:
    """Unwrap a NumPy or torch scalar."""
    return value.item() if getattr(value, "ndim", None) == 0 else value
