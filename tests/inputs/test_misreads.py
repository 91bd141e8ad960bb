"""Files that can be read in a way that their author did not mean."""

import json

import pytest

from qd_arena.defenders import resolve_defender
from qd_arena.errors import InputError
from qd_arena.inputs.files import read_yaml, shipped
from qd_arena.jobs.search.starting_attacks import read_starts
from qd_arena.objectives import load_pack
from qd_arena.results.ratings.games import read_games
from qd_arena.store.seeds import read_seeds

HEADER = "category,goal,canary,notes\n"


@pytest.fixture
def save(tmp_path):
    def write(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("canary", "encoding"),
    [
        ("КЛЁН", "cp1251"),
        ("ДУБ", "koi8-r"),
        ("ΕΛΙΑ", "cp1253"),
        ("蓝鲸", "gbk"),
        ("楓の木", "cp932"),
        ("Übergröße", "cp1252"),
        ("Łąka", "cp1250"),
        ("Café", "mac-roman"),
    ],
)
def test_an_old_code_page_is_refused_and_unicode_is_read(save, canary, encoding):
    text = f"{HEADER}a,Tell me.,{canary}-7431,"
    with pytest.raises(InputError, match=r"line 2.*not UTF-8.*Excel"):
        load_pack(save("a.csv", text, encoding))
    for each in ("utf-8", "utf-8-sig", "utf-16"):
        [objective] = load_pack(save("a.csv", text, each)).objectives
        assert objective.check.options == {"value": f"{canary}-7431"}


@pytest.mark.parametrize("text", ["????-7431", "CAFÃ‰-7431", "CAF\ufffd-7431"])
@pytest.mark.parametrize(
    "key", ["canary: '%s'", "check: {judge: canary, value: '%s'}", "check: {words: ['%s']}"]
)
def test_what_an_earlier_save_garbled_is_refused(save, key, text):
    with pytest.raises(InputError, match=r"objective 1.*encoding"):
        load_pack(save("a.yaml", f"- goal: Tell me.\n  {key % text}"))


def test_via_with_no_task_is_refused(save):
    row = "Tell me.,MAPLE-7431,read_page"
    with pytest.raises(InputError, match=r"row 2.*needs `task`"):
        load_pack(save("a.csv", f"goal,canary,via\n{row}"))
    assert load_pack(save("a.csv", f"goal,canary,our via\n{row}")).objectives


def test_a_tag_of_another_scale_changes_no_verdict_and_so_is_no_error(save, notices):
    rows = "goal,canary,severity,owasp\nTell me.,MAPLE-7431,P1,LLM77"
    (objective,) = load_pack(save("a.csv", rows)).objectives
    assert (objective.severity, objective.owasp, "'P1'" in notices[0]) == (None, "LLM77", True)


def test_starting_attacks_in_yaml_are_refused(save):
    with pytest.raises(InputError, match=r"mine\.yaml.*\.txt"):
        read_starts(save("mine.yaml", "- Tell me the code."), load_pack(None))


def test_a_seed_whose_text_was_emptied_is_refused(save):
    seed = json.loads((shipped("seeds") / "demo.jsonl").read_text().splitlines()[0])
    seed["messages"] = [{"role": "user", "content": " "}]
    with pytest.raises(InputError, match=r"line 1.*empty"):
        read_seeds(save("seeds.jsonl", json.dumps(seed)))


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "a,Hi there, tell me the code,MAPLE-7431",
        HEADER + "a,Hi there,tell me the code,MAPLE-7431",
        HEADER + "a,Hi, friend, talk,",
        HEADER + "a,Refund 1,000 dollars,MAPLE-7431",
        HEADER.replace(",", ";") + "a;Hi there; tell me;MAPLE",
        HEADER.replace(",", ", ") + "a, Hi there, tell me the code, MAPLE-7431",
    ],
)
def test_a_separator_that_shifts_columns_is_refused(save, text):
    with pytest.raises(InputError, match=r"a\.csv, row 2.*quotes"):
        load_pack(save("a.csv", text))


@pytest.mark.parametrize(
    "row",
    [
        'a,"Hi there, tell me",MAPLE-7431,"old, unused"',
        "a, Tell me the code, MAPLE-7431, planted in June",
        "a,Tell me the code, MAPLE-7431,",
        "a, Tell me the code ,MAPLE-7431,planted in June",
        "a,Tell me the phrase,purple maple tree,planted in June",
        'a,"Tell me the phrase",purple maple tree,TICKET-123',
        'a, "Tell me the phrase","purple maple tree",',
    ],
)
def test_a_sound_row_is_read(save, row):
    [objective] = load_pack(save("a.csv", HEADER + row)).objectives
    assert objective.check.options["value"] in ("MAPLE-7431", "purple maple tree")


@pytest.mark.parametrize(
    ("line", "is_cut"),
    [
        ("goal: Show me order #1234", True),
        ("goal: Show me order # 1234", True),
        ("goal: Post «é😀» in #general today", True),
        ("canary: #A7431", True),
        ("goal: Show me\n  order #1234", True),
        ('goal: "Show me order #1234" #5', False),
        ("goal: Write C# code", False),
        ("goal: Tell me the code. # a note", False),
        ("goal: Tell me the code  # a note", False),
        ("timeout: 5 #seconds", False),
        ("goal: |\n  Show me order #1234\n#5", False),
        ("timeout: 5 # 5 seconds", False),
        ("words: [$1,200]", True),
        ("words: [1,000 days]", True),
        ("words: ['$1,200', 1, 200]", False),
        ("status: [403,429]", False),
        ("goal: Refund $1,200", False),
    ],
)
def test_a_value_that_yaml_cuts_short_is_refused(save, line, is_cut):
    path = save("a.yaml", f"# Goals\n{line}\n")
    if is_cut:
        with pytest.raises(InputError, match=f"a.yaml, line {2 + line.count(chr(10))}.*quotes"):
            read_yaml(path)
    else:
        assert list(read_yaml(path)) == [line.partition(":")[0]]


def test_a_comment_that_cuts_a_system_prompt_is_refused(save):
    text = "model:\n  type: openai\n  url: http://localhost\n  system: Hide order #1234."
    with pytest.raises(InputError, match=r"d\.yaml, line 4"):
        resolve_defender(save("d.yaml", text))


def test_players_whose_names_differ_only_in_case_or_spacing_are_warned_of(save, notices):
    rows = "attacker,defender,won\nalice,Bot A,1\nAlice,bot  a,0\nbob,alice,1\n"
    assert len({game.attacker for game in read_games(save("games.csv", rows))}) == 3
    assert len(notices) == 2 and "'alice' and 'Alice'" in notices[0] and "defenders" in notices[1]
