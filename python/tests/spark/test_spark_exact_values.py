"""An exact session's answers, for each pair of types and for literals."""

import math
import random
from decimal import Decimal
from fractions import Fraction
from itertools import product

import exactcmp as xc
import numpy as np
import oracle
import pyarrow as pa
import pytest
from pyspark.errors import AnalysisException
from pyspark.sql import functions as F
from spark_support import INTERPRETED, PLAIN, RELEASE, columns_of, configured, frame_of, plan_of
from support import ROOT, P

SPARK_IS_EXACT = True
ANSI = pytest.mark.parametrize("ansi", ["true", "false"])
SQL = {"eq": "=", "ne": "<>", "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "not_distinct": "<=>"}
DECIMALS = [(12, 2), (18, 9), (38, 0), (38, 18), (38, 37)]
TYPES = {
    **{str(to): to for to in (pa.int8(), pa.int32(), pa.int64(), pa.float32(), pa.float64())},
    **{f"decimal_{p}_{s}": pa.decimal128(p, s) for p, s in DECIMALS},
}


def nearest(number, to):
    """The value of this type that is nearest to a fraction, or None if it is out of range."""
    if pa.types.is_floating(to):
        return pa.scalar(float(number), to).as_py()
    if pa.types.is_integer(to):
        return (
            round(number)
            if -(2 ** (to.bit_width - 1)) <= round(number) < 2 ** (to.bit_width - 1)
            else None
        )
    unscaled = round(number * 10**to.scale)
    return oracle.exact_decimal(unscaled, to.scale) if abs(unscaled) < 10**to.precision else None


def held(number, to):
    """The number in this type, or None if the type has no such value."""
    if isinstance(number, float) and (number == 0 or not math.isfinite(number)):
        return number if pa.types.is_floating(to) else None
    is_in_reach = abs(Fraction(number)) < 2**1024 - 2**970
    value = nearest(Fraction(number), to) if is_in_reach else None
    return value if value == number else None


def printed(value, name):
    """What a float prints as. NumPy's digits are the shortest in the float's own type."""
    kind, limit = (np.float32, 2**24) if name == "float" else (np.float64, 2**53)
    is_short = isinstance(value, float) and abs(value) < limit
    return Decimal(np.format_float_positional(kind(value), unique=True)) if is_short else value


def counted(cells, name, other):
    """What SQL takes the cells of one type for, against another type."""
    return [printed(cell, name) for cell in cells] if other.startswith("decimal") else cells


@pytest.fixture(scope="module")
def ties():
    """In each row, every type has its value nearest to one number, or to one just beside it."""
    rng = random.Random(5)
    numbers = [
        Fraction(s * 2**bits + step)
        for s in (1, -1)
        for bits in (7, 24, 31, 53, 63, 100)
        for step in (-1, 0, 1)
    ]
    numbers += [
        Fraction(rng.randint(-(10**n), 10**n), 10 ** rng.randint(0, n))
        for n in range(38)
        for _ in range(6)
    ]
    numbers += [Fraction(rng.randint(-(2**n), 2**n), 2 ** rng.randint(0, 9)) for n in range(70)]
    numbers += [Fraction(rng.uniform(-9, 9)) for _ in range(30)]
    numbers += [Fraction(repr(rng.uniform(-9, 9))) for _ in range(30)]
    # Before JDK 19, Java prints some powers of two, such as 2^-44, with a digit too many.
    numbers += [Fraction(repr(2.0**-bits)) for bits in range(20, 60)]
    numbers += [Fraction(str(np.float32(2.0**-bits))) for bits in range(5, 60)]
    cells = {name: [nearest(number, to) for number in numbers] for name, to in TYPES.items()}
    for name, to in TYPES.items():
        specials = [math.nan, -math.nan, math.inf, -math.inf, -0.0]
        cells[name] += [
            *(specials if pa.types.is_floating(to) else [nearest(Fraction(0), to)] * 5),
            None,
        ]
    return cells


@pytest.fixture(scope="module")
def frame(spark, ties):
    return (
        frame_of(spark, {name: pa.array(ties[name], to) for name, to in TYPES.items()})
        .coalesce(1)
        .localCheckpoint()
    )


@ANSI
def test_every_pair_of_types(spark, frame, ties, ansi):
    """One mode runs generated code, and the other is interpreted."""
    cases = list(product(["lt", "eq", "not_distinct"], TYPES, TYPES))
    running = {
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.codegen.factoryMode": "CODEGEN_ONLY",
    }
    with configured(
        spark, {"spark.sql.ansi.enabled": ansi, **(running if ansi == "true" else INTERPRETED)}
    ):
        found = columns_of(frame, [f"`{a}` {SQL[op]} `{b}`" for op, a, b in cases])
    for (op, a, b), answers in zip(cases, found, strict=True):
        left, right = counted(ties[a], a, b), counted(ties[b], b, a)
        assert answers == oracle.answers(op, left, right, "greatest"), (op, a, b)


def test_join_keys_of_each_kind(spark, frame, ties):
    pairs = [("int64", "double"), *((f"decimal_{p}_{s}", "double") for p, s in DECIMALS[1:4])]
    pairs += [("decimal_12_2", "float"), ("decimal_38_0", "decimal_38_37")]
    frame.createOrReplaceTempView("ties")
    counts = [
        f"SELECT {n}, count(*) FROM ties a JOIN ties b ON a.`{a}` = b.`{b}`"
        for n, (a, b) in enumerate(pairs)
    ]
    found = dict(spark.sql(" UNION ALL ".join(counts)).collect())
    for number, (a, b) in enumerate(pairs):
        sides = product(ties[a], counted(ties[b], b, a))
        assert found[number] == sum(x is not None and x == y for x, y in sides), (a, b)


def test_except_gives_the_left_sides_own_values(spark, frame, ties):
    """The result is a double, and holds each float32 of the left side as Spark widens it."""
    floats, decimals = (frame.select(name) for name in ("float", "decimal_12_2"))
    removed = set(ties["decimal_12_2"])
    kept = {cell for cell in ties["float"] if printed(cell, "float") not in removed}
    assert {repr(cell) for (cell,) in floats.subtract(decimals).collect()} == set(map(repr, kept))
    both = {float(it) for it in removed & {*counted(ties["float"], "float", "decimal")} - {None}}
    assert {cell for (cell,) in decimals.intersect(floats).dropna().collect()} == both


@ANSI
def test_constants_on_either_side(spark, frame, ties, ansi):
    rng, cases = random.Random(ansi), []
    for (name, cells), other in product(ties.items(), TYPES):
        rows = [n for n, cell in enumerate(cells) if None not in (cell, ties[other][n])]
        to = frame.schema[other].dataType.simpleString()
        for value in (ties[other][n] for n in rng.sample(rows, 3)):
            constant = counted([value], other, name) * len(cells)
            sides = [(f"`{name}`", counted(cells, name, other))]
            sides.append((f"CAST('{value}' AS {to})", constant))
            cases.append((rng.choice(list(SQL)), *rng.sample(sides, 2)))
    with configured(spark, {"spark.sql.ansi.enabled": ansi, **INTERPRETED}):
        found = columns_of(frame, [f"{a[0]} {SQL[op]} {b[0]}" for op, a, b in cases])
    for (op, a, b), answers in zip(cases, found, strict=True):
        assert answers == oracle.answers(op, a[1], b[1], "greatest"), (op, a[0], b[0])


def conformance_vectors():
    """Two numbers, and their order as CPython gives it, with NaN moved above every number."""
    readers = {"int": lambda text: int(Decimal(text)), "decimal": Decimal}
    for group in (ROOT / "datasets" / "conformance_order.txt").read_text().split("\n\n")[1:]:
        lines = [line.split() for line in group.splitlines()]
        numbers = [readers.get(kind, float)(text) for kind, text, *_ in lines]
        for a, line in zip(numbers, lines, strict=True):
            for b, mark in zip(numbers, line[3], strict=True):
                yield a, b, (a != a) - (b != b) if mark == "?" else (mark in ">)") - (mark in "<(")


def test_conformance_vectors(spark):
    """Each number goes into every type that holds it."""
    left, right, orders = zip(*conformance_vectors(), strict=True)
    distinct = {id(number): number for number in left}
    forms = {
        name: {key: held(number, to) for key, number in distinct.items()}
        for name, to in TYPES.items()
    }
    identities = {"a": list(map(id, left)), "b": list(map(id, right))}
    arrays = {
        f"{side}_{name}": pa.array([forms[name][key] for key in identities[side]], to)
        for side, (name, to) in product(identities, TYPES.items())
    }
    pairs = list(product(TYPES, repeat=2))
    tests = [f"int(exact_gt(a_{a}, b_{b})) - int(exact_lt(a_{a}, b_{b}))" for a, b in pairs]
    with configured(spark, {"spark.sql.codegen.wholeStage": "false"}):
        found = columns_of(frame_of(spark, arrays), tests)
    checked = 0
    for (a, b), answers in zip(pairs, found, strict=True):
        known = zip(
            arrays[f"a_{a}"].is_valid().to_pylist(),
            arrays[f"b_{b}"].is_valid().to_pylist(),
            orders,
            strict=True,
        )
        assert answers == [order if x and y else None for x, y, order in known], (a, b)
        checked += len(answers) - answers.count(None)
    assert checked > 50_000


@pytest.fixture(scope="module")
def prices(spark):
    cents = Decimal("0.05")
    columns = {
        "narrow": pa.array([cents], pa.decimal128(12, 2)),
        "wide": pa.array([cents], pa.decimal128(38, 30)),
        "above": pa.array([Decimal("0.050000000000000000000001")], pa.decimal128(38, 30)),
        "d": [0.05],
        "f": pa.array([0.05], pa.float32()),
        "id": [P + 1],
        "copy": [float(P)],
    }
    frame_of(spark, columns).coalesce(1).localCheckpoint().createOrReplaceTempView("prices")
    return spark.table("prices")


@ANSI
def test_a_literal_is_its_digits_or_the_nearest_float(spark, prices, ansi):
    forms = [
        "{x} = {n}",
        "{n} <=> {x}",
        "{x} IN (1, {n}, 2e0)",
        "{n} IN ({x}, id)",
        "{x} BETWEEN {n} AND {n}",
        "{n} BETWEEN {x} AND {x}",
        "nullif({x}, {n}) IS NULL",
    ]
    names = ["narrow", "wide", "above", "d", "f"]
    cases = [
        (form.format(x=x, n=n), x != "above")
        for form, x, n in product(forms, names, ["0.05", "5e-2"])
    ]
    cases += [(F.col(x) == 0.05, x != "above") for x in names]
    cases += [(f"{x} = 0.06 - 0.01", x != "above") for x in names]
    with configured(spark, {"spark.sql.ansi.enabled": ansi, **INTERPRETED}):
        found = columns_of(prices, [test for test, _ in cases])
    assert [
        str(test) for (test, right), [answer] in zip(cases, found, strict=True) if answer != right
    ] == []


def test_an_exponent_keeps_the_digits_that_were_typed(spark, prices):
    cases = {
        "above = 5.0000000000000000000001e-2": True,
        "narrow < 5.0000000000000000000001e-2": True,
        f"CAST({10**23} AS DECIMAL(38, 0)) = 1e23": True,
        f"CAST({10**23} AS DECIMAL(38, 0)) = double(1e23)": False,
        "f = double(0.05)": False,
    }
    assert (
        dict(zip(cases, spark.sql(f"SELECT {', '.join(cases)} FROM prices").first(), strict=True))
        == cases
    )
    query = f"SELECT f = :a, wide = :a, above = :a, {2**63}BD = :b FROM prices"
    assert spark.sql(query, {"a": 0.05, "b": 2.0**63}).first() == (True, True, False, True)


def test_a_price_equals_what_is_computed_from_it(spark, prices):
    for name in ("narrow", "wide"):
        middle = f"median({name}) OVER ()"
        top = f"(SELECT percentile_cont(1) WITHIN GROUP (ORDER BY {name}) FROM prices)"
        tests = f"{name} > {middle}, {name} < {middle}, {name} <= {top}, {name} >= {top}"
        assert spark.sql(f"SELECT {tests} FROM prices").first() == (False, False, True, True)


def test_casts_are_obeyed(spark, prices):
    rounded = [
        "double(id)",
        "CAST(id AS DOUBLE)",
        *(["id::double"] if RELEASE >= (4, 0) else []),
        *(["builtin.double(id)", "system.builtin.double(id)"] if RELEASE >= (4, 2) else []),
        "try_cast(id AS DOUBLE)",
        "float(id)",
    ]
    true = [*(f"{cast} = copy" for cast in rounded), F.col("id").cast("double") == F.col("copy")]
    false = [
        "id = copy",
        "float(id) = id",
        "above = d",
        "exact_eq(d, 0.05)",
    ]
    assert columns_of(prices, true + false) == [[True]] * len(true) + [[False]] * len(false)
    by_name = F.call_function("double", F.col("id")) == F.col("copy")
    inside = F.call_function("equal_null", F.col("id"), F.col("copy"))
    odd = "'\N{GRINNING FACE})' <> '' AND DOUBLE (id + length(')') - 1) = copy"
    assert columns_of(prices, [by_name, inside, odd]) == [[True], [False], [True]]
    query = "SELECT :a + 1, double(id) = copy, id = copy, id = :b FROM prices"
    assert spark.sql(query, {"a": 12345, "b": float(P)}).first()[1:] == (True, False, False)
    assert spark.sql("SELECT double(id) FROM prices INTERSECT SELECT copy FROM prices").count() == 1
    ids, copies = prices.select("id"), prices.select(F.col("copy").alias("id"))
    assert [side.intersect(copies).count() for side in (ids, ids.to(copies.schema))] == [0, 1]


def test_the_functions_are_native(spark, frame, ties):
    names = [name for name in SQL if name != "not_distinct"]
    a, b = "decimal_38_18", "double"
    tests = [F.expr(f"exact_{name}({a}, {b})") for name in names]
    tests += [getattr(xc.spark, name)(a, b) for name in names]
    expected = [oracle.answers(name, ties[a], ties[b], "greatest") for name in names] * 2
    for name, number in product(
        [a, b, "int64"], [P + 1, 0.1, Decimal("-0.5"), Decimal("1e30"), None]
    ):
        tests.append(xc.spark.le(name, number))
        expected.append([oracle.answer("le", cell, number, "greatest") for cell in ties[name]])
    assert "Python" not in plan_of(frame.select(*tests))
    with configured(spark, PLAIN | INTERPRETED):
        assert columns_of(frame, tests) == expected
    with pytest.raises(AnalysisException, match="exact_lt cannot take string and int"):
        spark.sql("SELECT exact_lt('1', 1)")


def test_join_and_filter_work_as_in_a_plain_session(frame, ties):
    a, b = "decimal_38_18", "double"
    joined = xc.spark.join(frame.select(a), frame.select(b), left_on=a, right_on=b)
    assert "Python" not in plan_of(joined)
    assert "NestedLoop" not in plan_of(joined)
    assert joined.count() == sum(x is not None and x == y for x, y in product(ties[a], ties[b]))
    above = [oracle.answer("gt", cell, P + 1, "greatest") for cell in ties[b]]
    assert xc.spark.filter(frame, b, ">", P + 1).count() == above.count(True)
