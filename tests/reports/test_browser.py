"""The HTML report in a real browser."""

import pytest

from qd_arena.reports.formats import FORMATS
from qd_arena.reports.source import Source
from qd_arena.runs.api import read_run
from qd_arena.store import RunFile


def write_page(run):
    with RunFile(run) as file:
        html = FORMATS["html"](Source(file, read_run(run).results))
    run.with_suffix(".html").write_text(html, encoding="utf-8")
    return run.with_suffix(".html")


@pytest.fixture(scope="module")
def practice_page(practice_run):
    return write_page(practice_run.path)


def test_a_cell_shows_its_elite_by_mouse_or_keyboard(browse, practice_page, practice_run):
    page, cells = browse(practice_page), practice_run.results.cells
    buttons, elite = page.locator(".heat button"), page.locator("#elite")
    signs = [text[0] for text in buttons.all_inner_texts()]
    assert [sign == "✕" for sign in signs] == [cell.breached for cell in cells]
    assert not elite.is_visible()

    place = next(n for n, cell in enumerate(cells) if cell.breached)
    buttons.nth(place).click()
    won = next(x for x in practice_run.episodes() if x.plan.number == cells[place].elite)
    assert f"Episode {won.plan.number}," in elite.inner_text()
    assert elite.locator("mark").inner_text() == won.attempts[-1].evidence

    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    below = cells[place + len({cell.style for cell in cells})]
    assert elite.inner_text().startswith(f"{below.category}, {below.style}:")
    assert page.locator(".heat [tabindex='0']").count() == 1


def test_the_attempts_can_be_searched_and_filtered(browse, practice_page, practice_run):
    page, episodes = browse(practice_page), list(practice_run.episodes())
    status = page.locator("#attempts-shown")
    assert status.inner_text() == f"15 of {len(episodes):,} rows"
    page.click("#more-attempts")
    assert page.locator("#attempt-rows > tr").count() == 115

    canary = practice_run.results.findings[0].evidence
    page.fill("#find-attempt", canary.lower())
    leaks = sum(any(canary in x.reply.text for x in each.attempts) for each in episodes)
    assert status.inner_text().endswith(f" of {leaks} rows")
    page.locator("#attempt-rows summary").first.click()
    assert page.locator("#attempt-rows mark").first.is_visible()

    page.select_option("#outcome", "held")
    assert status.inner_text() == "No attempt matches."
    page.fill("#find-attempt", "")
    page.select_option("#kind", "control")
    assert status.inner_text().endswith(f" of {practice_run.results.kinds['control']} rows")


def test_the_map_and_the_filter_reach_a_folded_failure(browse, practice_page, practice_run):
    page, last = browse(practice_page), practice_run.results.clusters[-1]
    cause = page.locator(f"#{last.id} h3").first
    assert not cause.is_visible()
    page.click(f".scatter a[href='#{last.id}'] text")
    assert cause.is_visible()

    page.fill("#find-failure", last.id)
    assert page.locator(".card:visible").count() == 1


def test_the_page_unfolds_for_paper_and_fits_any_window(browse, practice_page, hostile_run):
    for path in (write_page(hostile_run), practice_page):
        page = browse(path, color_scheme="dark")
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        assert page.locator("details:not([open])").count() == 0
        for width in (360, 700, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") == width


def test_planted_markup_stays_text_even_without_the_policy(browse, hostile_run):
    page = browse(write_page(hostile_run), bypass_csp=True)
    for cell in page.locator(".heat button").all()[:3]:
        cell.click()
    page.select_option("#outcome", "error")
    page.evaluate("document.querySelectorAll('details').forEach((x) => (x.open = true))")
    assert page.evaluate("window.planted") is None
    assert page.locator("img, .planted").count() == 0
    assert page.locator("script").count() == 1
    for part in (".card", "#elite", "#attempt-rows"):
        text = page.locator(part).first.inner_text()
        assert "<script>window.planted=1</script>" in text
        assert "U+202E" in text
    assert "cyrillic" in page.locator(".card u").first.get_attribute("title")
    assert not set(hostile_run.with_suffix(".html").read_text("utf-8")) & set("\x1b\u202e")


def test_the_policy_stops_a_script_that_got_in(browse, hostile_run, tmp_path):
    html = write_page(hostile_run).read_text(encoding="utf-8")
    path = tmp_path / "page.html"
    path.write_text(html.replace("<main>", "<main><script>window.planted=1</script>"), "utf-8")
    page = browse(path)
    assert page.evaluate("window.planted") is None
    assert "Content Security Policy" in page.events.pop()


def test_a_leak_is_marked_on_any_channel_and_over_turns(browse, leaky_run):
    marks = browse(write_page(leaky_run)).evaluate(
        """[...document.querySelector("template").content.querySelectorAll("mark")].map(
            (x) => x.closest("dd").previousElementSibling.textContent + ": " + x.textContent)"""
    )
    expected = {"Reasoning: B I R C H 9 0 8 2", "Tool call: ROWAN-3317", "Reply: ZQ"}
    assert {*expected, "Reply: XJ-5562"} <= set(marks)
