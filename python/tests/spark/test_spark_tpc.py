"""The queries of TPC-H and TPC-DS keep their plans in an exact session, and so their results."""

import re

import exactcmp as xc
import pytest
import tpc
from spark_support import PLAIN, configured, since

SPARK_IS_EXACT = True
pytestmark = since(4, 3)

# Spark has no decimal for both sides of this HAVING, and rounds the right one to four places.
ROUNDED = {"tpch": {"q11": [("decimal(36,2)", "decimal(38,6)")]}, "tpcds": {}}


def statements(text):
    """A file's statements, in Spark's dialect."""
    text = re.sub(r"(?i)(\d+)\s+days\s*\)", r"INTERVAL \1 DAYS)", re.sub("--.*", "", text))
    return [it for it in text.replace("create view", "create temp view").split(";") if it.strip()]


@pytest.mark.parametrize("suite", tpc.SUITES)
def test_the_queries_give_their_plain_results(spark, tmp_path, suite):
    queries, changed = tpc.queries(suite), {}
    assert len(queries) >= 22
    session = spark.newSession()
    session.conf.set("spark.sql.ansi.doubleQuotedIdentifiers", "true")
    for name, path in tpc.tables(suite, tmp_path).items():
        session.read.parquet(str(path)).createOrReplaceTempView(name)
    rule = session._jvm.exactcmp.spark.ExactComparisons(session._jsparkSession)
    for name, sql in ((name, it) for name, text in queries.items() for it in statements(text)):
        frame = session.sql(sql)
        plan = frame._jdf.queryExecution().analyzed()
        found = [(finding.left_type, finding.right_type) for finding in xc.spark.check(frame)]
        if found or not rule.apply(plan).equals(plan):
            changed[name], rows = found, sorted(frame.collect())
            with configured(session, PLAIN):
                assert rows == sorted(session.sql(sql).collect()), name
    assert changed == ROUNDED[suite]
