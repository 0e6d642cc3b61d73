"""The cases for joins: unique Int64 IDs with the same values as Float64, shuffled."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import exactcmp as xc
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from .case import Case, Line
from .contenders import PANDAS, POLARS, PYARROW, ours_on
from .harness import Array, Contender, Race
from .keys import COLUMNS, ROWS, against_the_fastest, exact_floats
from .sizes import TO_FLOAT

FRAMES: dict[str, Callable[[dict[str, Array]], Any]] = {
    PANDAS: pd.DataFrame,
    PYARROW: pa.table,
    POLARS: pl.DataFrame,
}


def sides(rows: int) -> tuple[Array, Array, Array]:
    """The left keys, the right keys, and each left row's partner."""
    ids, order = exact_floats(rows), np.random.default_rng(4).permutation(rows)
    return ids, ids[order].astype(np.float64), np.argsort(order)


def contender(name: str, join: Callable[[], Any], rows_of: Callable[[Any], Any]) -> Contender:
    """Joins give their rows in any order, so the answer is each left row's partner."""

    def partners() -> Array:
        left, right = map(np.asarray, rows_of(join()))
        return np.asarray(right[np.argsort(left)])

    return Contender(name, join, partners, is_ours=name.startswith(ours_on("")))


def row_columns(frame: Any) -> tuple[Any, Any]:
    return frame["left"], frame["right"]


@contextmanager
def row_numbers(rows: int) -> Iterator[list[Race]]:
    ids, floats, expected = sides(rows)
    numbers = np.arange(rows, dtype=np.uint32)

    def in_pandas() -> tuple[Array, Array]:
        return numbers, pd.Index(floats, copy=False).get_indexer(pd.Index(ids.astype(np.float64)))

    def in_pyarrow() -> Any:
        left = pa.table({"key": pc.cast(pa.array(ids), options=TO_FLOAT), "left": numbers})
        return left.join(pa.table({"key": floats, "right": numbers}), "key", join_type="inner")

    def in_polars() -> pl.DataFrame:
        left = pl.LazyFrame({"key": ids, "left": numbers}).cast({"key": pl.Float64})
        return (
            left.join(pl.LazyFrame({"key": floats, "right": numbers}), "key")
            .drop("key")
            .collect(engine="streaming")
        )

    contenders = [
        contender(ours_on(library), partial(xc.join_indices, make(ids), make(floats)), tuple)
        for library, make in COLUMNS.items()
    ]
    contenders += [
        contender(PANDAS, in_pandas, tuple),
        contender(PYARROW, in_pyarrow, row_columns),
        contender(POLARS, in_polars, row_columns),
    ]
    yield [Race("join_indices", expected, contenders)]


def promoted_merge(left: Any, right: Any) -> Any:
    """The library's own join, with the columns that `merge` gives."""
    if isinstance(left, pd.DataFrame):
        keyed = left.assign(key=left["id"].astype(np.float64))
        return keyed.merge(right, left_on="key", right_on="float").drop(columns="key")
    if isinstance(left, pl.DataFrame):
        key = pl.col("id").cast(pl.Float64)
        return (
            left.lazy()
            .join(right.lazy(), left_on=key, right_on="float")
            .collect(engine="streaming")
        )
    keyed = left.append_column("float", pc.cast(left["id"], options=TO_FLOAT))
    return keyed.join(right, "float", join_type="inner")


def merging(job: str, rows: int, more: dict[str, Any]) -> Race:
    ids, floats, expected = sides(rows)
    contenders = []
    for library, make in FRAMES.items():
        left = make({"id": ids, "left": np.arange(rows)})
        right = make({"float": floats, "right": np.arange(rows), **more})
        exact = partial(xc.merge, left, right, left_on="id", right_on="float")
        contenders.append(contender(ours_on(library), exact, row_columns))
        contenders.append(contender(library, partial(promoted_merge, left, right), row_columns))
    return Race(job, expected, contenders)


@contextmanager
def frames(rows: int) -> Iterator[list[Race]]:
    """Strings are our hard case, since the library itself has to fetch them."""
    names = [f"customer {row}" for row in range(rows)]
    yield [merging("`merge`", rows, {}), merging("`merge` with strings", rows, {"name": names})]


CASES = (
    Case(ROWS, row_numbers, against_the_fastest("`join_indices`"), rounds=3),
    Case(ROWS, frames, [Line(f"{{job}} in {each}", [ours_on(each)], [each]) for each in FRAMES], 3),
)
