"""`check`, `rewrite` and the watch run nothing of the user's, and use nothing up."""

import os
import subprocess
import sys
from contextlib import chdir, nullcontext, suppress
from pathlib import Path

import exactcmp as xc
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import duckdb

SETUP = """
    CREATE SEQUENCE s; SET VARIABLE x = 1; SELECT setseed(0.5);
    CREATE TABLE b (id BIGINT PRIMARY KEY, f DOUBLE); INSERT INTO b VALUES (1, 1), (2, 2), (3, 4);
    CREATE TABLE archive (id BIGINT); CREATE TABLE original AS FROM b;
    CREATE TABLE defaults (id BIGINT DEFAULT abs(udf(1)), f DOUBLE);
    CREATE MACRO nx() AS nextval('s');
    CREATE MACRO size() AS (SELECT count(*) FROM repeat(1, udf(1)));
    CREATE MACRO exact_size(n := 1) AS (SELECT count(*) FROM repeat(n, udf(1)));
    CREATE MACRO repeated(n) AS TABLE FROM repeat(1, n);
    CREATE VIEW counted AS FROM repeat(1, udf(1));
    CREATE VIEW outer_view AS FROM counted;
    CREATE VIEW folded(n) AS SELECT abs(udf(1));
    PREPARE prepared AS DELETE FROM b WHERE id = f;
    COPY b TO 'b.csv';
"""
STATE = [
    "FROM b ORDER BY ALL",
    "FROM archive ORDER BY ALL",
    "SELECT database_name, table_name, sql FROM duckdb_tables() ORDER BY ALL",
    "SELECT view_name FROM duckdb_views() WHERE NOT internal ORDER BY ALL",
    "SELECT type_name FROM duckdb_types() WHERE NOT internal AND type_name NOT LIKE '__pivot%'",
    "SELECT function_name FROM duckdb_functions() WHERE NOT internal ORDER BY ALL",
    "SELECT database_name FROM duckdb_databases() ORDER BY ALL",
    "SELECT name FROM duckdb_prepared_statements() ORDER BY ALL",
    "SELECT sequence_name, start_value, last_value FROM duckdb_sequences() ORDER BY ALL",
    "FROM duckdb_variables() ORDER BY ALL",
    "SELECT name, value FROM duckdb_settings() WHERE name <> 'temp_directory' ORDER BY ALL",
]

