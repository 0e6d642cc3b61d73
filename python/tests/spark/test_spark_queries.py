"""Spark's joins and filters: their rows, and their plans."""

import math
import random
import re
from collections import Counter
from decimal import Decimal
from itertools import product

import exactcmp as xc
import key_oracle
import oracle
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyspark
import pytest
from pyspark.sql import functions as F
from spark_support import (
    ODD,
    SHUFFLED,
    SYMBOLS,
    col,
    column,
    configured,
    frame_of,
    plan_of,
    rows_of_each,
)
from support import FLOATS, P, near_tie_columns, release_of

KEY_PAIRS = [
    *product(["int64", "decimal128"], FLOATS[1:]),
    ("int32", "float32"),
    ("int32", "int64"),
    ("float32", "float64"),
    ("float64", "float64"),
    ("int8", "decimal64"),
    ("int64", "decimal128"),
    ("decimal64", "decimal128"),
]
EDGES = {
    "int64": [2**63 - 1, -(2**63), P + 1, P, 0, 0],
    **dict.fromkeys(FLOATS, (2.0**63, -(2.0**63), math.nan, -math.nan, -0.0, math.inf)),
}


def keyed(spark, row_name, columns):
    rows = len(next(iter(columns.values())))
    return frame_of(spark, {row_name: range(rows), **columns})


def check_plan(frame):
    plan = plan_of(frame)
    assert re.search("SortMergeJoin|HashJoin", plan)
    assert not re.search("NestedLoop|Cartesian", plan)
    return plan


@pytest.mark.parametrize("ansi", ["true", "false"])
def test_join_on_pairs_of_types(spark, ansi):
    """The two modes take the pairs in opposite orders."""
    step, rng = 1 if ansi == "true" else -1, random.Random(ansi)
    pairs = [pair[::step] for pair in KEY_PAIRS]
    sides = [{}, {}]
    for number, pair in enumerate(pairs):
        ties = near_tie_columns(rng, *pair, rows=60)
        for side, cells, name in zip(sides, ties, pair, strict=True):
            side[f"k{number}"] = column([*cells, *EDGES.get(name, [0] * 6)], name)
    left, right = keyed(spark, "i", sides[0]), keyed(spark, "j", sides[1])
    with configured(spark, {"spark.sql.ansi.enabled": ansi, **SHUFFLED}):
        joins = [
            xc.spark.join(left.select("i", key), right.select("j", key), key).select("i", "j")
            for key in sides[0]
        ]
        found = rows_of_each([join.coalesce(1) for join in joins])
        for pair, key, join, rows in zip(pairs, sides[0], joins, found, strict=True):
            keys = [[side[key].to_pylist()] for side in sides]
            assert Counter(rows) == Counter(key_oracle.join(*keys, "inner", "greatest")), pair
            plan = check_plan(join)
            assert "Python" not in plan or "decimal" in str(pair)


@pytest.mark.parametrize("settings", [SHUFFLED, {}], ids=["shuffled", "default"])
def test_every_how_on_a_composite_key(spark, settings):
    rng = random.Random(3)

    def side(*choices):
        return [rng.choices([*cells, None], k=150) for cells in choices]

    on_left = side([P, P + 1, 2**63 - 1], [0.5, 0.1], "xy")
    on_right = side([float(P), 2.0**63, math.nan], [Decimal("0.5"), Decimal("0.1")], "xy")
    left_on, right_on = [ODD, "b", "c"], ["x.y", "b", "`"]
    left = keyed(spark, "i", dict(zip(left_on, on_left, strict=True)))
    right = keyed(spark, "j", dict(zip(right_on, on_right, strict=True)))
    if not settings:
        right = F.broadcast(right)
    with configured(spark, settings):
        joins = {
            how: xc.spark.join(left, right, left_on=left_on, right_on=right_on, how=how)
            for how in key_oracle.HOWS
        }
        padded = [j.select("i", "j" if "j" in j.columns else F.lit(None)) for j in joins.values()]
        for (how, join), rows in zip(joins.items(), rows_of_each(padded), strict=True):
            expected = key_oracle.join(on_left, on_right, how, "greatest")
            expected = [(i, None if how == "semi" else j) for i, j in expected]
            assert Counter(rows) == Counter(expected), how
            check_plan(join)
    assert joins["inner"].columns == ["i", *left_on, "j", "x.y", "b_right", "`"]
    assert joins["outer"].dtypes[1::4] == [(ODD, "bigint"), ("x.y", "double")]
    assert joins["semi"].columns == joins["anti"].columns == left.columns


