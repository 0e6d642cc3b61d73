"""Audits and diffs on Spark's executors, against CPython and against those made in one process."""

import math
import random
from collections import Counter
from datetime import date
from decimal import Decimal

import exactcmp as xc
import oracle
import pyarrow as pa
import pytest
from command_support import run_command
from spark_support import ODD, SPARK_TYPES, arrow_of, column, configured, counts_of, frame_of, since
from support import P, near_tie_columns

LIST = pa.list_(pa.field("element", pa.int64()))
SMALL_BATCHES = {"spark.sql.execution.arrow.maxRecordsPerBatch": "70"}


def test_audit_of_every_type(spark):
    rng = random.Random(5)
    values = {name: near_tie_columns(rng, name, rows=300)[0] for name in SPARK_TYPES}
    # The first would share the second's float32 if it were rounded to a double on the way.
    values["int64"][:2] = [2**60 + 2**36 + 1, 2**60]
    values["decimal128"][:2] = [Decimal(2**60 + 2**36 + 1), Decimal(2**60)]
    columns = {name: column(cells, name) for name, cells in values.items()}
    tiny = [Decimal("1e-10"), Decimal("1.0000000000000000001e-10")]
    others = {
        ODD: [2.0**60] * 300,
        "row": ["text"] * 300,
        "void": pa.nulls(300),
        "tiny": pa.array(tiny * 150, pa.decimal128(38, 35)),
    }
    table = pa.table(columns | others)
    with configured(spark, SMALL_BATCHES):
        report = xc.audit(frame_of(spark, table))
    local = xc.audit(table)
    for name, found in report["columns"].items():
        assert counts_of(found) == counts_of(local["columns"][name]), name
    assert counts_of(report) == counts_of(local)
    assert report["columns"]["tiny"]["collision"] == local["columns"]["tiny"]["collision"]
    assert (report["not_numeric"], report["columns"][ODD]["looks_rounded"]) == (["row"], True)

    for name in ("int32", "int64", "decimal64", "decimal128"):
        found, cells = report["columns"][name], [v for v in values[name] if v is not None]
        assert found["distinct"] == len(set(cells))
        for width in ("float64", "float32"):
            nearest = {value: oracle.nearest_float(value, width) for value in cells}
            sizes = Counter(nearest.values()).values()
            assert found[f"changed_by_{width}"] == sum(nearest[v] != v for v in cells)
            assert found[f"distinct_after_{width}"] == len(sizes)
            assert found[f"colliding_in_{width}"] == sum(size for size in sizes if size > 1)
    found = report["columns"]["int64"]
    one, other = map(int, found["collision"]["values"])
    assert one < other
    assert float(one) == float(other) == float(found["collision"]["float64"])
    assert [example["row"] for example in found["examples"]][:3] == [None] * 3
    assert max(Counter(example["finding"] for example in found["examples"]).values()) == 3
    assert "int64: float64 would change" in str(report)
    assert "<table>" in report._repr_html_()


@pytest.mark.parametrize(
    "table",
    [
        pa.table({"id": pa.array([], pa.int64())}),
        pa.table({"text": ["a", "b"]}),
        pa.table([[P + 1], [1.5], ["a"]], names=["x", "x", "x"]),
    ],
    ids=["no rows", "no numbers", "names alike"],
)
def test_audit_of_unusual_frames(spark, table):
    plain = table.rename_columns([f"c{n}" for n in range(table.num_columns)])
    frame = frame_of(spark, plain).toDF(*table.column_names)
    assert counts_of(xc.spark.audit(frame)) == counts_of(xc.audit(table))


@pytest.mark.parametrize("types", [("int64", "float64"), ("float32", "decimal128")])
def test_diff_with_duplicate_and_null_keys(spark, types):
    rng = random.Random(9)
    keys, cells = near_tie_columns(rng, *types, rows=400), near_tie_columns(rng, *types, rows=400)
    left, right = (
        pa.table(
            {
                ODD: column(keys[side], name),
                "part": rng.choices("aaaaab", k=400),
                "order": column(cells[side], name),
                "day": [date(2020, 1, rng.randint(1, 2)) for _ in range(400)],
                "list": pa.array([[rng.randint(0, 1)] for _ in range(400)], LIST),
                f"only.{side}": range(400),
            }
        )
        for side, name in enumerate(types)
    )
    on = [ODD, "part"]
    with configured(spark, SMALL_BATCHES):
        report = xc.diff(frame_of(spark, left), frame_of(spark, right), on)
    assert counts_of(report) == counts_of(xc.diff(left, right, on))

    def keys_of(table):
        rows = zip(table[ODD].to_pylist(), table["part"].to_pylist(), strict=True)
        return Counter(("nan" if oracle.is_nan(key) else key, part) for key, part in rows)

    assert report["rows_compared"] == (keys_of(left) & keys_of(right)).total() > 100
    assert report["left"]["duplicate_keys"] > 3 == len(report["left"]["duplicate_key_examples"])


