"""What the watch sees of Spark's hand-overs, in a classic session and through Spark Connect."""

import exactcmp as xc
import pandas as pd
import pytest
from pyspark.sql import Observation
from pyspark.sql import functions as F
from spark_support import RELEASE, configured, connected, remote_builder, since, start

BIG = 2**53 + 1
SCHEMA = "id long, x double, n int"
ROWS = [(BIG, float(BIG), 1), (None, 2.0, 1)]
ARROW = "spark.sql.execution.arrow.pyspark.enabled"


@pytest.fixture(scope="module", params=["classic", pytest.param("connect", marks=since(4, 0))])
def session(request, spark_cache):
    if request.param == "classic":
        with start("local[1]") as classic:
            yield classic
        return
    with remote_builder(is_exact=False) as builder, connected(builder) as client:
        yield client


def is_classic(session):
    return "connect" not in type(session).__module__


def summary(findings):
    """Also holds that nothing was left out, except what Spark Connect always hides."""
    assert [gap for gap in findings.unwatched if not gap.startswith("Spark Connect")] == []
    assert all(found.file == __file__ for found in findings)
    return [(found.kind, found.operation, found.column, found.values) for found in findings]


@pytest.mark.parametrize("uses_arrow", ["true", "false"])
def test_to_pandas_and_the_advice_on_it(session, uses_arrow):
    frame = session.createDataFrame(ROWS, SCHEMA)
    with configured(session, {ARROW: uses_arrow}), xc.watch() as findings:
        assert frame.select("id", "n").toPandas()["id"].dtype == float
    assert summary(findings) == [("rounded", "toPandas", "id", 0)]
    advice = "decimal(19, 0)" if RELEASE < (4, 0) else "toArrow().to_pandas(types_mapper=pd.Arrow"
    assert advice in findings[0].fix
    with configured(session, {ARROW: uses_arrow}), xc.watch() as findings:
        if RELEASE < (4, 0):
            cured = frame.select(F.col("id").cast("decimal(19, 0)")).toPandas()
        else:
            cured = frame.select("id").toArrow().to_pandas(types_mapper=pd.ArrowDtype)
        frame.select("id").dropna().toPandas()
        frame.selectExpr("id % 7").toPandas()
    assert (summary(findings), cured["id"].dropna().tolist(), len(cured)) == ([], [BIG], 2)


def through_udf(frame):
    return frame.select(F.pandas_udf(lambda ids: ids.map(str), "string")("id"))


def through_map(frame):
    return frame.mapInPandas(lambda all: (it[["id"]].map(str) for it in all), "id string")


def through_groups(frame):
    return frame.groupBy("n").applyInPandas(lambda rows: rows[["id"]].map(str), "id string")


@pytest.mark.parametrize("through", [through_udf, through_map, through_groups])
def test_a_pandas_function_and_the_advice_on_it(session, through):
    with xc.watch() as findings:
        frame = session.createDataFrame(ROWS, SCHEMA).coalesce(1)
        assert through(frame).collect()[0][0] == "9007199254740992.0"
    assert summary(findings) == [("rounded", "collect", "id", 0)]
    assert findings[0].fix.startswith("cast the column to decimal(19, 0)")
    with xc.watch() as findings:
        cured = frame.withColumn("id", F.col("id").cast("decimal(19, 0)"))
        assert through(cured).collect()[0][0] == str(BIG)
        assert through(frame.dropna()).collect()[0][0] == str(BIG)
    assert summary(findings) == []


def test_an_input_that_must_not_run_twice_is_a_gap(session):
    frame, observation = session.createDataFrame(ROWS, SCHEMA), Observation()
    inputs = [
        frame.withColumn("id", F.udf(lambda value: value, "long")("id")),
        frame.filter(F.rand() < 2),
        frame.observe(observation, F.count("*").alias("rows")),
    ]
    if is_classic(session):
        calls = session.sparkContext.accumulator(0)
        rows = session.sparkContext.parallelize(ROWS).map(lambda row: calls.add(1) or row)
        inputs.append(session.createDataFrame(rows, SCHEMA))
    for each in inputs:
        with xc.watch() as findings:
            through_udf(each).collect()
        assert findings == []
        assert "cannot be read again" in findings.unwatched[-1]
    assert observation.get == {"rows": 2}
    assert not is_classic(session) or calls.value == 2


def test_a_stream_is_a_gap(session):
    stream = session.readStream.format("rate").load().withColumnRenamed("value", "id")
    writer = through_udf(stream).writeStream.format("noop").trigger(once=True)
    with xc.watch() as findings:
        query = writer.start()
    query.awaitTermination()
    assert findings == []
    assert ("cannot be read again" if is_classic(session) else "streams") in findings.unwatched[-1]


def test_a_cast_is_found_if_its_source_is_known_and_else_is_a_gap(session, tmp_path):
    with xc.watch() as findings:
        frame = session.createDataFrame([(BIG,), (None,)], "id long")
        frame.select(F.col("id").cast("double")).collect()
        session.createDataFrame(pd.DataFrame({"id": [BIG]})).selectExpr("id * 1d").first()
        frame.write.parquet(str(tmp_path / "ids"))
        action = "toPandas" if RELEASE < (4, 0) else "toArrow"
        getattr(session.read.parquet(str(tmp_path / "ids")).selectExpr("double(id)"), action)()
    found = [(name, count) for _, name, _, count in summary(findings)]
    assert found == [("collect", 1), ("first", 1), (action, 1)]
    with xc.watch() as findings:
        session.createDataFrame([(BIG,)], "id long").select(F.avg("id")).collect()
    assert findings == []
    frame.createOrReplaceTempView("ids")
    with xc.watch() as findings:
        session.table("ids").selectExpr("double(id)").collect()
    assert findings == []
    assert "cannot be read again" in findings.unwatched[-1]


def test_a_comparison_and_the_advice_on_it(session, tmp_path):
    frame = session.createDataFrame(ROWS, SCHEMA)
    frame.createOrReplaceTempView("pairs")
    with xc.watch() as findings:
        assert frame.filter(frame.id == frame.x).count() == 1
        session.sql("SELECT n FROM pairs WHERE x < id OR n = x").write.json(str(tmp_path / "n"))
    assert [(kind, sign) for kind, sign, *_ in summary(findings)] == [
        ("miscompared", "="),
        ("miscompared", "<"),
    ]
    assert is_classic(session) or findings.unwatched[0].startswith("Spark Connect")
    assert ("make_exact" if is_classic(session) else "xc.spark.eq") in findings[0].fix
    with xc.watch() as findings:
        assert frame.filter(xc.spark.eq("id", "x")).count() == 0
        assert session.sql("SELECT n FROM pairs WHERE double(id) = x OR id > 1.5d").count() == 1
    assert summary(findings) == []
