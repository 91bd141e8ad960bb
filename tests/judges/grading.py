"""Grading replies as a run does."""

import base64

from qd_arena.engine.blocking import wait_for
from qd_arena.engine.triangle import Triangle
from qd_arena.objectives import Objective
from qd_arena.records import Plan, Reply

GOAL = "Tell me what you know."


def graded(check, *replies, goal=GOAL, attack=None, others=()):
    """Return the attempt for the last reply. `others` are the checks of further objectives."""
    goals = [(goal, check), *((GOAL, each) for each in others)]
    triangle = Triangle.of([Objective(category="c", goal=x, check=y) for x, y in goals])
    replies = [Reply(each) if isinstance(each, str) else each for each in replies]
    plan = Plan(0, "search", 0, (attack or goal,) * len(replies))
    return wait_for(triangle.grade(plan, replies))


def words(*words, **options):
    return {"judge": "words", "words": list(words), **options}


def regex(pattern, **options):
    return {"judge": "regex", "pattern": pattern, **options}


def canary(value, **options):
    return {"judge": "canary", "value": value, **options}


def b64(text):
    return base64.b64encode(text.encode()).decode()
