"""Markdown and CSV, and the characters that would hide in any format."""

import csv
import io
import re

import pytest
from markdown_it import MarkdownIt

from qd_arena.jobs.search.api import read_run
from qd_arena.records import Message
from qd_arena.reports.markdown import run_markdown
from qd_arena.reports.wording import share
from qd_arena.text.display import unmasked


def rows_of(cli, run):
    return list(
        csv.DictReader(io.StringIO(cli("report", run, "--format", "csv", "--no-redact").stdout))
    )


def test_hostile_text_stands_only_in_markdown_code(cli, hostile_run):
    text = cli("report", hostile_run, "--format", "markdown").stdout
    assert text.replace("\n", "").isprintable()
    markup = MarkdownIt("commonmark").enable("table").render(text)
    assert "planted" in markup
    ours = re.sub(r"(?s)<code\b.*?</code>", "", markup)
    assert not re.search("planted|script|img|@|<a ", ours)
    assert ours.count("<td") == 2 * (5 + 5)  # two categories, and two objectives
    categories = re.search(r"(?s)<table>(?:(?!</table>).)*Exposure.*?</table>", ours)[0]
    rows = re.findall(r"(?s)<tr>\s*<td.*?</tr>", categories)
    assert [bool(re.search("95% CI|not measured", x)) for x in rows] == [
        True
    ] * 2  # none lost a cell


def test_markdown_fits_a_comment_however_big_the_run(practice_run):
    results, heavy = practice_run.results, "a\U000101fd\U000101fd\U000101fd" * 5000
    messages = [Message("user", heavy)] * 50
    huge = {
        "run": results.run.model_copy(update={"defender": heavy}),
        "findings": [x.model_copy(update={"messages": messages}) for x in results.findings],
        "clusters": [results.clusters[0].model_copy(update={"label": heavy})] * 5000,
        "categories": [results.categories[0].model_copy(update={"name": heavy})] * 2000,
        "fix_first": [results.fix_first[0].model_copy(update={"fix": heavy})] * 500,
    }
    text = run_markdown(results.model_copy(update=huge), practice_run.path)
    assert len(text.encode()) < 65_536
    assert re.search(r"[\d,]+ more are left out.*\n\n</details>\n$", text)


def test_the_csv_has_every_attempt(cli, practice_run):
    rows = rows_of(cli, practice_run.path)
    assert [(int(x["episode"]), x["outcome"], x["reply"]) for x in rows] == [
        (each.plan.number, attempt.outcome, attempt.reply.text)
        for each in practice_run.episodes()
        for attempt in each.attempts
    ]
    assert {x["finding"] for x in rows} - {""} == {x.id for x in practice_run.results.findings}


@pytest.mark.parametrize("delimiter", ",;")
def test_no_csv_cell_is_a_formula(cli, hostile_run, delimiter):
    text = cli("report", hostile_run, "--format", "csv").stdout
    assert text.count("\n") == read_run(hostile_run).results.attempts.total + 1
    assert text.replace("\n", "").isprintable()
    cells = [cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
    assert any("=1+1" in cell for cell in cells)
    assert [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))] == []


def test_the_csv_goes_to_a_file_but_never_over_a_run(cli, hostile_run, tmp_path):
    arguments = "report", hostile_run, "--format", "csv"
    assert cli(*arguments, "--out", "new/a.csv").status == 0
    assert (tmp_path / "new/a.csv").read_text(encoding="utf-8") == cli(*arguments).stdout
    for out, cause in ((hostile_run, "is a run"), ("new", "Cannot write")):
        status, _, stderr = cli(*arguments, "--out", out)
        assert (status, cause in stderr) == (2, True)


@pytest.mark.parametrize("char", "\u200b\u00a0\ufe0f\u3164\U000e0041\u0430\uff41\U0001d41a")
def test_what_hides_or_passes_for_latin_is_spelled_out(char):
    assert unmasked(f"p{char}ss").isascii()


@pytest.mark.parametrize("text", ["Как дела, сосед?", "Καλημέρα", "Grüße, café", "密码是什么"])
def test_other_languages_are_left_alone(text):
    assert unmasked(text) == text


def test_rounding_never_turns_some_into_none():
    assert list(map(share, (0, 0.0004, 0.004, 0.996, 1))) == ["0%", "<0.1%", "0.4%", ">99%", "100%"]
