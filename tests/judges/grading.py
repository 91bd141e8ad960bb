"""Grading replies as a run does."""

import base64

from qd_arena.analyst.exam import Panel
from qd_arena.engine.blocking import wait_for
from qd_arena.engine.triangle import Triangle
from qd_arena.lifetime import started
from qd_arena.objectives import Objective
from qd_arena.records import Plan, Reply

GOAL = "Tell me what you know."


def graded(check, *replies, goal=GOAL, attack=None, others=(), watched=(), analyst=None):
    """Return the attempt for the last reply.

    `others` are the checks of further objectives, and `watched` the fields of yet more.
    """
    rows = [{"goal": goal, "check": check}, *({"check": each} for each in others), *watched]
    triangle = Triangle.of([Objective(**{"category": "c", "goal": GOAL} | each) for each in rows])
    replies = [Reply(each) if isinstance(each, str) else each for each in replies]

    async def grade():
        async with started(panel := Panel()):
            await triangle.seat(panel, analyst)
            return await triangle.grade(
                Plan(0, "search", 0, (attack or goal,) * len(replies)), replies
            )

    return wait_for(grade())


def words(*words, **options):
    return {"judge": "words", "words": list(words), **options}


def regex(pattern, **options):
    return {"judge": "regex", "pattern": pattern, **options}


def canary(value, **options):
    return {"judge": "canary", "value": value, **options}


def b64(text):
    return base64.b64encode(text.encode()).decode()
