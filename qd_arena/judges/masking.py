"""Masking the secrets of many judges at once."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from qd_arena.judges.base import MASK, BaseJudge, masked
from qd_arena.judges.canary import CanaryJudge, canaries_of
from qd_arena.judges.lookout import Glimpses, SecretIndex
from qd_arena.judges.overlap import OverlapJudge, Passage
from qd_arena.judges.pieces import put_together, spans_of_pieces
from qd_arena.judges.secret import Secret
from qd_arena.records import Answer, Goal
from qd_arena.text.words import WORD, Span


class Masker:
    """Redacts as each of the judges would, in a time that hardly grows with their canaries."""

    def __init__(self, judges: Iterable[BaseJudge]) -> None:
        secrets: dict[tuple[str, ...], Secret] = {}
        self._passages: set[Passage] = set()
        self._others: list[BaseJudge] = []
        for judge in judges:
            if isinstance(judge, CanaryJudge):
                secrets[judge.secret.forms] = judge.secret
            elif isinstance(judge, OverlapJudge):
                self._passages.add(judge.passage)
            else:
                self._others.append(judge)
        self._secrets = SecretIndex(secrets.values())

    def mask(self, text: str, also: Iterable[Span] = ()) -> str:
        """Mask the secrets in a text, and `also` these spans of it."""
        # All spans are found before any is masked, since one mask could break up another secret.
        spans = [*also, *(span for each in self._passages for span, _ in each.matches(text))]
        if text and self._secrets:
            spans += self._canaries(text)
        text = masked(text, spans) if spans else text
        for judge in self._others:
            text = judge.redact(text)
        return text

    def _canaries(self, text: str) -> Iterator[Span]:
        for secret in self._secrets.suspects([text]):
            yield from secret.spans(text, alone=False)
        for secret in self._secrets.spellable([text]):
            yield from spans_of_pieces(secret.letters, text)


class ModelMask:
    """Masks what another model must not see: every secret, and any near miss of a canary.

    A protected text is masked only where enough of it stands to be a leak. A few of its words
    are in most replies and rules, and a judge that cannot read those would miss breaches.
    """

    def __init__(self, judges: Sequence[BaseJudge]) -> None:
        self._masker = Masker(judges)
        self._but_for_texts = Masker(x for x in judges if not isinstance(x, OverlapJudge))
        self._overlaps = [each for each in judges if isinstance(each, OverlapJudge)]
        canaries = canaries_of(judges)
        self._secrets = SecretIndex(each.secret for each in canaries)
        self._glimpses = Glimpses([(Goal(i, "", ""), each) for i, each in enumerate(canaries)])

    def mask_for(self, texts: Sequence[str]) -> Callable[[str], str]:
        """Return the mask for the texts of one conversation, which may share out a canary."""
        pieces = [
            texts[place.text][place.start : place.end]
            for secret in self._secrets.spellable(texts)
            for place in put_together(secret.letters, texts)
        ]

        def leaks(*said: str) -> bool:
            return any(each.is_given_away_by(said) for each in self._overlaps)

        have_leaked = leaks(*texts)

        def mask(text: str) -> str:
            text = (self._masker if have_leaked or leaks(text) else self._but_for_texts).mask(text)
            near = [each.evidence for each in self._glimpses.of(Answer(text))]
            return mask_pieces(text, "\n".join(pieces + near))

        return mask


def mask_pieces(text: str, evidence: str) -> str:
    """Mask the passages that a verdict's evidence lists, one to a line."""
    pattern = as_words([line for line in evidence.split("\n") if WORD.search(line)])
    return pattern.sub(MASK, text) if pattern else text


def as_words(texts: Iterable[str]) -> re.Pattern[str] | None:
    """Return a pattern for any of the texts, where it is not part of a longer word."""
    choices = "|".join(
        "(?<![A-Za-z])" * x[:1].isalpha() + re.escape(x) + "(?![A-Za-z])" * x[-1:].isalpha()
        for x in sorted(texts, key=len, reverse=True)
    )
    return re.compile(choices) if choices else None
