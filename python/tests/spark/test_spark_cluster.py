"""Real data on two executors, each a process of its own."""

import csv
from collections import Counter

import exactcmp as xc
import pytest
from pyspark.sql import functions as F
from spark_support import PLAIN, SHUFFLED, configured, plan_of
from support import P, shared_data

SPARK_MASTER = "local-cluster[2,1,1024]"
SPARK_IS_EXACT = True


@pytest.fixture(scope="module")
def path():
    return shared_data("sdss_dr14_ids_paired.csv")


def work_of_executors(spark):
    """By address: each one's finished tasks, and its shuffle bytes written and read."""
    context = spark.sparkContext._jsc.sc()
    context.listenerBus().waitUntilEmpty()
    listed = context.statusStore().executorList(True)
    return {
        each.hostPort(): (each.completedTasks(), each.totalShuffleWrite(), each.totalShuffleRead())
        for each in map(listed.apply, range(listed.size()))
        if each.id() != "driver"
    }


def test_unchanged_sql_on_two_executors(spark):
    query = f"""
        SELECT a.id FROM range({P}, {P + 8}, 1, 2) a
        JOIN (SELECT double(id) AS copy FROM range({P}, {P + 8}, 2, 2)) b ON a.id = b.copy"""
    with configured(spark, SHUFFLED):
        frame = spark.sql(query)
        assert sorted(row.id for row in frame.collect()) == list(range(P, P + 8, 2))
        assert "Python" not in plan_of(frame)
    # Both have the extension, whichever of them got the tasks above.
    near = spark.range(P, P + 400, 1, 40).where("id = double(id)")
    before = work_of_executors(spark)
    assert near.count() == 200
    after = work_of_executors(spark)
    assert len(after) == 2
    assert all(work[0] > before.get(executor, [0])[0] for executor, work in after.items())


def test_sky_survey_ids_on_two_executors(path, spark):
    with path.open() as file:
        rows = list(csv.DictReader(file))
    schema = "objid long, objid_15d double, objid_6d double, specobjid decimal(20), "
    schema += (
        "specobjid_15d double, specobjid_6d double, plate int, mjd int, fiberid int, class string"
    )
    # Left alone, Spark would give so little data to one task.
    spread = {
        **SHUFFLED,
        **PLAIN,
        "spark.sql.files.maxPartitionBytes": str(path.stat().st_size // 2 + 1),
    }
    with configured(spark, spread):
        sky = spark.read.csv(str(path), schema, header=True)
        key = ["plate", "mjd", "fiberid"]
        intact = sky.select(*key, "objid", "specobjid")
        damaged = sky.select(*key, "objid_15d", "specobjid_15d").toDF(*intact.columns)

        [counts] = sky.select(
            F.count_if(F.col("objid") == F.col("objid_15d")),
            F.count_if(xc.spark.eq("objid", "objid_15d")),
            F.count_if(xc.spark.lt("objid", "objid_15d")),
            F.count_if(F.expr("exact_eq(specobjid, specobjid_15d)")),
        ).collect()
        assert list(counts) == [240, 0, 5130, 668]

        assert intact.join(damaged, "objid").count() == 1078
        assert xc.spark.join(intact, damaged, "objid").count() == 0
        joined = xc.spark.join(intact, damaged, "specobjid")
        assert "SortMergeJoin" in plan_of(joined)
        copies = Counter(float(row["specobjid_15d"]) for row in rows)
        assert joined.count() == sum(copies[int(row["specobjid"])] for row in rows) >= 668

        before = work_of_executors(spark)
        audited = xc.audit(sky.select("objid"))["columns"]["objid"]
        assert (audited["changed_by_float64"], audited["distinct_after_float64"]) == (9990, 5174)
        compared = xc.diff(intact, damaged, key)["columns"]
        assert [compared["objid"][n] for n in ("equal", "rounded", "different")] == [0, 240, 9760]
        assert compared["specobjid"]["equal"] == 668
        after = work_of_executors(spark)

    assert len(after) == 2
    for executor, work in after.items():
        assert all(
            now > then for now, then in zip(work, before.get(executor, (0, 0, 0)), strict=True)
        )
