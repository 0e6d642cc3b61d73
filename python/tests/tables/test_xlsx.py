"""Workbooks, as spreadsheet libraries write them."""

import gzip
import json
import struct
import subprocess
import sys
import zipfile
from datetime import date, datetime, time, timedelta

import exactcmp as xc
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

T = 1700000000123456789
ROWS = [["id", "name", "price"], [1, "ink", 2.5], [2, "pen", 0.1], [3, "pad", None]]
TABLE = {name: cells for name, *cells in zip(*ROWS, strict=True)}
SHEET = "xl/worksheets/sheet1.xml"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def book(rows=ROWS, edit=None, **more_sheets):
    workbook = openpyxl.Workbook()
    for name, its_rows in {"Sheet": rows, **more_sheets}.items():
        sheet = workbook.active if name == "Sheet" else workbook.create_sheet(name)
        for row in its_rows:
            sheet.append(row)
    if edit:
        edit(workbook.active)
    workbook.save("book.xlsx")
    return "book.xlsx"


def patched(path, old, new, part=SHEET):
    with zipfile.ZipFile(path) as source:
        parts = {name: source.read(name) for name in source.namelist()}
    assert old in parts[part]
    parts[part] = parts[part].replace(old, new)
    return archive(parts)


def archive(parts):
    with zipfile.ZipFile("made.xlsx", "w", zipfile.ZIP_DEFLATED) as made:
        for name, contents in parts.items():
            made.writestr(name, contents)
    return "made.xlsx"


def run(line, stdin=None):
    command = [sys.executable, "-m", "exactcmp", *line.split()]
    done = subprocess.run(command, input=stdin, capture_output=True)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def kept(line):
    code, out, err = run(f"filter {line} --json")
    assert code == 0, err
    return [json.loads(row) for row in out.splitlines()]


@pytest.mark.parametrize(
    "write",
    [
        lambda table, path: pd.DataFrame(table).to_excel(path, index=False, engine="openpyxl"),
        lambda table, path: pd.DataFrame(table).to_excel(path, index=False, engine="xlsxwriter"),
        lambda table, path: pd.DataFrame(table).to_excel(path, index=False, startrow=4, startcol=2),
        lambda table, path: pl.DataFrame(table).write_excel(path),
    ],
)
def test_an_export_equals_its_source_until_a_cell_changes(write):
    table = TABLE | {
        "code": ["00501", "NA", '<é & "x">'],
        "flag": [True, False, True],
        "day": [date(1999, 12, 31), date(2024, 2, 29), date(9999, 12, 31)],
        "at": [
            datetime(2024, 1, 2, 3, 4, 5, 678000),
            datetime(2024, 1, 2),
            datetime(1970, 1, 1, 1),
        ],
    }
    write(table, "t.xlsx")
    assert xc.diff(pa.table(table), "t.xlsx")["ok"]
    for name, cells in table.items():
        assert not xc.diff(pa.table(table | {name: [cells[1], *cells[1:]]}), "t.xlsx")["ok"], name


def test_long_ids_are_rounded_as_numbers_and_whole_as_strings():
    ids = [T + 1000 * step for step in range(20)]
    workbook = xlsxwriter.Workbook("ids.xlsx")
    sheet = workbook.add_worksheet()
    sheet.write_column("A1", ["number", *ids])
    sheet.write_column("B1", ["string", *map(str, ids)])
    workbook.close()
    columns = xc.diff({"number": ids, "string": ids}, "ids.xlsx")["columns"]
    assert (columns["number"]["equal"], columns["string"]["equal"]) == (0, 20)
    assert xc.audit("ids.xlsx")["columns"]["number"]["looks_rounded"]


def test_a_number_has_the_digits_that_the_file_spells():
    path = book([["id", "name"], [7, "a"], [None, "b"], [8, "c"]])
    for old, new in ((7, T), (8, T + 1)):
        path = patched(path, b"<v>%d</v>" % old, b"<v>%d</v>" % new)
    assert pd.read_excel(path, dtype=object)["id"].dropna().tolist() == [T, T + 1]
    assert xc.read(path)["id"].to_pylist() == [T, None, T + 1]
    assert xc.diff({"id": [T, None, T + 1], "name": [*"abc"]}, path)["ok"]
    assert xc.audit(path)["columns"]["id"]["colliding_in_float64"] == 2
    assert kept(f"{path} id eq {T + 1}") == [{"id": T + 1, "name": "c"}]


def test_each_sheet_has_its_own_digits():
    path = book([["id"], [7]], **{"R&D <2>": [["id"], [8]]})
    path = patched(path, b"<v>7</v>", b"<v>%d</v>" % T)
    ids = [xc.read(path, sheet=name)["id"].to_pylist() for name in ("Sheet", "R&D <2>")]
    assert ids == [[T], [8]]


