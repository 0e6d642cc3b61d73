"""The input: 64-bit IDs beside the floats they round to, in each library's own containers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

from .harness import Array


@dataclass(frozen=True)
class Ids:
    """The frames have the columns `rounded` and `id`."""

    rounded: Array
    ids: Array
    pandas: pd.DataFrame
    polars: pl.DataFrame
    arrow: pa.Table

    def rounded_as_integers(self) -> Array:
        """The oracle's view. Each float is a whole number below 2^63, so this loses nothing."""
        return self.rounded.astype(np.int64)


def make_ids(rows: int) -> Ids:
    ids = np.random.default_rng(0).integers(12 * 10**17, 20 * 10**17, rows, dtype=np.int64)
    rounded = ids.astype(np.float64)
    # The libraries share these buffers, so that none is luckier with alignment or huge pages.
    columns = {"rounded": rounded, "id": ids}
    pandas = pd.DataFrame(columns, copy=False)
    return Ids(rounded, ids, pandas, pl.DataFrame(columns), pa.table(columns))
