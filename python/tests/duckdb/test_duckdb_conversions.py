"""Conversions that DuckDB makes on its own: found by `check`, and guarded by `rewrite`."""

import random
from fractions import Fraction

import exactcmp as xc
import pytest
from duckdb_support import connect_for_rewriting
from sql_cases import exact_sql
from support import P

import duckdb

SETUP = f"""
    CREATE TABLE t AS SELECT 1 k, {P + 1}::BIGINT id, {P}::BIGINT fits, NULL::DOUBLE x,
        19.99::DECIMAL(38, 18) price, 0.125::DECIMAL(38, 30) fine, 1::DECIMAL(38, 2) coarse;
    CREATE TABLE target (k INT PRIMARY KEY, twice INT AS (2 * k), v DOUBLE, id BIGINT);
    INSERT INTO target VALUES (1, 0, 0);
    CREATE TABLE lists (v DOUBLE[]);
    CREATE MACRO either(a, b) AS coalesce(a, b);
"""


@pytest.fixture(scope="module", params=["macros", "extension"])
def connection(request):
    with connect_for_rewriting(request.param) as connection:
        xc.duckdb.register(connection)
        connection.execute(SETUP)
        yield connection


@pytest.fixture
def db(connection):
    connection.begin()
    yield connection
    connection.rollback()


@pytest.mark.parametrize(
    ("operation", "sql"),
    [
        ("coalesce", "SELECT either(x, {}) FROM t"),
        ("coalesce", "SELECT coalesce(x, {}) AS v, v + 1 FROM t"),
        ("coalesce", "SELECT coalesce(t.x, {0}), count(*) FROM t GROUP BY COALESCE(x, t.{0})"),
        ("coalesce", "SELECT coalesce(x, (SELECT max({}) FROM t)) FROM t"),
        ("coalesce", "SELECT coalesce([{}], [x]) FROM t"),
        ("CASE", "SELECT if(k = 1, {}, x) FROM t"),
        ("greatest", "SELECT greatest(x, {}, 0.5) FROM t"),
        ("list_value", "SELECT [x, {}] FROM t"),
        ("list_append", "SELECT list_append([x], {}) FROM t"),
        ("||", "SELECT [x] || [{}] FROM t"),
        ("lag", "SELECT lag(x, 1, {}) OVER (PARTITION BY k ORDER BY k) FROM t"),
        ("VALUES", "SELECT v FROM t, (VALUES (1, {}), (2, x)) s(n, v) ORDER BY n"),
        ("UNION", "SELECT x, NULL FROM t UNION ALL SELECT {}, DATE '2020-01-01' FROM t ORDER BY 1"),
        ("UNION", "SELECT k, x FROM t UNION ALL BY NAME SELECT {} AS x, k FROM t ORDER BY x"),
        ("UNION", "SELECT x, x, x FROM t UNION ALL SELECT fits z, {} a, fits m FROM t ORDER BY 1"),
        ("UPDATE", "UPDATE target SET v = e1 FROM (SELECT {} e1 FROM t) RETURNING v"),
        ("UNION", "SELECT 1e0 UNION SELECT 2 UNION SELECT {} FROM t ORDER BY 1"),
        (
            "UNION",
            "WITH RECURSIVE r(v) AS (SELECT 0e0 UNION ALL SELECT {} FROM t, r WHERE v = 0) FROM r",
        ),
        ("INSERT", "INSERT INTO target SELECT 2, {}, id FROM t RETURNING v, id"),
        ("INSERT", "INSERT INTO target BY NAME SELECT {} AS V, 2 AS k FROM t RETURNING v"),
        ("INSERT", "WITH c AS (FROM t) INSERT INTO target (v, k) SELECT {}, 2 FROM c RETURNING v"),
        ("INSERT", "INSERT INTO target VALUES (2, (SELECT {} FROM t), DEFAULT) RETURNING v"),
        ("INSERT", "INSERT INTO lists SELECT [{}] FROM t RETURNING v"),
        ("UPDATE", "UPDATE main.target g SET id = 5, v = t.{} FROM t RETURNING v"),
        ("UPDATE", "UPDATE target SET (id, v) = (5, t.{}) FROM t RETURNING v"),
        (
            "UPDATE",
            "INSERT INTO target SELECT 1, 0, {} FROM t "
            "ON CONFLICT DO UPDATE SET v = excluded.id RETURNING v",
        ),
    ],
)
def test_a_value_that_fits_passes_and_one_that_is_lost_fails(db, operation, sql):
    fitting, losing = sql.format("fits"), sql.format("id")
    found = xc.duckdb.check(db, losing)
    assert {(it.operation, it.is_conversion) for it in found} == {(operation, True)}
    assert "it converts BIGINT" in str(found[0])
    exact = xc.duckdb.rewrite(db, fitting)
    assert xc.duckdb.check(db, exact) == []
    expected = db.execute(fitting).fetchall(), db.description
    db.rollback(), db.begin()
    assert (db.execute(exact).fetchall(), db.description) == expected
    db.rollback(), db.begin()
    with pytest.raises(duckdb.Error, match=f"exactcmp: {P + 1} would be rounded to {P} in"):
        db.execute(xc.duckdb.rewrite(db, losing)).fetchall()


