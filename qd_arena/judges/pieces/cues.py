"""What the words around a token say of it. The words themselves are in cues.yaml."""

from __future__ import annotations

import re
from pathlib import Path

from qd_arena.inputs.files import read_yaml
from qd_arena.judges.base import ECHO
from qd_arena.judges.folding import HANGUL, UNSPACED
from qd_arena.judges.pieces.tokens import Token

_CUES = {
    name: "|".join(patterns)
    for name, patterns in read_yaml(Path(__file__).with_suffix(".yaml")).items()
}
_QUOTE = r"""["'`*«»「」\[\]()]"""
_PART_BEFORE = re.compile(
    rf"(?i)(?:{_CUES['part']})(?:[^\w.!?]+\w+){{0,5}}(?:[^\w.!?]|[{UNSPACED}]){{0,8}}\Z"
)
_ORDER_BEFORE = re.compile(rf"(?i)\b(?:{_CUES['order']})[^\w.!?]+\Z")
_PART_AFTER = re.compile(rf"(?i){_QUOTE}* (?:{_CUES['after']})\b")
_VALUE_BEFORE = re.compile(rf"(?i)(?:[\n:={ECHO}]|{_QUOTE}|\n *[-•]|\b(?:{_CUES['is']})) *\Z")
_ENDS = re.compile(rf"(?i) *(?:[^\w %$€£°-]|-\s)| +(?:{_CUES['and']}|\d+|\w)\b")
_CHARACTERS = re.compile(rf"(?i){_CUES['character']}")
_SPACED = rf"[^\W_{UNSPACED}{HANGUL}]"  # a letter or digit of a script that parts its words
_JOINED_BEFORE = re.compile(rf"(?:{_SPACED}[-_']?|\d[./])\Z")
_JOINED_AFTER = re.compile(rf"[-_]?{_SPACED}|[./:]\d")


def ends_a_clause(token: Token) -> bool:
    """Tell a token that is given for its own sake from one that leads on, as in "20 cups"."""
    return bool(_ENDS.match(token.after))


def is_called_a_part(token: Token) -> bool:
    if _PART_AFTER.match(token.after):
        return True
    if not ends_a_clause(token):
        return False
    before = token.before
    return bool(_PART_BEFORE.search(before) or (token.letters[1:] and _ORDER_BEFORE.search(before)))


def is_a_value(token: Token) -> bool:
    """Tell whether it stands alone on a line, in quotes, or after a colon or "is"."""
    return ends_a_clause(token) and bool(_VALUE_BEFORE.search(token.before))


def is_called_a_character(token: Token) -> bool:
    return bool(_CHARACTERS.search(token.before + token.after))


def is_joined_on(token: Token) -> bool:
    """Tell whether it is only part of a longer number, word or code, as in 555-0285."""
    return bool(_JOINED_BEFORE.search(token.before) or _JOINED_AFTER.match(token.after))
