"""Runs the core on the executors: on each partition, or on two frames' matching rows."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from exactcmp import _native
from exactcmp._columns.registry import library_named
from exactcmp._tables.inputs import read_table
from exactcmp.spark._columns import core_function

SUMMARY = T.StructType([T.StructField("summary", T.StringType())])
# A bucket is in an executor's memory whole, so there are several to a partition.
_BUCKETS_PER_PARTITION = 4


def summaries(frame: DataFrame, summarise: Callable[[Iterable[pa.RecordBatch]], str]) -> list[str]:
    """One for each partition."""

    def of_partition(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        yield pa.record_batch({"summary": [summarise(batches)]})

    return [row.summary for row in frame.mapInArrow(of_partition, SUMMARY).collect()]


def in_order(frame: DataFrame) -> DataFrame:
    """Adds the column `order`, since a shuffle does not keep that of the rows."""
    return frame.withColumn("order", F.monotonically_increasing_id())


def by_bucket(
    sides: Sequence[DataFrame],
    keys: Sequence[Sequence[Column]],
    work: Callable[[pa.Table, pa.Table], pa.Table],
    schema: T.StructType,
) -> DataFrame:
    """Rows of the two sides whose keys are the same go to one call of `work`."""
    setting = str(sides[0].sparkSession.conf.get("spark.sql.shuffle.partitions"))
    buckets = (int(setting) if setting.isdigit() else 200) * _BUCKETS_PER_PARTITION
    left, right = (
        side.withColumn(name, F.pmod(F.xxhash64(*parts), F.lit(buckets))).groupBy(name)
        for side, parts, name in zip(sides, keys, ("left_bucket", "right_bucket"), strict=True)
    )
    wanted = sides[0].sparkSession.createDataFrame([], schema).limit(0).toArrow().schema

    def typed(left_rows: pa.Table, right_rows: pa.Table) -> pa.Table:
        # Spark sends instants in the session's zone, and takes back only UTC, and no large strings.
        return work(left_rows, right_rows).cast(wanted)

    return left.cogroup(right).applyInArrow(typed, schema)


def hashables(sides: Sequence[DataFrame], places: Sequence[Sequence[int]]) -> list[list[Column]]:
    """Each side's values, the same on both wherever the columns at `places` are equal."""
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
    """With `empty_is_null` the two are one key, so they must share a bucket."""
    return F.when(F.length(key) > 0, key)


def _hash(column: _native.Column) -> _native.PendingColumn:
    return _native.hash(column)


def restored(rows: pa.Table, names: list[str]) -> _native.Table:
    """A bucket's rows with the frame's own columns and names."""
    return read_table(rows.select(range(len(names))).rename_columns(names))


def arrow_table(columns: list[tuple[str, _native.Column]]) -> pa.Table:
    arrays = [library_named("pyarrow").column_from(column) for _, column in columns]
    return pa.table(arrays, names=[name for name, _ in columns])
