"""`read`, against the values that were written."""

import json
from datetime import date, datetime
from decimal import Decimal

import exactcmp as xc
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from test_concat import P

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


@pytest.mark.parametrize("text", [[str(P + 1), "0.5"], [f"{P + 1}.5"], [str(10**40)]])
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
        ({"columns": ["missing"]}, "missing"),
        ({"columns": ["id", "id"]}, "twice"),
        ({"types": {"id": "date"}}, "the types are"),
        ({"types": {"n": "int64"}}, "line 2"),
    ]:
        with pytest.raises(ValueError, match=cause):
            read(path, into, **options)
