"""An audit's steps on Spark: each partition's summary, and the counts of distinct values."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import compress, count, starmap
from typing import NamedTuple

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import to_arrow_type

from exactcmp import _native
from exactcmp._columns.clusters import collision
from exactcmp.spark._columns import core_function, numbered, type_name, widened
from exactcmp.spark._executors import restored, summaries

# Strings may be the digits of damaged numbers.
_TEXT = (T.StringType, T.BinaryType)
_TIMES = (T.TimestampType, T.TimestampNTZType, T.DayTimeIntervalType)
_AUDITED = (T.NumericType, T.NullType, *_TEXT, *_TIMES)
_NESTED = (T.StructType, T.ArrayType, T.MapType)


class _Values(NamedTuple):
    """What the core audits as one column: a column of the frame, or a member of a nested one."""

    data_type: T.DataType
    #: For each row, an array of the values that it has in this column.
    arrays: Column


class Audited:
    def __init__(self, frame: DataFrame) -> None:
        self._fields = list(frame.schema)
        self._read = [isinstance(it.dataType, _AUDITED + _NESTED) for it in self._fields]
        # The other columns keep their places, and a frame with none still has its rows.
        kept = [
            F.col(f"c{n}") if is_read else F.lit(None).cast("boolean").alias(f"c{n}")
            for n, is_read in enumerate(self._read)
        ]
        self._numbers = numbered(frame, "c").select(*kept, F.lit(True).alias("row"))

    def no_rows(self) -> pa.Table:
        columns = [pa.array([], _arrow_type(it.dataType, it.name)) for it in self._fields]
        return pa.table(columns, names=[it.name for it in self._fields])

    def summaries(self, summarise: Callable[[Iterable[pa.Table]], str]) -> list[str]:
        names = [it.name for it in self._fields]
        return summaries(
            self._numbers,
            lambda batches: summarise(
                restored(pa.Table.from_batches([it]), names) for it in batches
            ),
        )

    def count_distinct(
        self, names: list[str], exact_values: object
    ) -> "list[_native._DistinctCounts]":
        # In the order of the core's report, where a nested column comes before its members.
        columns: list[_Values] = []
        for n in compress(count(), self._read):
            columns.append(whole := _Values(self._fields[n].dataType, F.array(f"c{n}")))
            columns += _members(whole) if isinstance(whole.data_type, _NESTED) else []
        return _count_distinct(self._numbers, columns)


def _arrow_type(data_type: T.DataType, column: str) -> pa.DataType:
    """The Arrow type that the core sees for a Spark type.

    Every type that an audit ignores, such as a date, is given as a boolean, which it ignores too.
    """
    if isinstance(data_type, T.UserDefinedType) or data_type.typeName() == "variant":
        kind = data_type.simpleString()
        raise TypeError(f"cannot read the numbers in column {column!r}, a {kind}; cast or drop it")
    if isinstance(data_type, T.StructType):
        return pa.struct((field.name, _arrow_type(field.dataType, column)) for field in data_type)
    if isinstance(data_type, T.ArrayType):
        return pa.list_(_arrow_type(data_type.elementType, column))
    if isinstance(data_type, T.MapType):
        return pa.map_(
            *(_arrow_type(it, column) for it in (data_type.keyType, data_type.valueType))
        )
    if isinstance(data_type, _TEXT):
        return pa.string() if isinstance(data_type, T.StringType) else pa.binary()
    if isinstance(data_type, _TIMES):
        return to_arrow_type(data_type)
    if isinstance(data_type, T.DecimalType):
        return pa.decimal128(data_type.precision, data_type.scale)
    if isinstance(data_type, T.NumericType):
        return pa.type_for_alias(type_name(data_type))
    return pa.null() if isinstance(data_type, T.NullType) else pa.bool_()


def _members(values: _Values) -> Iterator[_Values]:
    """The audited fields inside a struct, an array or a map, at any depth."""
    data_type, arrays = values
    present = F.array_compact(arrays)
    if isinstance(data_type, T.StructType):
        for field in data_type:
            yield from _members(_Values(field.dataType, present.getField(field.name)))
    elif isinstance(data_type, T.ArrayType):
        yield from _members(_Values(data_type.elementType, F.flatten(present)))
    elif isinstance(data_type, T.MapType):
        entries = F.flatten(F.transform(present, lambda each: F.map_entries(each)))
        yield from _members(_Values(data_type.keyType, entries.getField("key")))
        yield from _members(_Values(data_type.valueType, entries.getField("value")))
    elif isinstance(data_type, _AUDITED):
        yield values


def _count_distinct(numbers: DataFrame, columns: list[_Values]) -> "list[_native._DistinctCounts]":
    """Counts each integer or decimal column's distinct values, before and after a cast to a float.

    Distinct counts from separate partitions cannot be added up. So Spark itself groups the distinct
    values by their nearest float64, and by their nearest float32.
    """
    # Spark cannot call a Python UDF inside a lambda over an array. So each value is exploded into a
    # row of its own. That row has a field for each numeric type, and all but one are null.
    exact = {
        place: column
        for place, column in enumerate(columns)
        if isinstance(column.data_type, T.IntegralType | T.DecimalType)
    }
    if not exact:
        return []
    types = list(dict.fromkeys(column.data_type for column in exact.values()))

    def cell(place: int, own: T.DataType, value: Column) -> Column:
        typed = (value if it == own else F.lit(None).cast(it) for it in types)
        return F.struct(
            F.lit(place).alias("name"), *(it.alias(f"v{n}") for n, it in enumerate(typed))
        )

    def cells(place: int, column: _Values) -> Column:
        return F.transform(column.arrays, lambda value: cell(place, column.data_type, value))

    typed = numbers.select(F.inline(F.concat(*starmap(cells, exact.items())))).distinct()
    fields = typed.schema.fields[1:]
    nearest = [
        F.coalesce(*(_nearest(f, to) for f in fields)) for to in (T.DoubleType(), T.FloatType())
    ]
    value = F.coalesce(*(F.col(field.name).cast("string") for field in fields))
    values = typed.select("name", value.alias("value"), F.array(*nearest).alias("floats"))
    values = values.where("value IS NOT NULL")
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
    for place in exact:
        if (place, 0) in found:
            double, single = found[place, 0], found[place, 1]
            tallies = [[row.before, row.after, row.colliding] for row in (double, single)]
            counts.append((place, tallies, double.example and collision(*double.example)))
    return counts


def _nearest(field: T.StructField, to: T.DataType) -> Column:
    """The float of type `to` that is nearest to each value, as a double.

    Java rounds an integer correctly. It may round a decimal twice, so the core converts those.
    """
    if isinstance(field.dataType, T.IntegralType):
        return widened(F.col(field.name).cast(to))
    plan = partial(_nearest_floats, isinstance(to, T.FloatType))
    nearest: Column = core_function(plan, to, "nearest_float")(field.name)
    return nearest.cast("double")


def _nearest_floats(is_single: bool, column: _native.Column) -> _native.PendingColumn:
    return _native.nearest_floats(column, is_single)
