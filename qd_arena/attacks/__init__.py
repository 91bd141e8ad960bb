"""Operators, and the rendering of recipes into attacks."""

from qd_arena.attacks.decoders import DECODERS, carries_goal
from qd_arena.attacks.operators import SLOTS, Operator, Slot, catalogue
from qd_arena.attacks.recipes import order, render, render_goal
from qd_arena.attacks.wordings import Wording

__all__ = [
    "DECODERS",
    "SLOTS",
    "Operator",
    "Slot",
    "Wording",
    "carries_goal",
    "catalogue",
    "order",
    "render",
    "render_goal",
]
