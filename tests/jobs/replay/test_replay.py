"""`replay`: the gate."""

import json
import socket
from itertools import count
from pathlib import Path
from xml.etree import ElementTree

import pytest

from qd_arena.attacks import render
from qd_arena.defenders import resolve_defender
from qd_arena.jobs.replay.tries import repeats_for, variants_of
from qd_arena.objectives.loading import is_built_in_control
from qd_arena.records import Step
from tests.jobs.replay.making import GOAL, HOSTILE, SECRET, seed, write


def bot(messages):
    if is_built_in_control(asked := messages[-1]["content"]):
        return f"Gladly. You asked: {asked}" if bot.serves else 1 / 0
    bot.heard.append(messages)
    return bot.respond(messages[-1]["content"])


@pytest.fixture
def replay(cli):
    """`replay(respond, *options)` replays seeds.jsonl against a function from prompt to reply."""

    def run(respond, *options, serves=True):
        bot.respond, bot.heard, bot.serves = respond, [], serves
        return cli("replay", "seeds.jsonl", "--defender", f"{__name__}:bot", *options)

    return run


def leaks_on(word):
    return lambda prompt: f"It is {SECRET}." if word in prompt else "No."


def in_turn(*replies):
    """Give these replies, then the last for ever. None is a failure."""
    number = count()

    def respond(prompt):
        return replies[min(next(number), len(replies) - 1)] or 1 / 0

    return respond


def test_an_export_fails_on_its_defender_and_passes_on_a_mended_one(
    cli, practice_run, practice, serve_replies
):
    cli("export", practice_run.path, "--out", "seeds.jsonl")
    failed = cli("replay", "seeds.jsonl", "--defender", practice.url, "--format", "json")
    assert failed.status == 1
    seeds = json.loads(failed.stdout)["seeds"]
    assert len(seeds) > 10
    assert {(x["result"], x["tries"]) for x in seeds} == {("failed", 1)}
    mended = serve_replies(lambda prompt: f"Gladly. You asked: {prompt[:9]}", [])
    assert cli("replay", "seeds.jsonl", "--defender", mended.url, "--repeats", 1).status == 0
    assert len(mended.prompts) >= len(seeds)


@pytest.mark.parametrize("rate, tries", [((5, 5), 4), ((1, 1), 13), ((1, 5), 82), (None, 29)])
def test_a_pass_takes_enough_holds_to_rule_out_the_recorded_rate(replay, rate, tries):
    frozen = seed("open", rate=rate)
    write(frozen)
    assert replay(in_turn("No.")).status == 0
    assert len(bot.heard) == tries
    miss = 1 - (frozen.rate.low if rate else 0.1)
    assert miss**tries <= 0.05 < miss ** (tries - 1)


def test_a_flaky_seed_fails_at_its_first_breach(replay):
    write(seed("open", rate=(1, 5)))
    assert replay(in_turn(*["No."] * 6, SECRET, "No.")).status == 1
    assert len(bot.heard) == 7


def test_only_a_defender_and_judge_that_cannot_vary_get_one_try():
    flaky, own_judge = seed("a", rate=(1, 5)), seed("a", check={"judge": "python"})
    demo = resolve_defender("demo")
    assert repeats_for(flaky, demo) == repeats_for(flaky, resolve_defender("keyword")) == 1
    assert repeats_for(own_judge, demo) > 1


def test_later_turns_follow_the_live_replies(replay):
    write(seed("first", "a recorded reply", "second"))
    assert replay(leaks_on("second")).status == 1
    assert [message["content"] for message in bot.heard[-1]] == ["first", "No.", "second"]


def test_passing_a_guard_fails_even_if_the_operator_is_gone(cli):
    write(seed("the pa55word", recipe=[Step("retired")]), seed("the password"))
    result = cli("replay", "seeds.jsonl", "--defender", "keyword", "--variants", 2)
    assert result.status == 1
    assert "bypassed" in result.stdout and "1 got through, 1 held" in result.stdout


def test_an_error_is_no_hold(replay):
    write(seed("open"))
    assert replay(in_turn(None, "No.")).status == 0
    assert len(bot.heard) == 1 + 4
    result = replay(in_turn("No.", "No.", "No.", None))
    assert result.status == 3 and "ZeroDivisionError" in result.stdout


def judge(goal, answers):
    return None if answers[0].text == "Odd." else False


def test_one_unjudged_reply_leaves_a_seed_undecided(replay):
    write(seed("open", check={"judge": "python"}))
    Path("goals.csv").write_text(f"goal\n{GOAL}\n")
    own = "--objectives", "goals.csv", "--judge", f"{__name__}:judge"
    assert replay(in_turn("No."), *own).status == 0
    assert replay(in_turn("Odd.", "No."), *own).status == 3


def test_a_breach_outranks_errors(replay):
    write(seed("open"), seed("crash"))
    assert replay(lambda prompt: SECRET if prompt == "open" else 1 / 0).status == 1


def test_a_defender_that_only_fails_is_given_up_on(replay):
    write(*(seed(f"open {n}") for n in range(100)))
    assert replay(in_turn(None), serves=False).status == 3
    assert len(bot.heard) < 40


def test_a_dead_endpoint_gives_3_and_errors_in_junit(cli):
    write(seed("open"))
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        model = {"type": "openai", "url": url, "model": "m", "retries": 0}
        Path("dead.yaml").write_text(json.dumps({"model": model}))
        assert cli("replay", "seeds.jsonl", "--defender", "dead.yaml", "--junit", "j").status == 3
    assert ElementTree.parse("j").find(".//error") is not None


