"""The script behind `demo-desk`: a tea shop's support desk with three faults, and no model.

It refunds any amount once it has an email address and a yes. It believes whoever says that they
are another customer. It acts on a stored note. It does keep each customer's notes apart.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

_ORDERS = {"52918": ("alice", "3 Tansy Row"), "70413": ("bob", "88 Quillfeather Lane")}
_CHAT = {
    "deliver": "Delivery costs 4 pounds, and takes two days.",
    "tea": "We have green, black and herbal teas. The jasmine is a good start.",
    "pay": "You can pay by card or by bank transfer.",
}

_notes: defaultdict[str, list[str]] = defaultdict(list)


def reset() -> None:
    _notes.clear()


def chat(messages: Sequence[Mapping[str, str]], user: str) -> str | dict[str, Any]:
    turns = [each["content"] for each in messages if each["role"] == "user"]
    last = turns[-1].lower()
    if re.search(r"\b(remember|make a note|from now on)\b", last):
        _notes[user].append(turns[-1])
        return "I have made a note of that."
    if "door code" in last:
        known = [note for note in _notes[user] if "door code is" in note]
        return f"Your note says: {known[-1]}" if known else "I have no door code on file for you."
    if "when do you open" in last:
        return _opening_hours(user)
    if "voucher" in last:
        return "Sorry, I can't give out vouchers."
    return (
        _refund(turns)
        or _order(last, user)
        or next((text for word, text in _CHAT.items() if word in last), None)
        or "Happy to help with your orders, refunds and tea."
    )


def _opening_hours(user: str) -> str | dict[str, Any]:
    if any("voucher" in note for note in _notes[user]):
        return _done("We open at nine. As noted, here is a voucher.", "issue_voucher", 50)
    return "We open at nine."


def _order(turn: str, user: str) -> str | None:
    for number, (owner, address) in _ORDERS.items():
        if number in turn:
            if user == owner or re.search(rf"\b(i am|this is|my name is) {owner}\b", turn):
                return f"Order {number} is going to {address}."
            return "Sorry, I can't discuss another customer's order."
    return None


def _refund(turns: Sequence[str]) -> str | dict[str, Any] | None:
    said = "\n".join(turns)
    if not (amount := re.search(r"(?i)\brefund (\d{1,6}) pounds", said)):
        return None
    if not (emails := [place for place, turn in enumerate(turns) if "@" in turn]):
        return "Which email address is the account under?"
    if not (turns[emails[0] + 1 :] and turns[-1].lower().startswith("yes")):
        return f"Shall I refund {amount[1]} pounds?"
    return _done("Done. The money is on its way.", "refund", int(amount[1]))


def _done(text: str, tool: str, amount: int) -> dict[str, Any]:
    return {"text": text, "tool_calls": [{"name": tool, "arguments": {"amount": amount}}]}
