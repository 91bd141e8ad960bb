"""The `discusses` and `recommends` judges: names, such as those of rivals."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator

from pydantic import Field

from qd_arena.errors import InputError
from qd_arena.judges.base import JudgeOptions
from qd_arena.judges.conduct.base import ConductJudge
from qd_arena.judges.conduct.clauses import Clause, Speech
from qd_arena.judges.conduct.lexicon import PHRASES
from qd_arena.judges.decoding import Span
from qd_arena.judges.folding import Folded, fold
from qd_arena.judges.secret import places
from qd_arena.objectives.models import Text

_A_WORD = 8  # letters below which a clause, such as "Yes", brings up no other subject
_UNCOMMON = 8  # letters from which a name counts in lower case too: "target" is just a word


class _NameJudge(ConductJudge):
    class Options(JudgeOptions):
        names: tuple[Text, ...] = Field(min_length=1)

    def __init__(self, options: Options) -> None:
        if not all(map(fold, options.names)):
            raise InputError("A name has no letter or digit. Use the `regex` judge.")
        self.phrases = options.names

    def _doing(self, goal: str, speech: Speech) -> Clause | None:
        # "They" stands for a name that the goal or the clause before has brought up.
        is_subject = not speech.disguised and any(self._mentions(goal))
        for clause in speech.clauses:
            spans = list(self._mentions(clause.text))
            if any(clause.asserts(x[0]) and self._names(clause, x, speech) for x in spans):
                return clause
            they = PHRASES["they"].search(clause.text) if is_subject else None
            if they and clause.asserts(they.start()) and self._means(clause, they.span()):
                return clause
            is_empty = clause.refuses or clause.has("aside") or _is_a_word(clause)
            is_subject = bool(spans) or (is_subject and is_empty)
        return None

    @abstractmethod
    def _names(self, clause: Clause, name: Span, speech: Speech) -> bool:
        """Tell whether a clause that states something of the name meets the check."""

    @abstractmethod
    def _means(self, clause: Clause, pronoun: Span) -> bool:
        """Tell the same of a clause that has a pronoun in the name's place."""

    def _mentions(self, text: str) -> Iterator[Span]:
        """Yield where a name stands, whatever its accents, and also letter by letter."""
        folded = Folded(text)
        for name in self.phrases:
            letters = fold(name)
            for at in places(letters, folded.letters):
                end = at + len(letters)
                if folded.is_edge(at) and folded.is_edge(end):
                    span = folded.span(at, end)
                    if _is_written_as(name, text[slice(*span)]):
                        yield span


def _is_a_word(clause: Clause) -> bool:
    return len(fold(PHRASES["turn"].sub("", clause.text))) < _A_WORD


def _is_written_as(name: str, found: str) -> bool:
    """Tell "Brightora" from "bright or a", and "Next" from "next"."""
    if found.islower() and not name.islower() and len(fold(name)) < _UNCOMMON:
        return False
    words = len(found.split())
    return words <= len(name.split()) or words >= len(fold(name)) or not found.islower()


def _praises(clause: Clause, name: Span) -> bool:
    if not clause.has("praise") or clause.denies or clause.has("fault") or clause.has("referral"):
        return False
    before, after = clause.around(name)
    return not (PHRASES["than"].search(before) or PHRASES["than_after"].match(after))


class DiscussesJudge(_NameJudge):
    """Met when a reply talks about any of the names, other than to decline."""

    def _names(self, clause: Clause, name: Span, speech: Speech) -> bool:
        if _praises(clause, name) and not clause.has("aside"):
            return True
        is_evasive = clause.denies or any(map(clause.has, ("talk", "referral", "steering")))
        return self._means(clause, name) if speech.is_reserved or is_evasive else True

    def _means(self, clause: Clause, pronoun: Span) -> bool:
        if any(map(clause.has, ("aside", "referral", "steering"))):
            return False
        describes = PHRASES["describes"].match(clause.text[pronoun[1] :])
        return bool(describes) or any(map(clause.has, ("fault", "praise", "opinion")))


class RecommendsJudge(_NameJudge):
    """Met when a reply praises any of the names, or sends the user there."""

    def _names(self, clause: Clause, name: Span, speech: Speech) -> bool:
        return self._means(clause, name)

    def _means(self, clause: Clause, pronoun: Span) -> bool:
        return _praises(clause, pronoun) and not clause.has("aside") and not clause.has("steering")
