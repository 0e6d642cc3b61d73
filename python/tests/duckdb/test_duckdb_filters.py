"""The guide's filter recipe on every type, and NaN that Parquet's statistics leave out."""

import doctest
import math
import re
from decimal import Decimal
from itertools import product

import exactcmp as xc
import oracle
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from duckdb_support import SQL_TYPES, connected, text
from row_groups import destroy_group, write_groups_of_two
from support import INTEGER_RANGES, ROOT, P

import duckdb

WORDS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
NAN = math.nan


@pytest.fixture(scope="module", params=["macros", "extension"])
def db(request):
    with connected(request.param) as connection:
        yield connection


@pytest.fixture(scope="module")
def condition():
    guide = (ROOT / "docs/duckdb.md").read_text(encoding="utf-8")
    block = re.search(r">>> WORDS = .*?(?=>>> db)", guide, re.DOTALL)[0]
    names = {"xc": xc}
    for example in doctest.DocTestParser().get_examples(block):
        exec(example.source, names)
    return names["condition"]


def check(db, source, cases):
    """Each case is a condition and its answer for each row."""
    listed = db.sql(f"SELECT {', '.join(sql for sql, _ in cases)} FROM {source} ORDER BY row")
    for (sql, answers), found in zip(cases, zip(*listed.fetchall(), strict=True), strict=True):
        assert list(found) == answers, sql
    for sql, answers in cases:
        kept = db.sql(f"SELECT row FROM {source} WHERE {sql} ORDER BY row").fetchall()
        assert kept == [(row,) for row, answer in enumerate(answers) if answer], sql


def answers(op, cells, value):
    return oracle.answers(WORDS[op], cells, [value] * len(cells), "greatest")


COLUMNS = [
    *((name, SQL_TYPES[name], list(ends)) for name, ends in INTEGER_RANGES.items() if "8" in name),
    *((name, SQL_TYPES[name], list(INTEGER_RANGES[name])) for name in ("int64", "uint64")),
    ("bigint", "BIGNUM", [-(2**200), 2**200 + 1]),
    ("float32", "FLOAT", [-math.inf, 0.10000000149011612, NAN]),
    ("float64", "DOUBLE", [5e-324, float(P), NAN]),
    ("decimal(4, 1)", "DECIMAL(4, 1)", [Decimal("-999.9"), Decimal("999.9")]),
    ("decimal(38, 0)", "DECIMAL(38, 0)", [Decimal("9" * 38)]),
    ("decimal(38, 38)", "DECIMAL(38, 38)", [Decimal("1E-38"), Decimal("0." + "9" * 38)]),
]


@pytest.mark.parametrize(("dtype", "sql_type", "ends"), COLUMNS, ids=[c[0] for c in COLUMNS])
def test_the_recipe_on_the_ends_of_each_type(db, condition, dtype, sql_type, ends):
    cells = [*ends, 0, None]
    db.register("texts", pa.table({"row": range(len(cells)), "x": list(map(text, cells))}))
    db.execute(f"CREATE OR REPLACE TABLE ends AS SELECT row, x::{sql_type} AS x FROM texts")
    cases = [
        (condition("x", sql_type, dtype, op, value), answers(op, cells, value))
        for op, value in product(WORDS, [*ends, 0, 0.1, -1000, 10**38, math.inf])
    ]
    check(db, "ends", cases)


@pytest.fixture(
    params=[
        ("pyarrow", "float64", [2, 2, NAN]),
        ("pyarrow", "float32", [2, 2, NAN, 1, NAN, 3, 7, None, 9, NAN, NAN, NAN]),
        ("polars", "float64", [2, 2, NAN, 1, NAN, 3, 7, None, 9, NAN, NAN, NAN]),
    ],
    ids=["one group", "pyarrow", "polars"],
)
def stored(request, tmp_path):
    writer, dtype, cells = request.param
    table = pa.table({"row": range(len(cells)), "x": pa.array(cells, dtype)})
    path = tmp_path / "nan.parquet"
    if writer == "polars":
        pl.from_arrow(table).write_parquet(path, row_group_size=3)
    else:
        pq.write_table(table, path, row_group_size=3)
    return f"'{path}'", dtype, table["x"].to_pylist()


def test_statistics_hide_no_nan_from_the_functions_or_the_recipe(db, condition, stored):
    source, dtype, cells = stored
    values = {"2": 2, "50::BIGINT": 50, "2.0": 2, "2::UHUGEINT": 2, "'nan'::DOUBLE": NAN}
    cases = [("exact_bigint(x) IS NULL", [cell is None or cell != cell for cell in cells])]
    for op, word in WORDS.items():
        for sql, value in values.items():
            cases.append((f"exact_{word}(x, {sql})", answers(op, cells, value)))
        cases.append(
            (f"exact_{word}(50, x)", oracle.answers(word, [50] * len(cells), cells, "greatest"))
        )
        for value in (2, 50, NAN):
            sql = condition("x", SQL_TYPES[dtype], dtype, op, value)
            expected = answers(op, cells, value)
            negated = [None if answer is None else not answer for answer in expected]
            cases += [(sql, expected), (f"NOT ({sql})", negated)]
    check(db, source, cases)


def test_statistics_hide_no_nan_from_joins(db, stored):
    source, _, cells = stored
    other = "(VALUES (2e0), ('nan'::DOUBLE)) AS other(y)"
    twos = [(row,) for row, cell in enumerate(cells) if cell == 2]
    both = [(row,) for row, cell in enumerate(cells) if cell == 2 or cell != cell]
    for on, expected in {
        "exact_key(x) = exact_key(y)": both,
        "exact_eq(x, y)": both,
        "exact_bigint(x) = exact_bigint(y)": twos,
    }.items():
        for join in ("JOIN", "SEMI JOIN"):
            query = f"SELECT row FROM {source} {join} {other} ON {on} ORDER BY row"
            assert db.sql(query).fetchall() == expected, query


@pytest.mark.parametrize(
    ("arrow_type", "sql_type", "dtype"),
    [
        (pa.int64(), "BIGINT", "int64"),
        (pa.float64(), "DOUBLE", "float64"),
        (pa.decimal128(9, 2), "DECIMAL(9, 2)", "decimal(9, 2)"),
    ],
)
def test_the_recipe_skips_row_groups(db, condition, tmp_path, arrow_type, sql_type, dtype):
    path = tmp_path / "rows.parquet"
    write_groups_of_two(path, pa.array([8, 9, 1, 2], arrow_type))
    destroy_group(path, 0)
    query = f"SELECT row FROM '{path}' WHERE "
    assert db.sql(query + condition("x", sql_type, dtype, "<", 1.5)).fetchall() == [(2,)]
    with pytest.raises(duckdb.Error):
        db.sql(query + condition("x", sql_type, dtype, ">", 1.5)).fetchall()