@pytest.mark.parametrize("is_1904", [False, True])
def test_dates_and_times_in_both_epochs(is_1904):
    cells = [date(2024, 2, 29), datetime(1904, 1, 2, 23, 59, 59, 999000), time(0, 0, 1, 250)]
    cells += [] if is_1904 else [date(1900, 2, 28), date(1900, 3, 1)]
    workbook = xlsxwriter.Workbook(
        "t.xlsx", {"date_1904": is_1904, "default_date_format": "yyyy-mm-dd hh:mm"}
    )
    sheet = workbook.add_worksheet()
    sheet.write_column("A1", ["id", *[1] * (len(cells) + 2)])
    sheet.write_column("B1", ["at", *cells])
    sheet.write(len(cells) + 1, 1, timedelta(hours=36), workbook.add_format({"num_format": "[h]"}))
    sheet.write(len(cells) + 2, 1, 2**40, workbook.add_format({"num_format": "yyyy"}))
    workbook.close()
    *times, duration, no_date = (row["at"] for row in kept("t.xlsx id eq 1"))
    assert [
        type(c).fromisoformat(t.ljust(26, "0") if "T" in t else t)
        for c, t in zip(cells, times, strict=True)
    ] == cells
    assert (duration, no_date) == ("PT129600S", 2**40)


def test_an_error_is_its_text():
    path = book([["id", "x"], [1, 2], [2, "#DIV/0!"]])
    assert xc.diff({"id": [1, 2], "x": [2, None]}, path)["ok"] is False
    code, _, err = run("filter book.xlsx x gt 0")
    assert code == 2 and "cell B3" in err and "#DIV/0!" in err


def test_a_formula_is_its_stored_result_or_refused():
    with pytest.raises(ValueError, match=r"cell B2.*not been calculated"):
        xc.audit(book([["id", "x"], [1, "=A2+1"]]))
    for result in (0, 2):
        workbook = xlsxwriter.Workbook(f"{result}.xlsx")
        sheet = workbook.add_worksheet()
        sheet.write("A1", "x")
        sheet.write_formula("A2", "=1+1", value=result)
        workbook.close()
    assert xc.diff({"x": [2]}, "2.xlsx")["ok"]
    with pytest.raises(ValueError, match=r"cell A2.*not been calculated"):
        xc.audit("0.xlsx")


@pytest.mark.parametrize(
    ("setting", "is_refused"),
    [('"true"', True), (" '1'", True), ('"false"', False), ('"0"', False)],
)
def test_a_workbook_that_awaits_calculation_in_any_spelling(setting, is_refused):
    workbook = xlsxwriter.Workbook("book.xlsx")
    workbook.add_worksheet().write_column("A1", ["x", "=1+1"])
    workbook.close()
    new = f"fullCalcOnLoad={setting}".encode()
    path = patched("book.xlsx", b'fullCalcOnLoad="1"', new, "xl/workbook.xml")
    code, _, err = run(f"audit {path}")
    assert (code, "not been calculated" in err) == ((2, True) if is_refused else (0, False))


@pytest.mark.parametrize(
    "above", [[["Sales report"], []], [[None, "Sales"]], [["Details", None, "Values"]]]
)
def test_titles_and_blank_rows_are_passed_over(above):
    path = book([*above, *ROWS[:2], [], [" "], *ROWS[2:]])
    with pytest.warns(UserWarning, match=f"line {len(above) + 1} is taken as the header"):
        assert xc.diff(TABLE, path)["ok"]
    assert xc.diff(TABLE, path, on="id")["ok"]


def test_header_line_and_blank_rows_on_request():
    book([["x", "y"], ["a", "b"], [1, 2], [], [3, 4]])
    assert "both look like the header" in run("audit book.xlsx")[2]
    assert kept("book.xlsx a distinct 1 --header-line 2 --keep-blank-rows") == [
        {"a": None, "b": None},
        {"a": 3, "b": 4},
    ]
    book([[1, None, 2]])
    assert kept("book.xlsx column_3 eq 2 --header-line 0") == [
        {"column_1": 1, "column_2": None, "column_3": 2}
    ]


def test_merged_cells_get_a_note():
    path = book(edit=lambda sheet: sheet.merge_cells("B2:B3"))
    with pytest.warns(UserWarning, match="1 merged range, from B2:B3"):
        assert xc.diff(TABLE | {"name": ["ink", None, "pad"]}, path)["ok"]


def test_sheets():
    assert xc.diff(TABLE, book([], Data=ROWS, Empty=[]))["ok"]
    with pytest.raises(ValueError, match=r'"Sheet", "Same", "Less".*with sheet= .*xc\.read'):
        xc.audit(book(Same=ROWS, Less=ROWS[:2]))
    assert run("diff book.xlsx book.xlsx --sheet Sheet --sheet same")[0] == 0
    assert run("diff book.xlsx book.xlsx --sheet Sheet --sheet Less")[0] == 1
    assert 'no sheet "x"; the sheets are "Sheet"' in run("audit book.xlsx --sheet x")[2]
    assert "no file is an .xlsx" in run("audit - --sheet x", b"a\n1\n")[2]


