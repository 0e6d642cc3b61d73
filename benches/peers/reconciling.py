"""The cases for `isclose`, and for a diff of frames."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import exactcmp as xc
import numpy as np
import polars as pl

from .case import Case, Line
from .contenders import NUMPY, PANDAS, POLARS, ours, ours_on
from .data import make_ids
from .harness import Contender, Race

EVERY = 1000


@contextmanager
def closeness(rows: int) -> Iterator[list[Race]]:
    """In a random half of the rows the sides are a millionth apart, and otherwise a rounding."""
    data, is_close = make_ids(rows), np.random.default_rng(1).random(rows) < 0.5
    floats = data.rounded * np.where(is_close, 1, 1 + 1e-6)
    yield [
        Race(
            job,
            is_close,
            [
                ours(NUMPY, partial(xc.isclose, left, floats)),
                Contender(NUMPY, partial(np.isclose, left, floats, rtol=1e-9, atol=0)),
            ],
        )
        for job, left in (("int64", data.ids), ("float64", data.rounded))
    ]


def wrong_amounts(left: Any, right: Any) -> list[int]:
    return [xc.diff(left, right, "key")["columns"]["amount"]["different"]]


def by_datacompy(compare: Any, left: Any, right: Any) -> list[int]:
    return [len(left) - compare(left, right, join_columns="key").count_matching_rows()]


@contextmanager
def frames(rows: int) -> Iterator[list[Race]]:
    """A key, an ID, an amount and a name. pandas has no decimals, so the amount is a float.

    The right side's IDs are rounded.
    """
    import datacompy

    key = pl.col("key")
    left = pl.DataFrame({"key": np.arange(rows), "id": make_ids(rows).ids}).with_columns(
        amount=key % 1_000_003 / 100, name=pl.format("customer {}", key * 7919 % 5_000_011)
    )
    right = left.with_columns(pl.col("amount") + (key % EVERY == 0)).sample(rows, shuffle=True)
    right = right.cast({"id": pl.Float64})
    contenders = []
    for library, compare, tables in (
        (PANDAS, datacompy.PandasCompare, (left.to_pandas(), right.to_pandas())),
        (POLARS, datacompy.PolarsCompare, (left, right)),
    ):
        contenders.append(ours(library, partial(wrong_amounts, *tables)))
        contenders.append(
            Contender(f"datacompy on {library}", partial(by_datacompy, compare, *tables))
        )
    yield [Race("diff", np.array([rows // EVERY]), contenders)]


def rerun_with_datacompy(table: str) -> bool:
    """Prints the table from a process that has datacompy's own libraries, unless this is one."""
    if find_spec("datacompy"):
        return False
    folder = Path(sys.prefix, "for-datacompy")
    if not folder.is_dir():
        sys.exit(f"datacompy is not in {folder}; scripts/bench installs it")
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    command = [sys.executable, "-m", "benches.peers", table]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, check=True)
    return True


CASES = (Case(2**20, closeness, [Line("`isclose` of {job}", [ours_on(NUMPY)], [NUMPY])], 15),)
FRAMES = Case(
    10_000_000,
    frames,
    [
        Line(f"`diff` in {each}", [ours_on(each)], [f"datacompy on {each}"])
        for each in (PANDAS, POLARS)
    ],
    rounds=3,
)
