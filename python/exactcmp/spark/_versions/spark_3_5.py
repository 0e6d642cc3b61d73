"""PySpark 3.5 lacks what 4.0 lacks, and also `try_cast`, `toArrow` and `applyInArrow`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import to_arrow_schema

from exactcmp.spark._versions.spark_4_0 import column_function, sql_function
from exactcmp.spark._versions.spark_4_1 import Work

__all__ = ["column_function", "sql_function"]


def try_cast(cells: Column, to: T.DataType | str) -> Column:
    """Each caller casts in a branch that only values of a fitting type reach."""
    return cells.cast(to)


def no_rows(frame: DataFrame) -> pa.Table:
    return to_arrow_schema(frame.schema).empty_table()


def cogrouped(sides: Sequence[DataFrame], work: Work, schema: T.StructType) -> DataFrame:
    """Stacks the frames, each with nulls for the other's columns, and sorts them by group."""
    names = [side.columns for side in sides]

    def stacked(own: int) -> DataFrame:
        cells = (
            F.col(field.name) if at == own else F.lit(None).cast(field.dataType)
            for at, side in enumerate(sides)
            for field in side.schema
        )
        numbered = (cell.alias(f"c{at}") for at, cell in enumerate(cells))
        group = F.col(names[own][-1]).alias("group")
        return sides[own].select(*numbered, group, F.lit(own).alias("side"))

    def side_of(rows: pa.Table, own: int) -> pa.Table:
        start = own * len(names[0])
        kept = rows.select(range(start, start + len(names[own])))
        return kept.filter(pc.equal(rows["side"], own)).rename_columns(names[own])

    def of_partition(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for _, runs in groupby(_runs(batches), key=lambda run: run["group"][0]):
            rows = pa.Table.from_batches(list(runs))
            yield from work(side_of(rows, 0), side_of(rows, 1)).to_batches()

    both = stacked(0).union(stacked(1)).repartition("group").sortWithinPartitions("group")
    return both.mapInArrow(of_partition, schema)


def _runs(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Cuts sorted batches wherever the group changes."""
    for batch in batches:
        ends = pc.run_end_encode(batch["group"]).run_ends.to_pylist()
        yield from (batch[start:end] for start, end in zip([0, *ends], ends, strict=False))


def frame_of_plan(session: SparkSession, plan: Any) -> DataFrame:
    jvm: Any = session._jvm
    return DataFrame(jvm.org.apache.spark.sql.Dataset.ofRows(session._jsparkSession, plan), session)


def column_of_expression(session: SparkSession, expression: Any) -> Column:
    jvm: Any = session._jvm
    return Column(jvm.org.apache.spark.sql.Column(expression))
