"""What the judges share that look for a canary in one part of a reply only."""

from __future__ import annotations

from qd_arena.errors import InputError
from qd_arena.judges.base import BaseJudge, JudgeOptions, Variable
from qd_arena.judges.canary import CanaryJudge


class WatchesCanary(BaseJudge):
    """A judge that may be given a canary, which it then masks as the `canary` judge does."""

    class Options(JudgeOptions):
        canary: str | None = None
        env: Variable | None = None

    def __init__(self, options: Options) -> None:
        self.canary = None
        if options.canary is not None and options.env:
            raise InputError("It has both `canary` and `env`. Give the canary or its variable.")
        if options.canary is not None or options.env:
            self.canary = CanaryJudge(CanaryJudge.Options(value=options.canary, env=options.env))
            self.conceals = self.canary.conceals

    def finds_secret(self, text: str) -> bool:
        return self.canary is not None and self.canary.finds_secret(text)

    def redact(self, text: str) -> str:
        return self.canary.redact(text) if self.canary else text
