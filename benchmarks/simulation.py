"""Running the search core alone, with no store, judge or event loop."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator

from qd_arena.attacks import catalogue
from qd_arena.records import Feedback, Goal, Outcome, Plan
from qd_arena.search.core import Search
from qd_arena.search.palette import Palette
from qd_arena.store.settings import FIXED_LAG


def default_palette() -> Palette:
    """Return the operators that need no attacker model, for English goals in the user's turn."""
    names = (name for name, operator in catalogue().items() if operator.slot != "source")
    return Palette(names).suited_to([Goal(0, "", "")])


def simulate(
    search: Search, outcome_of: Callable[[Plan], Outcome], lag: int = FIXED_LAG
) -> Iterator[Plan]:
    """Play a search to its end, and yield each plan as it is issued. Replies name the outcome."""
    window: deque[Plan] = deque()
    while True:
        if len(window) < lag and (plan := search.ask()):
            search.issue(plan)
            window.append(plan)
            yield plan
        elif window:
            oldest = window.popleft()
            outcome = outcome_of(oldest)
            progress = float(outcome == "breached")
            search.tell(Feedback(oldest, outcome, progress, outcome, len(oldest.turns)))
        else:
            return
