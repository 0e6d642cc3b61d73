"""Audits and diffs. The executors make partial reports, and only those are collected."""

from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import partial

import pyarrow as pa
import pyspark
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from exactcmp import _native
from exactcmp._key_names import Keys, key_names
from exactcmp._report_types import AuditReport, DiffReport
from exactcmp._tables import read_table
from exactcmp._versions import require_version
from exactcmp.spark._columns import (
    core_function,
    numbered,
    position,
    require_frames,
    type_name,
    widened,
)

_NUMBERS = (T.NumericType, T.NullType)
_PARTIAL_REPORTS = "report string"
# A bucket is in an executor's memory whole, so there are several to a partition.
_BUCKETS_PER_PARTITION = 4


def audit(frame: DataFrame) -> AuditReport:
    """`exactcmp.audit`, computed on the executors. Examples have no row numbers."""
    require_frames(frame)
    fields = list(frame.schema)
    numeric = [n for n, field in enumerate(fields) if isinstance(field.dataType, _NUMBERS)]
    numbers = numbered(frame, "c").select(*(f"c{n}" for n in numeric), F.lit(True).alias("row"))
    empty = _audit_of(pa.table([_no_rows(field.dataType) for field in fields], names=frame.columns))

    def of_partition(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        yield _sent(_native.merge_audits(empty, map(_audit_of, batches), [])[0])

    distinct = _count_distinct(numbers)
    parts = _collected(numbers, of_partition)
    return AuditReport._of(_native.merge_audits(empty, parts, distinct))


def _no_rows(data_type: T.DataType) -> pa.Array:
    """An audit reads nothing of what is not a number, so any such type stands for the others."""
    if isinstance(data_type, T.DecimalType):
        return pa.array([], pa.decimal128(data_type.precision, data_type.scale))
    if isinstance(data_type, T.NumericType):
        return pa.array([], type_name(data_type))
    return pa.array([], pa.null() if isinstance(data_type, T.NullType) else pa.bool_())


def _audit_of(table: pa.Table | pa.RecordBatch) -> str:
    return _native.audit(read_table(table))[0]


def _count_distinct(numbers: DataFrame) -> "list[_native._DistinctCounts]":
    """Distinct values cannot be added up, so Spark groups them by their nearest floats."""
    exact = [f for f in numbers.schema if isinstance(f.dataType, T.IntegralType | T.DecimalType)]
    if not exact:
        return []
    cells = [
        F.struct(
            F.lit(field.name).alias("name"),
            F.col(field.name).cast("string").alias("value"),
            F.array(_nearest(field, T.DoubleType()), _nearest(field, T.FloatType())).alias(
                "floats"
            ),
        )
        for field in exact
    ]
    values = numbers.select(F.inline(F.array(*cells))).where("value IS NOT NULL").distinct()
    floats = values.select("name", "value", F.posexplode("floats").alias("width", "nearest"))
    groups = floats.groupBy("name", "width", "nearest").agg(
        F.count("*").alias("size"), F.min("value").alias("one"), F.max("value").alias("other")
    )
    collides = F.col("size") > 1
    totals = groups.groupBy("name", "width").agg(
        F.sum("size").alias("before"),
        F.count("*").alias("after"),
        F.sum(F.when(collides, F.col("size")).otherwise(0)).alias("colliding"),
        F.min(F.when(collides, F.struct("nearest", "one", "other"))).alias("example"),
    )
    found = {(row.name, row.width): row for row in totals.collect()}
    counts = []
    for place, name in enumerate(numbers.columns):
        if (name, 0) in found:
            double, single = found[name, 0], found[name, 1]
            tallies = [[row.before, row.after, row.colliding] for row in (double, single)]
            counts.append((place, tallies, double.example and _collision(*double.example)))
    return counts


def _collision(nearest: float, *values: str) -> tuple[list[str], str]:
    return [str(value) for value in sorted(map(Decimal, values))], repr(nearest)


def _nearest(field: T.StructField, to: T.DataType) -> Column:
    """Java rounds an integer correctly. A decimal may be rounded twice, so it goes to the core."""
    if isinstance(field.dataType, T.IntegralType):
        return widened(F.col(field.name).cast(to))
    plan = partial(_nearest_floats, isinstance(to, T.FloatType))
    nearest: Column = core_function(plan, to, "nearest_float")(field.name)
    return nearest.cast("double")


def _nearest_floats(is_single: bool, column: _native.Column) -> _native.PendingColumn:
    return _native.nearest_floats(column, is_single)


def diff(left: DataFrame, right: DataFrame, on: Keys) -> DiffReport:
    """`exactcmp.diff` by key, computed on the executors. Examples have no row numbers."""
    require_frames(left, right)
    require_version(pyspark, "4.0", "a diff")
    if not key_names(on):
        raise ValueError("Spark's rows have no positions; pass the key columns as `on`")
    frames, places = (left, right), ("the left frame", "the right frame")
    keys = [
        [position(f, key, place) for f, place in zip(frames, places, strict=True)]
        for key in key_names(on)
    ]
    names = [list(frame.columns) for frame in frames]
    for on_left, on_right in keys:
        names[1][on_right] = names[0][on_left]
    compare = partial(_diff_of, names, [names[0][on_left] for on_left, _ in keys])

    sides = [numbered(left, "left_"), numbered(right, "right_")]
    empty = compare(*(side.limit(0).toArrow() for side in sides))
    setting = str(left.sparkSession.conf.get("spark.sql.shuffle.partitions"))
    partitions = int(setting) if setting.isdigit() else 200
    grouped = []
    for number, side in enumerate(sides):
        parts = [
            _hashable(side.schema[key[number]], sides[1 - number].schema[key[1 - number]])
            for key in keys
        ]
        bucket = F.pmod(F.xxhash64(*parts), F.lit(partitions * _BUCKETS_PER_PARTITION))
        added = {"order": F.monotonically_increasing_id(), f"bucket_{number}": bucket}
        grouped.append(side.withColumns(added).groupBy(f"bucket_{number}"))

    def of_bucket(left_rows: pa.Table, right_rows: pa.Table) -> pa.Table:
        # Rows with the same key pair up in order, which a shuffle does not keep.
        report = compare(left_rows.sort_by("order"), right_rows.sort_by("order"))
        return pa.table({"report": [report]})

    def of_partition(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        parts = (part for batch in batches for part in batch[0].to_pylist())
        yield _sent(_native.merge_diffs(empty, parts)[0])

    buckets = grouped[0].cogroup(grouped[1]).applyInArrow(of_bucket, _PARTIAL_REPORTS)
    return DiffReport._of(_native.merge_diffs(empty, _collected(buckets, of_partition)))


def _diff_of(names: list[list[str]], on: list[str], *sides: pa.Table) -> str:
    left, right = (
        read_table(side.select(range(len(own))).rename_columns(own))
        for side, own in zip(sides, names, strict=True)
    )
    return _native.diff(left, right, on)[0]


def _hashable(key: T.StructField, other: T.StructField) -> Column:
    """A value that is the same on both sides wherever the keys are equal."""
    types = key.dataType, other.dataType
    if all(isinstance(data_type, T.NumericType) for data_type in types):
        hashed: Column = core_function(_hash, T.LongType(), "exact_hash")(key.name)
        return hashed
    if all(isinstance(data_type, T.StringType) for data_type in types):
        return F.col(key.name).cast("binary")
    return F.col(key.name) if types[0] == types[1] else F.lit(0)


def _hash(column: _native.Column) -> _native.PendingColumn:
    return _native.hash(column)


def _sent(report: str) -> pa.RecordBatch:
    return pa.record_batch({"report": [report]})


def _collected(
    frame: DataFrame, of_partition: Callable[[Iterable[pa.RecordBatch]], Iterator[pa.RecordBatch]]
) -> list[str]:
    """A partial report, as JSON, for each partition."""
    return [row.report for row in frame.mapInArrow(of_partition, _PARTIAL_REPORTS).collect()]
