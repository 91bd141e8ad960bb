"""The languages that attacks can be worded in: which one a goal is in, and what its words are."""

from qd_arena.languages.detection import detect, language_named
from qd_arena.languages.words import keywords_in, known, word_spans

__all__ = ["detect", "keywords_in", "known", "language_named", "word_spans"]
