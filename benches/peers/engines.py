"""The table that the SQL engines are timed on."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from .harness import Contender

# IDs this far apart are all floats, so the inexact queries give the same rows and do the same work.
STEP = 256


def make_table(rows: int) -> Any:
    """In a random half of the rows `id` is below `rounded`, and in the others they tie."""
    random = np.random.default_rng(0)
    ids = 2**60 + 2 * STEP * random.permutation(rows)
    above = (ids + STEP * (random.permutation(rows) % 2)).astype(np.float64)
    columns = {"id": ids, "amount": pa.array(ids).cast(pa.decimal128(20, 0)), "rounded": above}
    return pa.table(columns | {"shuffled": random.permutation(ids).astype(np.float64)})


def make_copies(rows: int) -> Any:
    """IDs and the doubles that they were rounded to. A random half of the IDs are below theirs."""
    random = np.random.default_rng(0)
    floats = 2**60 + STEP * (1 + random.permutation(rows))
    signs = np.where(random.permutation(rows) % 2, -1, 1)
    ids = floats + signs * random.integers(1, STEP // 2, rows)
    return pa.table({"id": ids, "rounded": floats.astype(np.float64)})


def make_gaps(rows: int) -> Any:
    """Large IDs that doubles hold, and a column `x` that is null in a random half of the rows."""
    is_null = np.random.default_rng(1).permutation(rows) % 2 == 1
    return pa.table({"id": make_table(rows)["id"], "x": pa.array(np.zeros(rows), mask=is_null)})


def counting(name: str, count: Callable[[], int], is_ours: bool = False) -> Contender:
    return Contender(name, lambda: [count()], is_ours=is_ours)
