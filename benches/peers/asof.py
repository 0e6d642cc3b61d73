"""The cases for as-of joins: sorted keys against the floats that others like them round to."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import exactcmp as xc
import numpy as np
import pandas as pd
import polars as pl

from .case import Case, Line
from .contenders import PANDAS, POLARS, ours_on
from .harness import Array, Contender, Race
from .joins import FRAMES
from .keys import ROWS
from .times import instants

# pyarrow's own takes no float keys, and microseconds for each row.
PEERS = (PANDAS, POLARS)


def cast_and_join(left: Any, right: Any, ticks_per_unit: float) -> Any:
    if isinstance(left, pd.DataFrame):
        key = left["key"].to_numpy().view("i8") / ticks_per_unit
        return pd.merge_asof(left.assign(float=key), right, on="float")
    cast = pl.col("key").to_physical().cast(pl.Float64)
    on = cast if ticks_per_unit == 1 else cast / ticks_per_unit
    return (
        left.lazy().join_asof(right.lazy(), left_on=on, right_on="float", coalesce=False).collect()
    )


def partners(join: Callable[[], Any]) -> Any:
    return join()["right"]


def race(job: str, keys: Array, floats: Array, unit: Any, ticks_per_unit: int) -> Race:
    # The oracle takes each float's ceiling, in ticks and in Python's integers.
    ratios = map(float.as_integer_ratio, floats.tolist())
    ceilings = np.array([-(-above * ticks_per_unit // below) for above, below in ratios])
    expected = np.searchsorted(ceilings, keys.view("i8"), "right") - 1
    contenders = []
    for library, make in FRAMES.items():
        left = make({"key": keys, "left": np.arange(len(keys))})
        right = make({"float": floats, "right": np.arange(len(floats))})
        exact = partial(xc.merge_asof, left, right, left_on="key", right_on="float", unit=unit)
        promoted = partial(cast_and_join, left, right, float(ticks_per_unit))
        contenders.append(Contender(ours_on(library), exact, partial(partners, exact), True))
        if library in PEERS:
            contenders.append(Contender(library, promoted, partial(partners, promoted)))
    return Race(job, expected, contenders)


@contextmanager
def joins(rows: int) -> Iterator[list[Race]]:
    times = np.sort(instants(rows))
    ids = times.view("i8")
    # Half of the right keys are left keys that were rounded. The first is below them all.
    others = np.sort(np.concatenate([[10**18], ids[::2], instants(rows // 2 - 1, 6).view("i8")]))
    yield [
        race("IDs and floats", ids, others.astype(np.float64), None, 1),
        race("ns and float seconds", times, others / 1e9, "s", 10**9),
    ]


LINE = Line("`merge_asof`, {job}", list(map(ours_on, FRAMES)), PEERS)
CASES = (Case(ROWS, joins, [LINE], rounds=3),)
