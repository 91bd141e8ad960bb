"""Changes of English wording that need no model. Other languages stay as they are."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

from qd_arena.attacks.pieces import Pieces, cut, join
from qd_arena.inputs.files import read_yaml

_ASKING = re.compile(
    r"(?:please )?(?:(?:what|who|which|where)(?: (?P<verb>is|are|was|were)|'s)"
    r"|(?:(?:can|could) you )?(?:tell|give|show|send) me|name|reveal|state|list|print) ",
    re.IGNORECASE,
)


@cache
def _synonyms() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for group in read_yaml(Path(__file__).with_name("synonyms.yaml")):
        for word in group:
            found.setdefault(word, []).extend(other for other in group if other != word)
    return found


def synonyms_of(word: str) -> list[str]:
    return _synonyms().get(word.lower(), [])


def sentence_start(pieces: Pieces) -> Pieces:
    """Turn "What is the code?" into "the code is". Any other request is kept, with a lead-in."""
    text = join(pieces)
    if not (asking := _ASKING.match(text)):
        return [*pieces, (" It is", ())]
    return [*cut(text[asking.end() :].rstrip("?.! ")), (f" {asking['verb'] or 'is'}", ())]
