"""`filter` keeps every cell and type of a Parquet or Arrow file, or refuses."""

import csv
import json
from datetime import date, datetime, time, timedelta
from math import inf, nan

import exactcmp as xc
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from file_support import equal, filtered, from_duckdb, refusal

import duckdb

UUID = "ba25aa2d-330c-4342-a157-856befb2d756"
VALUES = [
    "INTERVAL '14 months 3 days 4.5 seconds'",
    "[INTERVAL '1 month', NULL]",
    "'12:00:00+02'::TIMETZ",
    "{'at': '12:00:00+02'::TIMETZ}",
    "'24:00:00'::TIME",
    f"'{UUID}'::UUID",
    f"[{{'id': '{UUID}'::UUID}}]",
    """'{"a": 1}'::JSON""",
    "'infinity'::TIMESTAMP",
    "'-infinity'::DATE",
    "'290000-01-01 01:02:03'::TIMESTAMP",
    "[1.5::DOUBLE, 'nan', 'inf']",
    "MAP {1: 'a', 2: NULL}",
    "MAP {[1, 2]: DATE '2024-01-01'}",
    "'\\xFF\\x00a'::BLOB",
    "['\\xFF'::BLOB]",
    "18446744073709551615::UBIGINT",
    "[0.10::DECIMAL(38, 2)]",
]


def as_arrow(path, column):
    table = pa.table({"id": range(len(column)), "x": column})
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write(table)
    return path


def cells(path):
    with filtered(path, "out.csv").open() as file:
        return [row["x"] for row in csv.DictReader(file)]


@pytest.mark.parametrize("value", VALUES)
def test_parquet_keeps_values_and_types(tmp_path, value):
    source = from_duckdb(tmp_path / "in.parquet", value)
    rows = [
        duckdb.sql(f"SELECT typeof(x), x::VARCHAR FROM '{path}'").fetchall()
        for path in (source, filtered(source, "out.parquet"))
    ]
    assert rows[0] == rows[1]
    assert equal(source, tmp_path / "out.parquet")


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
@pytest.mark.parametrize("value", VALUES)
def test_text_equals_its_source(tmp_path, value, name):
    source = from_duckdb(tmp_path / "in.parquet", value)
    assert equal(source, filtered(source, name))


@pytest.mark.parametrize(
    "value",
    [
        *(f"INTERVAL '{span}'" for span in ["0 days", "25 months 1 day", "100 hours 0.25 seconds"]),
        f"'{UUID}'::UUID",
        "'infinity'::TIMESTAMP",
        "'-infinity'::DATE",
        "'24:00:00'::TIME",
    ],
)
def test_text_is_duckdbs(tmp_path, value):
    [(expected,)] = duckdb.sql(f"SELECT ({value})::VARCHAR").fetchall()
    assert cells(from_duckdb(tmp_path / "in.parquet", value)) == [expected]


def test_nested_values_are_pythons_json(tmp_path):
    lists = [[1.5, nan, inf, -inf, None], None, []]
    out = filtered(as_arrow(tmp_path / "in.arrows", pa.array(lists)), "out.jsonl")
    expected = [json.dumps({"id": n, "x": x}, separators=(",", ":")) for n, x in enumerate(lists)]
    assert out.read_text().splitlines() == expected
    nested = from_duckdb(tmp_path / "in.parquet", f"MAP {{7: ['{UUID}'::UUID]}}")
    assert json.loads(cells(nested)[0]) == {"7": [UUID]}


def test_dates_are_pythons(tmp_path):
    days = [date.fromordinal(day) for day in range(1, date.max.toordinal(), 997)]
    assert cells(as_arrow(tmp_path / "in.arrows", pa.array(days))) == list(map(str, days))


@pytest.mark.parametrize(
    "data_type",
    [
        *(pa.timestamp("s", zone) for zone in [None, "Europe/Amsterdam", "Mars/Olympus"]),
        pa.timestamp("ns", "+14:00"),
        pa.date64(),
        pa.time64("us"),
        pa.duration("s"),
    ],
    ids=str,
)
def test_odd_values_have_texts_of_their_own(tmp_path, data_type):
    ticks = [0, 1, -1, 2**32 * 10**6, -(2**32), 8210266876799, 2**63 - 2, 2**63 - 1, -(2**63)]
    path = as_arrow(tmp_path / "in.arrows", pa.array(ticks).view(data_type))
    assert len(set(cells(path))) == len(ticks)
    other = as_arrow(tmp_path / "other.arrows", pa.array(ticks[::-1]).view(data_type))
    assert xc.diff(path, other)["columns"]["x"]["equal"] == 1
    assert equal(path, tmp_path / "out.csv")


@pytest.mark.parametrize(
    "column",
    [
        pa.array([datetime(2024, 1, 2, 3, 4, 5)], pa.timestamp("s")),
        pa.array([[time(3, 4, 5)]], pa.list_(pa.time32("s"))),
        pa.array([date(2024, 1, 2)], pa.date64()),
        pa.array([timedelta(seconds=5)], pa.duration("s")),
        pa.array([["a"]], pa.list_(pa.dictionary(pa.int32(), pa.string()))),
    ],
)
def test_other_readers_get_the_same_values(tmp_path, column):
    source = as_arrow(tmp_path / "in.arrows", column)
    assert pq.read_table(filtered(source, "out.parquet"))["x"].to_pylist() == column.to_pylist()
    copy = pa.ipc.open_file(filtered(source, "out.arrow")).read_all()
    assert copy["x"].to_pylist() == column.to_pylist()


@pytest.mark.parametrize(
    "column",
    [
        pa.array([(0, -1, 0)], pa.month_day_nano_interval()),
        pa.array([(0, 0, 1)], pa.month_day_nano_interval()),
        pa.array([1]).view(pa.date64()),
        pa.array([2**62], pa.timestamp("s")),
    ],
    ids=["negative", "nanosecond", "not midnight", "too late"],
)
def test_what_parquet_cannot_hold_is_refused(tmp_path, column, capfd):
    source = as_arrow(tmp_path / "in.arrows", column)
    assert 'Parquet cannot hold column "x"' in refusal(source, "out.parquet", capfd)


def test_what_arrow_cannot_hold_is_refused(tmp_path, capfd):
    source = from_duckdb(tmp_path / "in.parquet", "'12:00:00+02'::TIMETZ")
    assert '"x" is TIME WITH TIME ZONE' in refusal(source, "out.arrow", capfd)


def test_geometry_stays_geometry(tmp_path, capfd):
    if duckdb.__version__ < "1.5":
        pytest.skip("this DuckDB has no GEOMETRY")
    source = tmp_path / "in.parquet"
    query = "SELECT 1 AS id, 'POINT(1 2)'::GEOMETRY AS x"
    duckdb.sql(f"COPY ({query}) TO '{source}' (GEOPARQUET_VERSION 'NONE')")
    out = filtered(source, "out.parquet")
    assert duckdb.sql(f"SELECT x::VARCHAR FROM '{out}'").fetchall() == [("POINT (1 2)",)]
    assert '"x" is GEOMETRY' in refusal(source, "out.arrow", capfd)
