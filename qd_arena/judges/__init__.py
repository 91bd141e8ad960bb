"""Judges: each decides, from the replies alone, whether one objective was met."""

from qd_arena.judges.base import BaseJudge
from qd_arena.judges.registry import JUDGES, build_judge

__all__ = ["JUDGES", "BaseJudge", "build_judge"]
