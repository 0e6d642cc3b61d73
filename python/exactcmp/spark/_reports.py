"""Audits and diffs. The executors make partial reports, and only those are collected."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import partial, reduce
from typing import Any, TypeAlias

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import to_arrow_schema

from exactcmp import _native
from exactcmp._key_names import Keys, key_names
from exactcmp._report_types import AuditReport, DiffReport
from exactcmp._tables import read_table
from exactcmp.spark._columns import core_function, numbered, position, require_frames, widened

Json: TypeAlias = dict[str, Any]

_NUMBERS = (T.NumericType, T.NullType)
_EXAMPLES = 3
_PARTIAL_REPORTS = "report string"
# A bucket is in an executor's memory whole, so there are several to a partition.
_BUCKETS_PER_PARTITION = 4


def audit(frame: DataFrame) -> AuditReport:
    """`exactcmp.audit`, computed on the executors. Examples have no row numbers."""
    require_frames(frame)
    fields = list(frame.schema)
    numeric = [n for n, field in enumerate(fields) if isinstance(field.dataType, _NUMBERS)]
    numbers = numbered(frame, "c").select(*(f"c{n}" for n in numeric), F.lit(True).alias("row"))
    # The reports' own names for the columns, which differ if two are named alike.
    names = list(_audit_of(pa.table([pa.nulls(0)] * len(fields), names=frame.columns))["columns"])

    total = _audit_of(to_arrow_schema(numbers.schema).empty_table())
    total = _collected(total, numbers.mapInArrow(_audit_partition, _PARTIAL_REPORTS))
    _count_collisions(numbers, total["columns"])
    total["columns"] = {names[n]: total["columns"][f"c{n}"] for n in numeric}
    total["not_numeric"] = [name for n, name in enumerate(names) if n not in numeric]
    return AuditReport._of(_native.concluded_audit(json.dumps(total)))


def _audit_of(table: Any) -> Json:
    return dict(json.loads(_native.audit(read_table(table))[0]))


def _audit_partition(batches: Iterable[Any]) -> Iterator[Any]:
    yield from _summed(map(_audit_of, batches))


def _count_collisions(numbers: DataFrame, columns: Json) -> None:
    """Distinct values cannot be added up, so Spark groups them by their nearest floats."""
    exact = [f for f in numbers.schema if isinstance(f.dataType, T.IntegralType | T.DecimalType)]
    if not exact:
        return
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
    for row in totals.collect():
        column, width = columns[row.name], ("float64", "float32")[row.width]
        column["distinct"] = row.before
        column[f"distinct_after_{width}"] = row.after
        column[f"colliding_in_{width}"] = row.colliding
        if width == "float64" and row.example is not None:
            nearest, *pair = row.example
            shown = [str(value) for value in sorted(map(Decimal, pair))]
            column["collision"] = {"values": shown, "float64": repr(nearest)}


def _nearest(field: T.StructField, to: T.DataType) -> Column:
    """Java rounds an integer correctly. A decimal may be rounded twice, so it goes to the core."""
    if isinstance(field.dataType, T.IntegralType):
        return widened(F.col(field.name).cast(to))
    plan = partial(_nearest_floats, isinstance(to, T.FloatType))
    nearest: Column = core_function(plan, to, "nearest_float")(field.name)
    return nearest.cast("double")


def _nearest_floats(is_single: bool, column: _native.Column) -> _native.Job:
    return _native.nearest_floats(column, is_single)


def diff(left: DataFrame, right: DataFrame, on: Keys) -> DiffReport:
    """`exactcmp.diff` by key, computed on the executors. Examples have no row numbers."""
    require_frames(left, right)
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
    total = compare(*(to_arrow_schema(side.schema).empty_table() for side in sides))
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
        return pa.table({"report": [json.dumps(report)]})

    buckets = grouped[0].cogroup(grouped[1]).applyInArrow(of_bucket, _PARTIAL_REPORTS)
    total = _collected(total, buckets.mapInArrow(_sum_partition, _PARTIAL_REPORTS))
    return DiffReport._of(_native.concluded_diff(json.dumps(total)))


def _diff_of(names: list[list[str]], on: list[str], *sides: Any) -> Json:
    left, right = (
        read_table(side.select(range(len(own))).rename_columns(own))
        for side, own in zip(sides, names, strict=True)
    )
    return dict(json.loads(_native.diff(left, right, on)[0]))


def _hashable(key: T.StructField, other: T.StructField) -> Column:
    """A value that is the same on both sides wherever the keys are equal."""
    types = key.dataType, other.dataType
    if all(isinstance(data_type, T.NumericType) for data_type in types):
        hashed: Column = core_function(_hash, T.LongType(), "exact_hash")(key.name)
        return hashed
    if all(isinstance(data_type, T.StringType) for data_type in types):
        return F.col(key.name).cast("binary")
    return F.col(key.name) if types[0] == types[1] else F.lit(0)


def _hash(column: _native.Column) -> _native.Job:
    return _native.hash(column)


def _sum_partition(batches: Iterable[Any]) -> Iterator[Any]:
    yield from _summed(json.loads(text) for batch in batches for text in batch[0].to_pylist())


def _summed(reports: Iterator[Json]) -> Iterator[Any]:
    for first in reports:
        yield pa.record_batch({"report": [json.dumps(reduce(_added, reports, first))]})


def _collected(empty: Json, partial_reports: DataFrame) -> Json:
    return reduce(_added, (json.loads(row.report) for row in partial_reports.collect()), empty)


def _added(total: Json, part: Json) -> Json:
    """Adds counts and gathers examples. All else is the same in both, or is set afterwards."""
    for name, value in part.items():
        if isinstance(value, dict) and total[name] is not None:
            _added(total[name], value)
        elif isinstance(value, list) and name.endswith("examples"):
            total[name] = _some_of([*total[name], *value])
        elif type(value) is int:
            total[name] += value
    return total


def _some_of(examples: list[Json]) -> list[Json]:
    kept, seen = [], Counter[object]()
    for example in examples:
        seen[example.get("finding")] += 1
        if seen[example.get("finding")] <= _EXAMPLES:
            kept.append(example | {name: None for name in example if name.endswith("row")})
    return kept
