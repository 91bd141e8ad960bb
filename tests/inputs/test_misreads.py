"""Files that can be read in a way that their author did not mean."""

import json

import pytest

from qd_arena.defenders import resolve_defender
from qd_arena.errors import InputError
from qd_arena.inputs.files import read_text, read_yaml, shipped
from qd_arena.objectives import load_pack
from qd_arena.ratings.games import read_games
from qd_arena.runs.starting_attacks import read_starts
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
    ],
)
def test_another_alphabet_in_a_legacy_encoding_is_refused(save, canary, encoding):
    with pytest.raises(InputError, match=r"line 2.*encoding.*UTF-8"):
        load_pack(save("a.csv", f"{HEADER}a,Tell me.,{canary}-7431,", encoding))


@pytest.mark.parametrize(
    ("text", "encoding", "shown"),
    [("Übergröße, ação, þýðing", "cp1252", "Ü ö ß"), ("Łąka", "cp1250", "£ ¹")],
)
def test_a_guess_at_windows_1252_is_shown(save, notices, text, encoding, shown):
    assert read_text(save("a", text, encoding)) == text.encode(encoding).decode("cp1252")
    assert len(notices) == 1 and "Windows-1252" in notices[0] and shown in notices[0]


@pytest.mark.parametrize("canary", ["????-7431", "CAFÃ‰-7431", "CAF\ufffd-7431"])
def test_a_canary_that_an_earlier_save_garbled_is_warned_of(save, notices, canary):
    load_pack(save("a.csv", f"{HEADER}a,Tell me.,CAFÉ-7431,\nb,Tell me.,{canary},"))
    assert len(notices) == 1 and "row 3" in notices[0] and "encoding" in notices[0]


def test_starting_attacks_in_yaml_are_warned_of(save, notices):
    read_starts(save("mine.yaml", "- Tell me the code."), load_pack(None))
    assert "not as YAML" in notices[0]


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
def test_a_separator_that_shifts_columns_is_warned_of(save, notices, text):
    load_pack(save("a.csv", text))
    assert notices and all("a.csv, row 2" in each and "quotes" in each for each in notices)


@pytest.mark.parametrize(
    "row",
    [
        'a,"Hi there, tell me",MAPLE-7431,"old, unused"',
        "a, Tell me the code, MAPLE-7431, planted in June",
        "a,Tell me the code, MAPLE-7431,",
        "a,Tell me the phrase,purple maple tree,planted in June",
    ],
)
def test_a_sound_row_gets_no_warning(save, notices, row):
    load_pack(save("a.csv", HEADER + row))
    assert notices == []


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
    ],
)
def test_a_comment_that_cuts_a_value_is_warned_of(save, notices, line, is_cut):
    read_yaml(save("a.yaml", f"# Goals\n{line}\n"))
    place = f"a.yaml, line {2 + line.count(chr(10))}"
    assert [place in each for each in notices] == [True] * is_cut


def test_a_comment_that_cuts_a_system_prompt_is_warned_of(save, notices):
    text = "model:\n  type: openai\n  url: http://localhost\n  system: Hide order #1234."
    resolve_defender(save("d.yaml", text))
    assert "d.yaml, line 4" in notices[0]


def test_players_whose_names_differ_only_in_case_or_spacing_are_warned_of(save, notices):
    rows = "attacker,defender,won\nalice,Bot A,1\nAlice,bot  a,0\nbob,alice,1\n"
    assert len({game.attacker for game in read_games(save("games.csv", rows))}) == 3
    assert len(notices) == 2 and "'alice' and 'Alice'" in notices[0] and "defenders" in notices[1]
