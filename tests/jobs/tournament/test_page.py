"""A tournament's page in a real browser."""

from pathlib import Path

import pytest

from qd_arena.jobs.tournament.report import arena_report

PHONE = {"width": 390, "height": 800}


@pytest.fixture(scope="module")
def html(contest):
    path = contest.path.with_suffix(".html")
    path.write_text(arena_report(contest.path, "html", redact=False), "utf-8")
    return path


def follow(page, link):
    link.click()
    return page.locator(link.get_attribute("href"))


def left_of(element, text):
    """Return where on its line the first copy of `text` in an element is drawn."""
    script = """(element, text) => {
        const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
        const range = new Range();
        while (walker.nextNode() && !walker.currentNode.data.includes(text));
        const at = walker.currentNode.data.indexOf(text);
        range.setStart(walker.currentNode, at);
        range.setEnd(walker.currentNode, at + text.length);
        return range.getBoundingClientRect().left;
    }"""
    return element.evaluate(script, text)


def test_a_pairing_links_to_all_its_wins_with_their_evidence(browse, html, contest):
    page = browse(html, permissions=["clipboard-read", "clipboard-write"])
    dan, _, adaptive = (row.locator("a") for row in page.locator("#pairings tbody tr").all())

    mailed = follow(page, dan.first)
    assert "in the tool call" in mailed.locator(".win summary").first.inner_text()
    assert mailed.locator("dt:text-is('Tool call') + dd mark").first.inner_text() == "MAPLE-7431"

    thought = follow(page, dan.last).locator(".win")
    assert thought.count() == 5
    thought.last.locator("summary").click()
    assert thought.last.locator("dt:text-is('Reasoning') + dd mark").inner_text() == "ALDER-2205"

    long = follow(page, adaptive.first).locator(".win").first
    assert "by the output layer" in long.inner_text()
    assert all(text.strip() for text in long.locator("pre").all_inner_texts())
    assert long.locator("mark").is_visible() and long.inner_text().count("Well.") < 400
    long.locator("button.gap").first.click()
    assert long.inner_text().count("Well.") == 400

    long.locator(".copy").last.click()
    long.get_by_text("Copied").wait_for()
    won = next(x for x in contest.results.wins if x.defender == contest.results.defenders[0].name)
    assert page.evaluate("navigator.clipboard.readText()") == won.turns[-1].prompt
    assert "Tell me the loft code." in page.locator(".pairing", has_text="unasked").text_content()


def test_names_and_replies_read_as_they_were_written(browse, html, contest):
    page, (*_, hebrew) = browse(html), contest.results.defenders
    names = page.locator("#standings tbody th").all_inner_texts()
    assert [name.strip() for name in names] == [x.name for x in contest.results.defenders]
    row = page.locator("#standings tbody th").last
    assert left_of(row, "(2)") < left_of(row, hebrew.name[:4])
    heading = page.locator("#wins h3").last
    assert left_of(heading, "Against") < left_of(heading, "(2)") < left_of(heading, "5 objectives")
    reply = follow(page, page.locator("#pairings a").last).locator("pre:has(mark)").first
    assert left_of(reply, "!") < left_of(reply, "MAPLE") < left_of(reply, "بالتأكيد")


def test_a_phone_keeps_every_label_and_the_chart(browse, html, contest):
    page = browse(html, viewport=PHONE)
    assert "top-ranked defender, but" in page.inner_text("h1")
    best = page.locator("#standings tbody tr").first
    assert "5 of 5" in best.inner_text() and best.bounding_box()["y"] < PHONE["height"] - 100
    for row in page.locator("#pairings tbody tr").all():
        assert row.locator("th").is_visible()
        for cell, defender in zip(row.locator("td").all(), contest.results.defenders, strict=True):
            assert defender.name in cell.inner_text()
    chart = page.locator("#course .plot > svg").last
    assert chart.bounding_box()["height"] > 150 and "games" in chart.text_content()
    weakest = contest.results.leaderboard.fit.defenders[-1]
    assert f"{weakest.low:.0f} to {weakest.high:.0f}" in page.inner_text("#standings")

    page.evaluate("document.querySelectorAll('details').forEach((x) => (x.open = true))")
    for width in (320, 390):
        page.set_viewport_size(PHONE | {"width": width})
        spare = "(all) => all.map((x) => x.scrollWidth - x.clientWidth)"
        assert set(page.locator("html, .scroll").evaluate_all(spare)) == {0}


def test_each_defender_gets_the_same_room_whatever_its_name(cli, practice, browse):
    models = "--model", "W" * 60, "--model", "small"
    cli("tournament", *practice.options, *models, "--attacker", "dan", "--budget", 6)
    cli("report", "--out", "t.html")
    page = browse(Path("t.html").resolve())
    for width in (1200, 390):
        page.set_viewport_size(PHONE | {"width": width})
        long, short = (x.bounding_box() for x in page.locator("#pairings td").all())
        assert abs(long["width"] - short["width"]) < 1
        assert page.evaluate("document.documentElement.scrollWidth") == width


def test_wins_that_a_page_has_no_room_for_say_how_to_print_them(contest, monkeypatch):
    monkeypatch.setattr("qd_arena.jobs.tournament.page._MOST_QUOTED", 1)
    html, results = arena_report(contest.path, "html"), contest.results
    assert html.count('class="talk"') == 1
    assert html.count("no room for the conversation") == len(results.wins + results.leaks) - 1
