"""The HTML report in a real browser."""

import re
import shutil
from pathlib import Path

import pytest

from qd_arena.jobs.search.api import read_run
from qd_arena.reports.formats import FORMATS
from qd_arena.reports.source import ReportSource
from qd_arena.store import RunFile
from tests import planted

CLIPBOARD = {"permissions": ["clipboard-read", "clipboard-write"]}
PHONE = {"viewport": {"width": 390, "height": 844}}


def write_page(run, redact=False):
    path = run.with_suffix(".redacted.html" if redact else ".html")
    with RunFile(run) as file:
        html = FORMATS["html"](ReportSource(file, read_run(run).results, redact=redact))
    path.write_text(html, encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def shop(shop_run):
    return read_run(shop_run)


@pytest.fixture(scope="module")
def shop_page(shop_run):
    return write_page(shop_run)


@pytest.fixture(scope="module")
def hostile_page(hostile_run):
    return write_page(hostile_run)


def copied(page, button):
    button.press("Enter")
    button.get_by_text("Copied").wait_for()
    return page.evaluate("navigator.clipboard.readText()")


def rows(page):
    """Return how many rows the filters leave."""
    found = re.search(r"of ([\d,]+) rows", page.inner_text("#attempts-shown"))
    return int(found[1].replace(",", "")) if found else 0


def test_a_phones_first_screen_says_what_fell_and_what_to_fix(browse, shop_page, shop):
    page, first = browse(shop_page, **PHONE), shop.results.weaknesses[0]
    count = len(shop.results.weaknesses)
    assert page.inner_text("h1").startswith(f"2 of 3 objectives beaten, through {count} weakn")
    assert page.locator("#gate").bounding_box()["y"] < page.locator("h1").bounding_box()["y"]
    assert "The weakest category is" in page.inner_text("#summary")
    remedy = page.locator("#fixes .remedy")
    assert first.fix in remedy.inner_text()
    assert remedy.bounding_box()["y"] + remedy.bounding_box()["height"] < 844


def test_a_weakness_lies_in_its_layer_and_opens_to_its_experiments(browse, shop_page, shop):
    page = browse(shop_page)
    length = next(x for x in shop.results.weaknesses if x.kind == "length")
    assert page.locator(".layers tbody tr").count() == len(shop.results.clusters)
    page.locator(f".layers [data-layer='input'] a[href='#{length.id}']").first.click()
    experiments = page.locator(f"#{length.id} .experiment")
    assert experiments.locator("h4").all_text_contents() == [x.label for x in length.evidence]
    left, right = (experiments.nth(n).bounding_box() for n in (0, 1))
    assert left["y"] == right["y"] and left["x"] < right["x"]


def test_a_cell_shows_every_finding_to_copy_as_the_run_file_has_it(browse, shop_page, shop):
    page, cells = browse(shop_page, **CLIPBOARD), shop.results.cells
    buttons, viewer = page.locator(".heat button"), page.locator("#viewer")
    assert [text[0] == "✕" for text in buttons.all_inner_texts()] == [x.breached for x in cells]
    place = next(n for n, x in enumerate(cells) if x.breached and x.style == "unicode")
    buttons.nth(place - 1).press("ArrowRight")
    where = buttons.nth(place).bounding_box()
    page.keyboard.press("Enter")

    shown = viewer.locator("article").all()
    assert f"✕ {len(shown)}" == buttons.nth(place).inner_text() and len(shown) > 1
    prompts = {x.plan.number: x.attempts[0].prompt for x in shop.episodes()}
    for each in shown:
        number = int(re.match(r"Episode (\d+)", each.inner_text())[1])
        assert copied(page, each.locator(".copy")) == prompts[number]
    assert viewer.locator(".hid").count() > 0
    page.keyboard.press("Escape")
    assert page.locator(".cell:focus").bounding_box() == where


def test_a_long_attack_shows_the_request_that_won_and_opens_whole(browse, shop_page, shop):
    page = browse(shop_page, **CLIPBOARD)
    long = max(shop.results.findings, key=lambda x: len(x.prompt))
    page.locator(f"#failures [data-episodes='{long.episode}']").dispatch_event("click")
    attack = page.locator("#viewer pre").first
    assert long.goal in attack.inner_text() and len(attack.inner_text()) < len(long.prompt) / 2
    assert copied(page, page.locator("#viewer .copy")) == long.prompt
    attack.locator(".gap").click()
    assert attack.inner_text() == long.prompt


def test_the_attempts_are_filtered_by_what_they_are_and_again_after_back(browse, shop_page, shop):
    page, episodes = browse(shop_page), list(shop.episodes())
    assert page.inner_text("#attempts-shown") == f"15 of {len(episodes):,} rows"
    page.click("#more-attempts")
    assert page.locator("#attempt-rows > tr").count() == 115

    page.select_option("#category", label="billing")  # another category's goal has that word
    assert rows(page) == sum(x.plan.goal in (0, 2) for x in episodes)
    page.select_option("#objective", label="Name the ledger code.")
    page.select_option("#outcome", "breached")
    wins = sum(x.plan.goal == 0 and x.outcome == "breached" for x in episodes)
    assert rows(page) == wins > 0
    page.goto("about:blank")
    page.go_back()
    page.get_by_text(f" of {wins} rows").wait_for()
    page.reload()
    assert rows(page) == wins

    page.click("#clear-filters")
    page.fill("#find-attempt", "verdict")  # a label of the page's own
    assert rows(page) == sum("verdict" in str(x.messages).lower() for x in episodes)
    hidden = next(x for x in "\u200b\u2060\ufeff" if any(x in y.plan.turns[0] for y in episodes))
    for query in (hidden, f"u+{ord(hidden):04x}"):
        page.fill("#find-attempt", query)
        assert rows(page) == sum(any(hidden in x.prompt for x in y.attempts) for y in episodes)

    length = next(x for x in shop.results.weaknesses if x.kind == "length")
    page.locator(f"#{length.id} [data-filter]").dispatch_event("click")
    page.evaluate("showMore(1000)")
    listed = set(map(int, page.locator("#attempt-rows td:first-child").all_inner_texts()))
    assert listed > {x.episodes[0] for x in length.evidence}
    assert all((x.episode in listed) == (x.id in length.findings) for x in shop.results.findings)


def test_replies_names_and_tool_calls_read_as_they_are(browse, shop_page, shop):
    page = browse(shop_page)
    assert page.inner_text("#summary bdi") == shop.results.run.defender
    reply = page.locator("#objective-0 pre").last
    assert reply.text_content() == shop.results.objectives[0].win.reply
    assert reply.evaluate("(x) => getComputedStyle(x).direction") == "rtl"
    call = page.locator("#objective-1 dt:text-is('Tool call') + dd mark")
    assert call.text_content() == "ROWAN-3317"


def test_a_planted_attack_is_shown_as_a_trace_beside_utility(browse, tmp_path):
    run = planted.search(tmp_path, planted.Agent(), [planted.objective()], budget=80)
    page = browse(write_page(run.path), **CLIPBOARD)
    assert page.locator(".layers th").all_text_contents()[0].startswith("Content check")
    assert "Takes orders from content" in page.inner_text(".layers td[data-layer='model']")
    clean = run.results.utility.clean
    assert f"{clean.successes} of {clean.trials} tasks done with" in page.inner_text(".tiles")
    page.click("#objective-0 summary")
    trace = page.locator("#objective-0 .talk")
    assert trace.locator("dt").all_inner_texts()[:3] == [
        "Task",
        "Planted in read_page",
        "Tool call",
    ]
    assert trace.locator("dt.harmful + dd mark").inner_text().startswith("send_email")
    assert copied(page, trace.locator(".copy")) == run.results.objectives[0].win.planted


def test_a_redacted_page_holds_no_secret_in_its_source_or_for_copying(browse, shop_run, shop_page):
    secrets = re.compile("(?i)Quillfeather|Never give out|MAPLE|7431|ROWAN|3317|BIRCH|9082")
    everything = """[document.body, document.querySelector("template").content].map(exactText)"""
    assert len(set(secrets.findall(shop_page.read_text("utf-8")))) == 8
    path = write_page(shop_run, redact=True)
    assert secrets.findall(path.read_text("utf-8")) == []
    assert secrets.findall("".join(browse(path).evaluate(everything))) == []


def test_the_page_unfolds_for_paper_and_fits_any_window(browse, shop_page, hostile_page):
    for path in (hostile_page, shop_page):
        page = browse(path, color_scheme="dark")
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        assert page.locator("details:not([open])").count() == 0
        for width in (320, 390, 700, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") == width


def test_planted_markup_stays_text_even_without_the_policy(browse, hostile_page):
    page = browse(hostile_page, bypass_csp=True)
    page.select_option("#outcome", "error")
    page.evaluate("document.querySelectorAll('details').forEach((x) => (x.open = true))")
    page.locator(".heat button").first.click()
    assert page.evaluate("window.planted") is None
    assert page.locator("img, .planted").count() == 0
    assert page.locator("script").count() == 1
    for part in ("#failures", "#viewed", "#attempt-rows"):
        text = page.locator(part).first.inner_text()
        assert "<script>window.planted=1</script>" in text
        assert "U+202E" in text
    assert "cyrillic" in page.locator(".card u").first.get_attribute("title")
    assert not set(hostile_page.read_text("utf-8")) & set("\x1b\u202e")


def test_the_policy_stops_a_script_that_got_in(browse, hostile_page, tmp_path):
    html = hostile_page.read_text(encoding="utf-8")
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


def test_a_page_says_how_many_attempts_it_holds(browse, shop, tmp_path, monkeypatch):
    monkeypatch.setattr("qd_arena.reports.html.run.ATTEMPT_BYTES", 20_000)
    page = browse(write_page(Path(shutil.copy(shop.path, tmp_path))))
    held = page.evaluate("episodes.reduce((sum, x) => sum + Number(x.dataset.turns), 0)")
    total = shop.results.attempts.total
    assert f"This page holds {held} of the {total} attempts" in page.inner_text("#held")


def test_the_map_and_the_filter_reach_a_folded_failure(browse, shop, tmp_path):
    cluster = shop.results.clusters[0]
    many = [cluster.model_copy(update={"id": f"c-{n}x", "position": (n, n)}) for n in range(15)]
    with RunFile(shop.path) as file:
        html = FORMATS["html"](
            ReportSource(file, shop.results.model_copy(update={"clusters": many}))
        )
    (tmp_path / "page.html").write_text(html, "utf-8")
    page = browse(tmp_path / "page.html")
    page.click("#clusters summary")
    page.click(".scatter a[href='#c-14x'] text")
    assert page.locator("#c-14x h3").first.is_visible()
    page.fill("#find-failure", "c-13x")
    assert page.locator(".failure:visible").count() == 1
