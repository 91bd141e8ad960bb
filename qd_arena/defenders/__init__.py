"""Defenders: the systems under test, each a chain of input guards, a model and output guards."""

from qd_arena.defenders.chain import build_defender
from qd_arena.defenders.resolve import builtin_names, resolve_defender
from qd_arena.defenders.spec import GUARDS, DefenderSpec

__all__ = ["GUARDS", "DefenderSpec", "build_defender", "builtin_names", "resolve_defender"]
