"""Audits. The executors make partial reports, and only those are collected."""

from collections.abc import Iterable
from decimal import Decimal
from functools import partial

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from exactcmp import _native
from exactcmp._report_types import AuditReport
from exactcmp._tables import read_table
from exactcmp.spark._columns import core_function, numbered, require_frames, type_name, widened
from exactcmp.spark._executors import summaries

# Strings may be the digits of damaged numbers.
_TEXT = (T.StringType, T.BinaryType)
_AUDITED = (T.NumericType, T.NullType, *_TEXT)


def audit(frame: DataFrame) -> AuditReport:
    """`exactcmp.audit`, computed on the executors. Examples have no row numbers."""
    require_frames(frame)
    fields = list(frame.schema)
    audited = [f"c{n}" for n, field in enumerate(fields) if isinstance(field.dataType, _AUDITED)]
    numbers = numbered(frame, "c").select(*audited, F.lit(True).alias("row"))
    empty = _audit_of(pa.table([_no_rows(field.dataType) for field in fields], names=frame.columns))

    def of_partition(batches: Iterable[pa.RecordBatch]) -> str:
        return _native.merge_audits(empty, map(_audit_of, batches), None)[0]

    distinct = _count_distinct(numbers)
    return AuditReport._of(_native.merge_audits(empty, summaries(numbers, of_partition), distinct))


def _no_rows(data_type: T.DataType) -> pa.Array:
    """An audit reads nothing of a boolean, which stands for the other types that it leaves out."""
    if isinstance(data_type, _TEXT):
        return pa.array([], pa.string() if isinstance(data_type, T.StringType) else pa.binary())
    if isinstance(data_type, T.DecimalType):
        return pa.array([], pa.decimal128(data_type.precision, data_type.scale))
    if isinstance(data_type, T.NumericType):
        return pa.array([], type_name(data_type))
    return pa.array([], pa.null() if isinstance(data_type, T.NullType) else pa.bool_())


def _audit_of(table: pa.Table | pa.RecordBatch) -> str:
    return _native.audit(read_table(table), False)[0]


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
