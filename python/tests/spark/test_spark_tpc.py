"""The queries of TPC-H and TPC-DS need nothing made exact, and so keep their plans."""

import re

import exactcmp as xc
import pytest
import tpc
from spark_support import since

SPARK_IS_EXACT = True
pytestmark = since(4, 3)


def statements(text):
    """A file's statements, in Spark's dialect."""
    text = re.sub(r"(?i)(\d+)\s+days\s*\)", r"INTERVAL \1 DAYS)", re.sub("--.*", "", text))
    return [it for it in text.replace("create view", "create temp view").split(";") if it.strip()]


@pytest.mark.parametrize("suite", tpc.SUITES)
def test_no_query_changes(spark, tmp_path, suite):
    queries = tpc.queries(suite)
    session = spark.newSession()
    session.conf.set("spark.sql.ansi.doubleQuotedIdentifiers", "true")
    for name, path in tpc.tables(suite, tmp_path).items():
        session.read.parquet(str(path)).createOrReplaceTempView(name)
    problems = {}
    for name, sql in ((name, it) for name, text in queries.items() for it in statements(text)):
        frame = session.sql(sql)
        execution = frame._jdf.queryExecution()
        found = [finding.text for finding in xc.spark.check(frame)]
        # The extension's only rule lies between these two plans.
        if found or not execution.normalized().equals(execution.commandExecuted()):
            problems[name] = found
    assert problems == {}
    assert len(queries) >= 22