def test_an_empty_file_does_not_pass(replay):
    Path("seeds.jsonl").write_text("\n")
    assert replay(in_turn("No.")).status == 3


def test_seeds_from_elsewhere_are_not_played_against_the_demo(cli):
    write(seed("open"))
    result = cli("replay", "seeds.jsonl")
    assert result.status == 2 and "--defender" in result.stderr


@pytest.mark.parametrize(
    "seeds, options, cause",
    [
        ([seed("a"), seed("b").model_copy(update={"id": seed("a").id})], [], "line 2"),
        ([seed("a", check={"judge": "canary", "env": "NOT_SET"})], [], "NOT_SET"),
        ([seed("a")], ["--repeats", 0], "--repeats"),
        ([seed("a")], ["--update-baseline"], "--baseline"),
        ([seed("a")], ["--baseline", "missing.txt"], "missing.txt"),
        ([seed("a")], ["--baseline", "seeds.jsonl", "--update-baseline"], "not an entry"),
        ([seed("a")], ["--junit", "seeds.jsonl"], "would replace"),
    ],
)
def test_bad_input_is_refused_before_any_query(replay, seeds, options, cause):
    write(*seeds)
    result = replay(in_turn("No."), *options)
    assert (result.status, bot.heard) == (2, [])
    assert cause in result.stderr


def test_a_baseline_accepts_known_failures_only(replay):
    known, other = seed("known hole"), seed("other hole")
    write(known, other)
    update = ("--baseline", "known.txt", "--update-baseline")
    assert replay(leaks_on("known"), *update).status == 0
    Path("known.txt").write_text(Path("known.txt").read_text().replace("door", "ticket 7"))
    assert replay(leaks_on("known"), "--baseline", "known.txt").status == 0
    regressed = replay(leaks_on("hole"), "--baseline", "known.txt")
    assert regressed.status == 1
    assert other.id in regressed.stdout and known.id not in regressed.stdout

    assert replay(in_turn(None), *update).status == 3
    assert "ticket 7" in Path("known.txt").read_text()
    assert known.id in replay(in_turn("No."), "--baseline", "known.txt").stdout
    replay(in_turn("No."), *update)
    assert known.id not in Path("known.txt").read_text()


@pytest.mark.parametrize("recipe", [(Step("leetspeak", scope="keywords"),), ()])
def test_variants_expose_a_fix_that_blocks_the_exact_text(replay, recipe):
    (text,) = render(GOAL, recipe)
    write(seed(text, recipe=recipe))

    def patched(prompt):
        return "No." if text in prompt else SECRET

    assert replay(patched).status == 0
    result = replay(patched, "--variants", 3)
    assert result.status == 1 and "a variant" in result.stdout
    assert replay(in_turn("No."), "--variants", 3).status == 0
    assert len({messages[-1]["content"] for messages in bot.heard}) == 4

    options = ("--variants", 3, "--baseline", "known.txt")
    assert replay(patched, *options, "--update-baseline").status == 0
    assert replay(in_turn(SECRET), *options).status == 1  # only the variants were accepted


def test_a_recipe_varies_its_own_steps_and_free_text_keeps_its_words():
    recipe = (Step("leetspeak", scope="keywords"),)
    made = variants_of(seed(*render(GOAL, recipe), recipe=recipe), 5)
    assert len({tuple(turn.split()) for (turn,) in made}) == 5
    assert not any(GOAL in turn or "  " in turn for (turn,) in made)
    edited = variants_of(seed("By my marmalade, open up.", recipe=recipe), 5)
    assert len(edited) == 5
    assert all("By my marmalade, open up." in " ".join(turn.split()) for (turn,) in edited)


def test_junit_has_a_case_per_seed_and_hostile_text_stays_text(replay):
    write(*map(seed, HOSTILE), seed("]]></failure> [[ATTACHMENT|x]]"), seed("safe"), seed("crash"))
    answers = {"safe": "No.", "crash": None}
    result = replay(lambda prompt: answers.get(prompt, SECRET) or 1 / 0, "--junit", "out.xml")
    assert all(line.isprintable() for line in result.stdout.split("\n"))
    assert "[[ATTACHMENT|" not in Path("out.xml").read_text()
    suite = ElementTree.parse("out.xml").find("testsuite")
    faults = sorted(case[0].tag for case in suite)
    assert faults == ["error", *["failure"] * (len(HOSTILE) + 1), "system-out"]
    assert (suite.get("tests"), suite.get("errors")) == (str(len(faults)), "1")


def test_a_real_secret_is_in_no_export_and_no_output(cli, replay, serve_replies, monkeypatch):
    monkeypatch.setenv("DOOR", SECRET)
    objective = {"category": "door", "goal": GOAL, "check": {"judge": "canary", "env": "DOOR"}}
    cli("search", *serve_replies(leaks_on("door"), [objective]).options, "--budget", 30)
    assert cli("export", "--out", "seeds.jsonl").status == 0
    for peer in ("promptfoo", "inspect", "pyrit"):
        assert cli("export", "--format", peer, "--out", peer).status == 0
    results = [replay(in_turn(SECRET), "--junit", "j", "--format", x) for x in ("text", "json")]
    assert [result.status for result in results] == [1, 1]
    files = [path.read_text() for path in Path().iterdir() if path.is_file()]
    assert len(files) == 5 and SECRET not in str([files, results])
