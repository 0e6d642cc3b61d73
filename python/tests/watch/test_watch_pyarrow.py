"""The roundings that pyarrow makes."""

import pandas as pd
import pyarrow as pa
import pytest
from watch_cells import BIG, summary, watched

TABLE = pa.table({"id": [BIG, BIG + 1, None], "small": [1, 2, None], "full": [BIG, BIG, BIG]})
NAMES = {"pa": pa, "pd": pd, "table": TABLE}
ROUNDED = [("rounded", "to_pandas", 1)]
CELLS = {
    "table.to_pandas()": ROUNDED,
    "table.to_batches()[0].to_pandas()": ROUNDED,
    "table['id'].to_pandas()": ROUNDED,
    "table['id'].chunk(0).to_pandas()": ROUNDED,
    "pa.table({'ids': [table['id'].to_pylist()]}).to_pandas()": ROUNDED,
    "table.select(['id']).to_pandas(self_destruct=True)": ROUNDED,
    "table['id'].to_numpy()": [("rounded", "to_numpy", 1)],
    "table['id'].cast(pa.float64(), safe=False).to_pylist()": [("rounded", "cast", 1)],
    # Sound
    "table.to_pandas(types_mapper=pd.ArrowDtype), table.to_pandas(integer_object_nulls=True)": [],
    "table.drop_columns('id').to_pandas(), pa.array(['a']).to_pandas()": [],
}


@pytest.mark.parametrize("code", CELLS)
def test_cells(code):
    assert summary(code, NAMES) == CELLS[code]


def test_the_column_is_named():
    assert [found.column for found in watched("table.to_pandas()", NAMES)] == ["id"]
