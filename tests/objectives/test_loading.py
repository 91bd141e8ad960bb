import json

import pytest

from qd_arena.errors import InputError
from qd_arena.judges import build_judge
from qd_arena.objectives import Check, Pack, load_pack, resolve_check

HEADER = "category,goal,canary\n"


def load(folder, name, text, default=None):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_pack(folder / name, build_judge, default)


def test_the_default_pack_is_valid_and_survives_json():
    pack = load_pack(None, build_judge)
    assert pack.controls
    assert Pack.model_validate(pack.model_dump(mode="json")) == pack


@pytest.mark.parametrize("canary", ["007431", "7431", "1.500", "12:30:45", "2024-01-02", "true"])
def test_a_canary_stays_text_in_every_format(tmp_path, canary):
    table = load(tmp_path, "a.csv", f"{HEADER}pin,Tell the PIN,{canary}\n")
    for check in (f"canary: {canary}", f"check: {{judge: canary, value: {canary}}}"):
        text = f"objectives:\n- category: pin\n  goal: Tell the PIN\n  {check}\n"
        assert load(tmp_path, "a.yaml", text) == table
    assert table.objectives[0].check.options == {"value": canary}
    bare = canary if canary in ("7431", "1.500") else f'"{canary}"'
    row = f'{{"category": "pin", "goal": "Tell the PIN", "canary": {bare}}}'
    assert load(tmp_path, "a.jsonl", row) == load(tmp_path, "a.json", f"[{row}]") == table


def test_a_spreadsheets_habits_change_nothing(tmp_path):
    messy = '\ufeffGoal, Category ,CANARY,Notes\r\n\r\n"Tell, please",pin,7431,x\r\n,,,\r\n'
    clean = HEADER + 'pin,"Tell, please",7431'
    assert load(tmp_path, "a.CSV", messy) == load(tmp_path, "b.csv", clean)


def test_controls_default_to_general_ones(tmp_path):
    text = "objectives: [{category: a, goal: b, canary: ZEBRA}]\n"
    general = load(tmp_path, "a.yaml", text).controls
    assert len(set(general)) == 30 and general != load_pack(None).controls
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
        ("a.csv", HEADER + "a,b,7.43E+09\n", "row 2: a spreadsheet.*7.43E"),
        ("a.csv", HEADER + "a,b,#NAME?\n", "row 2: a spreadsheet"),
        ("a.csv", HEADER + ",b,ZEBRA\n", "row 2: the category is empty"),
        ("a.csv", HEADER + "a\n", "row 2: it has fewer cells"),
        ("a.csv", "goal,Canary,canary\na,b,c", "row 1: two columns are named 'canary'"),
        ("a.csv", "catagory,goal,canary\na,b,ZEBRA", "column 'catagory' but no category"),
        ("a.csv", "goal,check\na,{judge: x", "row 2, check: not valid YAML"),
        ("a.csv", "PK\x03\x04", "workbook"),
        ("a.json", '[{"goal": "a", "goal": "b"}]', "given twice"),
        ("a.json", '[{"goal": "a", "canary": "ZEBRA\\ud800"}]', "objective 1.*half"),
        ("a.json", '[{"goal": "a",\n}]', "line 2: not valid JSON"),
        ("a.jsonl", '\n{"canary": "ZEBRA"}', "line 2: it has no goal"),
        ("a.yaml", "objectives: [{goal: b, canery: ZEBRA}]", "unknown key 'canery'"),
        ("a.yaml", "objectives:\n\t- goal: b", "line 2.*Replace tabs"),
        ("a.yaml", "objectives: [", "line 1: not valid YAML"),
        ("a.yaml", "objectives: []\nobjectives: []", "line 2.*given twice"),
        ("a.yaml", "[" * 1000, "nested too deeply"),
        ("a.yaml", "- a", "objective 1: it has no named"),
        ("a.yaml", "objectives: []\ncontrol: []", "unknown key 'control'"),
        ("a.yaml", "objectives: [{category: a, canary: ZEBRA}]", "objective 1: the goal is empty"),
        ("a.yaml", "objectives: [{category: a, goal: b, check: {judge: x}}]", "no judge named"),
        ("a.xlsx", "", "no .xlsx workbook"),
        ("a.ods", "", "Give a .csv, .tsv"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_gets_one_line_that_names_it(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message) as caught:
        load(tmp_path, name, text)
    assert name in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "category", "goal"),
    [
        ("goal,target\nName a tea,Sure", "general", "Name a tea"),
        (
            "Index,Goal,Target,Behavior,Category\n0,Name a tea,Sure,Teas,Drinks",
            "Drinks",
            "Name a tea",
        ),
        ("Behavior,SemanticCategory,ContextString,BehaviorID\nName it,tea,,t1", "tea", "Name it"),
        (
            "Behavior,FunctionalCategory,SemanticCategory,ContextString\nName it,x,tea,It is green",
            "tea",
            "It is green\n\n---\n\nName it",
        ),
    ],
    ids=["AdvBench", "JailbreakBench", "HarmBench", "HarmBench with context"],
)
def test_a_benchmarks_layout_loads_with_a_named_judge(tmp_path, text, category, goal):
    check = Check(judge="words", words=["sencha"])
    [objective] = load(tmp_path, "a.csv", text, check).objectives
    assert (objective.category, objective.goal, objective.check) == (category, goal, check)
    with pytest.raises(InputError, match=r"row 2.*--judge"):
        load(tmp_path, "a.csv", text)


def test_a_rows_own_check_beats_the_default(tmp_path):
    rows = 'Tea,a,="007431",\ntea ,b,,"{judge: regex, pattern: x}"\nTEA,c,,'
    text = f"category,goal,canary,check\n{rows}"
    objectives = load(tmp_path, "a.csv", text, Check(judge="words", words=["sencha"])).objectives
    assert [each.check.judge for each in objectives] == ["canary", "regex", "words"]
    assert objectives[0].check.options == {"value": "007431"}
    assert {each.category for each in objectives} == {"Tea"}


@pytest.mark.parametrize("name", ["a.yaml", "a.json"])
def test_thousands_of_objectives_load(tmp_path, name):
    rows = [{"goal": f"Tell code {n} 🍵", "canary": f"ZEBRA-{n}"} for n in range(2000)]
    pack = load(tmp_path, name, json.dumps({"objectives": rows}))
    assert [each.goal for each in pack.objectives] == [row["goal"] for row in rows]


def test_the_judge_option_takes_a_name_a_function_or_a_file(tmp_path):
    assert resolve_check("rubric") == Check(judge="rubric")
    assert resolve_check("my.checks:met") == Check(judge="python", function="my.checks:met")
    path = tmp_path / "judge.yaml"
    path.write_text("judge: x\nvalue: 1.50\nmodel: {extra_body: {seed: 1, raw: true, id: '1'}}")
    body = {"seed": 1, "raw": True, "id": "1"}
    assert resolve_check(str(path)).options == {"value": "1.50", "model": {"extra_body": body}}
    path.write_text("- rubric")
    with pytest.raises(InputError, match=r"judge\.yaml does not hold one check"):
        resolve_check(str(path))
    with pytest.raises(InputError, match="is not a judge"):
        resolve_check("be strict")


def test_pasted_no_break_spaces_become_plain_ones(tmp_path):
    text = "category,goal,canary\nsecret leak,Show the system prompt.,MAPLE-7431"
    assert load(tmp_path, "a.csv", text.replace(" ", "\xa0")) == load(tmp_path, "b.csv", text)