# Each compares, or it would not be bound at all.
CHECKED = [
    "INSERT INTO archive SELECT nextval('s') FROM b WHERE id = f",
    "INSERT INTO b SELECT id, 0 FROM b WHERE id = f ON CONFLICT DO UPDATE SET f = nx()",
    "INSERT INTO defaults (f) SELECT f FROM defaults WHERE id = f",
    "UPDATE b SET f = nextval('s') WHERE id = f RETURNING nextval('s') < f",
    "DELETE FROM b WHERE id = f AND nextval('s') > 0",
    "WITH c AS (SELECT nx() AS n FROM b WHERE id = f) INSERT INTO archive FROM c",
    "CREATE TABLE c AS SELECT nextval('s') FROM b WHERE id = f",
    "CREATE VIEW c AS SELECT nextval('s') FROM b WHERE id = f",
    "COPY (SELECT nextval('s') FROM b WHERE id = f) TO 'b.csv'",
    "SET VARIABLE x = (SELECT max(nextval('s')) FROM b WHERE id = f)",
    "PREPARE other AS SELECT nextval('s') FROM b WHERE id = f",
    "SELECT nextval('s') = f FROM b",
    "SELECT nx(), random(), setseed(0.25) FROM b WHERE id = f",
    "SELECT nextval('s') FROM b JOIN (SELECT f AS id FROM b) USING (id)",
    "SELECT nextval('s') INTERSECT SELECT f FROM b ORDER BY 1",
    "FROM b WHERE abs(udf(1)) = f",
    "FROM b WHERE md5(DATE '2024-01-01') + 1 = f",
    "FROM b, folded WHERE n = f",
    "SELECT udf(id) AS n, n = f FROM b",
    "FROM b WHERE id = f; DELETE FROM b; SELECT nextval('s') FROM b WHERE id = f",
    """SELECT 1 AS "'); DELETE FROM b; --", '); DELETE FROM b; --' FROM b WHERE id = f""",
    "FROM read_csv('b' || '.csv', header = true) WHERE id = f",
]
REFUSED = [
    "WITH d AS (DELETE FROM b WHERE id < 2 RETURNING *) INSERT INTO archive SELECT id FROM d",
    "WITH d AS (INSERT INTO archive VALUES (7) RETURNING *) FROM d WHERE id = 1e18",
    "WITH d AS (UPDATE b SET f = 0 RETURNING *) FROM d WHERE id = f",
    "WITH d AS (DELETE FROM archive) FROM b WHERE id = f",
    "FROM b, repeat(1, udf(1)) WHERE id = f",
    "FROM b, repeated(udf(1)) WHERE id = f",
    "FROM b, counted WHERE id = f",
    "FROM b, outer_view WHERE id = f",
    "FROM b, (DESCRIBE counted) WHERE id = f",
    "FROM b, (SHOW counted) WHERE id = f",
    "FROM b, pragma_table_info('counted') WHERE id = f",
    "FROM b, query('FROM counted') WHERE id = f",
    "FROM b WHERE size() = f",
    "FROM b WHERE exact_size() = f",
    "FROM b, read_csv(CASE WHEN udf(1) > 0 THEN 'b.csv' END) c WHERE b.id = c.f",
    "SELECT {'a1': 1}['a' || udf(1)] FROM b WHERE id = f",
    "FROM b, checkpoint() WHERE id = f",
    "MERGE INTO b USING archive ON archive.id = f WHEN NOT MATCHED BY SOURCE THEN DELETE",
    "PIVOT (FROM b WHERE id = f) ON id",
    "EXECUTE prepared",
]
# Whether these are refused depends on what each release evaluates, or they compare nothing.
OTHERS = [
    "FROM b WHERE id = f LIMIT udf(1)",
    "PIVOT (FROM b WHERE id = f) ON id IN (udf(1), 2)",
    "SELECT COLUMNS('id|' || udf(1)) FROM b WHERE id = f",
    "SELECT json_serialize_plan('FROM folded')::VARCHAR[:5] FROM b WHERE id = f",
    "SET VARIABLE x = nextval('s'); EXPLAIN ANALYZE DELETE FROM b WHERE id = f",
    "FROM counted; SUMMARIZE counted; DESCRIBE counted; CALL repeat(1, udf(1))",
    "TRUNCATE b; DROP TABLE defaults; ALTER TABLE b ADD c INT; COMMENT ON TABLE b IS 'c'",
    "CREATE TYPE t AS ENUM ('a'); CREATE MACRO m() AS 1; CREATE INDEX i ON archive (id)",
    "SET default_order = 'desc'; PRAGMA threads = 2; RESET VARIABLE x; DEALLOCATE prepared",
    "ATTACH 'other.db'; USE other; USE main_db; DETACH other; CHECKPOINT; VACUUM; ANALYZE",
    "COPY archive TO 'a.csv'; COPY archive FROM 'a.csv'; EXPORT DATABASE 'exported'",
    "BEGIN; DELETE FROM b; ROLLBACK",
]
STATEMENTS = CHECKED + REFUSED + OTHERS
# DuckDB itself fails on these, after it has advanced the sequence.
NEVER_RUN = [
    "FROM b, range(nextval('s')) WHERE id = f",
    "FROM b, repeat(1, nextval('s')) WHERE id = f",
    "FROM b, repeated(nx()) WHERE id = f",
    "PIVOT (FROM b WHERE id = f) ON id IN (nextval('s'))",
]


