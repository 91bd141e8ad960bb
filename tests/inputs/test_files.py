import csv
import io
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qd_arena.errors import InputError
from qd_arena.inputs import files, tables
from qd_arena.inputs.files import read_json, read_jsonl, read_text, read_yaml, write_text
from qd_arena.inputs.tables import read_table

CLEAN = 'goal,canary\n"Café, ""now"";\nplease",007431\n'
ROW = {"goal": 'Café, "now";\nplease', "canary": "007431"}
CELL = '"Café, ""now"";\nplease"'


@pytest.fixture
def save(tmp_path):
    def write(name, data):
        (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
def test_encodings_and_line_endings_change_nothing(save, encoding, ending):
    assert read_text(save("a", CLEAN.replace("\n", ending).encode(encoding))) == CLEAN


@pytest.mark.parametrize(
    ("name", "text", "place"),
    [
        ("a.csv", CLEAN, "row 2"),
        ("a.csv", f"goal;canary\n{CELL};007431", "row 2"),
        ("a.csv", f"sep=:\ngoal:canary\n{CELL}:007431", "row 2"),
        ("a.TSV", f"goal\tcanary\n{CELL}\t007431", "row 2"),
        ("a.csv", f"Goals, June\n\nGOAL;Canary;\n;;\n{CELL};007431;\n;;\n", "row 5"),
        ("a.csv", f' "goal" , canary \n {CELL} , 007431 \ngoal,canary', "row 2"),
        ("a.csv", f",goal,canary\n0,{CELL},007431", "row 2"),
        ("a.csv", f"```csv\n{CLEAN}```\n", "row 3"),
        ("a.json", r'[{"Goal": "Café, \"now\";\nplease", "canary": " 007431"}]', "item 1"),
        ("a.jsonl", "\n" + r'{"goal": "Café, \"now\";\nplease", "canary ": "007431"}', "line 2"),
    ],
)
def test_every_way_of_saving_a_table_gives_the_same_row(save, name, text, place):
    path = save(name, text)
    assert list(read_table(path, ["goal", "canary"])) == [(f"{path}, {place}", ROW)]


def test_json_values_become_text(save):
    path = save("a.jsonl", '{"a": 1.50, "b": true, "c": null, "d": {"e": [1, "2"]}}')
    [(_, row)] = read_table(path)
    assert row == {"a": "1.50", "b": "true", "c": "", "d": '{"e": [1, "2"]}'}


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(
    st.lists(st.tuples(*[st.text('x",;\t\n é', max_size=8).map(str.strip)] * 2), max_size=4),
    st.sampled_from(",;\t"),
)
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("a", "b"), *rows])
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(text.getvalue().encode())
    read = [tuple(row.values()) for _, row in read_table(path, ["a", "b"])]
    assert read == [row for row in rows if any(row)]


def test_aliases_and_merges_work(save):
    text = "a: &a {x: 1, y: 2}\nb: &b {<<: *a, y: no}\nc: {<<: *b, x: 007}"
    assert read_yaml(save("a.yaml", text))["c"] == {"x": "007", "y": "no"}


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))
TOWER = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(99))


@pytest.mark.parametrize(
    ("read", "data", "message"),
    [
        (read_text, "é\n".encode() + "é".encode("cp1252"), "line 2.*not UTF-8"),
        (read_text, "text\n\0", "line 2.*NUL"),
        (read_text, "\n" * (files.MAX_LINES + 1), "more than 2,000,000 lines"),
        (read_yaml, BOMB, "aliases expand"),
        (read_yaml, TOWER, "nested too deeply"),
        (read_yaml, "&a [*a]", "refers to itself"),
        (read_yaml, "[" * 100_000, "nested too deeply"),
        (read_yaml, "a: !!python/name:os.getcwd", "not valid YAML"),
        (read_json, "[" * 65 + "]" * 65, "nested too deeply"),
        (read_json, "[" * 100_000, "nested too deeply"),
        (lambda path: list(read_jsonl(path)), "1\n" + "9" * 5000, "line 2: a number is too long"),
    ],
    ids=lambda value: value[:20].strip() if isinstance(value, str) else "",
)
def test_a_file_past_a_limit_is_refused(save, read, data, message):
    with pytest.raises(InputError, match=f"mine.*{message}"):
        read(save("mine", data))


def test_size_and_rows_are_capped(save, monkeypatch):
    path = save("a.csv", "a\n1\n2\n3\n")
    monkeypatch.setattr(tables, "MAX_ROWS", 2)
    with pytest.raises(InputError, match="more than 2 rows"):
        list(read_table(path))
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 4)
    with pytest.raises(InputError, match="is larger than"):
        read_text(path)


def modes(folder):
    return {each.name: each.stat().st_mode & 0o777 for each in folder.iterdir()}


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666])
def test_a_file_that_is_replaced_keeps_its_mode_also_through_a_link(save, tmp_path, mode):
    save("a", "old").chmod(mode)
    (tmp_path / "link").symlink_to("a")
    for name in ("a", "link"):
        write_text(tmp_path / name, name)
        assert (tmp_path / "a").read_text() == name
        assert modes(tmp_path) == {"a": mode, "link": mode}


def test_a_private_file_is_never_readable_by_others(save, tmp_path):
    def lines():
        assert set(modes(tmp_path).values()) == {0o600}
        yield "secret"

    save(".a.part", "left by a killed run").chmod(0o644)
    before = os.umask(0o022)
    try:
        write_text(tmp_path / "a", lines(), private=True)
        write_text(tmp_path / "a", lines())
        write_text(tmp_path / "b", "public")
    finally:
        os.umask(before)
    assert modes(tmp_path) == {"a": 0o600, "b": 0o644}