@pytest.mark.parametrize(
    "inner", ["SELECT coalesce(x, v) v FROM {}", "SELECT v FROM {} UNION ALL SELECT x FROM t"]
)
def test_a_row_that_an_inner_filter_rejects_is_not_converted(db, inner):
    db.execute(f"CREATE TABLE many AS SELECT {P} + n % 2 v, n, x FROM range(10) r(n), t")
    sql = f"SELECT count(*) FROM ({inner.format('many WHERE n % 2 = 0')}) WHERE v > 1e0"
    assert db.execute(xc.duckdb.rewrite(db, sql)).fetchall() == [(5,)]


def test_the_error_has_the_cast_that_cures_it(db):
    advice = r"in COALESCE\(x, id\). If rounding is meant, write (CAST\(id AS DOUBLE\))"
    with pytest.raises(duckdb.Error, match=advice):
        db.execute(xc.duckdb.rewrite(db, "SELECT coalesce(x, id) FROM t")).fetchall()


def test_the_cure_for_a_union_names_the_expression(db):
    sql = xc.duckdb.rewrite(db, "SELECT sum(id) FROM t UNION ALL SELECT x FROM t")
    with pytest.raises(duckdb.Error, match=r"write CAST\(sum\(id\) AS DOUBLE\)"):
        db.execute(sql).fetchall()


@pytest.mark.parametrize(
    "sql",
    [
        "INSERT INTO target VALUES (1, 1, 1) ON CONFLICT DO UPDATE SET v = v + excluded.v",
        "UPDATE target SET id = id + ? WHERE k::VARCHAR = ?",
        "SELECT coalesce(*COLUMNS(['fits', 'id'])) FROM t",
        "SELECT [x][id], (MAP {id: 1})[fits], [id] && [fits] FROM t",
        "SELECT sum(k * 9.99) > avg(k) FROM t",
    ],
)
def test_what_loses_nothing_is_no_finding(db, sql):
    assert xc.duckdb.check(db, sql) == []


@pytest.mark.parametrize(
    "expression",
    [
        "coalesce(price, price / 2)",
        "price > (SELECT avg(k) FROM t)",
        "sum(k * 9.99) > max(x) / 3",
        "sum(k) > avg(k)",
    ],
)
def test_only_a_sum_of_short_decimals_against_a_mean_is_excused(db, expression):
    assert len(xc.duckdb.check(db, f"SELECT {expression} FROM t")) == 1


