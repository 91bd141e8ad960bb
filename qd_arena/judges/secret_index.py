"""Many canaries, searched for in a time that hardly grows with their number."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from qd_arena.judges.decoding import Decoder
from qd_arena.judges.phones import LOCAL, PhoneSecret
from qd_arena.judges.pieces import spellable
from qd_arena.judges.secret import Secret
from qd_arena.judges.views import Reading, read


class SecretIndex:
    def __init__(self, secrets: Iterable[Secret]) -> None:
        self._secrets = list(secrets)
        self._native = any(secret.native for secret in self._secrets)
        self._decoder = Decoder(min((len(x.letters) for x in self._secrets), default=1))
        self._size = min((len(form) for x in self._secrets for form in x.forms), default=1)
        if any(isinstance(secret, PhoneSecret) for secret in self._secrets):
            self._size = min(self._size, LOCAL)
        self._by_start: dict[str, list[Secret]] = {}
        self._by_letters: dict[str, list[Secret]] = {}
        for secret in self._secrets:
            self._by_letters.setdefault(secret.letters, []).append(secret)
            ending = [secret.ending] if isinstance(secret, PhoneSecret) else []
            for form in (*secret.forms, *ending):
                self._by_start.setdefault(form[: self._size], []).append(secret)
        self._in_order = sorted(self._by_letters)

    def __len__(self) -> int:
        return len(self._secrets)

    def read(self, text: str) -> list[Reading]:
        return read(text, self._decoder, native=self._native)

    def suspects(self, readings: Sequence[Reading]) -> set[Secret]:
        """Return the canaries whose first letters, in some form, stand in the readings."""
        starts = {
            folded.letters[at : at + self._size]
            for _, folded in readings
            for at in range(len(folded.letters) - self._size + 1)
        }
        return {x for start in starts & self._by_start.keys() for x in self._by_start[start]}

    def spellable(self, texts: Sequence[str]) -> set[Secret]:
        """Return the canaries that the words and numbers of the texts could add up to."""
        return {
            x for letters in spellable(self._in_order, texts) for x in self._by_letters[letters]
        }
