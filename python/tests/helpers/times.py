"""Columns of times in each library, and their exact values."""

from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

TICKS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def counts(ticks, own, unit):
    """Times that count `own`, as exact counts of `unit`."""
    return [None if it is None else Fraction(it * TICKS[unit], TICKS[own]) for it in ticks]


def numpy_times(ticks, unit, kind="M"):
    return np.array([-(2**63) if it is None else it for it in ticks]).view(f"{kind}8[{unit}]")


def arrow_times(ticks, unit, zone=None):
    return pa.array(ticks, pa.int64()).cast(pa.timestamp(unit, zone))


#: Each makes timestamps of ticks in a unit. Polars has no seconds.
MAKERS = {
    "numpy": numpy_times,
    "pandas": lambda ticks, unit: pd.Series(numpy_times(ticks, unit)),
    "pandas zoned": lambda ticks, unit: (
        pd.Series(numpy_times(ticks, unit)).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    ),
    "pandas arrow": lambda ticks, unit: pd.Series(
        pd.arrays.ArrowExtensionArray(arrow_times(ticks, unit))
    ),
    "polars": lambda ticks, unit: pl.Series(arrow_times(ticks, unit, "UTC")),
    "pyarrow": arrow_times,
    "pyarrow dictionary": lambda ticks, unit: arrow_times(ticks, unit).dictionary_encode(),
}


def cells(column):
    """Any library's column as a list, with `None` for a null."""
    if isinstance(column, pd.Series):
        return [None if it is pd.NA else it for it in column.tolist()]
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(column, method):
            return getattr(column, method)()
    return column
