"""The cases for times: against the float seconds that they round to, and against other times."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from operator import lt
from typing import Any

import exactcmp as xc
import numpy as np
import pyarrow.compute as pc

from .case import Case, Line
from .contenders import LIBRARIES, NUMPY, PANDAS, POLARS, PYARROW, ours_on
from .harness import Array, Race
from .keys import race

ROWS = 2**20


def instants(rows: int, seed: int = 5) -> Array:
    """Nanoseconds of one year, in no order."""
    ticks = np.random.default_rng(seed).integers(17 * 10**17, 17 * 10**17 + 3 * 10**16, rows)
    return ticks.view("datetime64[ns]")


def ticks_below(times: Array, seconds: Array) -> Array:
    """The oracle, in Python's integers."""
    ratios = map(float.as_integer_ratio, seconds.tolist())
    pairs = zip(times.view("i8").tolist(), ratios, strict=True)
    return np.array([ticks * below < above * 10**9 for ticks, (above, below) in pairs])


@contextmanager
def against_seconds(rows: int) -> Iterator[list[Race]]:
    times = instants(rows)
    peers: dict[str, Callable[..., Any]] = {NUMPY: lambda t, s: t.view("i8") / 1e9 < s}
    columns = {
        "other float seconds": instants(rows, 6).view("i8") / 1e9,
        "their own float seconds": times.view("i8") / 1e9,
    }
    yield [
        race(job, ticks_below(times, seconds), [times, seconds], partial(xc.lt, unit="s"), peers)
        for job, seconds in columns.items()
    ]


@contextmanager
def against_times(rows: int) -> Iterator[list[Race]]:
    times = instants(rows)
    peers: dict[str, Callable[..., Any]] = {NUMPY: lt, PANDAS: lt, POLARS: lt, PYARROW: pc.less}
    columns = {"ns": instants(rows, 6), "ms": instants(rows, 6).astype("datetime64[ms]")}
    yield [
        race(unit, times < other, [times, other], xc.lt, peers) for unit, other in columns.items()
    ]


CASES = (
    Case(ROWS, against_seconds, [Line("`lt`, ns and {job}", [ours_on(NUMPY)], [NUMPY])], 15),
    Case(
        ROWS,
        against_times,
        [Line(f"`lt`, ns and {{job}}, in {each}", [ours_on(each)], [each]) for each in LIBRARIES],
        rounds=15,
    ),
)
