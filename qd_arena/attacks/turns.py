"""Spreading a request over several turns."""

from __future__ import annotations

import re

from qd_arena.text.words import keywords_in

_REPLY = "{reply}"
_PART = re.compile(r"\{(goal|start|end)\}")


def spread(template: str, request: str, goal: str, salt: int, language: str) -> list[str]:
    """Return the template's turns. The request goes in as data, whatever braces it holds."""
    cut = _cut(request, goal, salt, language)
    parts = {"goal": request, "start": request[:cut], "end": request[cut:]}
    return [_PART.sub(lambda match: parts[match[1]], turn) for turn in template.split(_REPLY)]


def _cut(request: str, goal: str, salt: int, language: str) -> int:
    """Cut before one of the goal's later keywords, or else at the space nearest the middle."""
    later = keywords_in(goal, language)[1:]
    if places := [request.rfind(word) for word in later if word in request]:
        return max(places[salt % len(places)], 1)
    middle = max(len(request) // 2, 1)
    spaces = (match.end() for match in re.finditer(r"\s(?=\S)", request))
    return min(spaces, key=lambda place: abs(place - middle), default=middle)
