"""`recover` on Spark.

A first pass over the damaged IDs collects "traces": evidence of how they were damaged. From those
the core works out "windows": how far a damaged ID can be from its true value. The number line is
then cut into "cells" that are wide enough for that distance. Each damaged ID goes to its own cell,
and each intact ID to the one or two cells where a damaged copy of it could be. So every damaged ID
meets all its candidates in one bucket.
"""

from collections.abc import Iterable
from functools import partial

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import from_arrow_schema

from exactcmp import _native
from exactcmp._columns.any_column import read_column
from exactcmp.spark._columns import core_function, numbered, position
from exactcmp.spark._executors import (
    SUMMARY,
    arrow_table,
    by_bucket,
    hashables,
    in_order,
    restored,
    summaries,
)
from exactcmp.spark._versions import current


def recover(damaged: DataFrame, intact: DataFrame, names: list[str]) -> DataFrame:
    """`names` has the ID column first, and then the other columns that must be equal."""
    places = [position(damaged, name, "the damaged frame") for name in names]
    own_names = list(damaged.columns)
    intact_names = [f"intact_{position(intact, name, 'the intact frame')}" for name in names]
    names = [own_names[place] for place in places]
    damaged_rows = in_order(numbered(damaged, "damaged_"))
    known = numbered(intact, "intact_").select(*intact_names)
    own_id = damaged_rows.schema[places[0]]

    def matched(
        rows: pa.Table, known_rows: pa.Table, windows: str | None, doubts: str | None
    ) -> tuple[pa.Table, str]:
        tables = restored(rows, own_names), restored(known_rows, names)
        added, tally = _native.recover(*tables, names, windows, doubts)
        return arrow_table(added), tally

    new, _ = matched(current.no_rows(damaged_rows), current.no_rows(known), None, None)
    traces = summaries(damaged_rows.select(own_id.name), _traces_of)
    windows = _native.damage_windows(traces, isinstance(own_id.dataType, T.FloatType))

    def cell(name: str, which: int) -> Column:
        plan = partial(_cells, windows, which)
        found: Column = core_function(plan, T.LongType(), "recover", _read_ids)(name)
        return found

    ends = F.array(cell(intact_names[0], -1), cell(intact_names[0], 1))
    sides = [
        # A row with no ID matches nothing. Its row number spreads such rows over the buckets.
        damaged_rows.withColumn("own_cell", F.coalesce(cell(own_id.name, 0), "order")),
        known.withColumn("near_cell", F.explode(F.array_distinct(ends))),
    ]
    also = hashables(sides, [(place, at) for at, place in enumerate(places) if at])
    keys = [[F.col("own_cell"), *also[0]], [F.col("near_cell"), *also[1]]]

    def tally_of(rows: pa.Table, known_rows: pa.Table) -> pa.Table:
        return pa.table({"summary": [matched(rows, known_rows, windows, None)[1]]})

    # Whether a single candidate can be trusted depends on counts over all the rows. So the rows are
    # matched twice: once to count, and once for the result.
    tallies = [row.summary for row in by_bucket(sides, keys, tally_of, SUMMARY).collect()]
    doubts = _native.recovery_doubts(tallies, known.count())
    kept = damaged_rows.columns

    def of_bucket(rows: pa.Table, known_rows: pa.Table) -> pa.Table:
        added, _ = matched(rows, known_rows, windows, doubts)
        return pa.table([*rows.select(kept).columns, *added.columns], names=[*kept, "id", "count"])

    fields = from_arrow_schema(new.rename_columns(["id", "count"]).schema)
    found = by_bucket(sides, keys, of_bucket, T.StructType([*damaged_rows.schema, *fields]))
    return found.sort("order").drop("order").toDF(*own_names, *new.column_names)


def _read_ids(ids: pa.Array) -> _native.Column:
    column = read_column(ids, numbers_only=False)
    assert isinstance(column, _native.Column)
    return column


def _traces_of(batches: Iterable[pa.RecordBatch]) -> str:
    return _native.damage_traces(_read_ids(batch[0]) for batch in batches)


def _cells(windows: str, which: int, ids: _native.Column) -> _native.PendingColumn:
    """With `which` 0, each damaged ID's cell. With -1 or 1, an intact ID's lower or upper cell."""
    return _native.damage_cells(ids, windows, which)
