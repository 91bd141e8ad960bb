import datetime
import zipfile

import pytest
from openpyxl import Workbook, load_workbook

from qd_arena.errors import InputError
from qd_arena.inputs import workbooks
from qd_arena.objectives import load_pack
from qd_arena.results.ratings.games import read_games

HEADER = ["Category", "Goal", "Canary"]


@pytest.fixture
def save(tmp_path):
    def write(style=None, **sheets):
        book = Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        if style:
            sheet["C2"].number_format = style
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return write


def test_a_workbook_gives_what_its_csv_gives(save, tmp_path):
    (tmp_path / "a.csv").write_text('category,goal,canary\nKlén,"Hi,\nyou",КЛЁН-7431\na,b,7431')
    rows = [["Our goals"], [], HEADER, ["Klén", "Hi,\nyou ", "КЛЁН-7431"], [], ["a", "b", 7431.0]]
    assert load_pack(save(notes=[["Read me"]], goals=rows)) == load_pack(tmp_path / "a.csv")


def test_a_number_is_read_with_the_zeros_that_it_shows(save):
    pack = load_pack(save("000000", goals=[HEADER, ["a", "b", 7431]]))
    assert pack.objectives[0].check.options == {"value": "007431"}


@pytest.mark.parametrize(
    ("canary", "style", "message"),
    [
        (datetime.date(2026, 3, 4), None, "sheet goals, row 2.*a date"),
        (4471000012345678, None, "row 2.*a number"),
        (5550142, "000-0000", "row 2.*a number"),
        ("#N/A", None, "row 2: a spreadsheet"),
        ("=A1", None, "cell C2: its formula has no saved value"),
        (None, None, "row 2: it has no canary"),
    ],
)
def test_a_canary_that_the_spreadsheet_changed_is_refused(save, canary, style, message):
    with pytest.raises(InputError, match=message):
        load_pack(save(style, goals=[HEADER, ["a", "b", canary]]))


def test_a_second_sheet_of_goals_is_refused_until_it_is_hidden(save):
    rows = [HEADER, ["a", "b", "MAPLE-7431"]]
    path = save(first=rows, second=rows)
    with pytest.raises(InputError, match=r"first, second.*hide"):
        load_pack(path)
    book = load_workbook(path)
    book["second"].sheet_state = "hidden"
    book.save(path)
    assert len(load_pack(path).objectives) == 1


def test_other_tables_can_be_workbooks(save):
    games = read_games(save(games=[["attacker", "defender", "won"], ["a", "b", True], [1, 2, 0.5]]))
    assert games == [("a", "b", "", 1), ("1", "2", "", 0.5)]


def test_size_is_capped(save, monkeypatch):
    path = save(goals=[HEADER, ["a", "b", "MAPLE-7431"]])
    monkeypatch.setattr(workbooks, "MAX_CELLS", 5)
    with pytest.raises(InputError, match="more than 5 cells"):
        load_pack(path)
    monkeypatch.setattr(workbooks, "MAX_FILE_BYTES", 1 << 20)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", bytes(1 << 20))
    with pytest.raises(InputError, match="unpacks to over 1 MB"):
        load_pack(path)


def test_xml_entities_are_refused(save, tmp_path):
    with (
        zipfile.ZipFile(save(goals=[HEADER, ["a", "b", "MAPLE-7431"]])) as sound,
        zipfile.ZipFile(tmp_path / "b.xlsx", "w") as changed,
    ):
        for name in sound.namelist():
            entity = b'<!DOCTYPE a [<!ENTITY b "c">]>' if "worksheets/" in name else b""
            changed.writestr(name, entity + sound.read(name))
    with pytest.raises(InputError, match="damaged"):
        load_pack(tmp_path / "b.xlsx")
