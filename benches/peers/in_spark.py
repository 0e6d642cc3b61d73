"""Exact queries in Spark, beside its own."""

import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import exactcmp as xc
import numpy as np
import pyarrow.parquet as pq

from .case import Case, Target
from .engines import IDLE_UDF, PAIRS, counting, function_targets, idle_udf, make_table
from .harness import Contender, Race


@contextmanager
def spark_table(rows: int) -> Iterator[Any]:
    """A Parquet file in a local session."""
    from pyspark.sql import SparkSession

    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    settings: dict[str, Any] = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "6g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": 4 * (os.cpu_count() or 1),
    }
    builder = SparkSession.builder.master("local[*]").config(map=settings)
    with tempfile.TemporaryDirectory() as folder, builder.getOrCreate() as session:
        pq.write_table(make_table(rows), f"{folder}/t.parquet", use_dictionary=False)
        yield session.read.parquet(f"{folder}/t.parquet")


@contextmanager
def spark_functions(rows: int) -> Iterator[Sequence[Race]]:
    from pyspark.sql import functions

    with spark_table(rows) as frame:
        xc.spark.register(frame.sparkSession)
        idle = functions.arrow_udf(idle_udf(), "boolean")  # type: ignore[attr-defined]

        def where(name: str, condition: Any, is_ours: bool = False) -> Contender:
            return counting(name, lambda: frame.where(condition).count(), is_ours)

        yield [
            Race(
                job,
                np.array([rows // 2]),
                [
                    where("exact_lt in SQL", f"exact_lt({column}, rounded)", is_ours=True),
                    where("xc.spark.lt", xc.spark.lt(column, "rounded"), is_ours=True),
                    where(IDLE_UDF, idle(column, "rounded")),
                    where("native", f"{column} < rounded"),
                ],
            )
            for job, column in PAIRS.items()
        ]


@contextmanager
def spark_join(rows: int) -> Iterator[Sequence[Race]]:
    with spark_table(rows) as frame:
        left, right = frame.select("id"), frame.select("shuffled")

        def exact() -> int:
            return xc.spark.join(left, right, left_on="id", right_on="shuffled").count()

        native = counting("native", lambda: left.join(right, left.id == right.shuffled).count())
        contenders = [counting("xc.spark.join", exact, is_ours=True), native]
        yield [Race("bigint = double", np.array([rows]), contenders)]


CASES = [
    Case(
        "spark",
        "Spark functions, 2^24 rows",
        2**24,
        spark_functions,
        function_targets("exact_lt in SQL", "xc.spark.lt"),
        rounds=3,
    ),
    Case(
        "spark-join",
        "Spark join, 2^24 rows on each side",
        2**24,
        spark_join,
        [Target("xc.spark.join", ["native"], 1 / 1.5)],
        rounds=3,
    ),
]
