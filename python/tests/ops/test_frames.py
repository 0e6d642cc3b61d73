"""The row-wise functions on whole frames."""

import exactcmp as xc
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import P
from times import cells, numpy_times

IDS = {"a": [P, P + 1], "b": [P + 2, P + 3]}
FLOATS = {"a": [float(P)] * 2, "b": [float(P + 2)] * 2}


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_gives_a_frame(frame):
    ids, floats = frame(IDS), frame(FLOATS)
    for result, right in (
        (xc.eq(ids, floats), [[True, False], [True, False]]),
        (xc.compare(floats, ids), [[0, -1], [0, -1]]),
        (xc.lt(float(P), ids), [[False, True], [True, True]]),
        (xc.eq(ids, None), [[None, None], [None, None]]),
        (xc.isclose(ids, floats, rel_tol=0, abs_tol=0.5), [[True, False], [True, False]]),
        (xc.clip(ids, high=float(P + 2)), [[P, P + 1], [P + 2, P + 2]]),
    ):
        assert type(result) is type(ids)
        assert [cells(result[name]) for name in "ab"] == right


@pytest.mark.parametrize("rows", [2, 20_000])
def test_pandas_keeps_its_labels(rows):
    columns = pd.MultiIndex.from_tuples([("x", 1), ("x", 1), ("y", 2)], names=["p", "q"])
    index = pd.Index(["r"] * rows, name="i")
    ids = pd.DataFrame(P + np.arange(3 * rows).reshape(rows, 3), index, columns)
    pd.testing.assert_frame_equal(xc.eq(ids, ids.astype(float)), ids % 2 == 0)


def test_each_column_has_its_own_type():
    frame = pd.DataFrame(
        {"id": pd.array([P + 1, None]), "t": numpy_times([P, None], "ns"), "x": 0.5}
    )
    result = xc.ge(frame, float(P), unit="ns")
    assert [cells(result[name]) for name in frame] == [[True, None], [True, None], [False, False]]


def test_a_lazy_frame_stays_lazy():
    result = xc.eq(pl.LazyFrame(IDS), float(P))
    assert result.collect().rows() == [(True, False), (False, False)]
    with pytest.raises(TypeError, match="lazy frame goes only with scalars"):
        xc.eq(pl.LazyFrame(IDS), pl.LazyFrame(IDS))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_a_column_that_is_not_numeric_is_named(frame):
    with pytest.raises(TypeError, match="column 'name'"):
        xc.eq(frame({"id": [1], "name": ["x"]}), 1.0)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames_must_have_the_same_labels(frame):
    ids = frame(IDS)
    for other in (frame({"b": [1, 2], "a": [1, 2]}), ids[:1]):
        with pytest.raises(ValueError, match="differ"):
            xc.eq(ids, other)
    with pytest.raises(TypeError, match="goes with a scalar, or a frame of its own library"):
        xc.eq(ids, ids["a"])


def test_indexes_that_are_equal_only_when_rounded_differ():
    ids = pd.DataFrame({"a": [1]}, index=[P + 1])
    with pytest.raises(ValueError, match="labels differ"):
        xc.eq(ids, ids.set_axis([float(P)]))
