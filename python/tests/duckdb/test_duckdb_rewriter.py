"""The rewriter's own workings: what it evaluates, what it prints, and how its work grows."""

import exactcmp as xc
import pandas as pd
import pytest
from duckdb_support import connect_for_rewriting
from exactcmp.duckdb._rewrite.database.binder import Binder
from exactcmp.duckdb._rewrite.syntax import printing
from support import P

SETUP = f"""
    CREATE TABLE t AS SELECT {P + 1}::BIGINT id, {P}::DOUBLE x, 19.99::DECIMAL(9, 2) price,
        19.99::DECIMAL(38, 2) total, 0.1::FLOAT f, 0.05::DOUBLE rate;
    CREATE VIEW rates AS SELECT 0.05 AS r;
    CREATE MACRO the_rate() AS 0.05;
    SET VARIABLE rate = 0.05;
"""


@pytest.fixture(params=["macros", "extension"])
def db(request):
    with connect_for_rewriting(request.param) as connection:
        connection.execute(SETUP)
        yield connection


def run(db, sql, *parameters):
    return db.execute(xc.duckdb.rewrite(db, sql), parameters).fetchall()


@pytest.mark.parametrize(
    "condition",
    [
        "rate = (SELECT r FROM rates)",
        "rate = the_rate()",
        "rate = getvariable('rate')",
        "total = (SELECT x FROM frame)",
        "total IN [19.99e0]",
        "(total, f) = (19.99::DOUBLE, 0.1)",
        "total >= ALL (SELECT x FROM frame) AND total <= ANY (SELECT x FROM frame)",
        "price = ?::DOUBLE AND total = $1::DOUBLE",
    ],
)
def test_a_float_counts_as_it_prints_wherever_it_came_from(db, condition):
    db.register("frame", pd.DataFrame({"x": [19.99]}))
    parameters = [19.99] * ("?" in condition)
    assert run(db, f"SELECT 1 FROM t WHERE {condition}", *parameters) == [(1,)]


def test_a_wide_decimal_keeps_its_hash_join_and_its_bounds(db, tmp_path):
    db.execute(f"COPY t TO '{tmp_path}/t.parquet'")
    for sql, step in (
        ("FROM t a JOIN t b ON a.total = b.x", "HASH_JOIN"),
        ("FROM t WHERE total NOT IN (SELECT x FROM t)", "HASH_JOIN"),
        ("SELECT total FROM t INTERSECT SELECT x FROM t", "HASH_JOIN"),
        (f"FROM '{tmp_path}/t.parquet' WHERE total < 1234567890123456.75::DOUBLE", '"Filters"'),
    ):
        assert (exact := xc.duckdb.rewrite(db, sql)) != sql
        db.execute("SET disabled_optimizers = 'statistics_propagation'")
        assert step in db.sql(f"EXPLAIN (FORMAT JSON) {exact}").fetchall()[0][1]


def test_a_finding_names_the_float_that_makes_two_integers_round(db):
    (found,) = xc.duckdb.check(db, "FROM t WHERE id IN (id + 1, x)")
    assert (found.left_type, found.right_type) == ("BIGINT", "DOUBLE")


@pytest.mark.parametrize("condition", ["nx() BETWEEN x AND x", "nx() IN (x, 7)", "nx() < x"])
def test_a_volatile_macro_is_called_once_for_each_row(db, condition):
    db.execute("CREATE SEQUENCE s; CREATE MACRO nx() AS nextval('s')")
    run(db, f"FROM (SELECT n::DOUBLE + 1 AS x FROM range(5) r(n)) WHERE {condition}")
    assert db.execute("SELECT currval('s')").fetchall() == [(5,)]


def test_a_cross_join_keeps_its_place(db):
    sql = (
        "SELECT count(*) FROM range(3) days CROSS JOIN range(2) users(id) "
        "RIGHT JOIN (VALUES (1e0), (7e0)) pay(uid) ON id = uid"
    )
    assert xc.duckdb.rewrite(db, sql) != sql
    assert run(db, sql) == db.execute(sql).fetchall() == [(4,)]


def test_a_fault_in_the_printer_is_a_refusal(db, monkeypatch):
    call = printing.call_json_function

    def faulty(function, argument):
        text = call(function, argument)
        return text.replace("LEFT JOIN", "INNER JOIN") if "deserialize" in function else text

    monkeypatch.setattr(printing, "call_json_function", faulty)
    with pytest.raises(ValueError, match="means something else"):
        xc.duckdb.rewrite(db, "FROM t a LEFT JOIN t b ON a.id = b.x")


@pytest.mark.parametrize("source", ["t", "'t.csv'", "frame"])
@pytest.mark.parametrize(
    ("piece", "separator", "whole"),
    [
        ("id + {n} = x", ", ", "SELECT {} FROM {source}"),
        ("SELECT coalesce(x, id + {n}) FROM {source}", " UNION ALL ", "{}"),
        ("(SELECT count(*) FROM {source} a JOIN {source} b USING (id))", ", ", "SELECT {}"),
    ],
)
def test_a_larger_query_takes_binding_in_proportion(
    db, monkeypatch, tmp_path, source, piece, separator, whole
):
    monkeypatch.chdir(tmp_path)
    frame = db.sql("FROM t").df()  # noqa: F841
    db.execute("COPY t TO 't.csv'")
    bind, binds = Binder._bind, []
    monkeypatch.setattr(Binder, "_bind", lambda *args: binds.append(len(args[1])) or bind(*args))
    counts = []
    for size in (4, 20):
        pieces = (piece.format(n=n, source=source) for n in range(size))
        binds.clear()
        found = xc.duckdb.check(db, whole.format(separator.join(pieces), source=source))
        assert len(found) == size * ("{n}" in piece)
        counts.append(sum(binds))
    assert counts[1] < 6 * counts[0]


def test_a_long_sum_is_accepted(db):
    assert run(db, f"SELECT id{' + 0' * 300} > x FROM t") == [(True,)]


def test_nested_forms_grow_in_proportion(db):
    nested = [f"SELECT {'least(id, ' * n}x{')' * n} FROM t" for n in (4, 8)]
    short, long = (len(xc.duckdb.rewrite(db, sql)) for sql in nested)
    assert long < 4 * short
    assert run(db, nested[1]) == [(P,)]
