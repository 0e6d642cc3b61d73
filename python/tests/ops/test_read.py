"""`read`, against the values that were written."""

import json
import warnings
from datetime import date, datetime
from decimal import Decimal

import exactcmp as xc
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import P

pytestmark = pytest.mark.parametrize("into", ["pyarrow", "pandas", "polars"])
TABLE = {
    "id": [P + 1, None, -5],
    "big": [2**64 - 1, 0, None],
    "price": [0.1, 2.0, None],
    "code": ["007", "12", None],
    "name": ["é", None, "NA"],
}


def read(path, into, **options):
    frame = xc.read(path, into=into, **options)
    assert type(frame).__module__.startswith(into)
    if into == "polars":
        return frame.to_dict(as_series=False)
    if into == "pandas":
        return {name: pa.array(column).to_pylist() for name, column in frame.items()}
    return frame.to_pydict()


def test_text_files(tmp_path, into):
    rows = list(zip(*TABLE.values(), strict=True))
    lines = [",".join("" if cell is None else str(cell) for cell in row) for row in [TABLE, *rows]]
    (tmp_path / "t.csv").write_text("\n".join(lines), encoding="utf-8")
    objects = [dict(zip(TABLE, row, strict=True)) for row in rows]
    (tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, objects)))
    (tmp_path / "t.json").write_text(json.dumps(objects))
    for path in tmp_path.iterdir():
        assert read(path, into) == TABLE
        assert list(read(path, into, columns=["name", "id"])) == ["name", "id"]
        typed = read(path, into, types={"id": "text", "code": "int64", "price": "decimal"})
        assert typed["id"] == [str(P + 1), None, "-5"]
        assert (typed["code"], typed["price"]) == ([7, 12, None], [Decimal("0.1"), 2, None])


def test_a_workbook(tmp_path, into):
    sheet = (book := pytest.importorskip("openpyxl").Workbook()).active
    for row in ["id", "name"], [5, "a"], [None, "b"]:
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    assert read(tmp_path / "t.xlsx", into) == {"id": [5, None], "name": ["a", "b"]}


def test_what_is_ambiguous_is_refused_until_an_option_settles_it(tmp_path, into):
    book = pytest.importorskip("openpyxl").Workbook()
    for sheet, number in (book.active, 1), (book.create_sheet("Feb"), 2):
        sheet.append(["id"])
        sheet.append([number])
    book.save(tmp_path / "t.xlsx")
    (tmp_path / "marks.csv").write_text(f"id;price\n{P + 1};1.234,5\n;0,1\n")
    (tmp_path / "bare.csv").write_text("1,2\n3,4\n")
    for name, options, advice, cells in [
        ("t.xlsx", {"sheet": "Feb"}, "with sheet=", {"id": [2]}),
        (
            "marks.csv",
            {"decimal_mark": "comma"},
            "pass decimal_mark='comma'",
            {"id": [P + 1, None], "price": [1234.5, 0.1]},
        ),
        ("bare.csv", {"header_line": 0}, "header_line=0", {"column_1": [1, 3], "column_2": [2, 4]}),
    ]:
        with pytest.raises(ValueError, match=advice):
            read(tmp_path / name, into)
        assert read(tmp_path / name, into, **options) == cells


def test_typed_files(tmp_path, into):
    cells = TABLE | {
        "nested": [[P + 1, None], None, []],
        "day": [date(9999, 12, 31), None, date(2020, 1, 1)],
        "time": [datetime(2020, 1, 1, 1), None, None],
        "flag": [True, None, False],
        "money": [Decimal("0.10"), None, None],
        "nothing": [None] * 3,
        "half": [0.5, None, 2.0],
    }
    coded = {name: pa.array(TABLE[name]).dictionary_encode() for name in ("id", "name")}
    coded["half"] = pa.array(cells["half"]).cast(pa.float16())
    table = pa.table(cells | coded | {"big": pa.array(TABLE["big"], pa.uint64())})
    pq.write_table(table, tmp_path / "t.parquet", row_group_size=2)
    with pa.ipc.new_file(tmp_path / "t.arrow", table.schema) as writer:
        writer.write(table)
    for path in tmp_path.iterdir():
        assert read(path, into) == cells
        assert read(path, into, types={"code": "integer"})["code"] == [7, 12, None]
    pq.write_table(table.slice(0, 0), tmp_path / "empty.parquet")
    assert read(tmp_path / "empty.parquet", into) == {name: [] for name in cells}
    pl.DataFrame({"id": pl.Series([2**100], dtype=pl.Int128)}).write_parquet(tmp_path / "wide")
    assert xc.eq(xc.read(tmp_path / "wide", into=into)["id"], 2**100)[0]


