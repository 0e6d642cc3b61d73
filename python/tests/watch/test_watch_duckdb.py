"""What the watch finds in DuckDB's queries, and that it only observes."""

import gc
import weakref
from decimal import Decimal

import exactcmp as xc
import pandas as pd
import pytest
from watch_cells import BIG, summary, watched

import duckdb

MIXED = "FROM t WHERE i = f"
FOUND = [("miscompared", "=", 0)]


@pytest.fixture
def names():
    with duckdb.connect() as db:
        db.execute(f"CREATE TABLE t AS SELECT 1::BIGINT i, 1e0 f; CREATE TEMP VIEW v AS {MIXED}")
        db.execute(f"CREATE TABLE ids AS FROM (VALUES (1, {BIG}), (2, NULL)) v(k, id)")
        db.execute("CREATE VIEW inner_view AS FROM ids; CREATE VIEW outer_view AS FROM inner_view")
        frame, big = pd.DataFrame({"i": [1], "f": [1.0]}), pd.DataFrame({"id": [BIG + 2]})
        yield {"db": db, "duckdb": duckdb, "xc": xc, "frame": frame, "big": big, "MIXED": MIXED}


@pytest.mark.parametrize("owner", ["db", "duckdb"])
@pytest.mark.parametrize("name", ["execute", "sql", "query", "from_query"])
def test_each_way_in_sees_the_callers_data_frames(names, owner, name):
    assert summary(f"{owner}.{name}('FROM frame WHERE i = f').fetchall()", names) == FOUND


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("db.executemany('FROM t WHERE i = ?', [[1], [1e18]]).fetchall()", FOUND),
        ("duckdb.executemany('FROM range(3) WHERE range = ?', [[1e18]]).fetchall()", FOUND),
        ("duckdb.sql(MIXED, connection=db).fetchall()", FOUND),
        ("db.cursor().execute(query=MIXED).fetchall()", FOUND),
        ("db.sql('FROM v').fetchall()", FOUND),
        ("db.execute('FROM t').fetchone() and db.execute('FROM v').fetchall()", FOUND),
        ("db.sql('FROM t WHERE i = $x', params={'x': 1e18}).fetchall()", FOUND),
        ("db.execute('FROM t WHERE i = ?', [10**18]).fetchall()", []),
        ("db.execute('FROM t WHERE i::DOUBLE = f').fetchall()", []),
        ("db.execute(xc.duckdb.rewrite(db, MIXED)).fetchall()", []),
        ("duckdb.df(frame).fetchall()", []),
        ("db.table('t').filter('i = f').fetchall()", []),
    ],
)
def test_calls(names, code, expected):
    assert summary(code, names) == expected


def test_it_claims_no_wrong_answers(names):
    report = str(watched("db.execute(MIXED).fetchall()", names))
    assert "= can round in 'i = f'" in report
    assert "wrong" not in report


def test_an_open_result_stays_open(names):
    db = names["db"]
    with xc.watch() as findings:
        db.execute("FROM range(300000)").fetchone()
        db.sql(MIXED)
        db.sql("FROM v")
        assert len(db.fetchall()) == 299999
    assert len(findings) == 1
    assert "v was not read" in findings.unwatched[-1]


def test_a_transaction_goes_on_and_raise_stops_the_statement(names):
    db = names["db"]
    with xc.watch("raise") as findings:
        db.execute("BEGIN; CREATE TABLE u AS FROM t; FROM u WHERE i = f")
        with pytest.raises(xc.RoundingError):
            db.execute("DELETE FROM u WHERE i = f")
        assert db.execute("SELECT count(*) FROM u").fetchall() == [(1,)]
        with pytest.raises(duckdb.IOException):
            db.execute("FROM read_csv('absent.csv') WHERE i = f")
    assert "earlier statement" in findings.unwatched[-1]


def test_the_advice_on_a_comparison_works(names):
    db, sql = names["db"], f"SELECT k FROM ids WHERE id = {BIG - 1}::DOUBLE"
    with xc.watch() as findings:
        assert db.execute(sql).fetchall() == [(1,)]
    assert findings[0].fix == "pass xc.duckdb.rewrite(connection, sql) to execute in its place"
    with xc.watch() as findings:
        assert db.execute(xc.duckdb.rewrite(db, sql)).fetchall() == []
    assert findings == []


