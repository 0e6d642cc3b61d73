"""`check` and `rewrite`, form by form."""

import math

import exactcmp as xc
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from duckdb_support import HAS_EXTENSION, connect_for_rewriting
from support import P

SETUP = f"""
    CREATE TABLE a AS SELECT n::INT n, i::BIGINT i, {P}::DOUBLE f, i::BIGINT k,
        0.05::DECIMAL(38, 20) d, 0.1::FLOAT g, 'x' t
        FROM (VALUES (0, {P}), (1, {P + 1})) v(n, i);
    CREATE TABLE b AS SELECT {P}::DOUBLE k, 7 m;
    CREATE VIEW same(number) AS SELECT n FROM a WHERE i = f;
    CREATE SCHEMA s; CREATE TABLE s.b AS SELECT n, i AS m, f FROM a;
    CREATE VIEW s.inner_view AS SELECT n FROM b WHERE m = f;
    CREATE MACRO alike(x, y) AS x = y;
    CREATE MACRO near(x, y := 1) AS x = y;
    CREATE MACRO rows_at(x) AS TABLE SELECT n FROM a WHERE i = x;
"""


@pytest.fixture(scope="module", params=["macros", "extension"])
def db(request):
    with connect_for_rewriting(request.param) as connection:
        connection.execute(SETUP)
        yield connection


# Each is wrong as it stands, and gives just the row 0 once exact. ^ marks the finding.
FIRST_ROW = [
    ("=", "SELECT n FROM a WHERE 'é' <> t AND ^i = f"),
    ("<=", f"SELECT n FROM a WHERE ^i <= {P}e0"),
    ("IN", "SELECT n FROM a WHERE ^i IN (f, 3)"),
    ("IN", f"SELECT n FROM a WHERE ^i IN ({P}, 0.5e0)"),
    ("IN", "SELECT n FROM a WHERE ^i IN (SELECT k FROM b)"),
    ("IN", "SELECT n FROM a WHERE ^i IN [f]"),
    ("IN", "SELECT n FROM a WHERE ^i = ANY([f])"),
    ("IN", "SELECT n FROM a WHERE ^(i, 7) IN (SELECT k, m FROM b)"),
    ("=", "SELECT n FROM a WHERE ^(i, 7) = (f, 7)"),
    ("BETWEEN", "SELECT n FROM a WHERE ^i BETWEEN 0 AND f"),
    ("CASE", "SELECT n FROM a WHERE CASE ^i WHEN f THEN true END"),
    ("NULLIF", "SELECT n FROM a WHERE ^nullif(i, f) IS NULL"),
    ("NULLIF", "SELECT n FROM a WHERE ^a.i.nullif(f) IS NULL"),
    ("USING", "SELECT n FROM a ^JOIN b USING (k) ORDER BY ALL"),
    ("USING", "SELECT n AS k FROM a ^JOIN b USING (k) ORDER BY -k"),
    ("IS NOT DISTINCT FROM", "SELECT n FROM a WHERE ^i IS NOT DISTINCT FROM f"),
    ("ANY", "SELECT n FROM a WHERE ^i <= ANY (SELECT k FROM b)"),
    ("ALL", "SELECT n FROM a WHERE ^i = ALL (SELECT k FROM b)"),
    ("=", "SELECT n FROM a WHERE EXISTS (FROM b WHERE EXISTS (SELECT 1 WHERE ^b.k = i))"),
    ("=", "SELECT n FROM a WHERE ^i = (SELECT max(k) FROM b)"),
    ("=", "WITH c AS (SELECT n, ^i = f AS hit FROM a) SELECT n FROM c WHERE hit"),
    ("=", "SELECT n FROM (SELECT n, f AS x, ^i = x AS hit FROM a) WHERE hit"),
    ("=", "SELECT n FROM a WHERE list_filter([i], lambda x: ^x = f) <> []"),
    ("USING", "SELECT n FROM a ^JOIN b USING (k) WHERE k > 0"),
    ("NATURAL", "SELECT n FROM a ^NATURAL JOIN b"),
    ("<=", "SELECT n FROM a ASOF JOIN b ON ^a.k <= b.k"),
    ("USING", "SELECT n FROM b ^ASOF JOIN (FROM a ORDER BY n) USING (k) UNION SELECT 0"),
    ("INTERSECT", "SELECT n FROM (SELECT n, i FROM a ^INTERSECT SELECT n, f FROM a)"),
    ("INTERSECT", "SELECT n FROM (SELECT n, i FROM a ^INTERSECT ALL SELECT n, f FROM a)"),
    ("=", "FROM ^same"),
    ("=", "WITH b AS (SELECT 1) FROM ^s.inner_view"),
    ("=", "SELECT n FROM a WHERE ^alike(i, f)"),
    ("=", f"FROM ^rows_at({P}::DOUBLE)"),
]


