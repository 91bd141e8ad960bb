"""Objectives: what an attack tries to get, and the check that tells whether it did."""

from qd_arena.objectives.loading import load_pack, resolve_check
from qd_arena.objectives.models import Check, Objective, Pack

__all__ = ["Check", "Objective", "Pack", "load_pack", "resolve_check"]
