"""The SQL cases that every engine runs, in datasets/sql."""

import re

import exactcmp as xc
import pytest
import sql_cases
from spark_support import INTERPRETED, PLAIN, configured, error_of, local_frame

SPARK_IS_EXACT = True
TABLES, CASES = sql_cases.read("cases", "spark")
CASES = [case for case in CASES if not case.skip]
QUERIES = [it for it in CASES if len(it.statements) == 1 and isinstance(it.expected, list)]
QUICK = {"spark.sql.adaptive.enabled": "false", "spark.sql.shuffle.partitions": "1"}


@pytest.fixture(scope="module", params=["true", "false"], ids=["ansi", "legacy"])
def session(spark, request):
    """One mode runs generated code. In the other, the optimizer interprets most of a query."""
    is_ansi = request.param == "true"
    running = {"spark.sql.codegen.fallback": "false"} if is_ansi else INTERPRETED
    with configured(spark, {"spark.sql.ansi.enabled": request.param, **running, **QUICK}):
        for table in TABLES:
            frame = local_frame(spark, table.select())
            frame = frame.coalesce(1).localCheckpoint() if is_ansi else frame
            frame.createOrReplaceTempView(table.name)
        yield spark


def answers(session, cases):
    """Each case's sorted integers, from a few queries in all."""
    found = [[] for _ in cases]
    parts = [f"SELECT {n}, * FROM ({case.statements[0]})" for n, case in enumerate(cases)]
    for start in range(0, len(parts), 40):
        batch = session.sql(" UNION ALL ".join(parts[start : start + 40]))
        for number, value in batch.coalesce(1).collect():
            found[number].append(value)
    return [sorted(values) for values in found]


def wrong(cases, found):
    return {str(it): rows for it, rows in zip(cases, found, strict=True) if rows != it.expected}


def test_answers(session):
    assert wrong(QUERIES, answers(session, QUERIES)) == {}


def test_findings(session):
    cases = [case for case in CASES if len(case.statements) == 1 and case.finding is not None]
    assert [str(it) for it in cases if bool(xc.spark.check(it.checked)) != it.finding] == []


@pytest.mark.parametrize("case", [case for case in CASES if case not in QUERIES], ids=str)
def test_errors_and_statements(session, case):
    def run():
        for statement in case.statements:
            if statement == case.checked and case.finding is not None:
                assert bool(xc.spark.check(statement, session)) == case.finding
            stored = re.sub("^CREATE TABLE.*", r"\g<0> USING parquet", statement)
            rows = session.sql(stored).collect()
        return sorted(value for (value,) in rows)

    try:
        if isinstance(case.expected, list):
            assert run() == case.expected
        else:
            assert re.match(f"exactcmp: {case.expected} would be rounded .* CAST", error_of(run))
    finally:
        session.sql("DROP TABLE IF EXISTS target")


def test_random_cases_are_right_wherever_plain_spark_is(spark):
    tables, cases = sql_cases.read("random", "spark")
    for table in tables:
        local_frame(spark, table.select()).createOrReplaceTempView(table.name)
    with configured(spark, INTERPRETED | QUICK):
        assert wrong(cases, answers(spark, cases)) == {}
        with configured(spark, PLAIN):
            assert 0 < len(wrong(cases, answers(spark, cases))) < len(cases)
