"""The cases for getting IDs into a column: from a file, and from strings."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import exactcmp as xc
import numpy as np
import pandas as pd
import polars as pl

from .case import Case, Line
from .contenders import PANDAS, POLARS, ours_on
from .data import make_ids
from .harness import Array, Contender, Race

ROWS = 10_000_000
GAP = -1


def row_summaries(frame: Any) -> Array:
    """Each row's ID, or `GAP`, mixed with its other cells so that an error in any of them shows."""
    table = pl.from_pandas(frame) if isinstance(frame, pd.DataFrame) else frame
    ids = pl.col("id").cast(pl.Int64).fill_null(GAP)
    cents = (pl.col("price") * 100).round().cast(pl.Int64)
    words = pl.col("region").str.strip_prefix("region").str.strip_prefix(", ")
    region = words.cast(pl.Int64)
    return np.asarray(table.select(ids + pl.col("quantity") + 100 * region + 1000 * cents)["id"])


def reader(name: str, read: Callable[[], Any], is_ours: bool = False) -> Contender:
    return Contender(name, read, lambda: row_summaries(read()), is_ours)


def race(job: str, path: Path, expected: Array, *peers: Callable[[Path], Any]) -> Race:
    contenders = [
        reader(ours_on(PANDAS), partial(xc.read, path, into="pandas"), is_ours=True),
        reader(ours_on(POLARS), partial(xc.read, path, into="polars"), is_ours=True),
        reader(PANDAS, partial(peers[0], path)),
        reader(POLARS, partial(peers[1], path)),
    ]
    return Race(job, expected, contenders)


@contextmanager
def reading(rows: int) -> Iterator[list[Race]]:
    """Orders with an ID, of which 1% are missing, a quantity, a price and a word."""
    generator = np.random.default_rng(4)
    ids = np.where(generator.random(rows) < 0.01, GAP, make_ids(rows).ids)
    quantities, regions, cents = (generator.integers(1, top, rows) for top in (100, 10, 100_000))
    orders = pl.DataFrame(
        {"id": ids, "quantity": quantities, "price": cents / 100, "region": regions}
    ).with_columns(pl.col("id").replace(GAP, None), region=pl.format("region{}", "region"))
    quoted = orders.with_columns(region=pl.col("region").str.replace("region", "region, "))
    expected = ids + quantities + 100 * regions + 1000 * cents
    with TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("plain.csv", "quoted.csv", "orders.parquet")]
        orders.write_csv(paths[0])
        quoted.write_csv(paths[1])
        orders.write_parquet(paths[2])
        csv = partial(pd.read_csv, engine="pyarrow"), pl.read_csv
        yield [
            race("CSV", paths[0], expected, *csv),
            race("CSV with quoted text", paths[1], expected, *csv),
            race("Parquet", paths[2], expected, pd.read_parquet, pl.read_parquet),
        ]


@contextmanager
def parsing(rows: int) -> Iterator[list[Race]]:
    ids = make_ids(rows).ids
    strings = pl.Series(ids).cast(pl.String)
    contenders = [
        Contender(ours_on(POLARS), partial(xc.parse, strings), is_ours=True),
        Contender(POLARS, partial(strings.cast, pl.Int64)),
    ]
    yield [Race("parse", ids, contenders)]


CASES = (
    Case(
        ROWS,
        reading,
        [Line("`read` of {job}", [ours_on(each)], [each]) for each in (PANDAS, POLARS)],
        7,
    ),
    Case(ROWS, parsing, [Line("`parse`, against a cast", [ours_on(POLARS)], [POLARS])], 9),
)
