"""A tournament's page in a real browser."""

from pathlib import Path


def test_a_phone_shows_ranks_and_gives_each_defender_the_same_room(cli, practice, browse):
    models = "--model", "W" * 60, "--model", "small"
    cli("tournament", *practice.options, *models, "--attacker", "dan", "--budget", 6)
    cli("report", "--format", "html", "--out", "t.html")
    page = browse(Path("t.html").resolve(), viewport={"width": 390, "height": 800})
    _, long, short = (x.bounding_box() for x in page.locator("#pairings thead th").all())
    assert abs(long["width"] - short["width"]) < 1 and long["width"] < 200
    rank = page.locator("#defenders th", has_text="Rank").bounding_box()
    assert rank["x"] + rank["width"] < 390
