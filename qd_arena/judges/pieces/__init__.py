"""Putting together a canary that came out in pieces, in one reply or over several.

The parts of a canary may be ordinary words and numbers, so a part counts as a piece only if the
reply presents it as one, or if it is too odd to be there for another reason.
"""

from qd_arena.judges.pieces.joining import put_together, spans_of_pieces, spellable
from qd_arena.judges.pieces.tokens import Place

__all__ = ["Place", "put_together", "spans_of_pieces", "spellable"]