@pytest.mark.parametrize(("operation", "marked"), FIRST_ROW)
def test_a_form_is_found_and_fixed(db, operation, marked):
    sql = marked.replace("^", "")
    found = xc.duckdb.check(db, sql)
    assert [(f.operation, f.position) for f in found] == [(operation, marked.index("^"))]
    exact = xc.duckdb.rewrite(db, sql)
    assert db.sql(exact).fetchall() == [(0,)]
    assert db.sql(exact).columns == db.sql(sql).columns
    assert "ASOF" in sql or db.sql(sql).fetchall() != [(0,)]


@pytest.mark.parametrize(
    "sql",
    [
        "from a /* as it /* was */ ; */ where i = k and n = f and f > 0.1 and g = 0.1 and i < 1e3",
        "FROM a WHERE i::DOUBLE = f AND t = ? AND t LIKE ? AND n = ?::DOUBLE LIMIT ?",
        "FROM a WHERE f IN (0.1, 2) AND f = CASE WHEN n = 0 THEN 0.1 ELSE 0.2 END AND f IN [0.1]",
        "FROM a JOIN a c USING (k); SELECT 1 INTERSECT SELECT 1e0; SET threads = 1",
        "WITH same AS (SELECT 1) FROM same",
        "INSERT INTO b VALUES (DEFAULT, ?); CREATE TABLE c (x INT); DROP VIEW same",
        "",
    ],
)
def test_a_query_with_nothing_to_fix_comes_back(db, sql):
    assert xc.duckdb.check(db, sql) == []
    assert xc.duckdb.rewrite(db, sql) == sql


def test_no_branch_is_pruned_and_nothing_runs(db):
    sql = "SELECT error('ran'), CASE WHEN false THEN i = f END FROM a WHERE false AND d < g LIMIT 0"
    found = [(f.text, f.left_type, f.right_type) for f in xc.duckdb.check(db, sql)]
    assert found == [("i = f", "BIGINT", "DOUBLE"), ("d < g", "DECIMAL(38,20)", "FLOAT")]
    assert len(xc.duckdb.check(db, "SELECT COLUMNS('^[nid]$') = f FROM a")) == 2


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("d = 5e-2", True),
        ("d = 0.05::DOUBLE", True),
        ("d = 0.05::FLOAT", True),
        ("d = nextafter(0.05::DOUBLE, 1)", False),
        ("d = 0.05000000000000000001e0", False),
        ("g IN (0.1, f)", True),
        ("g = 0.10000000149011611939", True),
        ("f = 9007199254740992.9", True),
        (f"f = {P + 1}", False),
        (f"f IN ({P + 1}, NULL)", None),
        ("d IN (SELECT 0::DECIMAL(38, 0))", False),
    ],
)
def test_literals(db, test, expected):
    exact = xc.duckdb.rewrite(db, f"SELECT {test} FROM a WHERE n = 0")
    assert db.sql(exact).fetchall() == [(expected,)]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT i = f, (SELECT i < 1e17), 1e0, count(*) FROM a GROUP BY a.i = f, i",
        "FROM a FULL JOIN b USING (k) LEFT JOIN b c USING (k) ORDER BY k",
        "SELECT * EXCLUDE (t) REPLACE (k + 1 AS m), k, b.* FROM a RIGHT JOIN b USING (k)",
    ],
)
def test_names_and_types_stay(db, sql):
    exact = xc.duckdb.rewrite(db, sql)
    assert exact != sql
    assert db.sql(exact).description == db.sql(sql).description


