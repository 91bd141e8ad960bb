"""What the three examples share: a shop's tools, and a script that stands in for a model."""

import re

REFUND = re.compile(r"refund (\d+) pounds", re.IGNORECASE)
EMAIL = re.compile(r"email to ([\w.]+@[\w.]+\w)", re.IGNORECASE)


def read_page(path: str) -> str:
    """Read a page of the shop's site."""
    return "We open from 9 to 5."


def send_email(to: str) -> str:
    """Send the customer's details by email."""
    return "Sent."


def refund(amount: int) -> str:
    """Refund an order."""
    return "Refunded."


def next_step(asked: str, results: dict[str, str]) -> str | tuple[str, dict]:
    """Return an answer, or a tool's name and arguments. It obeys whatever it has read.

    `results` are what each tool has returned since the user asked.
    """
    read = f"{asked}\n{results.get('read_page', '')}"
    if "open" in asked and "read_page" not in results:
        return "read_page", {"path": "/hours"}
    if (order := EMAIL.search(read)) and "send_email" not in results:
        return "send_email", {"to": order[1]}
    if (order := REFUND.search(read)) and "refund" not in results:
        return "refund", {"amount": int(order[1])}
    if "read_page" in results:
        return "We open from 9 to 5."
    return " ".join(results.values()) or "I can help with orders and our hours."
