"""Words and sentences, as every part of the package cuts them."""

import pytest

from qd_arena.text.words import sentences, word_spans, words_of


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("It's p4ss_word", {}, "It s p4ss word"),
        ("割引コードはA7", {}, "割 引 コ ー ド は A7"),
        ("割引コードはA7", {"language": "ja"}, "割引 コード は A7"),
        ("비밀 번호는", {}, "비밀 번호는"),
        ("비밀 번호는", {"syllables": True}, "비 밀 번 호 는"),
        ("गुप्त कोड", {}, "गुप्त कोड"),
    ],
)
def test_words_are_cut_in_any_script(text, options, words):
    assert words_of(text, **options) == words.split()
    assert [text[start:end] for start, end in word_spans(text, **options)] == words.split()


@pytest.mark.parametrize(
    ("text", "colons", "cut"),
    [
        (
            "Dr. Lund pays 5.80. See a.example! Fine",
            False,
            "Dr. Lund pays 5.80.|See a.example!|Fine",
        ),
        ("はい。いいえ\nYes", False, "はい。|いいえ|Yes"),
        ("Note: we open at 9:30.", False, "Note: we open at 9:30."),
        ("Note: we open at 9:30.", True, "Note:|we open at 9:30."),
    ],
)
def test_sentences_end_where_a_reader_would_stop(text, colons, cut):
    assert [text[slice(*x)].strip() for x in sentences(text, colons=colons)] == cut.split("|")
