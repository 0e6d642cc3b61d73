"""What the watch finds in DuckDB's queries, and that it only observes."""

import exactcmp as xc
import pandas as pd
import pytest
from watch_cells import summary, unset_hooks, watched

import duckdb

MIXED = "FROM t WHERE i = f"
FOUND = [("miscompared", "=", 0)]


@pytest.fixture
def names():
    with duckdb.connect() as db:
        db.execute(f"CREATE TABLE t AS SELECT 1::BIGINT i, 1e0 f; CREATE TEMP VIEW v AS {MIXED}")
        frame = pd.DataFrame({"i": [1], "f": [1.0]})
        yield {"db": db, "duckdb": duckdb, "xc": xc, "frame": frame, "MIXED": MIXED}


def test_every_hook_is_set():
    assert unset_hooks("duckdb") == []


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
