"""`between`, against Python's comparisons."""

import itertools
import operator

import exactcmp as xc
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from plain_columns import COLUMNS, cells
from support import P

CLOSED = {
    "both": (operator.le, operator.le),
    "left": (operator.le, operator.lt),
    "right": (operator.lt, operator.le),
    "none": (operator.lt, operator.lt),
    "neither": (operator.lt, operator.lt),
}
IDS = [P - 1, P, P + 1, P + 2, P + 3]
BOUNDS = [float(P), float(P + 2), float("inf"), float("nan")]


def expected(value, low, high, closed):
    pairs = zip(CLOSED[closed], [(low, value), (value, high)], strict=True)
    answers = [None if None in pair else test(*pair) for test, pair in pairs]
    return False if False in answers else None if None in answers else True


@pytest.mark.parametrize("closed", CLOSED)
@pytest.mark.parametrize("make", COLUMNS.values(), ids=COLUMNS)
def test_scalar_bounds(make, closed):
    for low, high in itertools.product([*BOUNDS, P + 1, 10**30, None], repeat=2):
        result = xc.between(make(IDS, "int64"), low, high, closed=closed)
        assert cells(result) == [expected(value, low, high, closed) for value in IDS]


@pytest.mark.parametrize("closed", ["both", "none"])
def test_long_columns_of_bounds_and_expressions(closed):
    rows = list(itertools.product([*IDS, None], [*BOUNDS[:3], None], [*IDS, None]))
    answers = [expected(*row, closed) for row in rows] * 1000
    columns = [pa.array(column * 1000) for column in zip(*rows, strict=True)]
    assert xc.between(*columns, closed=closed).to_pylist() == answers
    frame = pl.LazyFrame(dict(zip("abc", columns, strict=True)))
    query = frame.select(xc.between(*map(pl.col, "abc"), closed=closed))
    assert query.collect()["a"].to_list() == answers


def test_scalars_in_an_expression_are_not_rounded():
    frame = pl.DataFrame({"x": [float(P), float(P + 2), float("nan")]})
    inside = xc.between(pl.col("x"), P + 1, float("nan"), nan="greatest")
    assert frame.select(inside)["x"].to_list() == [False, True, True]
    assert frame.select(xc.between(P + 1, 0, pl.col("x")))["x"].to_list() == [False, True, False]


def test_shapes_and_labels():
    assert xc.between(P + 1, 0, float(P)) is False
    assert xc.between(P + 1, 0, [float(P), P + 1]) == [False, True]
    grid = np.asfortranarray([[1, 2, 3], [4, 5, 6]])
    result = xc.between(grid, np.array([2, 2, 4]), np.array([[9], [5]]))
    assert result.tolist() == [[False, True, False], [True, True, False]]
    ids = pd.Series([1, 2], index=["a", "b"])
    assert xc.between(ids, 2, ids).to_dict() == {"a": False, "b": True}
    with pytest.raises(ValueError, match="indexes differ"):
        xc.between(ids, 0, ids[::-1])
    with pytest.raises(ValueError, match="lengths differ"):
        xc.between([1, 2], 0, [1, 2, 3])
    with pytest.raises(ValueError, match="closed must be"):
        xc.between(pl.col("x"), 0, 1, closed="open")
