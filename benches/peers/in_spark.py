"""Unchanged SQL in an exact Spark session, beside the same SQL with the extension switched off."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import exactcmp as xc
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from .case import Case, Line
from .engines import counting, make_copies, make_gaps, make_table
from .harness import Race

EXACT, NATIVE = "exact session", "A plain session"


def make_prices(rows: int) -> Any:
    """DECIMAL(12, 2) against its nearest double, or in a random half of the rows a cent more.

    The prices that tie are whole quarters, which doubles hold, so both queries keep the same rows.
    """
    random = np.random.default_rng(0)
    is_below = random.permutation(rows) % 2
    cents = random.integers(0, 10**8, rows)
    cents -= (1 - is_below) * (cents % 25)
    whole = pa.array(cents).cast(pa.decimal128(19, 0)).cast(pa.decimal128(12, 0))
    return pa.table({"price": whole.view(pa.decimal128(12, 2)), "quote": (cents + is_below) / 100})


@contextmanager
def race(job: str, table: Any, query: str, expected: int) -> Iterator[Sequence[Race]]:
    """The table is `t`, a Parquet file in a local session."""
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1")
    settings: dict[str, Any] = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "6g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": 4 * (os.cpu_count() or 1),
    }
    builder = xc.spark.make_exact(SparkSession.builder.master("local[*]").config(map=settings))
    with tempfile.TemporaryDirectory() as folder, builder.getOrCreate() as session:
        # Spark itself stores a short decimal as an integer.
        path = f"{folder}/t.parquet"
        pq.write_table(table, path, use_dictionary=False, store_decimal_as_integer=True)
        session.read.parquet(path).createOrReplaceTempView("t")

        def count(is_exact: bool) -> int:
            session.conf.set("spark.exactcmp.enabled", is_exact)
            return int(session.sql(f"SELECT count(*) FROM {query}").collect()[0][0])

        exact = counting(EXACT, partial(count, True), is_ours=True)
        yield [Race(job, np.array([expected]), [exact, counting(NATIVE, partial(count, False))])]


def bigint_filter(rows: int) -> Any:
    table = make_table(rows).select(["id", "rounded"])
    return race("Filter, BIGINT < DOUBLE", table, "t WHERE id < rounded", rows // 2)


def tied_filter(rows: int) -> Any:
    job = "Filter, BIGINT < DOUBLE, every ID rounded"
    return race(job, make_copies(rows), "t WHERE id < rounded", rows // 2)


def tied_filter_of_the_same_rows(rows: int) -> Any:
    """Each ID is below its double, so the plain query keeps every row too."""
    copies = make_copies(2 * rows)
    below = copies.filter(copies["id"].to_numpy() < copies["rounded"].to_numpy().astype(np.int64))
    return race("The same, where both keep every row", below, "t WHERE id <= rounded", rows)


def conversion(rows: int) -> Any:
    query = "t WHERE coalesce(x, id) > 1e0"
    return race("coalesce(DOUBLE, BIGINT)", make_gaps(rows), query, rows // 2)


def decimal_filter(rows: int) -> Any:
    return race(
        "Filter, DECIMAL(12, 2) < DOUBLE", make_prices(rows), "t WHERE price < quote", rows // 2
    )


def join(rows: int) -> Any:
    table = make_table(rows).select(["id", "shuffled"])
    return race("Join", table, "t a JOIN t b ON a.id = b.shuffled", rows)


CASES = [
    Case(2**24, prepare, [Line("{job}", [EXACT], [NATIVE])], rounds)
    for prepare, rounds in (
        (bigint_filter, 15),
        (tied_filter, 15),
        (tied_filter_of_the_same_rows, 15),
        (conversion, 15),
        (decimal_filter, 9),
        (join, 3),
    )
]