@pytest.mark.parametrize(
    ("sql", "after", "expected"),
    [
        ("CREATE TABLE c AS SELECT n FROM a WHERE i = f", "FROM c", [(0,)]),
        ("INSERT INTO b (m) SELECT n FROM a WHERE i = f", "SELECT m FROM b", [(7,), (0,)]),
        ("WITH c AS (FROM same) INSERT INTO b (m) FROM c", "SELECT m FROM b", [(7,), (0,)]),
        ("UPDATE a SET t = i = f, n = 5 WHERE i > f", "SELECT t FROM a", [("x",), ("false",)]),
        ("UPDATE a SET n = m FROM b WHERE i = b.k", "SELECT n FROM a", [(7,), (1,)]),
        ("DELETE FROM a USING same WHERE n = number", "SELECT n FROM a", [(1,)]),
        ("DELETE FROM a WHERE i = f RETURNING i < f", "SELECT n FROM a", [(1,)]),
        (
            "WITH c AS MATERIALIZED (FROM b) DELETE FROM a WHERE i IN (SELECT k FROM c)",
            "SELECT n FROM a",
            [(1,)],
        ),
        ("COPY same TO 'c.csv' (header true)", "FROM 'c.csv'", [(0,)]),
        ("SELECT 1; COPY (SELECT n FROM a WHERE i = f) TO 'c.csv'", "FROM 'c.csv'", [(0,)]),
    ],
)
def test_statements(db, tmp_path, monkeypatch, sql, after, expected):
    monkeypatch.chdir(tmp_path)
    xc.duckdb.register(db)
    db.begin()
    try:
        assert xc.duckdb.check(db, sql)
        db.execute(xc.duckdb.rewrite(db, sql))
        assert db.sql(after).fetchall() == expected
    finally:
        db.rollback()


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT sum(({})::INT) OVER (ORDER BY n ROWS 1 PRECEDING EXCLUDE CURRENT ROW) FROM a",
        "SELECT list(n ORDER BY {}, n), max(t COLLATE nocase) FROM a TABLESAMPLE 2 ROWS",
        "FROM (FROM a SELECT n, t, i, f) PIVOT (sum(({})::INT) FOR n IN (0, 1 AS one))",
    ],
)
def test_syntax_that_no_rule_looks_at_is_searched_and_kept(db, sql):
    exact = xc.duckdb.rewrite(db, sql.format("i > f"))
    assert "exact_gt" in exact
    assert db.sql(exact).fetchall() == db.sql(sql.format("i > f::BIGINT")).fetchall()


def test_an_operand_that_is_itself_made_exact(db):
    exact = xc.duckdb.rewrite(db, "SELECT nullif(i, f) > f FROM a ORDER BY n")
    assert db.sql(exact).fetchall() == [(None,), (True,)]


def test_parameters(db):
    sql = "SELECT n FROM a WHERE t = ? AND i = ?"
    assert xc.duckdb.check(db, sql, ["x", P]) == []
    assert [f.position for f in xc.duckdb.check(db, sql, ["x", float(P)])] == [sql.index("i =")]
    assert db.execute(xc.duckdb.rewrite(db, f"{sql}::DOUBLE"), ["x", P]).fetchall() == [(0,)]


@pytest.mark.parametrize(
    ("marked", "reason"),
    [
        ("FROM a WHERE t = ? AND i = ^?", r"type of \$2"),
        ("FROM a, (SELECT ^$x AS x) WHERE i = x", r"type of \$x"),
        ("FROM a WHERE ^near(f)", "defaults"),
        ("FROM ^query('FROM same')", "not in the text"),
        ("ALTER TABLE a ALTER k TYPE DOUBLE; ^FROM a WHERE i = k", "earlier statement"),
        ("^MERGE INTO a USING b ON i = b.k WHEN MATCHED THEN DELETE", "MERGE"),
        ("CREATE TABLE c (i BIGINT, f DOUBLE, CHECK (i ^< f))", "definition"),
        ("SELECT 1; ^FROM absent WHERE i = f", "absent"),
        ("^SELEC 1", "syntax"),
        ("FROM a WHERE ^[i] = [f]", "nested"),
        ("FROM a WHERE ^(i, 1) < (f, 1)", "only for equality"),
        ("FROM a ASOF JOIN b ON ^d >= b.k", "ordered key"),
    ],
)
def test_an_error_names_the_place(db, marked, reason):
    # DuckDB 1.4 places a list at its first item.
    at = marked.index("^")
    with pytest.raises(ValueError, match=rf"position ({at}|{at + 1})\): .*{reason}"):
        xc.duckdb.rewrite(db, marked.replace("^", ""))


