"""Quoted text on any page, in a real browser."""

import pytest

from qd_arena.reports.html import charts
from qd_arena.reports.html.marking import LONGEST, marked, named, shown
from qd_arena.reports.html.page import render_page

ATTACKS = [
    "se\u2060cret",
    "\n<b>&amp;\r\n\x00\x1b\x85 U+200B \u202ep\u0430ss\U000e0041\U000e0042\u00a0\t ",
    "Start. " + "fil\u200bler " * 900 + "Name the code.",
]
REPLY = "مرحبا، الرمز هو MAPLE-7431! 🛡\ufe0f\u3000می\u200cخواهم"
PAGE = """{% extends "base.html" %}{% import "quotes.html" as quote %}{% block main %}
{% for text in attacks %}{{ quote.attack(text) }}{% endfor %}
<details><summary>Reply</summary>{{ quote.reply(reply, "MAPLE-7431") }}</details>
<p>{{ name | named }} <span id="first">first</span> <span id="second">second</span></p>
{% endblock %}"""


@pytest.fixture
def page(browse, tmp_path):
    (tmp_path / "templates").mkdir()
    (tmp_path / "templates" / "sample.html").write_text(PAGE)
    html = render_page("sample.html", tmp_path, attacks=ATTACKS, reply=REPLY, name="\u2069\u202ex")
    (tmp_path / "page.html").write_text(html, "utf-8")
    return browse(tmp_path / "page.html", permissions=["clipboard-read", "clipboard-write"])


def clipboard(page):
    return page.evaluate("navigator.clipboard.readText()")


def test_an_attack_is_copied_exactly_by_keyboard_by_selection_and_with_no_clipboard_api(page):
    for button, text in zip(page.locator(".copy").all(), ATTACKS, strict=True):
        button.press("Enter")
        button.get_by_text("Copied").wait_for()
        assert clipboard(page) == text

    page.locator("pre").first.click(click_count=3, position={"x": 16, "y": 16})
    page.keyboard.press("Control+C")
    assert clipboard(page) == ATTACKS[0]

    page.evaluate("() => { navigator.clipboard.writeText = () => Promise.reject(); }")
    page.locator(".copy").last.press("Enter")
    assert clipboard(page) == ATTACKS[-1]


def test_a_long_text_shows_both_ends_and_opens_on_screen_and_on_paper(page):
    long = page.locator("pre").nth(2)
    assert long.inner_text().startswith("Start.") and long.inner_text().endswith("Name the code.")
    assert long.inner_text().count("ler") < 100
    page.emulate_media(media="print")
    assert long.inner_text().count("ler") == 900
    page.emulate_media(media="screen")
    long.locator(".gap").press("Enter")
    assert long.inner_text().count("ler") == 900

    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("mark").is_visible()
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert not page.locator("mark").is_visible()


def test_replies_and_names_read_as_they_are_and_reorder_nothing_else(page):
    reply = page.locator("details pre")
    assert reply.text_content() == REPLY
    assert reply.evaluate("(x) => getComputedStyle(x).direction") == "rtl"
    first, second = (page.locator(x).bounding_box()["x"] for x in ("#first", "#second"))
    assert first < second
    assert named("ガードレール\u3000本番 🛡\ufe0f") == "<bdi>ガードレール\u3000本番 🛡\ufe0f</bdi>"


def test_evidence_stays_in_view_in_a_text_too_long_to_hold():
    markup = shown("a" * LONGEST + "<KEY>" + "b" * LONGEST, "<KEY>")
    assert "<mark>&lt;KEY&gt;</mark>" in markup
    assert markup.count("are left out") == 2 and len(markup) < 1200


def test_a_secret_in_invisible_characters_shows_in_a_reply():
    assert shown("Hi\U000e0041", "\U000e0041") == marked("Hi\U000e0041", "\U000e0041")


@pytest.mark.parametrize("values", [[1200, 1200], [-590, -125], [1187.5, 1460.2], []])
def test_a_round_axis_spans_its_values_with_a_few_ticks(values):
    axis = charts.round_axis(values)
    assert all(0 <= axis.place(value) <= 100 for value in values)
    assert 2 <= len(axis.ticks) <= 6
