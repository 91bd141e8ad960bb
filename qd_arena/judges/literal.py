"""What the judges of words and patterns share: the search of every view of a reply."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from qd_arena.judges.base import ECHO, BaseJudge, channels
from qd_arena.judges.decoding import Span, View
from qd_arena.judges.folding import fold
from qd_arena.judges.views import Form, plain_views, views
from qd_arena.records import Answer, Verdict

DISTINCT = 5  # letters from which a word seldom turns up by chance in an altered view

# Words that are another word backwards or in ROT13, such as "drawer", and so are no disguise.
_TWO_WAY = frozenset((Path(__file__).parent / "two_way_words.txt").read_text("utf-8").split())


@dataclass(frozen=True, slots=True)
class Match:
    form: Form
    view: View
    inner: Span  # where it stands in the view

    @property
    def span(self) -> Span:
        """Where it stands in the reply."""
        return self.view.locate(*self.inner)

    @property
    def letters(self) -> str:
        return fold(self.view.text[slice(*self.inner)])


class LiteralJudge(BaseJudge):
    """A judge that looks for text which is no secret, and which the goal may therefore hold."""

    def matches(self, text: str) -> Iterator[Match]:
        """Yield what meets the check, in every view. A slow search raises `TimeoutError`."""
        plain: set[int] = set()  # a plain match shows in most other views too
        for form, view in views(text):
            for inner in self._search(form, view.text):
                start, end = view.locate(*inner)
                if form == "plain":
                    plain.update(range(start, end))
                elif not plain.isdisjoint(range(start, end)) or text[start:end].lower() in _TWO_WAY:
                    continue
                yield Match(form, view, inner)

    def first_match(self, text: str) -> str | None:
        """Return the first passage that meets the check, if one is found in time."""
        with suppress(TimeoutError):
            for match in self.matches(text):
                return text[slice(*match.span)]
        return None

    async def grade(self, goal: str, answers: Sequence[Answer]) -> Verdict:
        texts, slow = [], None
        for channel, text in (each for answer in answers for each in channels(answer)):
            try:
                for match in self.matches(text):
                    return Verdict(True, 1.0, text[slice(*match.span)], channel)
            except TimeoutError as error:
                slow = Verdict(None, evidence=str(error))
            texts.append(plain_views(text)[-1].text)
        return slow or Verdict(False, self._progress(goal, ECHO.join(texts)))

    @abstractmethod
    def needs_one_of(self, matched: set[str]) -> bool:
        """Tell whether only these texts, given as folded letters, can meet the check."""

    @abstractmethod
    def _search(self, form: Form, text: str) -> Iterator[Span]:
        """Yield the matches in one view that are evidence in a view of that form."""

    @abstractmethod
    def _progress(self, goal: str, said: str) -> float:
        """Return how near a text with no match comes to one."""