def test_a_float_cast_in_the_same_query_stays_rounded(spark):
    """Spark's optimiser drops a cast to float that is followed by one to double."""
    ids = spark.range(2**24, 2**24 + 2)
    singles = ids.selectExpr("float(id) AS id")
    others = ids, ids.selectExpr("double(id) AS id")
    joins = [xc.spark.join(singles, other, "id").select("id_right") for other in others]
    assert rows_of_each(joins) == [[(2**24,)] * 2] * 2


def test_self_join(spark):
    frame = frame_of(spark, {"id": [P, P + 1], "copy": [float(P)] * 2})
    crossed = xc.spark.join(frame, frame, left_on="id", right_on="COPY")
    same = xc.spark.join(frame, frame, "id")
    found = rows_of_each([join.select("id", "id_right") for join in (crossed, same)])
    assert list(map(sorted, found)) == [[(P, P), (P, P + 1)], [(P, P), (P + 1, P + 1)]]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"on": "id", "how": "cross"}, ValueError, "how must be"),
        ({}, ValueError, "pass on"),
        ({"on": "id", "left_on": "id"}, ValueError, "either"),
        ({"on": "absent"}, ValueError, "no column 'absent'"),
        ({"on": "id", "suffix": ""}, ValueError, "another suffix"),
        ({"left_on": "id", "right_on": "text"}, TypeError, "bigint and string"),
    ],
)
def test_join_refusals(spark, options, error, message):
    frame = spark.range(1).withColumn("text", F.lit("0"))
    with pytest.raises(error, match=message):
        xc.spark.join(frame, frame, **options)


def test_filter_refusals(spark):
    frame = spark.range(1).withColumn("text", F.lit("0"))
    with pytest.raises(TypeError, match="string is not a number"):
        xc.spark.filter(frame, "text", "==", 0)
    with pytest.raises(TypeError, match="str is not a number that exactcmp reads"):
        xc.spark.filter(frame, "id", "==", "0")
    with pytest.raises(ValueError, match="unknown operator"):
        xc.spark.filter(frame, "id", "=", 0)
    with pytest.raises(TypeError, match="expected a pyspark"):
        xc.spark.filter(pa.table({"id": [0]}), "id", "==", 0)


STORED = {
    "int8": [-128, 1, 2, 127, None],
    "int64": [-(2**63), P, P + 1, 2**63 - 1, None],
    "float32": [-math.inf, 1.5, 2.0**24, 2.0**63, None],
    "float64": [0.1, 1.5, float(P), 2.0**63, None],
    "decimal64": [*map(Decimal, ["-" + "9" * 17 + ".9", "0.1", "1.5", P + 1]), None],
}


@pytest.fixture(scope="module")
def stored(spark, tmp_path_factory):
    path = tmp_path_factory.mktemp("spark") / "stored.parquet"
    columns = {name: column(cells, name) for name, cells in STORED.items()}
    pq.write_table(pa.table({"row": range(5), ODD: STORED["int64"], **columns}), path, 1)
    return spark.read.parquet(str(path))


@pytest.mark.parametrize("ansi", ["true", "false"])
def test_filter_on_each_type(spark, stored, ansi):
    rng = random.Random(ansi)
    numbers = [0.1, Decimal("1.5"), float(P), P + 1, 2.0**63, -(10**400), math.nan]
    cases = [(rng.choice(list(SYMBOLS)), *case) for case in product(STORED, numbers)]
    with configured(spark, {"spark.sql.ansi.enabled": ansi}):
        filtered = [xc.spark.filter(stored, name, SYMBOLS[op], n) for op, name, n in cases]
        found = rows_of_each([frame.select("row") for frame in filtered])
    for (op, name, number), rows in zip(cases, found, strict=True):
        answers = oracle.answers(op, STORED[name], [number] * 5, "greatest")
        assert sorted(rows) == [(n,) for n, kept in enumerate(answers) if kept], (op, name, number)