def test_diff_finds_rounded_values(spark):
    left = frame_of(spark, {"k": [0.0, 1.0, 2.0, math.nan], "v": [P, P + 1, 5, None]})
    right = frame_of(spark, {"K": [-math.nan, 2.0, 1.0, -0.0], "v": [1.0, 6.0, *[float(P)] * 2]})
    found = xc.spark.diff(left, right, "k")["columns"]["v"]
    assert [found[n] for n in ("equal", "rounded", "different", "null_against_value")] == [1] * 4
    assert found["examples"][0]["left"] == str(P + 1)


def test_diff_of_a_frame_with_itself_and_with_nothing(spark):
    frame = frame_of(spark, {"k": [1, 2, None], "v": [math.nan, 1.0, None]})
    xc.assert_frame_equal(frame, frame, "k")
    report = xc.diff(frame.limit(0), frame, "k")
    assert (report["ok"], report["right"]["extra_rows"]) == (False, 3)


def test_diff_refusals(spark):
    frame = spark.range(1)
    with pytest.raises(ValueError, match="no positions"):
        xc.diff(frame, frame)
    with pytest.raises(ValueError, match="no column 'k'"):
        xc.diff(frame, frame, "k")
    with pytest.raises((TypeError, ValueError), match="never match"):
        xc.diff(frame, frame.selectExpr("current_date() AS id"), "id")
    with pytest.raises(TypeError, match="expected a pyspark"):
        xc.spark.diff(frame, {"id": [0]}, "id")


def test_audit_of_nested_columns(spark):
    long = Decimal("1234567890123456.7891")
    rows = [
        ((P, "Ada", date(2024, 1, 2), [long, None]), [[P + 1], None], {P + 1: 0.5}, ["x"], 7),
        (None, None, None, None, None),
        ((P + 1, None, None, [Decimal("19.99")]), [[], [P, P]], {1: 2.0}, [], 7),
    ]
    user = "struct<id: bigint, name: string, day: date, `a.b`: array<decimal(20, 4)>>"
    schema = (
        f"user {user}, refs array<array<bigint>>, m map<bigint, double>, w array<string>, n int"
    )
    frame = spark.createDataFrame(rows, schema)
    report, local = xc.audit(frame), xc.audit(arrow_of(frame))
    lost = {name: column["lost_in_float64"] for name, column in report["columns"].items()}
    assert lost == {
        "user.id": 1,
        "user.a.b[]": 1,
        "refs[][]": 1,
        "m[].key": 1,
        "m[].value": 0,
        "n": 0,
    }
    assert report["not_numeric"] == ["w"]
    for name, found in report["columns"].items():
        assert counts_of(found) == counts_of(local["columns"][name]), name


@since(4, 0)
def test_a_variant_is_refused(spark):
    with pytest.raises(TypeError, match="column 'v', a variant"):
        xc.audit(spark.sql("SELECT parse_json('1') AS v"))


def test_as_printed_and_empty_is_null(spark):
    rows = [("", Decimal("19.99")), ("b", Decimal("1234567890123456.7891"))]
    left = spark.createDataFrame(rows, "k string, x decimal(20, 4)")
    right = left.selectExpr("nullif(k, '') AS k", "double(x) AS x")
    assert xc.diff(left, right, "k")["rows_compared"] == 1
    gate = {"as_printed": True, "empty_is_null": True}
    report = xc.diff(left, right, "k", **gate)
    assert (report["ok"], report["columns"]["x"]["rounded"], report["columns"]["x"]["lost"]) == (
        False,
        2,
        1,
    )
    assert [row.k for row in xc.differences(left, right, "k", **gate).collect()] == ["b"]


def test_spark_reads_every_column_that_the_command_writes(spark, tmp_path):
    ids = [1234567890123456789, 1334567890123456789]
    orders = spark.createDataFrame([(float(ids[0]), 1), (float(ids[1]), 2)], "id double, day int")
    orders.write.partitionBy("day").parquet(parts := str(tmp_path / "parts"))
    orders.write.parquet(whole := str(tmp_path / "whole"))
    (tmp_path / "intact.csv").write_text("\n".join(["id", *map(str, ids)]))
    kept, mended = str(tmp_path / "kept.parquet"), str(tmp_path / "mended.parquet")
    assert run_command(["filter", parts, "id", "gt", "0", "-o", kept]) == 0
    assert (
        run_command(["recover", whole, str(tmp_path / "intact.csv"), "--on", "id", "-o", mended])
        == 0
    )
    assert sorted(spark.read.parquet(kept).collect()) == sorted(orders.collect())
    assert sorted(row.id_recovered for row in spark.read.parquet(mended).collect()) == ids
