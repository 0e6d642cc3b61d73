"""The cases for what is built on comparison: Int64 IDs against Float64."""

from collections.abc import Callable, Iterator, Mapping, Sequence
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
from .contenders import LIBRARIES, NUMPY, PANDAS, POLARS, PYARROW, STREAMING, ours, ours_on
from .data import make_ids
from .harness import Array, Contender, Race
from .sizes import TO_FLOAT

ROWS = 2**22
COLUMNS: Mapping[str, Callable[[Array], Any]] = {
    NUMPY: np.asarray,
    PANDAS: partial(pd.Series, copy=False),
    PYARROW: pa.array,
    POLARS: pl.Series,
}


def race(
    job: str,
    expected: Array,
    inputs: Sequence[Array],
    exact: Callable[..., Any],
    peers: Mapping[str, Callable[..., Any]],
) -> Race:
    """Each peer on its own kind of column, and ours on every kind."""
    columns = {library: [make(each) for each in inputs] for library, make in COLUMNS.items()}
    columns[STREAMING] = columns[POLARS]
    contenders = [ours(library, partial(exact, *columns[library])) for library in LIBRARIES]
    contenders += [Contender(name, partial(call, *columns[name])) for name, call in peers.items()]
    return Race(job, expected, contenders)


def streamed(column: pl.Series, expression: pl.Expr) -> pl.Series:
    return column.to_frame("x").lazy().select(expression).collect(engine="streaming").to_series()


def exact_floats(rows: int) -> Array:
    """Distinct IDs that a float64 holds, in no order."""
    generator = np.random.default_rng(1)
    steps = generator.integers(1, 2**20, rows, dtype=np.int64)
    return generator.permutation(12 * 10**17 + 256 * steps.cumsum())


def probes(members: Array, rows: int) -> Array:
    """Half of them are members, 1% round to a member, and the others are far from any."""
    generator = np.random.default_rng(2)
    offsets = generator.choice([0, 1, 2**61], rows, p=[0.5, 0.01, 0.49])
    return np.asarray(generator.choice(members, rows) + offsets)


@contextmanager
def membership(rows: int) -> Iterator[list[Race]]:
    def in_polars(values: pl.Series) -> pl.Expr:
        return pl.col("x").cast(pl.Float64).is_in(values.implode())

    peers: dict[str, Callable[..., Any]] = {
        NUMPY: np.isin,
        PANDAS: lambda ids, values: ids.astype(np.float64).isin(values),
        PYARROW: lambda ids, values: pc.is_in(pc.cast(ids, options=TO_FLOAT), values),
        POLARS: lambda ids, values: ids.cast(pl.Float64).is_in(values.implode()),
        STREAMING: lambda ids, values: streamed(ids, in_polars(values)),
    }
    races = []
    for name, size in (("1,000 values", 1000), ("2^20 values", 2**20)):
        members = exact_floats(size)
        ids = probes(members, rows)
        inputs = ids, members.astype(np.float64)
        races.append(race(name, np.isin(ids, members), inputs, xc.isin, peers))
    yield races


@contextmanager
def hashing(rows: int) -> Iterator[list[Race]]:
    data = make_ids(rows)
    peers: dict[str, Callable[..., Any]] = {
        PANDAS: lambda column: pd.util.hash_array(column.to_numpy()),
        POLARS: pl.Series.hash,
        STREAMING: lambda column: streamed(column, pl.col("x").hash()),
    }
    yield [
        race(
            str(column.dtype), np.array(list(map(hash, column.tolist()))), [column], xc.hash, peers
        )
        for column in (data.ids, data.rounded)
    ]


@contextmanager
def casting(rows: int) -> Iterator[list[Race]]:
    def to(name: str, dtype: type[pl.DataType], source: Array, expected: Array) -> Race:
        peers: dict[str, Callable[..., Any]] = {
            NUMPY: lambda column: column.astype(name),
            PANDAS: lambda column: column.astype(name),
            PYARROW: lambda column: pc.cast(column, name, safe=False),
            POLARS: lambda column: column.cast(dtype, wrap_numerical=True),
            STREAMING: lambda column: streamed(
                column, pl.col("x").cast(dtype, wrap_numerical=True)
            ),
        }
        return race(f"to {name}", expected, [source], partial(xc.cast, to=name), peers)

    ids = exact_floats(rows)
    floats = ids.astype(np.float64)
    yield [to("float64", pl.Float64, ids, floats), to("int64", pl.Int64, floats, ids)]


@contextmanager
def searching(rows: int) -> Iterator[list[Race]]:
    ids = np.sort(make_ids(rows).ids)
    floats = np.random.default_rng(3).permutation(ids).astype(np.float64)
    peers: dict[str, Callable[..., Any]] = {
        NUMPY: np.searchsorted,
        PANDAS: pd.Series.searchsorted,
        PYARROW: lambda ids, floats: pc.search_sorted(pc.cast(ids, options=TO_FLOAT), floats),
        POLARS: lambda ids, floats: ids.cast(pl.Float64).search_sorted(floats, "left"),
    }
    expected = np.searchsorted(ids, floats.astype(np.int64))
    yield [race("searchsorted", expected, [ids, floats], xc.searchsorted, peers)]


def against_the_fastest(label: str) -> list[Line]:
    return [Line(label, list(map(ours_on, LIBRARIES)), (*LIBRARIES, STREAMING))]


CASES = (
    Case(ROWS, membership, against_the_fastest("`isin`, {job}"), rounds=9),
    Case(ROWS, hashing, against_the_fastest("`hash` of {job}"), rounds=9),
    Case(ROWS, casting, against_the_fastest("`cast` {job}"), rounds=9),
    Case(ROWS, searching, against_the_fastest("`searchsorted`"), rounds=2),
)