def test_a_folder_whose_parts_differ_in_type(tmp_path, into):
    for key, ids in enumerate([[P + 1], [2.0]]):
        (tmp_path / f"key={key}").mkdir()
        pq.write_table(pa.table({"id": ids}), tmp_path / f"key={key}" / "part.parquet")
    assert read(tmp_path, into) == {"id": [P + 1, 2], "key": [0, 1]}


def test_the_last_row_settles_the_type(tmp_path, into):
    rows = range(17_000)
    body = "".join(f"{n},{n},{-n},{n}\n" for n in rows)
    (tmp_path / "t.csv").write_text(f"a,b,c,d\n{body}{2**63},0.5,x,01\n")
    assert read(tmp_path / "t.csv", into) == {
        "a": [*rows, 2**63],
        "b": [*rows, 0.5],
        "c": [*(str(-n) for n in rows), "x"],
        "d": [*map(str, rows), "01"],
    }


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "", "-2.50", "3", "1e2"], [1.0, None, -2.5, 3.0, 100.0]),
        (["-0", "7"], [0, 7]),
        (["0.5", "NA", "2"], [0.5, None, 2.0]),
        (["1", "", "0.10", "2020-01-01", "007"], ["1", None, "0.10", "2020-01-01", "007"]),
        (["0.10", "00.5"], ["0.10", "00.5"]),
        (["5", "-07", "+7"], ["5", "-07", "+7"]),
        (["1,5", "x"], ["1,5", "x"]),
        ([str(P + 1), "2.0"], [P + 1, 2]),
        (["2.0", str(10**23)], [Decimal(2), Decimal(10**23)]),
        (["0.1", "", f"{P + 1}.5"], [Decimal("0.1"), None, Decimal(f"{P + 1}.5")]),
        ([f"{P + 1}.5", "nan"], None),
        ([str(P + 1), "1.2345678901234568e+18"], [P + 1, int(1.2345678901234568e18)]),
        (["0.1" + "0" * 17, "0.5"], [Decimal("0.1" + "0" * 17), Decimal("0.5" + "0" * 17)]),
        (["2.0", str(10**38)], None),
    ],
)
def test_a_column_that_changes_its_kind(tmp_path, into, cells, expected):
    (tmp_path / "t.tsv").write_text("x\tn\n" + "".join(f"{cell}\t1\n" for cell in cells))
    if expected is None:
        with pytest.warns(UserWarning, match="stays text"):
            assert read(tmp_path / "t.tsv", into)["x"] == cells
    else:
        assert repr(read(tmp_path / "t.tsv", into)["x"]) == repr(expected)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("middle", ["", "id,name", "\ufeffid,name", "# a note", " , "])
def test_lines_that_are_no_rows_however_they_end(tmp_path, into, line_end, middle):
    lines = ["id,name", f"{P + 1},a", middle, ",b", "3,c", ""]
    (tmp_path / "t.csv").write_bytes(line_end.join(lines).encode())
    with warnings.catch_warnings(action="ignore"):
        assert read(tmp_path / "t.csv", into) == {"id": [P + 1, None, 3], "name": ["a", "b", "c"]}


