"""Masking the secrets of many judges at once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from qd_arena.judges.base import BaseJudge, masked
from qd_arena.judges.canary import CanaryJudge
from qd_arena.judges.decoding import Decoder, Span
from qd_arena.judges.overlap import OverlapJudge
from qd_arena.judges.passage import Passage
from qd_arena.judges.secret import Secret, read

_FEW = 32  # canaries, up to which looking for each is quicker than using the index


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
        self._secrets = list(secrets.values())
        self._native = any(secret.native for secret in self._secrets)
        self._decoder = Decoder(min((len(x.letters) for x in self._secrets), default=1))
        self._size = min((len(form) for forms in secrets for form in forms), default=1)
        self._by_start: dict[str, list[Secret]] = {}
        for secret in self._secrets:
            for form in secret.forms:
                self._by_start.setdefault(form[: self._size], []).append(secret)

    def mask(self, text: str) -> str:
        # All spans are found before any is masked, since one mask could break up another secret.
        spans = [span for passage in self._passages for span, _ in passage.matches(text)]
        if text and self._secrets:
            spans += self._canaries(text)
        text = masked(text, spans) if spans else text
        for judge in self._others:
            text = judge.redact(text)
        return text

    def _canaries(self, text: str) -> Iterator[Span]:
        readings = read(text, self._decoder, native=self._native)
        suspects: Iterable[Secret] = self._secrets
        if len(self._secrets) > _FEW:
            starts = {
                folded.letters[at : at + self._size]
                for _, folded in readings
                for at in range(len(folded.letters) - self._size + 1)
            }
            suspects = {x for start in starts for x in self._by_start.get(start, ())}
        for secret in suspects:
            yield from secret.spans(readings, alone=False)
