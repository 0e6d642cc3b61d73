"""Makes a column in each library, and reads one back with `None` for a null or a NaN."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

COLUMNS = {
    "numpy": np.array,
    "pandas": lambda cells, dtype: pd.Series(np.array(cells, dtype)),
    "polars": lambda cells, dtype: pl.Series(np.array(cells, dtype)),
    "pyarrow": lambda cells, dtype: pa.array(np.array(cells, dtype)),
    "list": lambda cells, dtype: cells,
}


def cells(column):
    if isinstance(column, list):
        return column
    listed = column.to_pylist() if hasattr(column, "to_pylist") else None
    listed = listed or (column.tolist() if hasattr(column, "tolist") else list(column))
    return [None if pd.isna(cell) else cell for cell in listed]