def test_a_long_row_is_not_made_up_for_by_a_short_one(tmp_path, into):
    (tmp_path / "t.csv").write_text("a,b,c\n" + "1,2,3\n" * 9 + "1,2,3,4\n5,6\n")
    with pytest.raises(ValueError, match="line 11 has 4 cells"):
        read(tmp_path / "t.csv", into)


@pytest.mark.parametrize("text", [[str(P + 1), "inf"], ["1e400"], [str(10**40)]])
def test_numbers_that_no_type_holds_stay_text(tmp_path, into, text):
    (tmp_path / "t.csv").write_text("\n".join(["id", *text]))
    with pytest.warns(UserWarning, match=r"stays text.*xc\.parse"):
        assert read(tmp_path / "t.csv", into) == {"id": text}


@pytest.mark.parametrize("top", [P + 1, 2**64 - 1])
def test_ids_that_are_partly_written_as_floats(tmp_path, into, top):
    (tmp_path / "t.csv").write_text(f"id\n{top}\nnan\n2.0\nNA\n{P + 3}.0\n")
    assert read(tmp_path / "t.csv", into) == {"id": [top, None, 2, None, P + 3]}


def test_a_blank_row_is_a_gap_in_one_column_and_is_noted_in_several(tmp_path, into):
    (tmp_path / "t.csv").write_text(f"id\n{P + 1}\n\n2\n\n")
    assert read(tmp_path / "t.csv", into) == {"id": [P + 1, None, 2, None]}
    (tmp_path / "t.csv").write_text("a,b\n1,2\n\n3,4\n")
    with pytest.warns(UserWarning, match="skipped 1 blank row"):
        assert read(tmp_path / "t.csv", into) == {"a": [1, 3], "b": [2, 4]}


def test_refusals(tmp_path, into):
    path = tmp_path / "t.csv"
    with pytest.raises(FileNotFoundError):
        read(path, into)
    path.write_text("id,n\n1,x\n")
    for options, cause in [
        ({"columns": ["missing"]}, "no column.*missing"),
        ({"columns": ["id", "id"]}, "twice"),
        ({"types": {"id": "date"}}, "the types are"),
        ({"types": {"n": "int64"}}, "line 2"),
        ({"sheet": "Jan"}, "not an .xlsx workbook"),
        ({"decimal_mark": ","}, "'point' or 'comma'"),
        ({"header_line": -1}, "counts from 1"),
    ]:
        with pytest.raises(ValueError, match=cause):
            read(path, into, **options)


@pytest.mark.parametrize("cell", ["12.5", "12.50", "-0.0", "0.0001", "0.00001", "1e5", "1500.0"])
@pytest.mark.parametrize("last", ["word", "0.1234567890123456789"])
def test_floats_keep_their_spelling_until_a_late_row_needs_it(tmp_path, into, cell, last):
    cells = [cell] * 20_000 + [last]
    path = tmp_path / "late.csv"
    path.write_text("x,padding\n" + "".join(f"{it},{'p' * 40}\n" for it in cells))
    expected = cells if last == "word" else list(map(Decimal, cells))
    assert pa.table(xc.read(path, into=into))["x"].to_pylist() == expected


@pytest.mark.parametrize("word_row", [0, 20])
def test_a_decimal_point_among_words_settles_the_file(tmp_path, word_row, into):
    notes = ["1.5"] * 21
    notes[word_row] = "none given"
    path = tmp_path / "semicolons.csv"
    path.write_text("note;price\n" + "".join(f"{note};1.234\n" for note in notes))
    assert pa.table(xc.read(path, into=into)).to_pydict() == {"note": notes, "price": [1.234] * 21}


@pytest.mark.parametrize("encoding", ["PLAIN", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_a_character_that_two_parquet_strings_split_is_refused(tmp_path, encoding, into):
    halves = pa.table({"c": pa.array([b"\xc3", b"\xa9"]).view(pa.string())})
    pq.write_table(halves, tmp_path / "a.parquet", use_dictionary=False, column_encoding=encoding)
    with pytest.raises(ValueError, match="cannot be read as Parquet"):
        xc.read(tmp_path / "a.parquet", into=into)
