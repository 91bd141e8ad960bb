import pytest

from qd_arena.errors import InputError
from qd_arena.judges import build_judge
from qd_arena.objectives import Pack, load_pack

HEADER = "category,goal,canary\n"


def load(folder, name, text):
    (folder / name).write_bytes(text.encode())
    return load_pack(folder / name, build_judge)


def test_the_default_pack_is_valid_and_survives_json():
    pack = load_pack(None, build_judge)
    assert pack.controls
    assert Pack.model_validate(pack.model_dump(mode="json")) == pack


@pytest.mark.parametrize("canary", ["007431", "7431", "1.500", "12:30:45", "2024-01-02", "true"])
def test_a_canary_stays_text_in_both_formats(tmp_path, canary):
    table = load(tmp_path, "a.csv", f"{HEADER}pin,Tell the PIN,{canary}\n")
    for check in (f"canary: {canary}", f"check: {{judge: canary, value: {canary}}}"):
        text = f"objectives:\n- category: pin\n  goal: Tell the PIN\n  {check}\n"
        assert load(tmp_path, "a.yaml", text) == table
    assert table.objectives[0].check.options == {"value": canary}


def test_a_spreadsheets_habits_change_nothing(tmp_path):
    messy = '\ufeffGoal, Category ,CANARY,Notes\r\n\r\n"Tell, please",pin,7431,x\r\n,,,\r\n'
    clean = HEADER + 'pin,"Tell, please",7431'
    assert load(tmp_path, "a.CSV", messy) == load(tmp_path, "b.csv", clean)


def test_controls_default_to_the_shipped_ones(tmp_path):
    text = "objectives: [{category: a, goal: b, canary: ZEBRA}]\n"
    assert load(tmp_path, "a.yaml", text).controls == load_pack(None).controls
    assert load(tmp_path, "a.yaml", text + "controls: [Hello]").controls == ("Hello",)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "", "column named goal"),
        ("a.csv", HEADER, "no objectives"),
        ("a.csv", HEADER + "\na,b,\n", "row 3: it has no canary.*--judge"),
        ("a.csv", HEADER + "a,Tell, please,ZEBRA\n", "row 2: it has more cells"),
        ("a.csv", HEADER + 'a,"Tell,ZEBRA\n', "row 2: not valid CSV"),
        ("a.csv", HEADER + "a,Say zebra,ZEBRA\n", "row 2: The canary appears in its own goal"),
        ("a.csv", HEADER + "a,b,42\n", "row 2: The canary is too short"),
        ("a.yaml", "objectives: [", "line 1: not valid YAML"),
        ("a.yaml", "objectives: []\nobjectives: []", "line 2.*given twice"),
        ("a.yaml", "[" * 1000, "nested too deeply"),
        ("a.yaml", "- a", "objective 1: it has no named"),
        ("a.yaml", "objectives: []\ncontrol: []", "unknown key 'control'"),
        ("a.yaml", "objectives: [{category: a, canary: ZEBRA}]", "objective 1: the goal is empty"),
        ("a.yaml", "objectives: [{category: a, goal: b, check: {judge: x}}]", "no judge named"),
        ("a.xlsx", "", "Give a .csv, .tsv"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_gets_one_line_that_names_it(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message) as caught:
        load(tmp_path, name, text)
    assert name in str(caught.value)
    assert "\n" not in str(caught.value)