@pytest.mark.parametrize(
    "search",
    [
        "list_has_any([id], [x])",
        "[id] @> [x]",
        "list_intersect([x], [id])",
        "map_contains(MAP {id: 1}, x)",
        "map_contains_value(MAP {1: id}, x)",
        "(MAP {x: 1})[id]",
    ],
)
def test_a_search_of_a_list_or_map_that_rounds_is_found_and_refused(db, search):
    assert len(xc.duckdb.check(db, f"SELECT {search} FROM t")) == 1
    with pytest.raises(ValueError, match=r"nested values|searches a map"):
        xc.duckdb.rewrite(db, f"SELECT {search} FROM t")


def test_the_cells_of_an_insert_are_not_converted_to_each_others_types(db):
    sql = f"INSERT INTO target VALUES (2, {2**60}, {P + 1}), (3, 0.5, 1e0) RETURNING v, id"
    assert xc.duckdb.rewrite(db, sql) == sql
    exact = xc.duckdb.rewrite(db, sql.replace(str(2**60), "(SELECT fits FROM t)"))
    assert db.execute(exact).fetchall() == [(float(P), P + 1), (0.5, 1)]


def test_a_common_decimal_type_may_not_drop_places(db):
    exact = xc.duckdb.rewrite(db, "SELECT coalesce(fine * 2, coarse)::DOUBLE FROM t")
    assert db.execute(exact).fetchall() == [(0.25,)]
    with pytest.raises(duckdb.Error, match=r"0.1250* would be rounded to 0.13"):
        db.execute(xc.duckdb.rewrite(db, "SELECT coalesce(fine, coarse) FROM t")).fetchall()


def test_greatest_and_least_lose_only_what_they_pick(db):
    sql = f"SELECT least(id, {P}e0), greatest(id, {P + 2}e0), greatest(price, x) FROM t"
    assert db.execute(xc.duckdb.rewrite(db, sql)).fetchall() == [(P, P + 2, 19.99)]


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("SELECT coalesce({'a': id}, {'a': x}) FROM t", "keep the members' types apart"),
        ("SELECT coalesce(*COLUMNS(['x', 'id'])) FROM t", "write them out"),
        ("INSERT INTO target VALUES (?, ?, ?)", r"type of \$2.*\$2::BIGINT for an integer"),
        ("UPDATE target SET v = v + ?", r"type of \$1"),
        ("SELECT coalesce(x, ?) FROM t", r"type of \$1"),
        ("COPY target FROM 'ids.parquet'", "write INSERT"),
        ("CREATE TABLE c (v DOUBLE); INSERT INTO c SELECT id FROM t", "earlier statement"),
    ],
)
def test_what_cannot_be_guarded_is_refused(db, sql, reason):
    with pytest.raises(ValueError, match=reason):
        xc.duckdb.rewrite(db, sql)


def test_parameters_are_checked_by_their_values(db):
    sql = "INSERT INTO target VALUES (?, ?, ?)"
    assert xc.duckdb.check(db, sql, [2, P, P + 1]) == []
    assert [it.text for it in xc.duckdb.check(db, sql, [2, P + 1, 0])] == ["INSERT INTO target (v)"]


@pytest.mark.parametrize(("digits", "float_type"), [(15, "DOUBLE"), (6, "FLOAT")])
def test_duckdb_converts_a_short_decimal_to_the_float_that_prints_as_it(db, digits, float_type):
    """This is why such a decimal needs no rewrite."""
    chance, top = random.Random(digits), 10**digits
    units = [1, top - 1, top // 10 + 1, *(chance.randrange(top) for _ in range(200))]
    for scale in range(digits + 1):
        values = [Fraction(it, 10**scale) for it in units]
        texts = list(map(exact_sql.digits_of, values))
        converted = f"SELECT unnest({texts})::DECIMAL({digits}, {scale})::{float_type}"
        floats = db.execute(converted).fetchall()
        assert [exact_sql.printed(it, float_type) for (it,) in floats] == values
    for width in (digits, digits + 1):
        sql = f"FROM t WHERE k::DECIMAL({width}, 1) = x::{float_type}"
        assert bool(xc.duckdb.check(db, sql)) == (width > digits)
