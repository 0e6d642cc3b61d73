"""The SQL functions and the join in DuckDB and Spark, beside each engine's inexact query."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import duckdb
import exactcmp as xc
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from .case import Case, Target
from .harness import Contender, Race

# IDs this far apart are all floats, so the inexact queries give the same rows and do the same work.
STEP = 256
IDLE_UDF = "UDF that does nothing"
PAIRS = {"bigint < double": "id", "decimal < double": "amount"}


def make_table(rows: int) -> Any:
    """In a random half of the rows `id` is below `rounded`, and in the others they tie."""
    random = np.random.default_rng(0)
    ids = 2**60 + 2 * STEP * random.permutation(rows)
    above = (ids + STEP * (random.permutation(rows) % 2)).astype(np.float64)
    columns = {"id": ids, "amount": pa.array(ids).cast(pa.decimal128(20, 0)), "rounded": above}
    return pa.table(columns | {"shuffled": random.permutation(ids).astype(np.float64)})


def idle_udf() -> Callable[[Any, Any], Any]:
    """Keeps every other row, so that its result has the same size."""
    mask = pa.array(np.arange(2**14) % 2 == 0)

    def keep_half(a: pa.Array, b: pa.Array) -> pa.Array:
        return mask.slice(0, len(a))

    return keep_half


def counting(name: str, count: Callable[[], int], is_ours: bool = False) -> Contender:
    return Contender(name, lambda: [count()], is_ours=is_ours)


@contextmanager
def duckdb_functions(rows: int) -> Iterator[Sequence[Race]]:
    with duckdb.connect() as connection:
        connection.from_arrow(make_table(rows)).create("t")
        xc.duckdb.register(connection)
        settings: dict[str, Any] = {"type": "arrow", "null_handling": "special"}
        connection.create_function("idle", idle_udf(), None, duckdb.sqltype("BOOL"), **settings)

        def where(name: str, condition: str, is_ours: bool = False) -> Contender:
            query = f"SELECT count(*) FROM t WHERE {condition}"
            return counting(name, lambda: connection.execute(query).fetchall()[0][0], is_ours)

        yield [
            Race(
                job,
                np.array([rows // 2]),
                [
                    where("exact_lt", f"exact_lt({column}, rounded)", is_ours=True),
                    where(IDLE_UDF, f"idle({column}, rounded)"),
                    where("native", f"{column} < rounded"),
                ],
            )
            for job, column in PAIRS.items()
        ]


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


def function_targets(*ours: str) -> list[Target]:
    limits = {IDLE_UDF: 1 / 1.2, "native": None}
    return [Target(name, [peer], limit) for name in ours for peer, limit in limits.items()]


CASES = [
    Case(
        "duckdb",
        "DuckDB functions, 2^24 rows",
        2**24,
        duckdb_functions,
        function_targets("exact_lt"),
        rounds=15,
    ),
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
