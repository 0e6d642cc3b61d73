"""What goes on within a database is not seen, and the report says so."""

import sqlite3

import exactcmp as xc
import pandas as pd
import pytest
from watch_runs import BIG

import duckdb


def watched(code, names):
    with xc.watch() as findings:
        exec(code, names)
    return findings


@pytest.fixture
def names():
    lite, duck = sqlite3.connect(":memory:"), duckdb.connect()
    for database in (lite, duck):
        database.execute("CREATE TABLE floats (id REAL)")
        database.execute("CREATE TABLE ids (id BIGINT)")
        database.execute(f"INSERT INTO ids VALUES ({BIG})")
    yield {"lite": lite, "duck": duck, "BIG": BIG, "frame": pd.DataFrame({"id": [BIG]})}
    lite.close()


@pytest.mark.parametrize(
    ("code", "gap"),
    [
        ("frame.to_sql('floats', lite, if_exists='append', index=False)", "stored numbers"),
        ("lite.execute('INSERT INTO floats VALUES (?)', [BIG])", "stored numbers"),
        ("lite.executemany('INSERT INTO floats VALUES (?)', iter([[BIG]]))", "stored numbers"),
        ("lite.execute('INSERT INTO floats SELECT id FROM ids')", "stored numbers"),
        ("duck.execute('CREATE TABLE copy AS SELECT id::DOUBLE FROM ids')", "stored numbers"),
        ("duck.sql('SELECT id::DOUBLE, avg(1) FROM ids GROUP BY id').fetchall()", "statistic"),
        ("duck.sql('SELECT avg(id), quantile_cont(id, 0.5) FROM ids').fetchall()", "statistic"),
        ("pd.read_sql('SELECT CAST(id AS REAL), avg(1) FROM ids', lite)", "statistic"),
    ],
)
def test_a_loss_that_cannot_be_seen_is_no_all_clear(names, code, gap):
    findings = watched(code, {**names, "pd": pd})
    assert findings == []
    assert any(gap in line for line in findings.unwatched), findings


@pytest.mark.parametrize(
    "code",
    [
        "lite.execute('INSERT INTO floats VALUES (?)', [7])",
        "lite.execute('SELECT id FROM ids WHERE id = ?', [BIG]).fetchall()",
        "duck.sql('SELECT avg(1) FROM ids').fetchall()",
    ],
)
def test_small_numbers_and_plain_reads_leave_no_gap(names, code):
    findings = watched(code, names)
    assert (findings, findings.unwatched) == ([], [])
