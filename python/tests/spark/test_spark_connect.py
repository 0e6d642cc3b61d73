"""Spark Connect, against servers that run in the tests' own JVM."""

import exactcmp as xc
import pytest
from pyspark.sql import functions as F
from spark_support import connected, error_of, plan_of, remote_builder, since
from support import P

pytestmark = since(4, 0)


def test_a_server_with_the_jar_is_exact(spark_cache):
    with (
        remote_builder(is_exact=True) as builder,
        connected(xc.spark.make_exact(builder)) as client,
    ):
        frame = client.range(P, P + 2, 1, 1).withColumn("x", F.col("id").cast("double"))
        same = frame.filter(frame.id == frame.x)
        assert [row.id for row in same.collect()] == [P]
        casts = F.col("id").cast("double"), F.call_function("double", F.col("id"))
        assert frame.filter((casts[0] == frame.x) & (casts[1] == frame.x)).count() == 2
        lossy = frame.select(F.greatest("id", "x"))
        assert error_of(lossy.collect).startswith(f"exactcmp: {P + 1} would be rounded to {P}")

        found = [*xc.spark.check(same), *xc.spark.check(lossy)]
        found += xc.spark.check("SELECT id FROM range(1) UNION SELECT 1d", client)
        assert [each.operation for each in found] == ["=", "greatest", "UNION"]
        assert client.catalog.listTables() == []

        xc.spark.register(client)
        native = frame.selectExpr("exact_eq(id, x)")
        assert "Python" not in plan_of(native)
        assert [answer for (answer,) in native.collect()] == [True, False]
        assert xc.audit(frame)["columns"]["id"]["changed_by_float64"] == 1
        assert xc.spark.join(frame.select("id"), frame.selectExpr("x AS id"), "id").count() == 2


def test_a_server_without_it_is_refused(spark_cache):
    advice = "--conf spark.sql.extensions=exactcmp.spark.ExactExtension"
    with remote_builder(is_exact=False) as builder:
        with connected(builder) as client, pytest.raises(RuntimeError, match=advice):
            xc.spark.check(client.range(1))
        with pytest.raises(RuntimeError, match=advice):
            xc.spark.make_exact(builder).getOrCreate()
