"""Runs real kinds of damage through exactcmp and other tools, to see which of them let it pass."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from importlib import import_module
from typing import Any

import exactcmp as xc
import numpy as np
import pandas as pd
import polars as pl
import polars.testing

from .harness import WrongAnswerError
from .report import row

ROWS = 1000
FAITHFUL = "A faithful copy"


def copies() -> Iterator[tuple[str, pl.Series, pl.Series]]:
    """What happened, the original column, and its copy."""
    random = np.random.default_rng(0)
    ids = pl.Series(random.integers(12 * 10**17, 19 * 10**17, ROWS))
    yield FAITHFUL, ids, ids.clone()
    yield "IDs became doubles", ids, ids.cast(pl.Float64)
    yield "IDs went through a double", ids, ids.cast(pl.Float64).cast(pl.Int64)
    printed = pl.Series([int(Decimal(repr(float(it)))) for it in ids])
    yield "IDs went through JavaScript", ids, printed
    yield "IDs went through a spreadsheet", ids, ids // 10**4 * 10**4
    phones = pl.Series(random.integers(2 * 10**9, 10**10, ROWS))
    yield "Phone numbers went through a REAL", phones, phones.cast(pl.Float32).cast(pl.Int64)
    amounts = pl.Series([Decimal(it).scaleb(-4) for it in ids], dtype=pl.Decimal(38, 4))
    through = pl.Series([round(Decimal(float(it)), 4) for it in amounts], dtype=amounts.dtype)
    yield "Decimals went through a double", amounts, through
    totals = pl.Series(random.integers(10**9, 10**10, ROWS) / 100)
    yield "Doubles went through a REAL", totals, totals.cast(pl.Float32).cast(pl.Float64)
    yield "Totals over 10 million are a cent off", totals, totals + 0.01
    times = ids.cast(pl.Datetime("ns"))
    yield "Timestamps went through a double", times, ids.cast(pl.Float64).cast(times.dtype)
    gaps = totals.clone().scatter(0, None)
    yield "A null became NaN", gaps, gaps.fill_null(float("nan"))


def asserts(check: Callable[..., None], *frames: Any, **options: Any) -> bool:
    try:
        check(*frames, **options)
    except AssertionError:
        return False
    return True


def by_datacompy(left: pl.DataFrame, right: pl.DataFrame) -> bool:
    return bool(import_module("datacompy").PolarsCompare(left, right, "key").matches())


def by_diffly(left: pl.DataFrame, right: pl.DataFrame, **options: Any) -> bool:
    compare = import_module("diffly").compare_frames
    return bool(compare(left, right, primary_key="key", **options).equal())


def by_pandas(left: pl.DataFrame, right: pl.DataFrame, **options: Any) -> bool:
    return asserts(pd.testing.assert_frame_equal, left.to_pandas(), right.to_pandas(), **options)


#: Whether each tool passes two frames, and the options that make it strict.
TOOLS: dict[str, tuple[Callable[..., bool], dict[str, Any]]] = {
    "exactcmp": (partial(asserts, xc.assert_frame_equal, on="key"), {}),
    "datacompy": (by_datacompy, {}),
    "diffly": (by_diffly, {"abs_tol": 0, "rel_tol": 0}),
    "pandas": (by_pandas, {"check_exact": True}),
    "polars": (partial(asserts, polars.testing.assert_frame_equal), {"check_exact": True}),
}


def outcome(tool: str, frames: list[pl.DataFrame], is_damaged: bool) -> str:
    passes, strictly = TOOLS[tool]
    if not passes(*frames):
        return "caught" if is_damaged else "**fails**"
    if not is_damaged:
        return "passes"
    return "**passes**" if passes(*frames, **strictly) else "**passes**, unless strict"


def table() -> Iterator[str]:
    yield row("What happened", *(f"{it} {import_module(it).__version__}" for it in TOOLS))
    yield "|---" * (len(TOOLS) + 1) + "|"
    for damage, *columns in copies():
        frames = [pl.DataFrame({"key": range(ROWS), "value": it}) for it in columns]
        outcomes = [outcome(tool, frames, damage != FAITHFUL) for tool in TOOLS]
        if outcomes[0].startswith("**"):
            raise WrongAnswerError(f"{damage}: exactcmp {outcomes[0]}")
        yield row(damage, *outcomes)
    options = (", ".join(f"{k}={v}" for k, v in it.items()) for _, it in TOOLS.values())
    yield row("Strict with", *(f"`{it}`" if it else "" for it in options))
