"""Spark as an engine for the reports' plan, which is in `_tables/spread.py`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa
import pyspark
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import from_arrow_schema

from exactcmp import _native
from exactcmp._columns.any_column import read_column
from exactcmp._columns.clusters import CellOf, Columns
from exactcmp._common.names import Keys
from exactcmp._common.versions import require_version
from exactcmp._tables import spread
from exactcmp._tables.gate import Gate
from exactcmp._tables.matching import Matching
from exactcmp._tables.report_types import AuditReport, DiffReport
from exactcmp.spark._audit import Audited
from exactcmp.spark._columns import core_function, numbered, position, require_frames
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

_Work = Callable[[pa.Table, pa.Table], Columns]


def audit(frame: DataFrame) -> AuditReport:
    """`exactcmp.audit`, computed on the executors. Examples have no row numbers."""
    return spread.audit(ENGINE, frame, Matching.of())


def diff(left: DataFrame, right: DataFrame, on: Keys) -> DiffReport:
    """`exactcmp.diff` by key, computed on the executors. Examples have no row numbers."""
    return spread.diff(ENGINE, left, right, on, Gate.of(), Matching.of())


@dataclass
class _Pair:
    """The frames have numbered columns, then `order`. A function for executors must not hold it."""

    sides: list[DataFrame]
    #: Each side's own column names.
    names: list[list[str]]
    keys: list[str]
    #: For each key, its column's index in the left frame and in the right.
    places: list[list[int]]
    #: The columns that stand in the first key's place when rows are hashed.
    cells: tuple[str, str] | None = None

    def no_rows(self) -> list[pa.Table]:
        return list(map(restored, map(current.no_rows, self.sides), self.names))

    def _mapped(
        self, work: Callable[[pa.Table, pa.Table], pa.Table], schema: T.StructType
    ) -> DataFrame:
        keys = hashables(self.sides, self.places[1:] if self.cells else self.places)
        for own, cell in zip(keys, self.cells or (), strict=False):
            own.append(F.col(cell))
        # Rows with the same key pair up in order.
        return by_bucket(
            self.sides, keys, lambda a, b: work(a.sort_by("order"), b.sort_by("order")), schema
        )

    def tallies(
        self,
        tally: Callable[[pa.Table, pa.Table], str],
        merge: Callable[[Iterable[str]], str] | None,
    ) -> list[str]:
        names = self.names

        def of_bucket(*sides: pa.Table) -> pa.Table:
            return pa.table({"summary": [tally(*map(restored, sides, names))]})

        parts = self._mapped(of_bucket, SUMMARY)
        if merge is None:
            return [row.summary for row in parts.collect()]
        return summaries(parts, lambda them: merge(it for b in them for it in b[0].to_pylist()))

    def listed(self, work: _Work, first: Columns) -> DataFrame:
        names, once = self.names, arrow_table(first)
        skipped = once.num_rows

        def of_bucket(*sides: pa.Table) -> pa.Table:
            return arrow_table(work(*map(restored, sides, names))).slice(skipped)

        found = self._mapped(of_bucket, from_arrow_schema(once.schema))
        rows = [tuple(row.values()) for row in once.to_pylist()]
        return (
            found.sparkSession.createDataFrame(rows, found.schema).union(found) if rows else found
        )

    def _ids(self, side: int) -> str:
        return self.sides[side].columns[self.places[0][side]]

    def summaries_of_ids(self, summarise: Callable[[Iterable[_native.Column]], str]) -> list[str]:
        ids = self.sides[0].select(self._ids(0))
        return summaries(ids, lambda batches: summarise(_read_ids(it[0]) for it in batches))

    def right_rows(self) -> int:
        return self.sides[1].count()

    def by_cells(self, cell_of: CellOf) -> "_Pair":
        def cell(side: int, which: int) -> Column:
            find = core_function(partial(cell_of, which), T.LongType(), "recover", _read_ids)
            found: Column = find(self._ids(side))
            return found

        # Only its keys are wanted of the right frame.
        left, right = self.sides
        right = right.select(*(right.columns[at] for _, at in self.places), "order")
        sides = [
            # A row with no ID matches nothing. Its row number spreads such rows over the buckets.
            left.withColumn("own_cell", F.coalesce(cell(0, 0), "order")),
            right.withColumn(
                "near_cell", F.explode(F.array_distinct(F.array(cell(1, -1), cell(1, 1))))
            ),
        ]
        places = [[own, at] for at, (own, _) in enumerate(self.places)]
        names = [self.names[0], [self.names[1][at] for _, at in self.places]]
        return replace(
            self, sides=sides, names=names, places=places, cells=("own_cell", "near_cell")
        )

    def extended(self, work: _Work, like: Columns) -> DataFrame:
        names, added = self.names, [f"added_{n}" for n in range(len(like))]
        own = self.sides[0].schema.fields[: len(names[0]) + 1]
        kept = [field.name for field in own]

        def of_bucket(*sides: pa.Table) -> pa.Table:
            new = arrow_table(work(*map(restored, sides, names)))
            return pa.table([*sides[0].select(kept).columns, *new.columns], names=kept + added)

        fields = from_arrow_schema(arrow_table(like).rename_columns(added).schema)
        found = self._mapped(of_bucket, T.StructType([*own, *fields]))
        return found.sort("order").drop("order").toDF(*names[0], *(name for name, _ in like))


def _read_ids(ids: pa.Array) -> _native.Column:
    column = read_column(ids, numbers_only=False)
    assert isinstance(column, _native.Column)
    return column


class _Engine:
    def audited(self, frame: DataFrame) -> Audited:
        require_frames(frame)
        return Audited(frame)

    def pair(
        self, frames: Sequence[DataFrame], keys: Sequence[list[str]], places: Sequence[str]
    ) -> _Pair:
        require_frames(*frames)
        require_version(pyspark, "3.5", "a report on two frames")
        pairs = list(zip(*keys, strict=True))
        at = [list(map(position, frames, pair, places)) for pair in pairs]
        # Spark finds a name in any letter case, and the core needs one spelling.
        names = [list(frame.columns) for frame in frames]
        for (on_left, on_right), (left, right) in zip(at, pairs, strict=True):
            names[1][on_right] = names[0][on_left] if left == right else right
        ordered = list(map(in_order, map(numbered, frames, ("left_", "right_"))))
        return _Pair(ordered, names, [names[0][on_left] for on_left, _ in at], at)


ENGINE = _Engine()
