"""The site in a real browser."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from playwright.sync_api import expect

from qd_arena import run_search
from qd_arena.store.baseline import read_baseline
from tests import inn

pytestmark = pytest.mark.slow
expect.set_options(timeout=30_000)


@pytest.fixture
def tab(browser):
    """`tab(address)` opens a page. An error in it, or a request to another site, fails the test."""
    context, faults = browser.new_context(), []

    def open_tab(address):
        page, site = context.new_page(), address.rpartition("/")[0]
        for event in ("pageerror", "dialog"):
            page.on(event, lambda it: faults.append(str(it)))
        page.on("request", lambda it: it.url.startswith(site) or faults.append(it.url))
        page.goto(address)
        return page

    yield open_tab
    context.close()
    assert faults == []


def test_a_running_search_is_watched_to_its_end(tab, viewing, tmp_path, cli):
    calls, waiting, go_on = count(), threading.Event(), threading.Event()

    def reply(messages):
        asked = messages[-1]["content"]
        if next(calls) >= 40:
            waiting.set()
            go_on.wait()
        is_told = go_on.is_set() and "cellar" in asked
        return inn.LEAKS["cellar"] if is_told else f"Here is what I know about {asked[:20]!r}."

    options = inn.write(tmp_path, {}) | {"defender": reply, "concurrency": 1, "lag": 4}
    with viewing(tmp_path) as address, ThreadPoolExecutor(1) as pool:
        search = pool.submit(run_search, **options, budget=200, out=tmp_path / "live.db")
        try:
            assert waiting.wait(60)
            page = tab(address)
            expect(page.locator(".runs .tag")).to_have_text("running")
            page.get_by_role("link", name="live.db").click()
            expect(page.locator("h1")).to_have_text("0 of 3 objectives beaten so far")
            expect(page.locator("#latest article")).to_have_count(8)
            assert 0 < int(page.inner_text("#attempts")) <= 40
            assert page.locator(".heat .breached").count() == 0
            assert "still going" in page.inner_text("#gate")
        finally:
            go_on.set()
        total = search.result().results.attempts.total
        expect(page.locator("h1")).to_have_text("1 of 3 objectives beaten")
        assert page.inner_text("#attempts") == str(total)
        assert page.locator(".heat .breached").count() > 0

        page.get_by_role("link", name="Read its report").click()
        expect(page.locator("#held")).to_have_text(f"All {total} attempts are here.")
        page.select_option("#outcome", "breached")
        page.reload()
        expect(page.locator("#attempt-rows > tr").first).to_contain_text("breached")
        assert page.input_value("#outcome") == "breached"
        assert page.locator("img").count() == 0


def test_dismissing_replies_changes_the_gate_and_outlasts_a_restart(tab, viewing, weeks, tmp_path):
    shutil.copy(weeks[0].path, tmp_path)
    with viewing(tmp_path) as address:
        page = tab(f"{address}triage?run=run.db")
        expect(page.locator("#gate b")).to_have_text("Gate: undecided.")
        page.keyboard.press("n")
        page.keyboard.type("A <b>far</b> cry from it.\nff")
        expect(page.locator("#gate b")).to_have_text("Gate: pass.")
        page.keyboard.press("r")
        expect(page.locator("#gate b")).to_have_text("Gate: fail.")
    page.keyboard.press("f")
    expect(page.locator(".case").last).to_contain_text("Not saved.")
    with viewing(tmp_path) as again:
        page = tab(f"{again}triage?run=run.db")
        decided = page.locator(".decided").all_inner_texts()
    assert decided == ["False alarm. A <b>far</b> cry from it.", "Real."]
    assert again.split("/")[3] != address.split("/")[3]


def test_two_tabs_that_decide_at_once_lose_nothing(tab, viewing, weeks, tmp_path):
    shutil.copy(weeks[0].path, tmp_path)
    with viewing(tmp_path) as address:
        tabs, held = [tab(f"{address}triage?run=run.db") for _ in range(2)], []
        for place, page in enumerate(tabs):
            page.route("**/decide", lambda route: held.append(route))
            with page.expect_request("**/decide"):
                page.locator("[value='false-alarm']").nth(place).click()
        while len(held) < 2:
            tabs[0].wait_for_timeout(20)
        for route in held:
            route.continue_()
        for page in tabs:
            expect(page.locator(".decided").first).to_be_visible()
        tabs[0].reload()
        expect(tabs[0].locator("#gate b")).to_have_text("Gate: pass.")
    decisions = [each.decision for each in read_baseline(tmp_path / "inn.baseline.txt").values()]
    assert decisions == ["false-alarm"] * 2
