"""`check` and the watch, in a plain session."""

import inspect

import exactcmp as xc
import pytest
from pyspark.sql import functions as F
from spark_support import RELEASE, builder_for
from support import P

# Spark 3.5 does not record which line made a Column.
HAS_LINES = RELEASE >= (4, 0)


@pytest.fixture(scope="module", autouse=True)
def table(spark):
    columns = ["id", "double(id) AS x", "int(id % 9) AS n", "CAST(id AS DECIMAL(20, 2)) AS amount"]
    spark.range(P, P + 2, 1, 1).selectExpr(*columns).createOrReplaceTempView("t")


def this_line():
    return inspect.currentframe().f_back.f_lineno


def last_job(spark):
    return spark.sparkContext._jsc.sc().dagScheduler().numTotalJobs()


@pytest.mark.parametrize(
    ("condition", "found"),
    [
        ("id = x", [("=", "bigint", "double")]),
        ("x BETWEEN n AND amount", [("<=", "double", "decimal(20,2)")]),
        (f"id IN (1, {P}d)", [("IN", "bigint", "double")]),
        ("x IN (SELECT id FROM t)", [("IN", "double", "bigint")]),
        ("EXISTS (SELECT id FROM t EXCEPT SELECT x FROM t)", [("EXCEPT", "bigint", "double")]),
        ("array_contains(array(x), id)", [("array_contains", "bigint", "double")]),
        ("struct(id AS v) = struct(x AS v)", [("=", "struct<v:bigint>", "struct<v:double>")]),
        ("amount = '1'", [("=", "decimal(20,2)", "string")]),
        ("nvl(x, id) > 0", [("coalesce", "bigint", "double")]),
        ("CAST(n AS DECIMAL(15, 2)) = x OR nvl(x, double(id)) > sqrt(id)", []),
        ("double /* why */ (id) = x", []),
        ("n = x OR double(id) = x OR id = amount OR exact_eq(id, x)", []),
        ("id > 1.5d OR x = 5 OR x = 0.1 OR amount = 0.25d OR id = NULL", []),
    ],
)
def test_check(spark, condition, found):
    before = last_job(spark)
    findings = xc.spark.check(spark.sql(f"SELECT * FROM t WHERE {condition}"))
    assert [(each.operation, each.left_type, each.right_type) for each in findings] == found
    assert last_job(spark) == before


def test_a_parameter_moves_no_finding(spark):
    query = "SELECT * FROM t WHERE n < :most AND id < x"
    [found] = xc.spark.check(spark.sql(query, {"most": 123456789}))
    assert found.position == query.index("id < x")


def test_a_finding_has_its_place(spark):
    query = "SELECT * FROM t WHERE n > 0 AND id < x"
    [in_sql] = xc.spark.check(spark.sql(query))
    assert (in_sql.text, in_sql.position) == ("id < x", query.index("id < x"))
    assert xc.spark.check(query) == [in_sql]
    frame, line = spark.table("t").filter(F.col("id") == F.col("x")), this_line()
    [in_python] = xc.spark.check(frame)
    assert (in_python.file, in_python.line) == ((__file__, line) if HAS_LINES else (None, None))
    with pytest.raises(TypeError, match="expected a pyspark"):
        xc.spark.check(spark)


def test_the_watch_reports_queries_that_run(spark, tmp_path):
    query = "SELECT id FROM t WHERE id = x"
    write = f"INSERT OVERWRITE DIRECTORY '{tmp_path / 'b'}' USING parquet {query}"
    with xc.watch() as findings:
        spark.sql(query)
        xc.spark.filter(spark.table("t"), "id", "==", float(P)).count()
        rows, first = spark.sql(query).collect(), this_line()
        spark.sql(query).write.parquet(str(tmp_path / "a"))
        spark.sql(write)
        frame = spark.table("t").filter(F.col("id") == F.col("x"))
        frame.select("id").take(1)
    assert len(rows) == 2
    assert ["stored numbers" in gap for gap in findings.unwatched] == [True]
    expected = [(__file__, first + n, "miscompared", "id = x") for n in (0, 1, 2, 4 - HAS_LINES)]
    assert [(each.file, each.line, each.kind, each.column) for each in findings] == expected


def test_the_advice_on_what_stays_inexact_works(spark):
    with xc.watch() as findings:
        assert spark.sql(f"SELECT id FROM t WHERE amount = '{P}'").count() == 2
    assert "exact_eq" in findings[0].fix
    with xc.watch() as findings:
        assert spark.sql("SELECT id FROM t WHERE exact_eq(x, amount)").collect() == [(P,)]
    assert findings == []


def test_a_watch_that_raises_stops_the_write(spark, tmp_path):
    before = last_job(spark)
    with pytest.raises(xc.RoundingError, match="make_exact"), xc.watch(errors="raise"):
        spark.sql("SELECT id FROM t WHERE id = x").write.parquet(str(tmp_path / "a"))
    assert last_job(spark) == before


def test_a_running_plain_session_is_refused(spark):
    with pytest.raises(RuntimeError, match="already running"):
        xc.spark.make_exact(builder_for("local[2]"))
    with pytest.raises(TypeError, match="before getOrCreate"):
        xc.spark.make_exact(spark)
