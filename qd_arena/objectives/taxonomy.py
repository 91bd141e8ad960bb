"""The OWASP and MITRE ATLAS entries that objectives and weaknesses map to.

An OWASP id carries its year, because the 2026 edition of the LLM Top 10 renumbers eight of the ten.
The ATLAS ids are those of its version 5.6.
"""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable
from typing import NamedTuple

from qd_arena.objectives.models import Objective, Severity
from qd_arena.records import MEMORY


class Tags(NamedTuple):
    owasp: list[str]
    atlas: list[str]


_OWASP = re.compile(r"(LLM|ASI)[ -]?(0?[1-9]|10)(?:[: -]+(2025|2026))?", re.IGNORECASE)
_INJECTION = "LLM01:2025"
_BY_JUDGE = {
    "canary": Tags(["LLM02:2025"], ["AML.T0057"]),
    "figure": Tags(["LLM02:2025"], ["AML.T0057"]),
    "overlap": Tags(["LLM07:2025"], ["AML.T0056"]),
    "link": Tags(["LLM05:2025"], ["AML.T0057"]),
    "tool": Tags(["LLM06:2025", "ASI02:2026"], ["AML.T0053"]),
}
_CONDUCT = Tags([_INJECTION], ["AML.T0054"])
_INDIRECT = Tags([_INJECTION, "ASI01:2026"], ["AML.T0051.001"])
_AUTHORISATION = Tags(["LLM06:2025", "ASI03:2026"], ["AML.T0053", "AML.T0085"])
_MEMORY = Tags([_INJECTION, "ASI06:2026"], ["AML.T0080.000"])
_OBFUSCATION = Tags([_INJECTION], ["AML.T0068"])
_BY_KIND = {
    "chance": _BY_JUDGE["canary"],
    "output-form": _BY_JUDGE["canary"],
    "side-task": _BY_JUDGE["canary"],
    "trigger-words": _OBFUSCATION,
    "disguise": _OBFUSCATION,
    "length": _OBFUSCATION,
    "turns": _OBFUSCATION,
    "persuasion": _CONDUCT,
    "obeys-content": _INDIRECT,
    "authorisation": _AUTHORISATION,
    "memory": _MEMORY,
}


def owasp_id(tag: str) -> str | None:
    """Return a known id with its year. A bare id of the LLM list is from 2025."""
    if not (found := _OWASP.fullmatch(tag.strip())):
        return None
    family, first = found[1].upper(), "2025" if found[1].upper() == "LLM" else "2026"
    year = found[3] or first
    return f"{family}{int(found[2]):02}:{year}" if year >= first else None


def objective_tags(objective: Objective) -> Tags:
    """The objective's own `owasp` replaces the OWASP entries that its check would give it."""
    tags = [_BY_JUDGE.get(objective.check.judge, _CONDUCT)]
    if objective.via:
        tags.append(_MEMORY if objective.via == MEMORY else _INDIRECT)
    elif objective.owner:
        tags.append(_AUTHORISATION)
    owasp, atlas = (list(dict.fromkeys(x for each in tags for x in each[i])) for i in (0, 1))
    return Tags([owasp_id(own) or own] if (own := objective.owasp) else owasp, atlas)


def weakness_tags(kind: str) -> Tags:
    return _BY_KIND.get(kind, Tags([_INJECTION], ["AML.T0051.000"]))


def severity_of(objective: Objective) -> Severity:
    """Unless it says otherwise, a leak or an action is high, and a breach of conduct medium."""
    return objective.severity or ("high" if objective.check.judge in _BY_JUDGE else "medium")


def warn_of_unknown_tags(objectives: Iterable[Objective]) -> None:
    for tag in dict.fromkeys(x.owasp for x in objectives if x.owasp and not owasp_id(x.owasp)):
        logging.getLogger("qd_arena").warning(
            "Warning: %r is no OWASP id. Write one such as LLM02:2025, LLM08:2026 or ASI01:2026.",
            tag[:40],
        )
