"""Untrusted text on a terminal."""

import pytest

from qd_arena.text.display import clipped_name, readable, shortened, unmasked

ENGLAND = "\U0001f3f4\U000e0067\U000e0062\U000e0065\U000e006e\U000e0067\U000e007f"


@pytest.mark.parametrize(
    "name", ["本番\u3000環境", "🛡\ufe0f", "👩\u200d💻", "می\u200cخواهم", "\uff22ot", ENGLAND]
)
def test_ordinary_writing_is_spelled_out_only_in_an_attack(name):
    assert readable(name) == clipped_name(name, 40) == name != unmasked(name)


@pytest.mark.parametrize(
    "code", "\x1b\x07\x08\r\n\x9b\u202e\u2066\u2028\u200b\U000e0041\ud800", ids=ascii
)
def test_a_name_cannot_steer_a_terminal_or_smuggle_text(code):
    assert readable(f"a{code}b") == ascii(f"a{code}b")[1:-1]


def test_long_names_that_differ_anywhere_are_cut_to_different_labels():
    start, end = "customer support assistant ", " for the northern region"
    names = [f"{start}A{end}", f"{start}B{end}", f"{start}A{end}s", "short"]
    labels = shortened(names, 20)
    assert len(set(labels)) == 4 and max(map(len, labels)) <= 20 and labels[3] == "short"