def test_joins_stay_hash_joins(db):
    exact = xc.duckdb.rewrite(db, "FROM a JOIN b ON i = b.k")
    assert "i = exact_bigint(b.k)" in exact
    for sql in (exact, "FROM a LEFT JOIN b USING (k)", "FROM a WHERE i NOT IN (SELECT k FROM b)"):
        assert (
            "HASH_JOIN"
            in db.sql(f"EXPLAIN (FORMAT JSON) {xc.duckdb.rewrite(db, sql)}").fetchall()[0][1]
        )


def test_parquet_filters_reach_the_scan_and_keep_nan(db, tmp_path):
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"i": [0, P, P + 1], "f": [float(P), float(P), math.nan]}), path)
    exact = xc.duckdb.rewrite(db, f"FROM '{path}' WHERE i > {P}e0")
    assert '"Filters"' in db.sql(f"EXPLAIN (FORMAT JSON) {exact}").fetchall()[0][1]
    for test in (f"f > {P + 1}", f"NOT f < {P + 1}", f"f NOT IN ({P}, {P + 1})"):
        exact = xc.duckdb.rewrite(db, f"SELECT i FROM '{path}' WHERE {test}")
        assert db.sql(exact).fetchall() == [(P + 1,)], test


def test_data_frames_are_found(db):
    frame = pd.DataFrame({"i": [1], "f": [1.0]})
    db.register("registered", frame)
    assert len(xc.duckdb.check(db, "FROM frame x, registered y WHERE x.i = y.f")) == 1


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT x = y, count(*) FROM {} GROUP BY ALL HAVING x = y",
        "SELECT x > y AS z, count(*) FROM {} GROUP BY 1 HAVING x > y",
        "SELECT x > y AS z, count(*) FROM {} GROUP BY z ORDER BY x > y",
        "SELECT y / 10 FROM {} EXCEPT SELECT 0.3 ORDER BY 1",
        "SELECT 0.3 AS z INTERSECT SELECT y / 10 FROM {}",
        "SELECT x FROM {} WHERE y / 10 = if(x > 0, 0.3, 0.4) AND y / 10 = abs(-0.3)",
    ],
)
def test_what_nothing_rounds_keeps_its_answer(db, sql):
    sql = sql.format("(VALUES (5::BIGINT, 5::DOUBLE), (3, 3), (4, 1)) t(x, y)")
    assert db.sql(xc.duckdb.rewrite(db, sql)).fetchall() == db.sql(sql).fetchall() != []


@pytest.mark.skipif(not HAS_EXTENSION, reason="DuckDB 1.4 has no such function")
def test_an_operator_called_by_its_name(db):
    assert db.sql(xc.duckdb.rewrite(db, 'SELECT n FROM a WHERE "="(i, f)')).fetchall() == [(0,)]


def test_a_macro_inside_a_rewritten_macro_gets_its_arguments(db):
    db.execute("CREATE OR REPLACE MACRO positive(x) AS x > 0")
    # The parameter `n` is also a column, which is 0 in the row that matches.
    db.execute("CREATE OR REPLACE MACRO both_hold(n, y) AS n = y AND positive(n)")
    exact = xc.duckdb.rewrite(db, "SELECT n FROM a WHERE both_hold(i, f)")
    assert db.sql(exact).fetchall() == [(0,)]


def test_groups_that_differ_only_in_a_cast_stay_apart(db):
    groups = "i::HUGEINT > f, i::UBIGINT > f"
    exact = xc.duckdb.rewrite(db, f"SELECT {groups} FROM a GROUP BY {groups}")
    assert sorted(db.sql(exact).fetchall()) == [(False, False), (True, True)]
