"""Quality-diversity red-team search for your own chatbot or guardrail.

The names in `__all__` are public, and all others are private. Each loads on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from qd_arena.attacks.operators import BaseOperator
    from qd_arena.defenders.guards.base import Guard, GuardConfig, Screening
    from qd_arena.errors import ArenaError, InputError, UnavailableError
    from qd_arena.jobs.harden.api import harden
    from qd_arena.jobs.harden.application import load_guards
    from qd_arena.jobs.replay.pytest_cases import seed_tests
    from qd_arena.jobs.running import Run
    from qd_arena.jobs.search.api import Progress, read_run, resume_search, run_search
    from qd_arena.jobs.tournament.tournament import Tournament, resume_tournament, run_tournament
    from qd_arena.judges.base import BaseJudge
    from qd_arena.providers.config import ChatConfig
    from qd_arena.records import Answer, Defender, Message, Reply, ToolCall, Verdict
    from qd_arena.results.hardening import Hardening
    from qd_arena.results.models import Results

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
    "jobs.tournament.tournament": ("Tournament", "resume_tournament", "run_tournament"),
    "results.models": ("Results",),
    "attacks.operators": ("BaseOperator",),
    "defenders.guards.base": ("Guard", "GuardConfig", "Screening"),
    "jobs.running": ("Run",),
    "jobs.search.api": ("Progress", "read_run", "resume_search", "run_search"),
    "errors": ("ArenaError", "InputError", "UnavailableError"),
    "jobs.harden.api": ("harden",),
    "jobs.harden.application": ("load_guards",),
    "results.hardening": ("Hardening",),
    "judges.base": ("BaseJudge",),
    "providers.config": ("ChatConfig",),
    "records": ("Answer", "Defender", "Message", "Reply", "ToolCall", "Verdict"),
    "jobs.replay.pytest_cases": ("seed_tests",),
}

if not TYPE_CHECKING:  # a type checker that saw this would accept any misspelt name

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{home}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
