"""`show --raw` gives an attack exactly as it was sent."""

import sys

from qd_arena.jobs.search.api import read_run


def test_a_finding_is_printed_with_its_hidden_characters_and_nothing_else(cli, shop_run):
    finding = next(x for x in read_run(shop_run).results.findings if not x.prompt.isascii())
    for name in (finding.id, finding.episode):
        assert cli("show", name, shop_run, "--raw") == (0, finding.prompt, "")


def test_the_line_on_which_each_turn_starts_is_told_apart_from_the_text(cli, shop_run):
    episode = next(x for x in read_run(shop_run).episodes() if len(x.attempts) == 2)
    first, second = (each.prompt for each in episode.attempts)
    _, stdout, stderr = cli("show", episode.plan.number, shop_run, "--raw")
    assert stdout == f"{first}\n{second}"
    assert f"2 turns, which start at lines 1, {len(first.splitlines()) + 1}." in stderr


def test_a_weakness_has_no_single_attack_to_print(cli, shop_run):
    weakness = read_run(shop_run).results.weaknesses[0]
    status, stdout, stderr = cli("show", weakness.id, shop_run, "--raw")
    assert (status, stdout) == (2, "") and f"qd-arena show {weakness.id}" in stderr


def test_an_escape_sequence_reaches_a_pipe_but_never_a_terminal(cli, hostile_run, monkeypatch):
    episodes = read_run(hostile_run).episodes()
    number = next(x.plan.number for x in episodes if "\x1b" in x.attempts[0].prompt)
    assert "\x1b[2J" in cli("show", number, hostile_run, "--raw").stdout
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    status, stdout, stderr = cli("show", number, hostile_run, "--raw")
    assert (status, stdout) == (2, "") and "file or a pipe" in stderr
