"""DuckDB's SQL functions against CPython and against the core, and relations in the reports."""

import math
import operator
import random
import runpy
from decimal import Decimal
from itertools import product

import exactcmp as xc
import oracle
import pyarrow as pa
import pytest
from duckdb_support import SQL_TYPES, connected, text
from support import INTEGER_RANGES, ROOT, P, near_tie_columns

import duckdb

# DuckDB 1.4 rounds a literal beyond 128 bits, and a parameter beyond 127, to a DOUBLE.
HAS_HUGE_LITERALS = not duckdb.__version__.startswith("1.")
SPECIALS = [math.nan, -math.nan, math.inf, -math.inf, -0.0, 2.0**63, -(2.0**63), 2.0**64, 2.0**127]


def connect(*arguments, **options):
    connection = duckdb.connect(*arguments, **options)
    xc.duckdb.register(connection)
    return connection


@pytest.fixture(scope="module", params=["macros", "extension"])
def db(request):
    with connected(request.param) as connection:
        yield connection


@pytest.fixture(scope="module", params=["macros", "lossless", "extension"])
def either_db(request):
    with connected(request.param) as connection:
        yield connection


def store(db, name, **columns):
    """Each column is a type and its values. They go in as text, so that nothing rounds them."""
    texts = {
        column: pa.array(map(text, values), pa.string()) for column, (_, values) in columns.items()
    }
    texts["n"] = pa.array(range(len(next(iter(texts.values())))), pa.int64())
    casts = ", ".join(
        f"{c}::{SQL_TYPES[type_name]} AS {c}" for c, (type_name, _) in columns.items()
    )
    db.register("texts", pa.table(texts))
    db.execute(f"CREATE OR REPLACE TABLE {name} AS SELECT n, {casts} FROM texts")


def edges(type_name):
    if type_name.startswith("float"):
        return SPECIALS
    return [0, *INTEGER_RANGES[type_name]] if type_name in INTEGER_RANGES else [0]


def pairs(left_type, right_type, rows):
    seed = random.Random(f"{left_type} {right_type}")
    ties = zip(*near_tie_columns(seed, left_type, right_type, rows=rows), strict=True)
    return tuple(map(list, zip(*ties, *product(edges(left_type), edges(right_type)), strict=True)))


def select(db, expressions, table="t"):
    rows = db.execute(f"SELECT {', '.join(expressions)} FROM {table} ORDER BY n").fetchall()
    return [list(column) for column in zip(*rows, strict=True)]


def check_pair(db, left_type, right_type, rows, names):
    left, right = pairs(left_type, right_type, rows)
    store(db, "t", a=(left_type, left), b=(right_type, right))
    calls = [f"exact_{name}(a, b)" for name in names]
    *answers, same_key = select(db, [*calls, "exact_key(a) = exact_key(b)"])
    for name, answer in zip(names, answers, strict=True):
        assert answer == oracle.answers(name, left, right, "greatest"), (name, right_type)
        assert answer == getattr(xc, name)(left, right, nan="greatest"), (name, right_type)
    assert same_key == oracle.answers("eq", left, right, "greatest"), right_type


@pytest.mark.parametrize("left_type", SQL_TYPES)
def test_every_pair_of_types(db, left_type):
    for right_type in SQL_TYPES:
        check_pair(db, left_type, right_type, 30, list(oracle.OPERATORS))


@pytest.mark.parametrize("wide", ["int128", "uint128", "bigint"])
def test_wide_integers_in_both_arrow_forms(either_db, wide):
    for other in ("int128", "uint128", "float64", "decimal128"):
        check_pair(either_db, wide, other, 60, ["lt", "eq"])


@pytest.mark.parametrize("type_name", ["int64", "uint128"])
def test_several_chunks(db, type_name):
    check_pair(db, type_name, "float64", 4500, ["le"])


@pytest.mark.parametrize("type_name", SQL_TYPES)
def test_exact_bigint(either_db, type_name):
    values = pairs(type_name, "int64", 60)[0]
    store(either_db, "t", x=(type_name, values))

    def fits(x):
        return x is not None and oracle.is_finite(x) and x == int(x) and -(2**63) <= x < 2**63

    assert select(either_db, ["exact_bigint(x)"]) == [[int(x) if fits(x) else None for x in values]]


