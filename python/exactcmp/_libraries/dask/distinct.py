"""An audit's steps on Dask: each partition's summary, and the counts of distinct values."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from exactcmp._columns.clusters import Columns, collision
from exactcmp._libraries.dask.shuffling import dask, mapped, texts
from exactcmp._libraries.pandas import LIBRARY as PANDAS

if TYPE_CHECKING:
    from exactcmp._native import _DistinctCounts

_VALUE = ["place", "whole", "text"]


def _values(exact_values: Callable[[Any], Columns], part: Any) -> Any:
    columns = {name: PANDAS.column_from(column) for name, column in exact_values(part)}
    # A value that is not whole is told by its text.
    columns["whole"] = columns["whole"].fillna(0).astype("int64")
    columns["text"] = columns["text"].astype("string[pyarrow]").fillna("")
    return PANDAS.frame_from(columns)


def _distinct(values: Any) -> Any:
    return values.drop_duplicates(_VALUE)


def _sizes(float_type: str, distinct: Any) -> Any:
    """How many distinct values of each column have each float."""
    return distinct.groupby(["place", float_type], sort=False).size().reset_index(name="size")


def _totals(float_type: str, sizes: Any) -> Any:
    """For each column: its distinct values, their floats, and the values that share a float."""
    size = sizes.groupby(["place", float_type], sort=False)["size"].sum()
    counts = pd.DataFrame({"before": size, "after": 1, "colliding": size.where(size > 1, 0)})
    return counts.groupby(level="place").sum().reset_index()


def _totals_of_doubles(distinct: Any) -> Any:
    return _totals("double", _sizes("double", distinct))


def _first_collisions(distinct: Any) -> Any:
    """For each column, two values that share the least float64 of those that are shared."""
    shared = distinct[distinct.duplicated(["place", "double"], keep=False)]
    least = shared[shared["double"] == shared.groupby("place")["double"].transform("min")]
    return least.sort_values(_VALUE).groupby("place").head(2)


def _of_one(summarise: Callable[[Iterable[Any]], str], part: Any) -> str:
    return summarise([part])


def _step(function: Callable[[Any], Any], frame: Any) -> Any:
    return mapped(function, function(frame._meta), frame)


@dataclass
class Audited:
    frame: Any

    def no_rows(self) -> Any:
        return self.frame._meta

    def summaries(self, summarise: Callable[[Iterable[Any]], str]) -> list[str]:
        return texts(partial(_of_one, summarise), self.frame)

    def count_distinct(
        self, names: list[str], exact_values: Callable[[Any], Columns]
    ) -> "list[_DistinctCounts]":
        """Values are shuffled by their float64, and then only their counts by their float32."""
        values = _step(partial(_values, exact_values), self.frame)
        # Each column of a partition becomes as many rows again.
        count = self.frame.npartitions * max(len(names), 1)
        distinct = _step(_distinct, values.shuffle("double", npartitions=count, ignore_index=True))
        singles = _step(partial(_sizes, "single"), distinct).shuffle("single", ignore_index=True)
        *totals, examples = dask.compute(
            _step(_totals_of_doubles, distinct),
            _step(partial(_totals, "single"), singles),
            _step(_first_collisions, distinct),
        )
        doubles, singles = (it.groupby("place").sum() for it in totals)
        shown = {
            place: collision(
                float(rows["double"].iloc[0]),
                *(f"{Decimal(it.text or it.whole):f}" for it in rows.itertuples()),
            )
            for place, rows in _first_collisions(examples).groupby("place")
        }
        return [
            (int(place), [it.loc[place].tolist() for it in (doubles, singles)], shown.get(place))
            for place in doubles.index
        ]