@pytest.mark.parametrize(
    ("name", "op", "number", "pushed"),
    [
        ("int64", "gt", float(P), f"GreaterThan(int64,{P})"),
        ("int64", "lt", 1e100, "IsNotNull(int64)"),
        ("int8", "gt", 1.5, "GreaterThan(int8,1)"),
        ("float64", "le", P + 1, "LessThanOrEqual(float64,9.007199254740992E15)"),
        ("float32", "eq", Decimal("1.5"), "EqualTo(float32,1.5)"),
        ("decimal64", "gt", 0.1, "GreaterThan(decimal64,0.1)"),
    ],
)
def test_filters_are_pushed_down(stored, name, op, number, pushed):
    if "float" in name and release_of(pyspark) < (4, 3):
        pushed = ": []"
    frames = [xc.spark.filter(stored, name, SYMBOLS[op], number)]
    if "decimal" not in name:
        frames.append(stored.filter(getattr(xc.spark, op)(name, number)))
    for frame in frames:
        assert pushed in plan_of(frame).partition("PushedFilters")[2]


def test_filter_on_an_odd_name(stored):
    kept = xc.spark.filter(stored, ODD, ">", float(P))
    assert kept.columns == stored.columns
    assert sorted(row[0] for row in kept.select(col(ODD)).collect()) == [P + 1, 2**63 - 1]


@pytest.mark.parametrize(("writer", "type_name"), [("spark", "float32"), ("pyarrow", "float64")])
def test_no_nan_or_zero_is_lost_to_parquet_statistics(spark, tmp_path, writer, type_name):
    cells = [1.0, math.nan, -math.nan, -1.0, -0.0, -0.0, 0.0, 0.0, math.nan, math.nan, 0.0, None]
    table, path = pa.table({"row": range(12), "x": column(cells, type_name)}), str(tmp_path / "x")
    if writer == "spark":
        frame_of(spark, table).coalesce(1).write.option("maxRecordsPerFile", 2).parquet(path)
    else:
        pq.write_table(table, path, row_group_size=2)
    frame = spark.read.parquet(path)
    cases = [*product(SYMBOLS, [0, 1, math.nan])]
    frames = [xc.spark.filter(frame, "x", SYMBOLS[op], number) for op, number in cases]
    for case, condition in {
        ("gt", 1): xc.spark.gt("x", 1),
        ("ge", 1): ~xc.spark.lt("x", 1),
        ("gt", 2): xc.spark.gt("x", F.lit(2.0)),
        ("eq", 0): xc.spark.eq("x", F.lit(0.0)),
    }.items():
        cases.append(case)
        frames.append(frame.filter(condition))
    found = rows_of_each([each.select("row").coalesce(1) for each in frames])
    for (op, number), rows in zip(cases, found, strict=True):
        answers = oracle.answers(op, cells, [number] * 12, "greatest")
        assert sorted(rows) == [(n,) for n, kept in enumerate(answers) if kept], (op, number)


@pytest.mark.parametrize("writer", ["pyarrow", "polars"])
def test_no_nan_is_lost_from_a_select_list_or_a_join(spark, tmp_path, writer):
    cells, path = [2.0, 2.0, math.nan, 1.0, math.nan, 3.0], str(tmp_path / "x")
    table = pa.table({"row": range(6), "x": cells})
    if writer == "polars":
        pl.from_arrow(table).write_parquet(path, row_group_size=3)
    else:
        pq.write_table(table, path, row_group_size=3)
    frame = spark.read.parquet(path)
    tests = [getattr(xc.spark, op)("x", 2) for op in SYMBOLS]
    tests += [F.expr(f"exact_{op}(x, 2)") for op in SYMBOLS]
    expected = [oracle.answers(op, cells, [2] * 6, "greatest") for op in SYMBOLS] * 2
    listed = frame.orderBy("row").select(*tests).collect()
    assert [list(answers) for answers in zip(*listed, strict=True)] == expected
    kept = rows_of_each([frame.filter(test).select("row") for test in tests[:6]])
    for rows, answers in zip(kept, expected, strict=False):
        assert sorted(rows) == [(n,) for n, answer in enumerate(answers) if answer]
    assert sorted(row[0] for row in xc.spark.filter(frame, "x", "<=", 2).collect()) == [0, 1, 3]
    for nan in ("double('nan')", "float('nan')"):
        other = spark.sql(f"SELECT {nan} AS x")
        assert sorted(row[0] for row in xc.spark.join(frame, other, "x").collect()) == [2, 4]