CONSTANTS = {
    "9007199254740993": P + 1,
    "9007199254740992e0": float(P),
    "9223372036854775807": 2**63 - 1,
    "9223372036854775808e0": 2.0**63,
    "18446744073709551616e0": 2.0**64,
    "16777217": 2**24 + 1,
    "16777217e0": 2.0**24 + 1,
    "0.1": Decimal("0.1"),
    "1e-1": 0.1,
    str(2**200 + 1) if HAS_HUGE_LITERALS else f"'{2**200 + 1}'::BIGNUM": 2**200 + 1,
    "'nan'::DOUBLE": math.nan,
    "NULL": None,
}
NEAR_CONSTANTS = {
    "int64": [0, P, P + 1, P + 2, 2**63 - 1, None],
    "uint64": [P, P + 1, 2**63 - 1, 2**63, 2**63 + 1, 2**64 - 1],
    "float32": [oracle.nearest_float(0.1, "float32"), 2.0**24, float(P), 2.0**63, math.nan],
    "float64": [0.1, float(P), P + 2.0, 2.0**63, 2.0**200, -math.nan, None],
}


@pytest.mark.parametrize("type_name", NEAR_CONSTANTS)
def test_filters_against_constants(db, type_name):
    """The optimiser moves casts onto constants, and prunes by statistics."""
    values = NEAR_CONSTANTS[type_name]
    store(db, "t", x=(type_name, values))
    for (literal, constant), name in product(CONSTANTS.items(), ["eq", "le", "gt"]):
        kept = db.execute(f"SELECT n FROM t WHERE exact_{name}(x, {literal}) ORDER BY n").fetchall()
        wanted = [n for n, x in enumerate(values) if oracle.answer(name, x, constant, "greatest")]
        assert [n for (n,) in kept] == wanted, (name, literal)


def test_parameters_keep_their_own_types(db):
    db.execute("PREPARE greater AS SELECT exact_gt($1, $2)")
    for (a, left), (b, right) in product(list(CONSTANTS.items())[::3], CONSTANTS.items()):
        wanted = oracle.answer("gt", left, right, "greatest")
        assert db.execute(f"EXECUTE greater({a}, {b})").fetchall()[0] == (wanted,), (a, b)
    huge = 2**127 + 1 if HAS_HUGE_LITERALS else 2**127 - 1
    for a, b in product([P + 1, huge, Decimal("0.1"), None], [float(P), 2.0**127, 0.1]):
        assert db.execute("SELECT exact_gt(?, ?)", [a, b]).fetchall()[0] == (
            oracle.answer("gt", a, b),
        )


@pytest.mark.parametrize(
    ("value", "name"),
    [
        ("'1'", "VARCHAR"),
        ("true", "BOOLEAN"),
        ("DATE '2020-01-01'", "DATE"),
        ("TIMESTAMP '2020-01-01'", "TIMESTAMP"),
        ("INTERVAL 1 DAY", "INTERVAL"),
        ("uuid()", "UUID"),
        ("[1]", r"(INTEGER\[\]|LIST)"),
        ("union_value(n := 1)", "UNION"),
    ],
)
def test_other_types_are_refused(either_db, value, name):
    for call, message in [
        (f"exact_eq({value}, 1e0)", f"{name}.* with DOUBLE"),
        (f"exact_lt(1::BIGINT, {value})", f"BIGINT with {name}"),
        (f"exact_key({value})", name),
        (f"exact_bigint({value})", name),
    ]:
        with pytest.raises(duckdb.Error, match=message):
            either_db.execute(f"SELECT {call}").fetchall()


def test_common_types_never_leave_duckdb():
    db = connect()
    store(db, "t", a=("int64", [P, P + 1]), b=("float64", [0.5, float(P)]))
    query = "SELECT exact_bigint(b) FROM t WHERE exact_lt(a, b)"
    plan = db.execute(f"EXPLAIN (FORMAT json) {query}").fetchall()[0][1]
    assert "exactcmp_" not in plan and "error" not in plan


def test_odd_column_names(db):
    query = """SELECT exact_lt(b, a), exact_gt("a ""b"".c", x), exact_bigint("a ""b"".c")
        FROM (SELECT 2 AS a, 1.5 AS b, 9007199254740993 AS "a ""b"".c", 9007199254740992e0 AS x)"""
    assert db.execute(query).fetchall()[0] == (True, True, P + 1)


def test_registering_again_and_elsewhere(tmp_path):
    query, path = "SELECT exact_eq(0.1, 1e-1), exact_eq(0.5, 5e-1)", str(tmp_path / "ids.duckdb")
    with connect(path) as first:
        xc.duckdb.register(first)
        with connect(path) as second, first.cursor() as cursor:
            xc.duckdb.register(cursor)
            assert second.execute(query).fetchall() == [(False, True)]
            assert cursor.execute(query).fetchall() == [(False, True)]
        assert first.execute(query).fetchall() == [(False, True)]
    with duckdb.connect(path, read_only=True) as read_only:
        with pytest.raises(duckdb.CatalogException):
            read_only.execute(query)
        xc.duckdb.register(read_only)
        assert read_only.execute(query).fetchall() == [(False, True)]