def test_filter_writes_other_formats_and_never_a_workbook(tmp_path):
    packed = gzip.compress((tmp_path / book()).read_bytes())
    assert run("filter - id le 2", packed)[1] == "id,name,price\n1,ink,2.5\n2,pen,0.1\n"
    assert run("filter book.xlsx id gt 0 -o out.parquet")[0] == 0
    assert pq.read_table("out.parquet").to_pydict() == TABLE
    for line in ("out.parquet id gt 0 -o out.xlsx", "book.xlsx id gt 0 -o out.unknown"):
        code, _, err = run(f"filter {line}")
        assert code == 2 and "a spreadsheet cannot be written" in err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["book.xlsx", "out.parquet"]


def test_size_is_that_of_the_cells():
    assert xc.diff(TABLE, patched(book(), b'"A1:C4"', b'"A1:XFD1048576"'))["ok"]
    far = book(edit=lambda sheet: (sheet.cell(1, 16384, "far"), sheet.cell(1048576, 16384, 5)))
    assert xc.audit(far)["rows"] == 4


def test_a_cell_outside_the_table_is_not_dropped():
    rows = [["id"], *([row] for row in range(1200)), [1, None, "stray"]]
    with pytest.raises(ValueError, match="cell C1202 is outside the table"):
        xc.audit(book(rows))


def test_a_bomb_is_refused_whatever_size_it_claims(tmp_path):
    path = tmp_path / patched(book(), b"<sheetData>", b"<sheetData>" + b" " * (65 << 20))
    with pytest.raises(ValueError, match="limit of 100 times its size"):
        xc.audit(path)
    with zipfile.ZipFile(path) as made:
        size = struct.pack("<I", made.getinfo(SHEET).file_size)
    path.write_bytes(path.read_bytes().replace(size, struct.pack("<I", 1000)))
    with pytest.raises(ValueError, match="corrupt"):
        xc.audit(path)


def test_damage_is_refused(tmp_path):
    with pytest.raises(ValueError, match="cell A2 is out of order"):
        xc.audit(patched(book(), b'r="B2"', b'r="A2"'))
    path = tmp_path / book()
    whole = path.read_bytes()
    with zipfile.ZipFile(path) as made:
        checksum = struct.pack("<I", made.getinfo(SHEET).CRC)
    for damaged in (whole[:-30], whole.replace(checksum, b"\0" * 4)):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="corrupt or truncated"):
            xc.audit(path)


@pytest.mark.parametrize(
    ("names", "kind"),
    [
        (["xl/workbook.bin", "xl/_rels/workbook.bin.rels"], r"\.xlsb"),
        (["mimetype", "content.xml"], r"\.ods"),
        (["table.csv"], "ZIP archive"),
        ([], "ZIP archive"),
    ],
)
def test_other_archives_are_named(names, kind):
    with pytest.raises(ValueError, match=f"the file is .*{kind}"):
        xc.audit(archive(dict.fromkeys(names, "id\n1\n")))


def office_file(stream):
    """A compound file with one empty stream: a header, a table of sectors, and a directory."""
    free, end = 0xFFFFFFFF, 0xFFFFFFFE

    def entry(name, kind, child):
        name = (name + "\0").encode("utf-16-le")
        return struct.pack("<64sHBB3I36xIQ", name, len(name), kind, 1, free, free, child, end, 0)

    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack(
        "<16x5H6x10I", 0x3E, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, end, 0, end, 0, 0
    )
    sectors = struct.pack("<2I", 0xFFFFFFFD, end)
    directory = entry("Root Entry", 5, 1) + entry(stream, 2, free)
    return header.ljust(512, b"\xff") + sectors.ljust(512, b"\xff") + directory.ljust(512, b"\0")


@pytest.mark.parametrize(
    ("stream", "kind"), [("Workbook", r"legacy \.xls"), ("EncryptedPackage", "is encrypted")]
)
def test_old_and_encrypted_workbooks_are_named(tmp_path, stream, kind):
    (tmp_path / "t.xlsx").write_bytes(office_file(stream))
    with pytest.raises(ValueError, match=kind):
        xc.audit("t.xlsx")


@pytest.mark.parametrize(("cell", "other"), [("00501", 501), ("None", None), ("1.0", "1")])
def test_a_string_stays_a_string(cell, other):
    path = book([["id", "x"], [1, cell]])
    assert xc.diff({"id": [1], "x": [cell]}, path)["ok"]
    assert not xc.diff({"id": [1], "x": [other]}, path)["ok"]
