"""`concat`, against Python's own lists."""

import itertools
from decimal import Decimal

import exactcmp as xc
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from plain_columns import COLUMNS, cells
from support import P

FRAMES = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "pyarrow": pa.table}
SAMPLES = [
    ([-128, 127], "int8"),
    ([255], "uint8"),
    ([2**24 + 1], "int32"),
    ([P + 1, -(2**63)], "int64"),
    ([2**64 - 1], "uint64"),
    ([0.5], "float32"),
    ([2.0, 2.0**70], "float64"),
    ([], "float64"),
]


@pytest.mark.parametrize("make", COLUMNS.values(), ids=COLUMNS)
def test_every_pair_of_types_keeps_every_value(make):
    for left, right in itertools.product(SAMPLES, repeat=2):
        result = xc.concat([make(*left), make(*right)])
        assert cells(result) == left[0] + right[0]


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        (pa.array([P + 1]), pa.array([2.0]), pa.int64()),
        (pa.array([1]), pa.array([2.5]), pa.float64()),
        (pa.array([-1], pa.int8()), pa.array([255], pa.uint8()), pa.int16()),
        (pa.array([1], pa.float32()), pa.array([2.0]), pa.float64()),
        (pa.array([1]), pa.array([2**63], pa.uint64()), pa.uint64()),
        (pa.array([-1]), pa.array([2**63], pa.uint64()), pa.decimal128(38, 0)),
        (pa.array([P + 1]), pa.array([0.5, 0.125]), pa.decimal128(38, 3)),
        (pa.array([Decimal("1.50")]), pa.array([P + 1]), pa.decimal128(38, 2)),
        (pa.array([1, None]).dictionary_encode(), pa.nulls(1), pa.int64()),
    ],
)
def test_the_narrowest_type(left, right, expected):
    result = xc.concat([left, right])
    assert (result.type, result.to_pylist()) == (expected, left.to_pylist() + right.to_pylist())


def test_the_error_says_why_there_is_no_type():
    ids = np.zeros(300_000, np.int64)
    ids[-1] = P + 1
    why = rf"Int64 cannot hold 0.1 \(row 300000\).*Float64 cannot hold {P + 1} \(row 299999\)"
    with pytest.raises(ValueError, match=why):
        xc.concat([ids, np.array([0.1])])


@pytest.mark.parametrize("make", FRAMES.values(), ids=FRAMES)
def test_frames_pair_up_by_name(make):
    first = make({"id": [P + 1], "name": ["a"], "old": [P + 3], "same": [1.5]})
    result = xc.concat([first, make({"new": ["b"], "same": [2.0], "id": [2.0], "name": ["c"]})])
    assert type(result) is type(first)
    assert {name: cells(result[name]) for name in ("id", "name", "old", "same", "new")} == {
        "id": [P + 1, 2],
        "name": ["a", "c"],
        "old": [P + 3, None],
        "same": [1.5, 2.0],
        "new": [None, "b"],
    }
    with pytest.raises(ValueError, match="column 'id': no one type"):
        xc.concat([first, make({"id": [0.1]})])


def test_pandas_keeps_its_labels_and_its_gaps():
    left = pd.Series([P + 1], index=[P + 1], name="id")
    right = pd.Series([2.0, np.nan], index=[3.0, 4.0], name="id")
    for result in xc.concat([left, right]), xc.concat([left.to_frame(), right.to_frame()])["id"]:
        assert (cells(result), result.name) == ([P + 1, 2, None], "id")
        assert result.index.tolist() == [P + 1, 3, 4]


def test_numbers_beside_text():
    coded = pd.DataFrame({"id": pd.Categorical([P + 1, None])})
    assert cells(xc.concat([coded, pd.DataFrame({"id": ["x"]})])["id"]) == [P + 1, None, "x"]
    for make in pl.DataFrame, pa.table:
        with pytest.raises(TypeError, match="column 'id': its types differ"):
            xc.concat([make({"id": [1]}), make({"id": ["x"]})])


@pytest.mark.parametrize(
    ("parts", "error", "message"),
    [
        ([], ValueError, "needs at least one column or frame"),
        ([1, 2], TypeError, "pass a list of columns or of frames"),
        (np.eye(2), TypeError, "takes a list, not NumPy float64 array"),
        ([["1"]], TypeError, "parse it first"),
        ([pl.LazyFrame()], TypeError, "none that is lazy"),
        ([pl.DataFrame(), pd.DataFrame()], TypeError, "frames of one library"),
    ],
    ids=["nothing", "scalars", "matrix", "text", "lazy", "two libraries"],
)
def test_refusals(parts, error, message):
    with pytest.raises(error, match=message):
        xc.concat(parts)
