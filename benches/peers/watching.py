"""What watching costs a pipeline.

Each pipeline reads orders and customers with 63-bit IDs, and fills, joins, filters, casts and sums.
It is sound, so every check runs and none may report anything. The other jobs are the watch's hard
cases, with many small operations. The hardest converts text to floats, so that no place in its loop
is ever switched off.
"""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeAlias

import exactcmp as xc
import numpy as np
import pandas as pd
import polars as pl

from .case import Case, Line
from .harness import Contender, Race

REGIONS = 20
FIRST_ID = 2**62 + 1
LEAST_PRICE = 5.0
#: A pipeline is timed over so many runs. A virtual machine takes its freed memory back every few
#: seconds, which slows about every other run, so a median of single runs would be left to chance.
RUNS = 3

# The revenue of each region, in order. Prices are in quarters, so every sum is exact.
Revenues: TypeAlias = list[float]


def write_files(folder: Path, rows: int) -> Revenues:
    """Writes the input, and works out the answer without a join."""
    random = np.random.default_rng(0)
    customers = max(rows // 10, REGIONS)
    ids = FIRST_ID + 7 * np.arange(customers)
    regions = np.arange(customers) % REGIONS
    # One order in a hundred is from a customer who is not on file.
    buyers = random.integers(0, customers + customers // 100, rows)
    quantities = random.integers(0, 10, rows)
    prices = random.integers(1, 400, rows) / 4
    pl.DataFrame({"customer": ids, "region": regions}).write_parquet(folder / "customers.parquet")
    orders = pl.DataFrame(
        {
            "order": FIRST_ID + np.arange(rows),
            "customer": FIRST_ID + 7 * buyers,
            "quantity": pl.Series(quantities).replace(0, None),
            "price": prices,
        }
    )
    orders[: rows // 2].write_parquet(folder / "old.parquet")
    orders[rows // 2 :].write_parquet(folder / "new.parquet")
    kept = (buyers < customers) & (prices >= LEAST_PRICE) & (quantities < prices)
    revenue = np.maximum(quantities, 1) * prices
    return list(map(float, np.bincount(buyers[kept] % REGIONS, revenue[kept], REGIONS)))


def with_pandas(folder: Path) -> Revenues:
    parts = [pd.read_parquet(folder / name) for name in ("old.parquet", "new.parquet")]
    orders = pd.concat(parts, ignore_index=True)
    orders["quantity"] = orders["quantity"].fillna(1).astype("int64")
    orders = orders.merge(pd.read_parquet(folder / "customers.parquet"), on="customer", how="left")
    orders = orders[(orders["price"] >= LEAST_PRICE) & (orders["quantity"] < orders["price"])]
    revenue = orders["quantity"].astype("float64") * orders["price"]
    return revenue.groupby(orders["region"]).sum().tolist()


def polars_query(read: Callable[[Path], pl.LazyFrame | pl.DataFrame], folder: Path) -> Revenues:
    quantity, price = pl.col("quantity"), pl.col("price")
    old, new, customers = (read(folder / f"{name}.parquet") for name in ("old", "new", "customers"))
    result = (
        pl.concat([old, new], how="vertical_relaxed")  # type: ignore[type-var]
        .with_columns(quantity.fill_null(1))
        .join(customers, on="customer", how="left")  # type: ignore[arg-type]
        .filter(price >= LEAST_PRICE, quantity < price, pl.col("region").is_not_null())
        .with_columns(revenue=quantity.cast(pl.Float64) * price)
        .group_by("region")
        .agg(pl.col("revenue").sum())
        .sort("region")
    )
    return result.lazy().collect()["revenue"].to_list()


PIPELINES: dict[str, Callable[[Path], Revenues]] = {
    "pandas": with_pandas,
    "eager Polars": lambda folder: polars_query(pl.read_parquet, folder),
    "lazy Polars": lambda folder: polars_query(pl.scan_parquet, folder),
}


def race(name: str, job: Callable[[], Revenues], expected: Revenues, runs: int = 1) -> Race:
    def watched() -> Revenues:
        """Starting and stopping the watch counts."""
        with xc.watch(errors="raise"):
            return job()

    contenders = [
        Contender("Watched", lambda: [watched() for _ in range(runs)], is_ours=True),
        Contender("Unwatched", lambda: [job() for _ in range(runs)]),
    ]
    return Race(name, np.array([expected] * runs), contenders)


@contextmanager
def pipelines(rows: int) -> Iterator[list[Race]]:
    with tempfile.TemporaryDirectory() as temporary:
        expected = write_files(folder := Path(temporary), rows // RUNS)
        yield [race(name, partial(job, folder), expected, RUNS) for name, job in PIPELINES.items()]


def small_calls(rounds: int) -> Revenues:
    """Ten operations a round, on a frame of 20 rows."""
    frame = pd.DataFrame({"id": FIRST_ID + np.arange(REGIONS), "price": np.arange(REGIONS) / 4})
    total = 0.0
    for turn in range(rounds):
        dear = frame[frame["price"] >= 1.0]
        priced = dear.assign(total=dear["price"] * turn).sort_values("id")
        total += priced["total"].sum()
    return [total]


def counting_loop(rows: int) -> Revenues:
    counts: dict[int, int] = {}
    for row in range(rows):
        region = row * 7 % REGIONS
        counts[region] = counts.get(region, 0) + 1
    return [counts[region] for region in range(REGIONS)]


def converting_loop(lines: list[str]) -> Revenues:
    total = 0.0
    for line in lines:
        _, price = line.split(",")
        total += float(price)
    return [total]


@contextmanager
def small_steps(rows: int) -> Iterator[list[Race]]:
    rounds = rows // 2000
    lines = [f"{FIRST_ID + row},{row % 400 / 4}" for row in range(rows)]
    dear_prices = sum(range(4, REGIONS)) / 4
    yield [
        race(
            f"{10 * rounds:,} small pandas calls",
            partial(small_calls, rounds),
            [dear_prices * sum(range(rounds))],
        ),
        race("a loop that counts", partial(counting_loop, rows), [rows // REGIONS] * REGIONS),
        race(
            "a loop that converts text to floats",
            partial(converting_loop, lines),
            [rows // 400 * sum(range(400)) / 4],
        ),
    ]


LINES = [Line("{job}", ["Watched"], ["Unwatched"])]
CASES = (Case(RUNS * 10_000_000, pipelines, LINES, 7), Case(2_000_000, small_steps, LINES, 7))
