"""Spark's SQL functions and Column functions."""

import math
import random
from decimal import Decimal
from fractions import Fraction
from itertools import cycle, product

import exactcmp as xc
import numpy as np
import oracle
import pytest
from pyspark.errors import AnalysisException, PythonException
from pyspark.sql import functions as F
from spark_support import (
    ODD,
    RELEASE,
    SPARK_TYPES,
    SYMBOLS,
    arrow_of,
    col,
    column,
    configured,
    frame_of,
    plan_of,
)
from support import FLOATS, P, near_tie_columns, value_near

ANSI = pytest.mark.parametrize("ansi", ["true", "false"])
PAIRS = list(product(SPARK_TYPES, repeat=2))
EDGES = [sign * 2**bits for sign in (1, -1) for bits in (7, 15, 24, 31, 53, 63)]
SPECIALS = [math.nan, -math.nan, math.inf, -math.inf, -0.0, 0.0]
NUMBERS = [
    *(0, 1.5, P + 1, 2.0**63, -(2**63), 2**63 - 1, -(10**400), Decimal("0.1")),
    *(math.nan, math.inf, np.float32(2**24), None),
]


def edge_values(type_name):
    near = [value_near(Fraction(edge), step, type_name) for edge in EDGES for step in (-1, 0, 1)]
    small = [value_near(Fraction(tenths, 10), 0, type_name) for tenths in (0, 1, 15, 20)]
    return [*near, *small, *(SPECIALS if type_name in FLOATS else [small[0]] * 6), None]


@pytest.fixture(scope="module")
def values():
    """Two columns of each type. Every pair of types has near ties, at every type's edges too."""
    rng, sides = random.Random(7), {(side, name): [] for side in "ab" for name in SPARK_TYPES}

    def add(rows, given):
        for key, cells in sides.items():
            cells += given.get(key, [None] * rows)

    for a, b in PAIRS:
        left, right = near_tie_columns(rng, a, b, rows=25)
        add(25, {("a", a): left, ("b", b): right})
    edges = {name: edge_values(name) for name in SPARK_TYPES}
    for shift in range(-5, 6):
        moved = {("b", name): cells[shift:] + cells[:shift] for name, cells in edges.items()}
        add(0, {("a", name): cells for name, cells in edges.items()} | moved)
    return {f"{side}_{name}": cells for (side, name), cells in sides.items()}


@pytest.fixture(scope="module")
def frame(spark, values):
    return frame_of(spark, {name: column(cells, name[2:]) for name, cells in values.items()})


def answers_of(frame, expressions):
    """One query for all. Compiling so wide a query would take longer than running it."""
    settings = {"spark.sql.codegen.wholeStage": "false"}
    with configured(frame.sparkSession, settings):
        named = [expression.alias(f"c{n}") for n, expression in enumerate(expressions)]
        return [cells.to_pylist() for cells in arrow_of(frame.select(*named)).columns]


def check_pairs(frame, values, cases, expressions):
    for (name, a, b), answers in zip(cases, answers_of(frame, expressions), strict=True):
        left, right = values[f"a_{a}"], values[f"b_{b}"]
        assert answers == oracle.answers(name, left, right, "greatest"), (name, a, b)
        core = getattr(xc, name)(column(left, a), column(right, b), nan="greatest")
        assert answers == core.to_pylist(), (name, a, b)


def test_sql_functions_on_every_pair_of_types(frame, values):
    cases = [(name, a, b) for name in SYMBOLS for a, b in PAIRS]
    if RELEASE < (4, 1):
        # These releases call the functions row by row, so each pair gets one operator.
        cases = [(name, *pair) for name, pair in zip(cycle(SYMBOLS), PAIRS, strict=False)]
    check_pairs(frame, values, cases, [F.expr(f"exact_{n}(a_{a}, b_{b})") for n, a, b in cases])


@ANSI
def test_column_functions_on_every_pair_of_types(spark, frame, values, ansi):
    """Each pair gets an operator, and a bigint against a float gets all six."""
    rng = random.Random(ansi)
    cases = [
        (name, a, b)
        for a, b in PAIRS
        for name in rng.sample(list(SYMBOLS), 6 if "int64" in (a, b) and {a, b} & {*FLOATS} else 1)
    ]
    with configured(spark, {"spark.sql.ansi.enabled": ansi}):
        expressions = [getattr(xc.spark, n)(f"a_{a}", F.col(f"b_{b}")) for n, a, b in cases]
        check_pairs(frame, values, cases, expressions)