@pytest.mark.parametrize(
    ("condition", "left_type", "right_type"),
    [
        ("exact_key(l.x) = exact_key(r.x)", "int64", "float64"),
        ("exact_key(l.x) = exact_key(r.x)", "float32", "float64"),
        ("exact_key(l.x) = exact_key(r.x)", "decimal128", "float64"),
        ("exact_key(l.x) = exact_key(r.x)", "uint128", "bigint"),
        ("l.x = exact_bigint(r.x)", "int64", "float64"),
        ("l.x = exact_bigint(r.x)", "int64", "decimal128"),
    ],
)
def test_joins_are_exact_hash_joins(db, condition, left_type, right_type):
    left, right = pairs(left_type, right_type, 50)
    store(db, "l", x=(left_type, left))
    store(db, "r", x=(right_type, right))
    inner = [
        (i, j)
        for (i, a), (j, b) in product(enumerate(left), enumerate(right))
        if oracle.answer("eq", a, b, "greatest")
    ]
    paired = [set(map(operator.itemgetter(side), inner)) for side in (0, 1)]
    left_alone = [(i, None) for i in range(len(left)) if i not in paired[0]]
    right_alone = [(None, j) for j in range(len(right)) if j not in paired[1]]
    for how, wanted in {
        "INNER": inner,
        "LEFT": inner + left_alone,
        "FULL": inner + left_alone + right_alone,
        "SEMI": [(i, None) for i in paired[0]],
        "ANTI": left_alone,
    }.items():
        other = "NULL" if how in ("SEMI", "ANTI") else "r.n"
        query = f"SELECT l.n, {other} FROM l {how} JOIN r ON {condition}"
        assert sorted(db.execute(query).fetchall(), key=repr) == sorted(wanted, key=repr), how
        assert "HASH_JOIN" in db.execute(f"EXPLAIN (FORMAT json) {query}").fetchall()[0][1], how


@pytest.mark.parametrize("type_name", ["int128", "uint128", "bigint"])
def test_relations_of_wide_integers(either_db, type_name):
    values = pairs(type_name, "float64", 40)[0]
    store(either_db, "t", x=(type_name, values))
    relation = either_db.sql("SELECT n, x, n = 0 AS first FROM t ORDER BY n")
    rows = range(len(values))
    xc.assert_frame_equal(relation, {"n": rows, "x": values, "first": [n == 0 for n in rows]})
    present = [value for value in values if value is not None]
    column = xc.audit(relation)["columns"]["x"]
    assert column["distinct"] == len(set(present))
    changed = sum(oracle.nearest_float(value, "float64") != value for value in present)
    assert column["changed_by_float64"] == changed


def test_two_queries_on_one_connection(db):
    ids = db.sql(f"SELECT range AS n, range + {P} AS id FROM range(5000)")
    copy = "SELECT range AS n, (range + 9007199254740992)::DOUBLE AS id FROM range(5000)"
    for right in (db.sql(copy), db.sql(copy).pl(lazy=True)):
        column = xc.diff(ids, right, on="n")["columns"]["id"]
        assert (column["equal"], column["rounded"], column["different"]) == (2500, 2500, 0)
    assert xc.diff(ids, ids)["columns"]["id"]["equal"] == 5000


@pytest.mark.parametrize("value", ["TIMETZ '01:00:00+02'", "[1::UHUGEINT]", "{'a': 1::UHUGEINT}"])
def test_types_that_arrow_would_change_are_refused(db, value):
    relation = db.sql(f"SELECT {value} AS x")
    with pytest.raises(TypeError, match="cast it to VARCHAR"):
        xc.diff(relation, relation)
    # An audit reads nested numbers, so it must refuse those too. A time has no number to misread.
    if "UHUGEINT" in value:
        with pytest.raises(TypeError, match="cast it to VARCHAR"):
            xc.audit(relation)
    else:
        assert xc.audit(relation)["not_numeric"] == ["x"]


def test_example(capsys):
    runpy.run_path(str(ROOT / "examples" / "duckdb_ids.py"), run_name="__main__")
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines == [
        "filter, DuckDB: ['Ada', 'Bob']",
        "filter, exact: ['Ada']",
        "join, DuckDB: ['Ada', 'Bob']",
        "join, exact: ['Ada']",
    ]