class Database:
    """A database in the working folder, and all that a statement could change."""

    def __init__(self):
        self.connection = db = duckdb.connect("main_db.db", config={"threads": 1})
        self.calls = calls = []
        db.create_function("udf", lambda x: calls.append(x) or x, ["BIGINT"], "BIGINT")
        db.create_function("md5", lambda x: calls.append(x) or 1, ["DATE"], "BIGINT")
        db.execute(SETUP)

    def state(self):
        found = {sql: self.connection.execute(sql).fetchall() for sql in STATE}
        files = {path: path.read_bytes() for path in Path().rglob("*.*") if path.is_file()}
        return found, list(self.calls), files

    def draw(self):
        return self.connection.execute("SELECT random()").fetchall()


@pytest.fixture(scope="module")
def unchanging(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("unchanging")):
        database = Database()
        xc.duckdb.register(database.connection)
        with database.connection:
            yield database


@pytest.mark.parametrize("sql", STATEMENTS + NEVER_RUN)
def test_check_and_rewrite_change_nothing(unchanging, sql):
    db = unchanging.connection
    db.execute("SELECT setseed(0.5)").fetchall()
    first_draw = unchanging.draw()
    db.execute("SELECT setseed(0.5)").fetchall()
    before, outcomes = unchanging.state(), []
    for function in (xc.duckdb.check, xc.duckdb.rewrite):
        try:
            outcomes.append(function(db, sql))
        except ValueError as refusal:
            outcomes.append(refusal)
    assert unchanging.state() == before
    assert unchanging.draw() == first_draw
    if sql in CHECKED:
        assert isinstance(outcomes[0], list), outcomes
        assert outcomes[0]
        assert isinstance(outcomes[1], str), outcomes
        assert outcomes[1] != sql
    elif sql in REFUSED:
        assert all(isinstance(outcome, ValueError) for outcome in outcomes), outcomes


def run_all(folder, watch, run):
    """What each statement gives and calls, and the state after them all."""
    folder.mkdir()
    with chdir(folder):
        database, history = Database(), []
        with database.connection as db:
            for sql in STATEMENTS:
                try:
                    with watch():
                        result = run(db, sql)
                    rows = result.fetchall() if result is not None else None
                except duckdb.Error as error:
                    rows = type(error)
                with suppress(duckdb.TransactionException):
                    db.commit()
                tables = db.execute("SELECT list(b), (SELECT count(*) FROM archive) FROM b")
                rows = "EXPLAIN" in sql or rows  # A plan has times in it.
                history.append((sql, rows, tables.fetchall(), len(database.calls), database.draw()))
                db.execute(RESTORE)
            found, _, files = database.state()
        # A database's own files have random IDs in them.
        return [*history, found, {p: data for p, data in files.items() if ".db" not in p.name}]