@pytest.mark.parametrize(
    ("query", "fetch"),
    [
        *(("db.sql", fetch) for fetch in ("df", "to_df", "fetchdf", "fetchnumpy")),
        *(("db.execute", fetch) for fetch in ("df", "fetch_df", "fetch_df_chunk", "fetchnumpy")),
    ],
)
def test_a_sum_that_comes_as_a_float_and_the_advice_on_it(names, query, fetch):
    code = f"{query}('SELECT sum(id) AS total, sum(k) AS small FROM ids')"
    [found] = watched(f"{code}.{fetch}()", names)
    assert (found.kind, found.operation, found.column, found.values) == (
        "rounded",
        fetch,
        "total",
        0,
    )
    cure, replaced = found.fix.removeprefix("use ").split(" in place of ")
    assert replaced == f"{fetch}()"
    assert summary(cured := f"{code}.{cure}.total.tolist()", names | {"pd": pd}) == []
    assert eval(cured, names | {"pd": pd}) == [Decimal(BIG)]


@pytest.mark.parametrize(
    ("value", "is_found"),
    [
        (f"{2**53 - 1}::HUGEINT", False),
        (f"{BIG}::HUGEINT", True),
        (f"{-BIG}::DECIMAL(20, 0)", True),
        (f"[{BIG}::HUGEINT]", True),
        ("1234567890123456.7891::DECIMAL(20, 4)", True),
        ("0.123456789012345678::DECIMAL(38, 18)", True),
        ("19.99::DECIMAL(38, 18)", False),
        ("12345678901.23::DECIMAL(38, 2)", False),
        ("NULL::HUGEINT", False),
        (f"unnest([{BIG}, NULL])", False),
        ("6.02e23", False),
    ],
)
@pytest.mark.parametrize("fetch", ["df", "fetchnumpy"])
def test_only_coarse_floats_are_reported(names, value, is_found, fetch):
    names["db"].execute(f"CREATE TABLE one AS SELECT {value} AS x")
    assert summary(f"db.table('one').{fetch}()", names) == [("rounded", fetch, 0)] * is_found


def test_the_modules_own_connection_hands_over(names):
    code = "duckdb.execute('SELECT sum(id) FROM big') and duckdb.fetchdf()"
    assert summary(code, names) == [("rounded", "fetchdf", 0)]


@pytest.mark.parametrize(
    "code",
    [
        "db.sql('SELECT coalesce(id, 0::DOUBLE) FROM ids').fetchall()",
        "db.sql('SELECT id::DOUBLE FROM outer_view').df()",
        "db.sql('SELECT id::FLOAT FROM ids').fetchnumpy()",
        "db.sql('SELECT id FROM main.\"IDS\" UNION ALL SELECT 0.5e0').pl()",
        "db.sql('SELECT id::DOUBLE FROM ids').arrow().read_all()",
        "db.execute('SELECT id::DOUBLE FROM ids WHERE k = ?', [1]).fetchone()",
        "db.cursor().execute('SELECT id * 1e0 FROM ids').fetchall()",
        "db.table('ids').filter('k = 1').project('id::DOUBLE').fetchall()",
        "db.table('t').project('(SELECT max(id)::DOUBLE FROM ids)').fetchall()",
        "db.from_df(big).project('id::DOUBLE').fetchall()",
        "db.register('r', big).sql('SELECT id::DOUBLE FROM r').fetchall()",
        "duckdb.sql('SELECT id::DOUBLE FROM big').fetchall()",
        "duckdb.execute('SELECT id::DOUBLE FROM big') and duckdb.fetchall()",
        "db.execute('SELECT avg(id) FROM ids').execute('SELECT id::DOUBLE FROM ids').fetchall()",
        "db.execute('SELECT avg(i) FROM t').fetchall() and db.sql('SELECT id*1e0 FROM ids').df()",
    ],
)
def test_a_loss_inside_a_query(names, code):
    assert [(kind, values) for kind, _, values in summary(code, names)] == [("rounded", 1)]


