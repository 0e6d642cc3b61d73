"""`lt` of Float64 against Int64 IDs, at every size and in unusual shapes."""

import operator
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import exactcmp as xc
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

import duckdb

from . import harness
from .case import Case, Line
from .contenders import LIBRARIES, NUMPY, PANDAS, POLARS, PYARROW, STREAMING, ours, ours_on
from .data import Ids, make_ids
from .harness import Contender, Race, Timing
from .report import rounded, row

SIZES = (8, 1000, 8192, 2**15, 2**16, 2**17, 2**18, 2**19, 2**20, 2**22, 2**25)
READING = "Only reading them"
# pyarrow refuses to compare these IDs with floats until they are cast.
TO_FLOAT = pc.CastOptions.unsafe(pa.float64())


def on_columns(data: Ids) -> Iterator[Contender]:
    """Each library's own comparison of two columns, and ours on the same two objects."""
    floats, integers = data.arrow["rounded"].chunk(0), data.arrow["id"].chunk(0)
    for library, own, *columns in (
        (NUMPY, operator.lt, data.rounded, data.ids),
        (PANDAS, operator.lt, data.pandas["rounded"], data.pandas["id"]),
        (POLARS, operator.lt, data.polars["rounded"], data.polars["id"]),
        (PYARROW, lambda a, b: pc.less(a, pc.cast(b, options=TO_FLOAT)), floats, integers),
    ):
        yield ours(library, partial(xc.lt, *columns))
        yield Contender(library, partial(own, *columns))


def in_query_engines(data: Ids, connection: duckdb.DuckDBPyConnection) -> list[Contender]:
    """They spread one comparison over all cores. DuckDB only counts, which is its fastest form."""

    def streaming(function: Callable[[Any, Any], Any]) -> Callable[[], pl.Series]:
        query = data.polars.lazy().select(function(pl.col("rounded"), pl.col("id")))
        return lambda: query.collect(engine="streaming").to_series()

    dataset = ds.dataset(data.arrow)
    columns = {"mask": pc.field("rounded") < pc.field("id").cast(options=TO_FLOAT)}
    connection.from_arrow(data.arrow).create("ids")
    return [
        ours(STREAMING, streaming(xc.lt)),
        Contender(STREAMING, streaming(operator.lt)),
        Contender("pyarrow Acero", lambda: dataset.to_table(columns=columns).column(0)),
        Contender(
            "DuckDB",
            lambda: connection.execute("SELECT count_if(rounded < id) FROM ids").fetchall(),
            lambda: connection.sql("SELECT rounded < id FROM ids").to_arrow_table().column(0),
        ),
    ]


def reading(data: Ids) -> dict[str, Timing]:
    """A dot product reads both columns on all cores, and does next to nothing else."""
    words = data.ids.view(np.float64)
    call, total = partial(np.dot, data.rounded, words), (data.rounded * words).sum()
    contender = Contender(READING, call, lambda: [np.isclose(call(), total, atol=0)], is_ours=True)
    timings = harness.run(Race(READING, np.array([True]), [contender]), 9)
    # Its threads spin for a while, so it cannot take turns with the others.
    time.sleep(0.5)
    return timings


def measure(rows: int) -> dict[str, Timing]:
    data = make_ids(rows)
    with duckdb.connect() as connection:
        contenders = [*on_columns(data), *in_query_engines(data, connection)]
        race = Race("lt", data.rounded_as_integers() < data.ids, contenders)
        return harness.run(race, 15 if rows <= 2**22 else 7) | reading(data)


def size_row(rows: int, timings: dict[str, Timing]) -> str:
    def ratio(library: str, peer: str) -> str:
        return rounded(timings[peer].seconds / timings[ours_on(library)].seconds)

    peers = (timing for timing in timings.values() if not timing.is_ours)
    fastest = min(peers, key=lambda timing: timing.seconds).name
    return row(
        f"{rows:,}" if rows < 2**15 else f"2^{rows.bit_length() - 1}",
        *(rounded(1e6 * timings[name].seconds) for name in (ours_on(NUMPY), READING)),
        *(ratio(library, library) for library in (*LIBRARIES, STREAMING)),
        f"{ratio(NUMPY, fastest)}, {fastest}",
    )


def table(chart_path: Path | None) -> Iterator[str]:
    yield row("Rows", "`xc.lt`, µs", "Reading, µs", *LIBRARIES, STREAMING, "The fastest peer")
    yield f"{'|--:' * 8}|---|"
    timings = {}
    for rows in SIZES:
        timings[rows] = measure(rows)
        yield size_row(rows, timings[rows])
    if chart_path:
        from . import chart

        chart.save(timings, READING, chart_path)


@contextmanager
def other_forms(rows: int) -> Iterator[list[Race]]:
    data, twice = make_ids(rows), make_ids(2 * rows)
    matrix, first_row = data.rounded.reshape(-1, 1024), data.ids[:1024].copy()

    def race(job: str, exact: Any, own: Any, floats: Any, ids: Any, expected: Any) -> Race:
        contenders = [
            ours(NUMPY, partial(exact, floats, ids)),
            Contender(NUMPY, partial(own, floats, ids)),
        ]
        return Race(job, expected, contenders)

    def below(job: str, floats: Any, ids: Any) -> Race:
        return race(job, xc.lt, operator.lt, floats, ids, floats.astype(np.int64) < ids)

    columns, is_equal = (data.rounded, data.ids), data.rounded_as_integers() == data.ids
    yield [
        race("`eq`", xc.eq, operator.eq, *columns, is_equal),
        race(
            "`eq_rounded`, against `==`", xc.eq_rounded, operator.eq, *columns, np.ones(rows, bool)
        ),
        below("`lt`, a 1024 x 1024 array and a row", matrix, first_row),
        below("`lt`, every other row of a column", twice.rounded[::2], twice.ids[::2].copy()),
    ]


CASES = (Case(2**20, other_forms, [Line("{job}", [ours_on(NUMPY)], [NUMPY])], rounds=25),)
