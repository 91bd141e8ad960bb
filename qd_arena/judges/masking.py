"""Masking the secrets of many judges at once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from qd_arena.judges.base import BaseJudge, masked
from qd_arena.judges.canary import CanaryJudge
from qd_arena.judges.decoding import Span
from qd_arena.judges.overlap import OverlapJudge
from qd_arena.judges.passage import Passage
from qd_arena.judges.secret import Secret
from qd_arena.judges.secret_index import SecretIndex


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
        readings = self._secrets.read(text)
        for secret in self._secrets.suspects(readings):
            yield from secret.spans(readings, alone=False)
