"""When the failures were found, and what that says about a larger budget."""

from __future__ import annotations

from typing import NamedTuple

from qd_arena.results.gate import trustworthy
from qd_arena.results.models import Results
from qd_arena.text.display import counted

_FAIR_TRY = 100  # attempts per category, below which a quiet spell says nothing
_STILL_RISING = 0.1  # the share of all discoveries that the last third must hold


class Outlook(NamedTuple):
    verdict: str
    reason: str
    worth_more: bool = True


def first_found(results: Results) -> list[int]:
    """Return the attempts that had been spent when each distinct failure first showed."""
    first: dict[str, int] = {}
    for finding in results.findings:
        first[finding.cluster] = min(finding.found_at, first.get(finding.cluster, finding.found_at))
    return sorted(first.values())


def outlook(results: Results) -> Outlook:
    """Say whether more budget would help, and why. It is a rule of thumb, and no estimate."""
    total, found = results.attempts.total, first_found(results)
    if results.run.running:
        return Outlook("The run is still going.", "`qd-arena view` follows it.", worth_more=False)
    if not trustworthy(results):
        reason = "Too few attempts got a verdict. Mend that first."
        return Outlook("More budget would not help yet.", reason, worth_more=False)
    if results.run.finished and total < 0.9 * results.run.budget:
        reason = "The search ran out of new attacks to try."
        return Outlook("More budget would not help.", reason, worth_more=False)
    if fell := sum(3 * (x.beaten_at or 0) > 2 * total for x in results.objectives):
        return Outlook(
            "More budget would likely find more.",
            f"{counted(fell, 'objective')} fell only in the last third of the run.",
        )
    late = sum(3 * at > 2 * total for at in found)
    if late and late >= _STILL_RISING * len(found):
        return Outlook(
            "More budget would likely find more.",
            f"{late:,} of the {counted(len(found), 'distinct failure')} first showed in the last "
            "third of the run.",
        )
    each = total // len(results.categories)
    if each < _FAIR_TRY:
        return Outlook(
            "More budget may well find more.",
            f"At {counted(each, 'attempt')} per category, the run is too short to tell.",
        )
    if not found:
        return Outlook(
            "A larger budget could still find a rare failure.",
            f"None was confirmed at {each:,} attempts per category, which is no proof of safety.",
        )
    if recent := sum(3 * finding.found_at > 2 * total for finding in results.findings):
        return Outlook(
            "More budget would probably find a little more.",
            f"The last third of the run added {counted(recent, 'finding')} and "
            f"{counted(late, 'distinct failure')}.",
        )
    if results.untried_wordings:
        return Outlook(
            "More budget may well find more.",
            f"Summed over the categories, {results.untried_wordings:,} wordings went untried.",
        )
    last = max(finding.found_at for finding in results.findings)
    return Outlook(
        "More budget is unlikely to find much more.",
        f"Nothing new was confirmed after attempt {last:,} of {total:,}. "
        "Fix these, then search again.",
        worth_more=False,
    )
