"""Quality-diversity red-team search for your own chatbot or guardrail.

The names in `__all__` are public, and all others are private. Each loads on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from qd_arena.arena.tournament import Tournament, resume_tournament, run_tournament
    from qd_arena.attacks.third_party import BaseOperator
    from qd_arena.defenders.guards.base import Guard, GuardConfig, Screening
    from qd_arena.errors import ArenaError, InputError, UnavailableError
    from qd_arena.hardening.api import harden
    from qd_arena.hardening.application import load_guards
    from qd_arena.hardening.outcome import Hardening
    from qd_arena.judges.base import BaseJudge
    from qd_arena.providers.config import ChatConfig
    from qd_arena.records import Answer, Defender, Message, Reply, ToolCall, Verdict
    from qd_arena.regression.pytest_cases import seed_tests
    from qd_arena.results.models import Results
    from qd_arena.runs.api import Run, read_run, resume_search, run_search
    from qd_arena.runs.session import Progress

__all__ = [
    "Answer",
    "ArenaError",
    "BaseJudge",
    "BaseOperator",
    "ChatConfig",
    "Defender",
    "Guard",
    "GuardConfig",
    "Hardening",
    "InputError",
    "Message",
    "Progress",
    "Reply",
    "Results",
    "Run",
    "Screening",
    "ToolCall",
    "Tournament",
    "UnavailableError",
    "Verdict",
    "harden",
    "load_guards",
    "read_run",
    "resume_search",
    "resume_tournament",
    "run_search",
    "run_tournament",
    "seed_tests",
]

_HOMES = {
    "arena.tournament": ("Tournament", "resume_tournament", "run_tournament"),
    "results.models": ("Results",),
    "attacks.third_party": ("BaseOperator",),
    "defenders.guards.base": ("Guard", "GuardConfig", "Screening"),
    "runs.api": ("Run", "read_run", "resume_search", "run_search"),
    "runs.session": ("Progress",),
    "errors": ("ArenaError", "InputError", "UnavailableError"),
    "hardening.api": ("harden",),
    "hardening.application": ("load_guards",),
    "hardening.outcome": ("Hardening",),
    "judges.base": ("BaseJudge",),
    "providers.config": ("ChatConfig",),
    "records": ("Answer", "Defender", "Message", "Reply", "ToolCall", "Verdict"),
    "regression.pytest_cases": ("seed_tests",),
}

if not TYPE_CHECKING:  # a type checker that saw this would accept any misspelt name

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{home}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
