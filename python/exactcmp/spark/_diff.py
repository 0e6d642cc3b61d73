"""Diffs by key, computed on the executors."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import pyarrow as pa
import pyspark
from pyspark.sql import DataFrame
from pyspark.sql import types as T
from pyspark.sql.pandas.types import from_arrow_schema

from exactcmp import _native
from exactcmp._common.names import Keys, key_names
from exactcmp._common.versions import require_version
from exactcmp._tables.gate import Gate, Rules
from exactcmp._tables.report_types import DiffReport
from exactcmp.spark._columns import numbered, position, require_frames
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


def diff(left: DataFrame, right: DataFrame, on: Keys) -> DiffReport:
    """`exactcmp.diff` by key, computed on the executors. Examples have no row numbers."""
    return gated_diff(left, right, on, Gate.of())


def gated_diff(left: DataFrame, right: DataFrame, on: Keys, gate: Gate) -> DiffReport:
    pair, job = _prepared(left, right, on, gate)
    empty = job.report(*pair.no_rows())

    def of_bucket(left_rows: pa.Table, right_rows: pa.Table) -> pa.Table:
        return pa.table({"summary": [job.report(left_rows, right_rows)]})

    def of_partition(batches: Iterable[pa.RecordBatch]) -> str:
        parts = (part for batch in batches for part in batch[0].to_pylist())
        return _native.merge_diffs(empty, parts, False)[0]

    parts = summaries(pair.mapped(of_bucket, SUMMARY), of_partition)
    return DiffReport._of(_native.merge_diffs(empty, parts, True))


def gated_differences(left: DataFrame, right: DataFrame, on: Keys, gate: Gate) -> DataFrame:
    pair, job = _prepared(left, right, on, gate)
    # A diff of no rows lists only the columns that one frame lacks. Every bucket's result starts
    # with those same rows, so they are cut from each bucket and added once.
    extra = job.differences(*pair.no_rows())
    skipped = extra.num_rows

    def of_bucket(left_rows: pa.Table, right_rows: pa.Table) -> pa.Table:
        return job.differences(left_rows, right_rows).slice(skipped)

    found = pair.mapped(of_bucket, from_arrow_schema(extra.schema))
    once = [tuple(row.values()) for row in extra.to_pylist()]
    return left.sparkSession.createDataFrame(once, found.schema).union(found) if once else found


@dataclass
class _Job:
    """What an executor needs to diff one bucket. `names` has each side's column names."""

    names: list[list[str]]
    on: list[str]
    gate: Gate

    def _arguments(self, *sides: pa.Table) -> tuple[_native.Table, _native.Table, Rules]:
        # Rows with the same key pair up in order.
        left, right = map(restored, (side.sort_by("order") for side in sides), self.names)
        return left, right, self.gate.rules(self.on)

    def report(self, *sides: pa.Table) -> str:
        return _native.diff(*self._arguments(*sides), False)[0]

    def differences(self, *sides: pa.Table) -> pa.Table:
        return arrow_table(_native.differences(*self._arguments(*sides)))


@dataclass
class _Pair:
    """The two frames, and for each key its column's index in the left and in the right."""

    sides: list[DataFrame]
    keys: list[list[int]]

    def no_rows(self) -> list[pa.Table]:
        return [current.no_rows(side) for side in self.sides]

    def mapped(
        self, work: Callable[[pa.Table, pa.Table], pa.Table], schema: T.StructType
    ) -> DataFrame:
        return by_bucket(self.sides, hashables(self.sides, self.keys), work, schema)


def _prepared(left: DataFrame, right: DataFrame, on: Keys, gate: Gate) -> tuple[_Pair, _Job]:
    require_frames(left, right)
    require_version(pyspark, "3.5", "a diff")
    if not key_names(on):
        raise ValueError(
            "Spark's rows have no positions to pair them up by; pass the key columns as `on`"
        )
    keys = [
        [position(left, key, "the left frame"), position(right, key, "the right frame")]
        for key in key_names(on)
    ]
    names = [list(left.columns), list(right.columns)]
    for on_left, on_right in keys:
        names[1][on_right] = names[0][on_left]
    sides = [in_order(numbered(left, "left_")), in_order(numbered(right, "right_"))]
    return _Pair(sides, keys), _Job(names, [names[0][on_left] for on_left, _ in keys], gate)