@pytest.mark.parametrize(
    ("definition", "query", "count"),
    [
        ("VIEW d AS FROM 'ids.parquet'", "SELECT id::DOUBLE FROM d", 1),
        ("MACRO d() AS TABLE FROM ids", "SELECT id::DOUBLE FROM d()", 1),
        ("TABLE d AS SELECT id::DECIMAL(30, 2) AS id FROM ids", "SELECT id::DOUBLE FROM d", 1),
        ("TABLE d AS SELECT id::VARCHAR AS id FROM ids", "SELECT id::DOUBLE FROM d", 1),
        ("TABLE d AS SELECT id, id::DOUBLE AS f FROM ids", "SELECT f FROM d", 0),
        ("VIEW d AS SELECT avg(id) FROM ids", "FROM d", 0),
        ("VIEW d AS FROM ids", "SELECT avg(id) / 1e9, median(id) / 1e9 FROM d", 0),
        ("VIEW d AS FROM ids", "SELECT id, id / 7, 6.02e23 FROM d", 0),
    ],
)
def test_what_lies_behind_a_name(names, tmp_path, monkeypatch, definition, query, count):
    monkeypatch.chdir(tmp_path)
    names["db"].execute(f"COPY ids TO 'ids.parquet'; CREATE {definition}")
    assert summary(f"db.sql({query!r}).fetchall()", names) == [("rounded", "fetchall", 1)] * count


def test_one_damaged_row_in_a_later_batch(names):
    names["db"].execute(
        "CREATE TABLE many AS FROM range(250000) v(id) UNION ALL SELECT id FROM ids"
    )
    with xc.watch() as findings:
        names["db"].sql("SELECT id::DOUBLE FROM many").df()
    assert [(found.operation, found.values) for found in findings] == [("df", 1)]


@pytest.mark.parametrize(
    "setup",
    [
        "CREATE TEMP TABLE d AS FROM ids",
        "BEGIN; CREATE TABLE d AS FROM ids",
        "CREATE TABLE d (id BIGINT); BEGIN; INSERT INTO d SELECT id FROM ids",
        "CREATE TABLE d (id BIGINT, next AS (id + 1)); INSERT INTO d SELECT id FROM ids",
    ],
)
def test_what_a_cursor_cannot_read_is_a_gap_if_floats_are_large(names, setup):
    names["db"].execute(setup)
    findings = watched("db.sql('SELECT id::DOUBLE FROM d').fetchall()", names)
    assert findings == []
    assert "cannot be read again" in findings.unwatched[-1]
    assert summary("db.sql('SELECT id / 1e9 FROM d').fetchall()", names) == []


def test_a_relation_older_than_the_watch_is_not_passed_over(names):
    findings = watched("old.fetchall()", {"old": names["db"].sql("SELECT id::DOUBLE FROM ids")})
    assert len(findings if duckdb.__version__ >= "2" else findings.unwatched) == 1


def test_the_search_runs_nothing_again_and_leaves_the_result_open(names):
    db, calls = names["db"], []
    db.create_function(
        "seen", lambda k: calls.append(k) or k, ["INTEGER"], "INTEGER", side_effects=True
    )
    db.execute("CREATE VIEW calling AS SELECT id FROM ids WHERE seen(k) = 1; BEGIN")
    db.execute("INSERT INTO t VALUES (2, 2)")
    with xc.watch() as findings:
        db.execute("SELECT id::DOUBLE AS x FROM calling, range(300000)").fetchmany(2)
        assert len(db.fetchall()) == 299998
        assert db.description[0][0] == "x"
    assert [found.operation for found in findings] == ["fetchmany", "fetchall"]
    assert calls == [1, 2]
    assert db.execute("SELECT count(*) FROM t").fetchall() == [(2,)]
    assert db.rollback().execute("SELECT count(*) FROM t").fetchall() == [(1,)]


def test_the_watch_keeps_no_connection_alive(names):
    def use(db):
        db.register("r", names["big"]).execute("SELECT id::DOUBLE FROM r").fetchall()
        return weakref.ref(db)

    with xc.watch():
        reference = use(duckdb.connect())
        gc.collect()
        assert reference() is None


@pytest.mark.parametrize(
    "query",
    [
        "SELECT coalesce(id, 0::{}) FROM ids WHERE k = 1",
        "FROM read_csv('mixed.csv', types = {{'id': '{}'}}) LIMIT 1",
    ],
)
def test_a_decimal_cures_a_loss_inside_a_query(names, tmp_path, monkeypatch, query):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mixed.csv").write_text(f"id\n{BIG}\n7.0\n")
    lossy, cured = (f"db.sql({query.format(it)!r}).fetchall()" for it in ("DOUBLE", "DECIMAL(38)"))
    assert summary(lossy, names) == [("rounded", "fetchall", 1)]
    assert (summary(cured, names), eval(cured, names)) == ([], [(BIG,)])
