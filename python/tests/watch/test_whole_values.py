"""The comparison that the watch's tests rely on sees what `repr` hides."""

import math

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from whole_values import whole

MAKERS = {
    "numpy": np.array,
    "pandas": lambda cells: pd.DataFrame({"x": cells}),
    "pandas index": lambda cells: pd.Series(0, index=cells),
    "polars": lambda cells: pl.DataFrame({"x": cells}),
    "pyarrow": lambda cells: pa.table({"x": cells}),
}


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_the_last_bit_of_a_middle_row_counts(make):
    cells = [math.nan] + [0.1] * 2000
    changed = [*cells[:1000], math.nextafter(0.1, 1), *cells[1001:]]
    assert whole(make(cells)) == whole(make(cells))
    assert whole(make(cells)) != whole(make(changed))
