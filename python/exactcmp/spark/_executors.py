"""Runs the core on the executors: on each partition of a frame, or on each bucket of two frames.

A bucket holds the rows of both frames whose keys have the same hash, so rows that match meet there.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from exactcmp import _native
from exactcmp._columns.registry import library_named
from exactcmp.spark._columns import core_function
from exactcmp.spark._versions import current

SUMMARY = T.StructType([T.StructField("summary", T.StringType())])
# A whole bucket must fit in an executor's memory, so each partition is split into several.
_BUCKETS_PER_PARTITION = 4


def summaries(frame: DataFrame, summarise: Callable[[Iterable[pa.RecordBatch]], str]) -> list[str]:
    """Runs `summarise` on each partition, and collects the strings that it gives."""

    def of_partition(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        yield pa.record_batch({"summary": [summarise(batches)]})

    return [row.summary for row in frame.mapInArrow(of_partition, SUMMARY).collect()]


def in_order(frame: DataFrame) -> DataFrame:
    """Adds a column `order` that increases with the rows, since a shuffle loses their order."""
    return frame.withColumn("order", F.monotonically_increasing_id())


def by_bucket(
    sides: Sequence[DataFrame],
    keys: Sequence[Sequence[Column]],
    work: Callable[[pa.Table, pa.Table], pa.Table],
    schema: T.StructType,
) -> DataFrame:
    """Calls `work` on each bucket's left and right rows. Rows with equal keys share a bucket."""
    setting = str(sides[0].sparkSession.conf.get("spark.sql.shuffle.partitions"))
    buckets = (int(setting) if setting.isdigit() else 200) * _BUCKETS_PER_PARTITION
    bucketed = [
        side.withColumn(name, F.pmod(F.xxhash64(*parts), F.lit(buckets)))
        for side, parts, name in zip(sides, keys, ("left_bucket", "right_bucket"), strict=True)
    ]
    wanted = current.no_rows(sides[0].sparkSession.createDataFrame([], schema)).schema

    def typed(left_rows: pa.Table, right_rows: pa.Table) -> pa.Table:
        # Spark sends timestamps in the session's time zone, but accepts them back only in UTC. It
        # does not accept large strings either.
        return work(left_rows, right_rows).cast(wanted)

    return current.cogrouped(bucketed, typed, schema)


def hashables(sides: Sequence[DataFrame], places: Sequence[Sequence[int]]) -> list[list[Column]]:
    """For each side, the columns to hash into buckets. Equal keys give equal values on both sides.

    `places` has, for each key, its column's index in the left frame and in the right.
    """
    pairs = [[side.schema[at] for side, at in zip(sides, key, strict=True)] for key in places]
    return [[_hashable(pair[side], pair[1 - side]) for pair in pairs] for side in (0, 1)]


def _hashable(key: T.StructField, other: T.StructField) -> Column:
    types = key.dataType, other.dataType
    if all(isinstance(data_type, T.NumericType) for data_type in types):
        hashed: Column = core_function(_hash, T.LongType(), "exact_hash")(key.name)
        return hashed
    if all(isinstance(data_type, T.StringType) for data_type in types):
        return _empty_as_null(F.col(key.name).cast("binary"))
    if all(isinstance(data_type, T.BinaryType) for data_type in types):
        return _empty_as_null(F.col(key.name))
    return F.col(key.name) if types[0] == types[1] else F.lit(0)


def _empty_as_null(key: Column) -> Column:
    """Turns an empty key into a null. `empty_is_null` makes them equal, so they must share a
    bucket.
    """
    return F.when(F.length(key) > 0, key)


def _hash(column: _native.Column) -> _native.PendingColumn:
    return _native.hash(column)


def restored(rows: pa.Table, names: list[str]) -> pa.Table:
    """A bucket's rows with the frame's own columns and names."""
    return rows.select(range(len(names))).rename_columns(names)


def arrow_table(columns: list[tuple[str, _native.Column]]) -> pa.Table:
    arrays = [library_named("pyarrow").column_from(column) for _, column in columns]
    return pa.table(arrays, names=[name for name, _ in columns])