@ANSI
def test_numbers_of_any_size_on_either_side(spark, frame, values, ansi):
    rng = random.Random(ansi)
    types = ("int8", "int64", "float32", "float64", "decimal128")
    cases = [
        (rng.choice(list(SYMBOLS)), f"a_{type_name}", number, rng.choice([1, -1]))
        for type_name, number in product(types, NUMBERS)
    ]
    with configured(spark, {"spark.sql.ansi.enabled": ansi}):
        expressions = [getattr(xc.spark, n)(*(a, b)[::step]) for n, a, b, step in cases]
        found = answers_of(frame, expressions)
    for (name, a, number, step), answers in zip(cases, found, strict=True):
        plain = float(number) if isinstance(number, np.floating) else number
        expected = [oracle.answer(name, *(cell, plain)[::step], "greatest") for cell in values[a]]
        assert answers == expected, (name, a, number, step)


@ANSI
def test_literals_alone(spark, ansi):
    with configured(spark, {"spark.sql.ansi.enabled": ansi}):
        [row] = (
            spark.range(1)
            .select(
                F.expr(f"{P + 1} = {P}d"),
                F.expr(f"exact_eq({P + 1}, {P}d)"),
                F.expr("exact_eq(0.1, 0.1d)"),
                F.expr(f"exact_gt({10**37 + 1}, 1e37)"),
                F.expr("exact_eq(NULL, 1)"),
                xc.spark.lt(F.lit(2**63 - 1), F.lit(2.0**63)),
                xc.spark.lt(F.lit(1), F.lit(math.nan)),
                xc.spark.gt(10**400, 1e308),
            )
            .collect()
        )
    assert list(row) == [True, False, False, 10**37 + 1 > 1e37, None, True, True, True]


def test_integers_and_floats_need_no_python(frame):
    names = [f"a_{name}" for name in SPARK_TYPES if "decimal" not in name]
    pairs = [
        *product(names[2:], repeat=2),
        *zip(names[3:], [10**400, Decimal("0.1"), None], strict=True),
    ]
    assert "Python" not in plan_of(frame.select(*(xc.spark.lt(a, b) for a, b in pairs)))
    assert "ArrowEvalPython" in plan_of(frame.select(xc.spark.lt("a_decimal64", "a_float64")))


def test_a_float_cast_in_the_same_query_stays_rounded(spark):
    """Spark's optimiser drops a cast to float that is followed by one to double."""
    ids = spark.range(2**24, 2**24 + 2)
    single = F.col("id").cast("float")
    others = [F.col("id"), F.col("id").cast("int"), F.col("id").cast("double"), 2**24]
    found = answers_of(ids, [xc.spark.eq(single, other) for other in others])
    assert found == [[True, False]] * 3 + [[True, True]]


def test_odd_names(spark):
    frame = frame_of(spark, {ODD: [P, P + 1], "x.y": [float(P)] * 2})
    in_sql = F.call_function("exact_eq", col(ODD), col("x.y"))
    found = answers_of(frame, [xc.spark.eq(ODD, "x.y"), xc.spark.le(ODD, float(P)), in_sql])
    assert found == [[True, False]] * 3


@pytest.mark.parametrize(
    ("value", "error", "message"),
    [
        ("'1'", PythonException, "exact_eq cannot take int64 and string"),
        ("true", PythonException, "exact_eq cannot take int64 and bool"),
        (
            "timestamp'2020-01-01'",
            PythonException,
            "exact_eq cannot take int64 and (timestamp|string)",
        ),
        ("date'2020-01-01'", (AnalysisException, PythonException), "DATE|int64 and string"),
    ],
)
def test_columns_that_are_not_numbers_are_refused(spark, value, error, message):
    with pytest.raises(error, match=message):
        spark.range(1, numPartitions=1).select(xc.spark.eq("id", F.expr(value))).collect()


def test_sql_refuses_text(spark):
    with pytest.raises(PythonException, match="exact_lt cannot take string and int"):
        spark.sql("SELECT exact_lt('1', 1)").collect()


@pytest.mark.parametrize("value", [True, [1], b"1"])
def test_values_that_are_not_numbers_are_refused(spark, value):
    with pytest.raises(TypeError, match=r"is not a number|a name or a number, not list"):
        xc.spark.eq("id", value)