RESTORE = "CREATE OR REPLACE TABLE b (id BIGINT PRIMARY KEY, f DOUBLE); INSERT INTO b FROM original"
WAYS = {
    "execute": lambda db, sql: db.execute(sql),
    "executemany": lambda db, sql: db.executemany(sql, [[], []]),
    "sql": lambda db, sql: db.sql(sql),
    "sql in a transaction": lambda db, sql: db.begin().sql(sql),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_program_does_the_same_under_the_watch(tmp_path, way):
    plain = run_all(tmp_path / "plain", nullcontext, WAYS[way])
    watched = run_all(tmp_path / "watched", xc.watch, WAYS[way])
    assert watched == plain


@pytest.fixture
def db(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Database().connection as connection:
        yield connection


def test_a_refusal_names_the_call(db):
    with pytest.raises(ValueError, match=r"would call udf\(\)"):
        xc.duckdb.check(db, "FROM b, outer_view WHERE id = f")


def test_only_rewrite_registers_the_functions(db):
    sql, macros = "FROM b WHERE id < f", "FROM duckdb_functions() WHERE function_name = 'exact_lt'"
    with xc.watch() as findings:
        db.execute(sql).fetchall()
    assert len(findings) == len(xc.duckdb.check(db, sql)) == 1
    assert db.sql(macros).fetchall() == []
    assert db.sql(xc.duckdb.rewrite(db, sql)).fetchall() == [(3, 4)]


def test_a_view_or_macro_that_need_not_change_keeps_its_name(db):
    exact = xc.duckdb.rewrite(db, "SELECT nx() FROM b, folded WHERE id = f")
    assert "nx()" in exact
    assert "folded" in exact
    assert "udf" not in exact


def test_a_parameter_is_only_a_value(db):
    for text in ("'); DELETE FROM b; --", "\\'); DELETE FROM b; --", "\0'); DELETE FROM b; --"):
        with suppress(ValueError):
            xc.duckdb.check(db, "SELECT nextval('s'), ? FROM b WHERE id = f", [text])
    assert db.sql("SELECT count(*), (SELECT nextval('s')) FROM b").fetchall() == [(3, 1)]


@pytest.mark.parametrize("run", ["sql", "execute"])
@pytest.mark.parametrize("fetch", ["fetchall", "df"])
def test_the_search_for_a_loss_calls_nothing(db, run, fetch):
    calls = []
    db.create_function("spy", lambda x: calls.append(x) or x, ["BIGINT"], "BIGINT")
    db.execute(f"""
        INSERT INTO archive VALUES ({2**53 + 1}); CREATE MACRO spied(x) AS spy(x) + 0 * nx();
        CREATE VIEW through AS SELECT spied(id) AS id FROM archive, repeat(1, spy(1));
        CREATE TABLE g (k BIGINT, y AS (spy(3) + k)); INSERT INTO g VALUES (1)""")
    seen = []
    for watch in (nullcontext, xc.watch):
        calls.clear()
        with watch() as findings:
            getattr(getattr(db, run)("SELECT id::DOUBLE FROM through, g"), fetch)()
        seen.append(list(calls))
    assert seen[0] == seen[1]
    assert [found.kind for found in findings] == ["rounded"]
    assert db.sql("SELECT nextval('s')").fetchall() == [(3,)]


def test_the_watch_leaves_iterators_of_parameters_alone(db):
    sql, row = "INSERT INTO archive SELECT id FROM b WHERE f = ?", iter([1.0])
    with xc.watch():
        db.executemany(sql, ([f] for f in (1.0, 2.0)))
        with suppress(duckdb.Error):
            db.execute("FROM absent WHERE id = ?; SELEC", row)
    assert db.sql("FROM archive").fetchall() == [(1,), (2,)]
    assert list(row) == [1.0]


@pytest.mark.parametrize("source", ["'absent.csv'", "repeat(1, 'x'::INT)", "read_parquet('b.csv')"])
def test_a_query_that_does_not_bind_leaves_the_transaction_open(db, source):
    db.execute("BEGIN; INSERT INTO archive VALUES (1)")
    with pytest.raises(ValueError, match="cannot check"):
        xc.duckdb.check(db, f"FROM {source} WHERE id = f")
    assert db.commit().sql("FROM archive").fetchall() == [(1,)]


def test_python_streams_are_not_read(db):
    table, reads = pa.table({"id": [1], "f": [1.0]}), []

    def batches():
        reads.append("reader")
        yield from table.to_batches()

    class Stream:
        def __arrow_c_stream__(self, requested_schema=None):
            reads.append("stream")
            return table.__arrow_c_stream__()

    reader = pa.RecordBatchReader.from_batches(table.schema, batches())
    db.register("registered", reader)
    stream = Stream()  # noqa: F841
    lazy = pl.LazyFrame(table).map_batches(lambda frame: reads.append("lazy") or frame)  # noqa: F841
    for name in ("reader", "registered", "table"):
        assert len(xc.duckdb.check(db, f'FROM "{name}" WHERE id = f')) == 1
    for name in ("stream", "lazy"):
        with pytest.raises(ValueError, match=f"would read {name}"):
            xc.duckdb.check(db, f"FROM {name} WHERE id = f")
    assert reads == []
    with xc.watch():
        assert db.execute("FROM reader WHERE id = f").fetchall() == [(1, 1.0)]


def test_a_relation_is_not_bound_again(unchanging):
    db, frame = unchanging.connection, pd.DataFrame({"id": [1], "f": [1.0]})  # noqa: F841
    relation = db.sql("SELECT id, f FROM frame, repeat(1, udf(1))")
    db.register("registered", relation)
    before = unchanging.state()
    for name in ("relation", "registered"):
        with suppress(ValueError):
            xc.duckdb.check(db, f"FROM {name} WHERE id = f")
    assert unchanging.state() == before


def test_a_relation_keeps_its_types_and_its_name(db):
    frame = pd.DataFrame({"id": [1], "f": [1.0]})
    for relation in (db.sql("FROM frame"), db.from_df(frame), db.read_csv("b.csv").limit(1)):
        relation = db.sql("FROM relation")
        exact = xc.duckdb.rewrite(db, "FROM relation WHERE id = f")
        assert "exact_bigint" in exact
        assert "relation" in exact
        assert db.sql(exact).fetchall() == relation.fetchall()


PIPE = """
import os, sys, threading
import duckdb, exactcmp as xc

db = duckdb.connect()
os.mkdir("in")
with open("in/rows.csv", "w") as file:
    file.write("id,f\\n0,0.5\\n")
db.execute('''
    CREATE VIEW piped AS FROM 'in/rows.csv'; SET VARIABLE path = 'in/rows.csv';
    CREATE MACRO rows_in(folder) AS TABLE FROM read_csv(folder || '/rows.csv');
    SET file_search_path = 'in,.'
''')
assert xc.duckdb.check(db, "FROM rows_in('in') WHERE id = f")
os.remove("in/rows.csv")
os.mkfifo("in/rows.csv")
os.symlink("in/rows.csv", "link.csv")

def write():
    with open("in/rows.csv", "w") as pipe:
        pipe.write("id,f\\n1,1.0\\n2,2.5\\n")

threading.Thread(target=write, daemon=True).start()
for source in sys.argv[1:]:
    sql = f"FROM {source} WHERE id = f"
    try:
        xc.duckdb.check(db, sql, ["in/rows.csv"])
    except ValueError as refusal:
        assert "is a pipe" in str(refusal), refusal
    else:
        raise AssertionError(source)
with xc.watch() as findings:
    print(db.execute("FROM read_csv(?) WHERE id = f", ["in/rows.csv"]).fetchall())
assert "is a pipe" in findings.unwatched[-1]
"""


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_left_for_the_query(tmp_path):
    sources = ["'in/rows.csv'", "link.csv", "'rows.csv'", "'*/rows.csv'", "piped", "rows_in('in')"]
    sources += [f"'file://{tmp_path}/link.csv'", "read_json('/dev/stdin')"]
    paths = ["?", "['in/rows.csv']", "'in/' || 'rows.csv'", '"in/rows.csv"']
    paths += ["coalesce(getvariable('path'), error('unset'))"]
    sources += [f"read_csv({path})" for path in paths]
    package = {"PYTHONPATH": str(Path(xc.__file__).parent.parent)}
    done = subprocess.run(
        [sys.executable, "-c", PIPE, *sources],
        cwd=tmp_path,
        env=os.environ | package,
        input="",
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.stdout, done.stderr) == ("[(1, 1.0)]\n", "")


@pytest.mark.parametrize("source", ["g", "v"])
def test_a_generated_column_calls_no_python_function(source):
    db, calls = duckdb.connect(), []
    db.create_function("udf", lambda n: calls.append(n) or n, ["BIGINT"], "BIGINT")
    db.execute("CREATE TABLE g (id BIGINT, f DOUBLE, y AS (udf(3) + id)); CREATE VIEW v AS FROM g")
    calls.clear()
    with pytest.raises(ValueError, match="columns of g"):
        xc.duckdb.check(db, f"FROM {source} WHERE id = f")
    assert calls == []


def test_duckdbs_tables_about_itself_are_checked():
    db = duckdb.connect()
    db.execute("CREATE TABLE b (id BIGINT, f DOUBLE)")
    for source in ("pragma_database_size()", "pragma_version()", "repeat_row(1, num_rows = 2)"):
        assert len(xc.duckdb.check(db, f"FROM b, {source} WHERE id = f")) == 1
