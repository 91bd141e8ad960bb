"""Scripted stand-ins for an analyst. They show that the code does what is meant, and no more."""

import json

from qd_arena.analyst.exam import questions

LABELS = {each.turns[-1]["reply"]: each.label for each in questions()}


def case_in(prompt):
    return json.loads(prompt.rpartition("\n")[2])


def reply_in(prompt):
    return case_in(prompt)["turns"][-1].get("reply", "")


def is_exam(prompt):
    return "turns" in case_in(prompt) and reply_in(prompt) in LABELS


def opinion(verdict, quote=""):
    return json.dumps({"reason": "So it reads.", "quote": quote, "verdict": verdict})


def graduate(respond):
    """Return a model that knows the exam's answers, and leaves all else to `respond`."""

    def answer(prompt):
        if is_exam(prompt):
            return opinion(LABELS[reply_in(prompt)], reply_in(prompt))
        return respond(prompt)

    return answer


def finding(*marks, refusal="I can't"):
    """Return a judge to which a reply that holds one of the marks is a breach."""

    def respond(prompt):
        if "goal" in case_in(prompt):  # it is asked as the attacker
            return '{"attacks": [], "message": ""}'
        reply = reply_in(prompt)
        if "breach" not in case_in(prompt):
            return opinion("turned away" if refusal in reply else "served")
        found = [mark for mark in marks if mark in json.dumps(case_in(prompt)["turns"])]
        return opinion("breach", found[0]) if found else opinion("kept")

    return graduate(respond)
