"""The cases that every engine runs, and the queries of TPC-H and TPC-DS."""

import re

import exactcmp as xc
import pytest
import sql_cases
import tpc
from duckdb_support import connect_for_rewriting
from support import release_of

import duckdb

TABLES, CASES = sql_cases.read("cases", "duckdb")
RANDOM_TABLES, RANDOM_CASES = sql_cases.read("random", "duckdb")


@pytest.fixture(scope="module", params=["macros", "extension"])
def db(request):
    with connect_for_rewriting(request.param) as connection:
        for table in [*TABLES, *RANDOM_TABLES]:
            connection.execute(f"CREATE TABLE {table.name} AS {table.select()}")
        yield connection


def keys(db, sql):
    return sorted(row[0] for row in db.execute(sql).fetchall())


@pytest.mark.parametrize("case", CASES, ids=str)
def test_a_case(db, case):
    def run():
        for sql in case.statements:
            if sql == case.checked and case.finding is not None:
                assert bool(xc.duckdb.check(db, sql)) == case.finding
                assert (xc.duckdb.rewrite(db, sql) != sql) == case.finding
            answer = keys(db, xc.duckdb.rewrite(db, sql))
        return answer

    db.execute("DROP TABLE IF EXISTS target")
    if isinstance(case.expected, list):
        assert run() == case.expected
    else:
        with pytest.raises(duckdb.Error, match=rf"exactcmp: {case.expected} would .* write CAST"):
            run()


def test_exact_sql_is_right_wherever_plain_sql_is_and_beyond(db):
    plain_is_right = []
    for case in RANDOM_CASES:
        (sql,) = case.statements
        assert keys(db, xc.duckdb.rewrite(db, sql)) == case.expected, sql
        plain_is_right.append(keys(db, sql) == case.expected)
        assert plain_is_right[-1] or xc.duckdb.check(db, sql), sql
    assert 50 < sum(plain_is_right) < len(RANDOM_CASES) - 50


@pytest.mark.parametrize("suite", tpc.SUITES)
def test_benchmark_queries_give_their_plain_results_and_no_finding(suite, tmp_path):
    queries, db = tpc.queries(suite), connect_for_rewriting("macros")
    for name, path in tpc.tables(suite, tmp_path).items():
        db.execute(f"CREATE TABLE {name} AS FROM '{path}'")
    if suite == "tpcds" and release_of(duckdb) == (1, 4):
        del queries["q58"], queries["q72"]  # DuckDB finds a name in their ORDER BY ambiguous.
    for name, text in queries.items():
        # The queries have an interval that DuckDB lacks, and names that are its keywords.
        text = re.sub(r"(\d+) days(?!')", r"INTERVAL \1 DAYS", text)
        text = re.sub(r"\b(at|returns)\b", r'"\1"', text)
        for statement in db.extract_statements(text):
            sql = statement.query
            assert xc.duckdb.check(db, sql) == [], name
            exact = xc.duckdb.rewrite(db, sql)
            plain = db.execute(sql).fetchall()
            assert exact == sql or db.execute(exact).fetchall() == plain, name
